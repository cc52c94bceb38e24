package egress

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
)

// scope says what it takes to reach a guarded address.
type scope int

const (
	never    scope = iota // nothing opens it
	loopback              // --host-port PORT does
	nearby                // --host-port HOST:PORT does
)

// A guard keeps a range of addresses out of reach.
type guard struct {
	prefix netip.Prefix
	scope  scope
	what   string
}

// guards follows IANA's registries of special-purpose addresses, and adds the
// clouds' metadata services. The first row that holds an address decides. The
// documentation ranges are absent: they lead nowhere unless an interface is on
// one, and then [localNetworks] covers it.
var guards = sync.OnceValue(func() []guard {
	row := func(cidr string, s scope, what string) guard { return guard{netip.MustParsePrefix(cidr), s, what} }
	return []guard{
		row("169.254.169.254/32", never, "a cloud metadata address"),
		row("168.63.129.16/32", never, "a cloud metadata address"),   // Azure's wire server, in public space
		row("100.100.100.200/32", never, "a cloud metadata address"), // Alibaba
		row("fd00:ec2::/32", never, "a cloud metadata address"),      // AWS
		row("fd20:ce::254/128", never, "a cloud metadata address"),   // Google
		row("169.254.0.0/16", never, "a link-local address"),
		row("fe80::/10", never, "a link-local address"),

		row("127.0.0.0/8", loopback, "the host's loopback"),
		row("::1/128", loopback, "the host's loopback"),
		row("0.0.0.0/8", never, "an unspecified address"), // 0.0.0.0 reaches the loopback
		row("::/128", never, "an unspecified address"),

		row("10.0.0.0/8", nearby, "a private address"),
		row("172.16.0.0/12", nearby, "a private address"),
		row("192.168.0.0/16", nearby, "a private address"),
		row("100.64.0.0/10", nearby, "a private address"), // carriers' NAT, and Tailscale
		row("198.18.0.0/15", nearby, "a private address"), // benchmarks, and the stand-ins
		row("fc00::/7", nearby, "a private address"),
		row("fec0::/10", nearby, "a private address"), // site-local, deprecated

		row("192.0.0.0/24", never, "a reserved address"), // protocol assignments, and Oracle's metadata
		row("192.88.99.0/24", never, "a reserved address"),
		row("224.0.0.0/3", never, "a multicast or reserved address"),
		row("2001::/23", never, "a reserved address"), // Teredo, benchmarks, and the stand-ins
		row("2002::/16", never, "a 6to4 tunnel"),      // wraps any IPv4 address
		// Public IPv6 is 2000::/3 alone. These three rows are all the rest, which
		// takes in multicast and the old ways to wrap an IPv4 address.
		row("::/3", never, "a reserved address"),
		row("4000::/2", never, "a reserved address"),
		row("8000::/1", never, "a multicast or reserved address"),
	}
})

// plain returns the address that packets for addr will really go to.
func plain(addr netip.Addr) netip.Addr {
	addr = addr.Unmap().WithZone("")
	// A NAT64 gateway relays 64:ff9b::/96 to the IPv4 address in the last bytes.
	if raw := addr.As16(); [12]byte(raw[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
		return netip.AddrFrom4([4]byte(raw[12:]))
	}
	return addr
}

func guardFor(addr netip.Addr) (guard, bool) {
	addr = plain(addr)
	for _, g := range guards() {
		if g.prefix.Contains(addr) {
			return g, true
		}
	}
	return guard{scope: never, what: "not an address"}, !addr.IsValid()
}

// withHint gives err the flag that would open e, if any does.
func (g guard) withHint(err error, e endpoint) error {
	switch {
	case g.scope == never:
		return err
	case g.scope == loopback && e.addr().IsValid():
		return withHostPortHint(err, endpoint{hostMachine, e.port})
	default:
		return withHostPortHint(err, e)
	}
}

func withHostPortHint(err error, e endpoint) error {
	value := "PORT"
	if e.port != 0 {
		value = strconv.Itoa(int(e.port))
	}
	if e.host != hostMachine {
		value = net.JoinHostPort(e.host, value)
	}
	flag := "--host-port " + value
	return hint.Wrap(liftable{err, flag, flag}, "to open that one port, run with %s", flag)
}

// localNetworks lists the networks that the host's interfaces are on. With
// IPv6, and on a campus or a rented server, those have public addresses.
func localNetworks() ([]netip.Prefix, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	var networks []netip.Prefix
	for _, device := range interfaces {
		if device.Flags&net.FlagLoopback != 0 {
			continue // a public address there is a service that the host offers to all
		}
		addrs, err := device.Addrs()
		if err != nil {
			return nil, err
		}
		for _, addr := range addrs {
			if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
				networks = append(networks, prefix.Masked())
			}
		}
	}
	return networks, nil
}

// checkAddress decides whether a sandbox that asked for e may reach addr.
func (g *Gateway) checkAddress(e endpoint, addr netip.Addr) error {
	found, guarded := guardFor(addr)
	if !guarded {
		networks, err := g.networks.get(struct{}{}, g.config.LocalNetworks)
		if err != nil {
			return fmt.Errorf("cannot tell which networks are local: %w", err)
		}
		for _, network := range networks {
			if network.Contains(plain(addr)) {
				found, guarded = guard{network, nearby, "on the host's own network"}, true
			}
		}
	}
	switch {
	case guarded && (found.scope == never || !g.rules.opens(e)):
		if e.addr().IsValid() {
			return found.withHint(refusal("it is "+found.what), e)
		}
		return found.withHint(refusal("it resolves to "+addr.String()+", which is "+found.what), e)
	case claimed(console, e.port) && ownAddress(addr):
		return refusal("that port is Airlock's console, which no sandbox may reach")
	}
	return nil
}

// ownAddress reports whether addr is the host's. In doubt, it is.
func ownAddress(addr netip.Addr) bool {
	addr = plain(addr)
	own, err := net.InterfaceAddrs()
	if err != nil || addr.IsLoopback() || addr.IsUnspecified() {
		return true
	}
	for _, entry := range own {
		if prefix, err := netip.ParsePrefix(entry.String()); err == nil && prefix.Addr() == addr {
			return true
		}
	}
	return false
}
