package egress

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/settings"
)

// Policy says where a sandbox may go. It is also the [network] section of the
// settings. Every entry of a list may itself be a list with commas.
type Policy struct {
	// Allow locks the sandbox to these hosts: "example.com", "*.example.com",
	// "example.com:443", an address, a CIDR range, or one of the [Presets].
	Allow []string `toml:"allow" json:"allow,omitempty"`
	// Locked locks the sandbox even if Allow is empty, which leaves it only the
	// providers and HostPorts.
	Locked bool `toml:"-" json:"locked,omitempty"`
	// Within is a second lock, which a project's own settings may add. A host
	// must pass both, so it can only tighten. Nil means none.
	Within []string `toml:"-" json:"within,omitempty"`
	// Expected names more hosts that are not flagged, in the form of Allow.
	Expected []string `toml:"expected" json:"expected,omitempty"`
	// HostPorts opens single ports: "5432" on the host's loopback, or
	// "db.lan:5432" on the local network.
	HostPorts []string `toml:"host_ports" json:"host_ports,omitempty"`
	// NoForward keeps servers that listen inside off the host's loopback.
	NoForward bool `toml:"no_forward" json:"no_forward,omitempty"`
}

// LoadPolicy reads the user's settings.
func LoadPolicy() (Policy, error) {
	var policy Policy
	if err := settings.Section("network", &policy); err != nil {
		return Policy{}, err
	}
	if err := policy.Check(); err != nil {
		return Policy{}, fmt.Errorf("in [network] of %s: %w", settings.Path(), err)
	}
	return policy, nil
}

// Check reports an entry that cannot be understood or can never match.
func (p Policy) Check() error {
	_, err := p.compile()
	return err
}

// An endpoint is a canonical name or address, and a port.
type endpoint struct {
	host string
	port uint16
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

// addr is valid if the host is an address and not a name.
func (e endpoint) addr() netip.Addr {
	addr, _ := netip.ParseAddr(e.host) // zero for a name
	return addr
}

// The names under internalDomain exist only inside a sandbox.
const (
	internalDomain = ".airlock.internal"
	hostMachine    = "host" + internalDomain
)

// A lock that is not set lets everything through.
type lock struct {
	set bool
	patterns
}

func (l lock) passes(e endpoint) bool { return !l.set || l.match(e) }

// rules is a parsed [Policy].
type rules struct {
	locked    bool // by either lock
	allow     lock
	within    lock
	expected  patterns
	hostPorts []endpoint
	added     *additions
}

func (p Policy) compile() (r rules, err error) {
	r.allow.set, r.within.set = p.Locked || len(p.Allow) > 0, p.Within != nil
	r.locked, r.added = r.allow.set || r.within.set, new(additions)
	if r.allow.patterns, err = parsePatterns(p.Allow); err != nil {
		return r, err
	}
	if r.within.patterns, err = parsePatterns(p.Within); err != nil {
		return r, err
	}
	if r.expected, err = parsePatterns(p.Expected); err != nil {
		return r, err
	}
	for _, entry := range splitLists(p.HostPorts) {
		opened, err := parseHostPort(entry)
		if err != nil {
			return r, err
		}
		if !r.opens(opened) {
			r.hostPorts = append(r.hostPorts, opened)
		}
	}
	return r, nil
}

func splitLists(lists []string) []string {
	var entries []string
	for _, list := range lists {
		for entry := range strings.SplitSeq(list, ",") {
			entries = append(entries, strings.TrimSpace(entry))
		}
	}
	return entries
}

// opens reports whether the user named this very host and port. In this and
// the next three methods, port 0 asks about any port, as a DNS query does.
func (r rules) opens(e endpoint) bool {
	is := func(opened endpoint) bool { return opened.host == e.host && (e.port == 0 || e.port == opened.port) }
	return slices.ContainsFunc(r.hostPorts, is) || slices.ContainsFunc(r.added.current().hostPorts, is)
}

// names reports whether the user has allowed e, at the start or since.
func (r rules) names(e endpoint) bool { return r.allow.match(e) || r.added.current().allow.match(e) }

// permits reports whether the locks let e through.
func (r rules) permits(e endpoint) bool {
	return r.opens(e) || (!r.allow.set || r.names(e)) && r.within.passes(e)
}

// expects reports whether e is unremarkable: well known, or named by the user.
func (r rules) expects(e endpoint) bool {
	return r.opens(e) || r.names(e) || r.expected.match(e) || wellKnown().match(e)
}
