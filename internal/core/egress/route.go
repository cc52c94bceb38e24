package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// A route is a checked way to an endpoint.
type route struct {
	to    endpoint
	addrs []netip.Addr // empty only if the host's resolver leaves the name to the proxy
	// The proxies for plain HTTP requests and for all else; nil means none.
	webProxy, tunnelProxy *url.URL
}

// route resolves what a sandbox asked for, and keeps the addresses that it may
// reach. Nothing looks the name up a second time, so it cannot be rebound.
func (g *Gateway) route(ctx context.Context, to endpoint) (route, error) {
	way := route{to: to}
	if !g.rules.opens(to) {
		way.webProxy, way.tunnelProxy = g.proxies.choose(to)
	}
	proxied := way.webProxy != nil || way.tunnelProxy != nil
	addrs, err := g.resolve(ctx, to.host, proxied)
	if err != nil && proxied {
		if privateName(to.host) {
			return way, withHostPortHint(refusal("it is a name for a private network"), to)
		}
		return way, nil
	}
	for _, addr := range addrs {
		if objection := g.checkAddress(to, addr); objection != nil {
			err = cmp.Or(err, objection)
		} else {
			way.addrs = append(way.addrs, addr)
		}
	}
	// A proxy picks its own address, so for it every one has to pass.
	if len(way.addrs) > 0 && !proxied {
		return way, nil
	}
	return way, err
}

// privateName reports whether a name can only mean something on the network of
// whoever resolves it, such as metadata.google.internal.
func privateName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot < 0 || slices.Contains([]string{
		"internal", "local", "localdomain", "lan", "home", "corp", "arpa", "svc",
	}, name[dot+1:])
}

func (g *Gateway) resolve(ctx context.Context, host string, proxied bool) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	if host == hostMachine || host == "localhost" {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	timeout := dialTimeout
	if proxied {
		timeout = proxiedLookupTimeout
	}
	addrs, err := g.lookups.get(host, func() ([]netip.Addr, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		found, err := g.config.Resolver.LookupNetIP(ctx, "ip", host)
		if dnsErr, ok := errors.AsType[*net.DNSError](err); ok && dnsErr.IsNotFound || err == nil && len(found) == 0 {
			return nil, errors.New("there is no such host")
		}
		return interleave(found), err
	})
	if err != nil && !proxied {
		g.lookups.forget(host) // so that a program's retry is a real one
	}
	return addrs, err
}

// interleave alternates the address families, keeping the resolver's first
// choice first, so that a broken family costs one [dialStagger] and no more.
func interleave(addrs []netip.Addr) []netip.Addr {
	var first, second, mixed []netip.Addr
	for _, addr := range addrs {
		if addr = addr.Unmap(); addr.Is4() == addrs[0].Unmap().Is4() {
			first = append(first, addr)
		} else {
			second = append(second, addr)
		}
	}
	for i := range max(len(first), len(second)) {
		if i < len(first) {
			mixed = append(mixed, first[i])
		}
		if i < len(second) {
			mixed = append(mixed, second[i])
		}
	}
	return mixed
}

// dial opens a byte stream along a route.
func (g *Gateway) dial(ctx context.Context, way route) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if way.tunnelProxy != nil {
		return g.tunnel(ctx, way.tunnelProxy, way.to)
	}
	return g.dialFirst(ctx, way.addrs, way.to.port)
}

// dialTrusted reaches a provider or a proxy. The user chose those, so no guard
// applies; but they are sent secrets, so a sandbox must not have taken the port.
func (g *Gateway) dialTrusted(ctx context.Context, to endpoint) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addrs, err := g.resolve(ctx, to.host, false)
	if err != nil {
		return nil, err
	}
	conn, err := g.dialFirst(ctx, addrs, to.port)
	// A claim is taken before its port is opened, so asking now leaves no gap.
	if err == nil && (claimed(forwarded, to.port) || claimed(console, to.port)) && slices.ContainsFunc(addrs,
		ownAddress) {
		conn.Close()
		return nil, hint.Wrap(fmt.Errorf("port %d belongs to a sandbox or to Airlock's console", to.port),
			"stop that one, then start the real server")
	}
	return conn, err
}

// dialFirst returns the first connection that any of the addresses accepts.
func (g *Gateway) dialFirst(ctx context.Context, addrs []netip.Addr, port uint16) (net.Conn, error) {
	switch len(addrs) {
	case 0:
		return nil, errors.New("there is no such host")
	case 1:
		return g.config.Dial(ctx, netip.AddrPortFrom(addrs[0], port))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts, returned := make(chan attempt), make(chan struct{})
	defer close(returned)
	try := func(addr netip.Addr) {
		conn, err := g.config.Dial(ctx, netip.AddrPortFrom(addr, port))
		select {
		case attempts <- attempt{conn, err}:
		case <-returned:
			if err == nil {
				conn.Close()
			}
		}
	}
	var firstErr error
	for started, failed := 0, 0; failed < len(addrs); {
		var next <-chan time.Time
		if started < len(addrs) {
			go try(addrs[started])
			started++
			next = time.After(dialStagger)
		}
		select {
		case result := <-attempts:
			if result.err == nil {
				return result.conn, nil
			}
			firstErr = cmp.Or(firstErr, result.err)
			failed++
		case <-next:
		}
	}
	return nil, firstErr
}

// dialTCP avoids Dialer.DialTCP, which binds before it connects even without a
// local address, and so runs out of ports long before the kernel would.
func dialTCP(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", to.String())
}
