package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/vm/mux"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// control carries messages to and from a machine. When either way fails, the
// machine is gone by the time that the call returns, and the error says why.
type control struct {
	*machine
	allowance allowance
	held      map[sandbox.Limit]string // the limits that it can have hit
}

// A pipe is a stream, which the machine's init joins to a pipe of its own.
type pipe struct {
	*mux.Stream
	inward bool
}

// Finish implements [client.Pipe]. Init ends an outward stream itself.
func (p pipe) Finish() {
	if p.inward {
		p.Close()
	}
}

// NewPipe implements [client.Conn].
func (c *control) NewPipe(inward bool) (client.Pipe, error) {
	stream, err := c.session.Open()
	if err != nil {
		return nil, cmp.Or(context.Cause(c.life), err)
	}
	return pipe{stream, inward}, nil
}

// Send implements [client.Conn].
func (c *control) Send(kind wire.Kind, m wire.Message, pipes ...client.Pipe) error {
	if len(pipes) > 0 {
		piped := &vmwire.Piped{Kind: kind, Body: wire.Append(nil, m)}
		for _, p := range pipes {
			piped.Streams = append(piped.Streams, vmwire.PipeStream{ID: p.(pipe).ID(), Inward: p.(pipe).inward})
		}
		kind, m = vmwire.KindPiped, piped
	}
	deaf := time.AfterFunc(c.patience, func() { c.kill(c.errHung()) })
	defer deaf.Stop()
	err := vmwire.Send(c.streams[vmwire.Control], kind, m)
	if err == nil || errors.Is(err, vmwire.ErrTooLarge) {
		return err
	}
	return c.lost()
}

// Receive implements [client.Conn].
func (c *control) Receive() (wire.Frame, error) {
	frame, err := c.receive(vmwire.Control)
	if err != nil {
		return frame, err
	}
	if err := c.vet(frame); err != nil {
		return wire.Frame{}, c.stop(err)
	}
	return frame, nil
}

func (c *control) receive(stream int) (wire.Frame, error) {
	frame, err := vmwire.Receive(c.streams[stream], maxMessage)
	switch {
	case errors.Is(err, wire.ErrMalformed):
		return wire.Frame{}, c.stop(misbehaved(err))
	case err != nil:
		return wire.Frame{}, c.lost()
	case !c.allowance.spend(len(frame.Body)+eventCost, time.Now()):
		return wire.Frame{}, c.stop(errFlood())
	}
	return frame, nil
}

// lost returns why a stream has ended, which it does only with the machine.
func (c *control) lost() error {
	if c.session.Ended() {
		<-c.life.Done()
	}
	return c.stop(misbehaved(errors.New("it closed a stream that must stay open")))
}

func (c *control) setClock() {
	_ = c.Send(vmwire.KindClock, &vmwire.Clock{Nanos: time.Now().UnixNano()}) // Receive will fail too
}

func errFlood() error {
	return fmt.Errorf("the virtual machine was stopped for flooding the event stream: it sent %s more "+
		"than %s a second", floodBurst, floodRate)
}

// An allowance is a token bucket of bytes. Its zero value is full.
type allowance struct {
	mu    sync.Mutex
	spent sandbox.Size
	at    time.Time
}

// spend reports whether the bytes were within the allowance.
func (a *allowance) spend(bytes int, now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.After(a.at) {
		earned := min(now.Sub(a.at).Seconds()*float64(floodRate), float64(a.spent))
		a.spent, a.at = a.spent-sandbox.Size(earned), now
	}
	a.spent += sandbox.Size(bytes)
	return a.spent <= floodBurst
}
