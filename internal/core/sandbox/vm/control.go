package vm

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/vm/talk"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// control carries messages to and from a machine. When either way fails, the
// machine is gone by the time that the call returns, and the error says why.
type control struct {
	*machine
	allowance allowance
}

// Send implements [client.Conn]. No descriptor can go to a machine.
func (c *control) Send(kind wire.Kind, m wire.Message, _ ...int) error {
	deaf := time.AfterFunc(c.patience, func() { c.kill(c.errHung()) })
	defer deaf.Stop()
	err := talk.Send(c.streams[talk.Control], kind, m)
	if err == nil || errors.Is(err, talk.ErrTooLarge) {
		return err
	}
	return c.lost()
}

// Receive implements [client.Conn].
func (c *control) Receive() (wire.Frame, error) { return c.receive(talk.Control) }

func (c *control) receive(stream int) (wire.Frame, error) {
	frame, err := talk.Receive(c.streams[stream], maxMessage)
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
	_ = c.Send(talk.KindClock, &talk.Clock{Nanos: time.Now().UnixNano()}) // Receive will fail too
}

func errFlood() error {
	return fmt.Errorf("the virtual machine was stopped for flooding the event stream: it sent %s more than %s a second", floodBurst, floodRate)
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
