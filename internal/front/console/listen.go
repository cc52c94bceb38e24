package console

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
)

// Listen opens a loopback address, which may be a bare port, and keeps every
// sandbox from reaching it until the listener is closed.
func Listen(address string) (net.Listener, error) {
	local, err := loopbackAddress(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(local))
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot listen: %w", err), "leave out --listen for a free port")
	}
	claim, err := egress.Reserve(listener.Addr().(*net.TCPAddr).AddrPort().Port())
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot keep sandboxes from the console's port: %w", err), listener.Close())
	}
	return reserved{listener, claim}, nil
}

type reserved struct {
	net.Listener
	claim io.Closer
}

func (r reserved) Close() error { return errors.Join(r.Listener.Close(), r.claim.Close()) }

func loopbackAddress(address string) (netip.AddrPort, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		host, portText = "", address
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return netip.AddrPort{}, hint.Wrap(fmt.Errorf("%q is not an address with a port", address),
			"give one like 127.0.0.1:7300")
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	if err != nil || !ip.IsLoopback() {
		return netip.AddrPort{}, hint.Wrap(fmt.Errorf("the console listens only on loopback, and %q is not there",
			host),
			"to use it from another machine, forward its port with ssh -L")
	}
	return netip.AddrPortFrom(ip, uint16(port)), nil
}
