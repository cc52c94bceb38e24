// Package uplink is the host's end of package capture. It turns a sandbox's
// messages into calls on a [sandbox.Network], and trusts none of them.
package uplink

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
)

const (
	// maxQueries bounds the DNS queries that are being answered at one time.
	// Beyond it the sandbox has to wait.
	maxQueries = 256
	// maxServers bounds the servers that a sandbox can report at one time.
	maxServers = 1024
)

// A Link carries messages to and from a sandbox, each tier in its own way.
type Link interface {
	// Receive waits for a message, and the connection that comes with it, if any.
	// An error means that the sandbox has ended.
	Receive() (capture.Message, net.Conn, error)
	// Send may be called concurrently.
	Send(capture.Message) error
}

// Start greets a sandbox, serves it, and then closes the link if it can be. Once
// the sandbox is gone, wait returns when all of its traffic has been dealt with. It is never nil.
func Start(link Link, network sandbox.Network, order *Order) (wait func(), err error) {
	if err := Greet(link, network); err != nil {
		return func() {}, err
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		Serve(link, network, order)
		if closer, ok := link.(io.Closer); ok {
			closer.Close()
		}
	})
	return func() {
		order.End()
		serving.Wait()
	}, nil
}

// Greet sends what a sandbox must know before its command starts.
func Greet(link Link, network sandbox.Network) error {
	open := func(port uint16) error {
		return link.Send(capture.Message{Kind: capture.Open, To: capture.Endpoint{Port: port}})
	}
	if later, ok := network.(interface{ OnLoopbackPort(func(uint16) error) }); ok {
		later.OnLoopbackPort(open)
	}
	opener, ok := network.(interface{ LoopbackPorts() []uint16 })
	if !ok {
		return nil
	}
	for _, port := range opener.LoopbackPorts() {
		if err := open(port); err != nil {
			return err
		}
	}
	return nil
}

// Serve runs until the link ends, and then until every call that it made on
// the network has returned.
func Serve(link Link, network sandbox.Network, order *Order) {
	ctx, cancel := context.WithCancel(context.Background())
	u := &uplink{
		link: link, network: network, queries: make(chan struct{}, maxQueries),
		servers: map[uint16]func(){}, dials: map[uint32]chan net.Conn{},
	}
	defer u.calls.Wait()
	defer cancel()
	for {
		m, conn, err := link.Receive()
		if err != nil {
			return
		}
		order.await(m.By.Batches)
		if taken := u.handle(ctx, m, conn); !taken && conn != nil {
			conn.Close()
		}
	}
}

type uplink struct {
	link    Link
	network sandbox.Network
	calls   sync.WaitGroup
	queries chan struct{}
	servers map[uint16]func() // each stops one, and waits for it

	mu       sync.Mutex
	dials    map[uint32]chan net.Conn
	lastDial uint32
}

// handle reports whether it has taken over conn.
func (u *uplink) handle(ctx context.Context, m capture.Message, conn net.Conn) bool {
	by := sandbox.Process{PID: int(m.By.PID), PPID: int(m.By.PPID)}
	switch m.Kind {
	case capture.Connected:
		if conn != nil {
			to := netip.AddrPortFrom(netip.AddrFrom16(m.To.Addr).Unmap(), m.To.Port)
			u.calls.Go(func() { u.network.Connect(ctx, by, to, conn) })
		}
		return true
	case capture.Asked:
		u.queries <- struct{}{}
		u.calls.Go(func() {
			m.Kind, m.Data = capture.Answer, u.network.Query(ctx, by, m.Data)
			<-u.queries // before sending, which waits for the sandbox as it may for us
			if m.Data != nil && len(m.Data) <= capture.MaxData {
				_ = u.link.Send(m) // Receive will fail too
			}
		})
	case capture.Listening:
		u.stopServer(m.To.Port)
		u.startServer(ctx, by, m.To.Port)
	case capture.Stopped:
		u.stopServer(m.To.Port)
	case capture.Dialed:
		u.mu.Lock()
		defer u.mu.Unlock()
		if waiting := u.dials[m.ID]; waiting != nil {
			delete(u.dials, m.ID)
			waiting <- conn
			return true
		}
	}
	return false
}

func (u *uplink) startServer(ctx context.Context, by sandbox.Process, port uint16) {
	if len(u.servers) == maxServers {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	u.servers[port] = func() {
		cancel()
		<-done // so that a server that restarts finds its port on the host free
	}
	u.calls.Go(func() {
		defer close(done)
		u.network.Listen(ctx, by, int(port), func(ctx context.Context) (net.Conn, error) { return u.dial(ctx, port) })
	})
}

func (u *uplink) stopServer(port uint16) {
	if stop := u.servers[port]; stop != nil {
		stop()
		delete(u.servers, port)
	}
}

// dial has the sandbox connect to one of its own servers.
func (u *uplink) dial(ctx context.Context, port uint16) (net.Conn, error) {
	answer := make(chan net.Conn, 1)
	u.mu.Lock()
	u.lastDial++
	id := u.lastDial
	u.dials[id] = answer
	u.mu.Unlock()
	defer func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.dials, id)
		if len(answer) > 0 { // it came too late
			if conn := <-answer; conn != nil {
				conn.Close()
			}
		}
	}()

	if err := u.link.Send(capture.Message{Kind: capture.Dial, ID: id, To: capture.Endpoint{Port: port}}); err != nil {
		return nil, err
	}
	select {
	case conn := <-answer:
		if conn == nil {
			return nil, errors.New("the server inside has stopped")
		}
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
