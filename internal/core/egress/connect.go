package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress/standin"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

// Reasons that both queries and connections have in the timeline.
const (
	notAllowed = "the run is locked to other hosts"
	unexpected = "not a code host, package registry or model provider"
)

var errProjectLock = hint.Wrap(refusal("the project's .airlock.toml does not allow it"), "add it to allow in that file")

const dnsPort = 53

// A call is one connection from the sandbox.
type call struct {
	*Gateway
	from   sandbox.Process
	to     endpoint
	client *opening
	// ended is closed when the sandbox has gone. The context that the call's
	// methods get lasts a little longer.
	ended <-chan struct{}
}

// Connect serves a connection that a sandbox made to dst, and closes it.
func (g *Gateway) Connect(ctx context.Context, from sandbox.Process, dst netip.AddrPort, conn net.Conn) {
	defer conn.Close()
	c := &call{Gateway: g, from: from, to: g.destination(dst), client: &opening{Conn: conn}, ended: ctx.Done()}
	defer g.connections.Add(-1)
	if g.connections.Add(1) > maxConnections {
		g.report.refused(from, c.to, fmt.Errorf("the sandbox already has %d connections open", maxConnections))
		reset(conn)
		return
	}

	ctx, cancel := lingering(ctx)
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if provider := g.providerNamed(c.to.host); provider != nil {
		provider.serve(ctx, c)
	} else if providers := g.providersAt(c.to); providers != nil {
		c.serveProviders(ctx, providers)
	} else if c.to.port == dnsPort {
		standin.ServeStream(conn, func(query []byte) []byte { return g.answer(ctx, from, query) })
	} else if err := c.serve(ctx); isRefusal(err) {
		c.refuse(g.report.refused(from, c.to, g.withAllowCommand(err)))
	} else if err != nil {
		if ctx.Err() == nil {
			g.report.failed(c.to, err)
		}
		reset(conn)
	}
}

// lingering returns a context that ends [linger] after its parent.
func lingering(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(linger, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

func (g *Gateway) destination(dst netip.AddrPort) endpoint {
	addr := dst.Addr().Unmap().WithZone("")
	if name, ok := g.standins.Name(addr); ok {
		return endpoint{name, dst.Port()}
	}
	if addr.IsLoopback() {
		return endpoint{hostMachine, dst.Port()}
	}
	return endpoint{addr.String(), dst.Port()}
}

func (c *call) serve(ctx context.Context) error {
	if err := c.checkName(); err != nil {
		return err
	}
	if c.config.Inspect != nil {
		c.record(c.to.host)
		return c.intercept(ctx)
	}
	way, err := c.route(ctx, c.to)
	if isRefusal(err) {
		return err
	}
	c.record(c.to.host)
	if err != nil {
		return err
	}
	if way.webProxy != nil {
		// Proxies want plain HTTP as requests, and seldom tunnel to port 80.
		if kind, _ := c.client.sniff(c.patience()); kind == protoHTTP {
			c.forwardHTTP(ctx, c.client, "http", nil)
			return nil
		}
	}
	server, err := c.dial(ctx, way)
	if err != nil {
		return err
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	return c.relay(ctx, server)
}

// checkName decides what can be decided without a look-up.
func (c *call) checkName() error {
	addr := c.to.addr()
	switch {
	case c.rules.opens(c.to):
		return nil
	case c.to.host == hostMachine:
		return withHostPortHint(refusal("it is the host's loopback"), c.to)
	case strings.HasSuffix(c.to.host, internalDomain):
		return refusal("this run has no provider of that name")
	case addr.IsValid():
		// A guard goes before the lock, because --allow would not lift it.
		if err := c.checkAddress(c.to, addr); err != nil {
			return err
		}
	case numeric(c.to.host):
		return refusal("it is an address in the form of a name")
	}
	if !c.rules.within.passes(c.to) {
		return errProjectLock
	}
	if !c.rules.permits(c.to) {
		return withAllowHint(refusal(notAllowed), c.to, "")
	}
	return nil
}

func withAllowHint(err error, e endpoint, more string) error {
	value := e.String()
	if e.port == 80 || e.port == 443 {
		value = e.host
	}
	flag := "--allow " + value + more
	return hint.Wrap(liftable{err, value, flag}, "to let it through, run with %s", flag)
}

// record notes a permitted connection that is meant for host.
func (c *call) record(host string) {
	event := timeline.Event{Kind: timeline.Connect, Host: host, Port: int(c.to.port)}
	if !c.rules.expects(endpoint{host, c.to.port}) {
		event.Flagged, event.Reason = true, unexpected
	}
	if host != c.to.host {
		event.Reason = "asked for by name on a connection to " + c.to.host
	}
	c.report.event(c.from, event)
}

// strict reports whether the client may name no host but the one that it
// connected to. A host port is opened whole, under whatever name.
func (c *call) strict() bool { return c.rules.locked && c.to.host != hostMachine }

func (c *call) webPort() bool { return c.to.port == 80 || c.to.port == 443 }

// patience is how long to wait for a client's first words when the next step
// depends on them. On the web's ports the server never speaks first.
func (c *call) patience() time.Duration {
	if c.webPort() {
		return dialTimeout
	}
	return firstWord
}

// checkClaim compares the host that the client names, in the given field, with
// the one that it connected to. Many sites share an address, so without this an
// allowed host would be a door to all of its neighbours.
func (c *call) checkClaim(field, claim string) error {
	host, _, err := splitPort(claim)
	host = standin.Canonical(host)
	if addr, err := netip.ParseAddr(host); err == nil {
		host = addr.Unmap().String()
	}
	switch {
	case err != nil:
		return refusal(fmt.Sprintf("its %s %.260q is malformed", field, claim))
	case host == c.to.host, c.to.host == hostMachine, host == "" && c.to.addr().IsValid():
		return nil
	case host == "":
		return refusal("it names no " + field + ", and the run is locked")
	}
	why := fmt.Sprintf("its %s is %.260q, which is another host", field, host)
	if named := (endpoint{host, c.to.port}); standin.Valid(host) && c.rules.allow.set && !c.rules.names(named) {
		return withAllowHint(refusal(why), named, " and connect to it by name")
	}
	return refusal(why)
}

func timedOut(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }
