package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

const (
	// firstUserPort is the lowest port that is forwarded as it is. Programs on
	// the host take a server on a lower one to be the system's own.
	firstUserPort = 1024
	// portsTried is how many ports are tried in order before any free one.
	portsTried = 10
	// firstEphemeralPort and above is what Linux gives a server that asks for any
	// port. Test suites start those by the hundred, so one is announced only once
	// it has lasted for settleTime or had a visitor from the host.
	firstEphemeralPort = 32768
	settleTime         = 400 * time.Millisecond
)

// Listen shows a server inside on the host's loopback until ctx ends.
func (g *Gateway) Listen(
	ctx context.Context, by sandbox.Process, port int, dial func(context.Context) (net.Conn, error),
) {
	event := timeline.Event{Kind: timeline.Listen, Port: port}
	if g.config.NoForward {
		g.report.event(by, event)
		return
	}
	defer g.servers.Add(-1)
	front, err := g.openFront(port, g.servers.Add(1))
	if err != nil {
		g.report.event(by, event)
		g.report.notice(Notice{Kind: Failed, Text: fmt.Sprintf("cannot show port %d on the host: %v", port, err)})
		return
	}
	address := fmt.Sprintf("http://127.0.0.1:%d", front.port)
	event.Reason = "shown on the host at " + address
	g.report.event(by, event)
	announce := sync.OnceFunc(func() {
		g.report.notice(Notice{
			Kind: Listening, URL: address, Text: fmt.Sprintf("port %d inside is open at %s", port, address),
		})
	})
	visit := func(ctx context.Context) (net.Conn, error) {
		announce()
		return dial(ctx)
	}

	var accepting sync.WaitGroup
	for _, listener := range front.listeners {
		accepting.Go(func() { accept(ctx, listener, visit) })
	}
	if port < firstEphemeralPort {
		announce()
	}
	select {
	case <-time.After(settleTime):
		announce()
	case <-ctx.Done():
	}
	<-ctx.Done()
	front.close()
	accepting.Wait()
}

func (g *Gateway) openFront(wanted int, servers int32) (*front, error) {
	if servers > maxServers {
		return nil, fmt.Errorf("the sandbox already has %d servers there", maxServers)
	}
	for port := wanted; port >= firstUserPort && port < wanted+portsTried && port <= 0xffff; port++ {
		if g.rules.opens(endpoint{hostMachine, uint16(port)}) || g.providerPort(uint16(port)) {
			continue // the user's own server is meant to be there
		}
		if f, err := listenFront(uint16(port), forwarded.take); err == nil {
			return f, nil
		}
	}
	return listenFront(0, forwarded.take)
}

func (g *Gateway) providerPort(port uint16) bool {
	for _, provider := range g.providers {
		if provider.to.port == port {
			return true
		}
	}
	return false
}

// accept serves a listener until it is closed. The connections may outlive it,
// as they do when a server stops listening and finishes its last answers.
func accept(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	var open atomic.Int32
	for {
		outside, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, for now
			time.Sleep(firstWord)
			continue
		}
		go func() {
			defer open.Add(-1)
			defer outside.Close()
			if open.Add(1) > maxConnections {
				reset(outside)
				return
			}
			inside, err := dial(ctx)
			if err != nil {
				reset(outside)
				return
			}
			defer inside.Close()
			join(flow(outside, inside), flow(inside, outside), ctx.Done())
		}()
	}
}
