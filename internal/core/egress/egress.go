// Package egress is where a sandbox's traffic comes out.
//
// A [Gateway] answers every DNS query with a stand-in address, so each
// connection arrives with the name that it was meant for. The gateway checks
// that name against the [Policy], resolves it, checks the addresses, and dials
// one that it has checked. It also adds keys to requests on their way to
// a [Provider], and shows servers that listen inside on the host's loopback.
package egress

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"

	"github.com/airlock/airlock/internal/core/egress/standin"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

// Config describes a [Gateway]. Its zero value lets a sandbox reach public
// hosts and records nothing.
type Config struct {
	Policy
	Providers []Provider
	// AllowCommand, if set, is what the user types before a host to lift its refusal; see [Gateway.Widen].
	AllowCommand string

	// Events receives dns, connect and listen events, and Notices what the user
	// should see now. They are called one at a time and must not block for long.
	Events  func(timeline.Event)
	Notices func(Notice)

	// Inspect, if set, sees every HTTP and HTTPS request before anything is
	// looked up or dialled for it. It may block to hold the request, and may read
	// the body if it puts an equal one back. An error refuses the request. Other
	// protocols and upgrades are refused, since they could not be shown. HTTPS
	// ends at the gateway, so the sandbox must trust Authority.
	Inspect   func(from sandbox.Process, request *http.Request) error
	Authority *Authority

	// The host, as the gateway sees it. Nil means the real one.
	Getenv        func(name string) string
	Resolver      Resolver
	Dial          func(ctx context.Context, to netip.AddrPort) (net.Conn, error)
	LocalNetworks func() ([]netip.Prefix, error)
}

// A Resolver looks up names outside. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupTXT(ctx context.Context, name string) ([]string, error)
	LookupMX(ctx context.Context, name string) ([]*net.MX, error)
	LookupSRV(ctx context.Context, service, proto, name string) (string, []*net.SRV, error)
}

// A Gateway is the [sandbox.Network] of one sandbox.
type Gateway struct {
	config    Config
	rules     rules
	proxies   proxies
	providers []*injector
	authority *Authority // Config.Authority, or one for the providers' Hosts
	trust     func() trust
	standins  standin.Table
	report    reporter

	lookups     cache[string, []netip.Addr]
	networks    cache[struct{}, []netip.Prefix]
	connections atomic.Int32
	servers     atomic.Int32
}

var _ sandbox.Network = (*Gateway)(nil)

// New checks the configuration. It opens no socket and starts nothing.
func New(config Config) (*Gateway, error) {
	if config.Getenv == nil {
		config.Getenv = os.Getenv
	}
	if config.Resolver == nil {
		config.Resolver = net.DefaultResolver
	}
	if config.Dial == nil {
		config.Dial = dialTCP
	}
	if config.LocalNetworks == nil {
		config.LocalNetworks = localNetworks
	}
	g := &Gateway{config: config, authority: config.Authority}
	g.report.events, g.report.notices = config.Events, config.Notices
	g.trust = sync.OnceValue(func() trust { return g.readTrust(config.Getenv) })

	var err error
	if g.rules, err = config.compile(); err != nil {
		return nil, err
	}
	if g.proxies, err = readProxies(config.Getenv); err != nil {
		return nil, err
	}
	for _, provider := range config.Providers {
		in, err := g.newInjector(provider)
		if err == nil && len(in.hosts) > 0 && g.authority == nil {
			g.authority, err = NewAuthority()
		}
		if err != nil {
			return nil, err
		}
		g.providers = append(g.providers, in)
	}
	return g, nil
}

// Close records the last bytes that were sent, and drops the connections that were kept open to providers.
func (g *Gateway) Close() error {
	g.report.flush()
	for _, provider := range g.providers {
		provider.transport.CloseIdleConnections()
	}
	return nil
}

// LoopbackPorts lists the ports at which localhost inside should lead to the
// host's, as the policy's HostPorts ask.
func (g *Gateway) LoopbackPorts() []uint16 {
	var ports []uint16
	for _, opened := range g.rules.hostPorts {
		if opened.host == hostMachine {
			ports = append(ports, opened.port)
		}
	}
	return ports
}
