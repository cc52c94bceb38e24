package egress

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress/standin"
)

// A pattern is one entry of --allow.
type pattern struct {
	name   string       // matches itself, or with a leading dot every name below it
	prefix netip.Prefix // set in place of name
	port   uint16       // 0 matches any
}

type patterns []pattern

func (ps patterns) match(e endpoint) bool {
	addr := e.addr()
	return slices.ContainsFunc(ps, func(p pattern) bool {
		switch {
		case p.port != 0 && e.port != 0 && p.port != e.port:
			return false
		case addr.IsValid():
			return p.prefix.Contains(addr)
		case strings.HasPrefix(p.name, "."):
			return strings.HasSuffix(e.host, p.name)
		default:
			return p.name != "" && p.name == e.host
		}
	})
}

func parsePatterns(lists []string) (patterns, error) {
	var all patterns
	for _, entry := range splitLists(lists) {
		if hosts := presetPatterns(strings.ToLower(strings.TrimPrefix(entry, "@"))); hosts != nil {
			all = append(all, hosts...)
			continue
		}
		p, err := parsePattern(entry)
		if err != nil {
			return nil, fmt.Errorf("cannot allow %q: %w", entry, err)
		}
		all = append(all, p)
	}
	return all, nil
}

const patternHint = "write it like example.com, '*.example.com' or example.com:443"

func parsePattern(entry string) (pattern, error) {
	if link, err := url.Parse(entry); err == nil && link.Scheme != "" && link.Host != "" {
		return pattern{}, hint.Wrap(errors.New("it is a URL, and only whole hosts can be allowed"),
			"--allow %s", link.Host)
	}
	if entry == "*" {
		return pattern{}, hint.Wrap(errors.New("a lock needs names"),
			"leave out --allow to reach every public host")
	}
	host, port, err := splitPort(entry)
	if err != nil {
		return pattern{}, hint.Wrap(err, patternHint)
	}
	if prefix, ok := parseRange(host); ok {
		if g, guarded := guardFor(prefix.Addr()); guarded && g.prefix.Bits() <= prefix.Bits() {
			return pattern{}, g.withHint(errors.New("it is "+g.what), endpoint{prefix.Addr().String(), port})
		}
		return pattern{prefix: prefix, port: port}, nil
	}
	rest, wildcard := strings.CutPrefix(host, "*.")
	name, ok := parseName(rest)
	switch {
	case !ok:
		return pattern{}, hint.New("it is not a host name or an address", patternHint)
	case standin.Loopback(name) || name == hostMachine:
		return pattern{}, withHostPortHint(errors.New("it is the host itself"), endpoint{hostMachine, port})
	case wildcard:
		return pattern{name: "." + name, port: port}, nil
	case !strings.ContainsAny(entry, ".:"):
		return pattern{}, hint.Wrap(errors.New("it is neither a preset nor a name with a dot"),
			"the presets are %s", strings.Join(Presets(), ", "))
	}
	return pattern{name: name, port: port}, nil
}

// parseHostPort reads one entry of --host-port.
func parseHostPort(entry string) (endpoint, error) {
	const cure = "write it like --host-port 5432, or --host-port db.lan:5432 for the local network"
	full := entry
	if !strings.Contains(entry, ":") {
		full = "localhost:" + entry
	}
	host, port, err := splitPort(full)
	if err != nil || port == 0 {
		return endpoint{}, hint.Wrap(fmt.Errorf("cannot open %q: it needs a port from 1 to 65535", entry), cure)
	}
	if addr, err := netip.ParseAddr(host); err == nil && addr.Zone() == "" {
		addr = addr.Unmap()
		if g, guarded := guardFor(addr); guarded && g.scope == never {
			return endpoint{}, fmt.Errorf("cannot open %q: it is %s, which no sandbox may reach", entry, g.what)
		}
		if addr.IsLoopback() {
			return endpoint{hostMachine, port}, nil
		}
		return endpoint{addr.String(), port}, nil
	}
	name, ok := parseName(host)
	if !ok {
		return endpoint{}, hint.Wrap(fmt.Errorf("cannot open %q: %q is not one host", entry, host), cure)
	}
	if standin.Loopback(name) {
		name = hostMachine
	}
	return endpoint{name, port}, nil
}

// splitPort returns port 0 if the entry has none.
func splitPort(entry string) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(entry)
	if err != nil { // no port, or an IPv6 address without one
		return strings.TrimSuffix(strings.TrimPrefix(entry, "["), "]"), 0, nil
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 {
		return "", 0, fmt.Errorf("%q is not a port from 1 to 65535", digits)
	}
	return host, uint16(number), nil
}

func parseRange(text string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = addr.Unmap().WithZone("")
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix.Masked(), err == nil
}

// parseName returns a name as programs will ask for it.
func parseName(text string) (string, bool) {
	name := standin.Canonical(text)
	if !standin.Valid(name) {
		ascii, err := idna.Lookup.ToASCII(name)
		if err != nil {
			return "", false
		}
		name = ascii
	}
	return name, standin.Valid(name) && !numeric(name)
}

// numeric reports whether some resolver or proxy would read a name as an IPv4
// address, as inet_aton does with 2130706433, 0x7f.1 and 0177.0.0.1.
func numeric(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if digits, hex := strings.CutPrefix(last, "0x"); hex {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(last, "0123456789") == ""
}
