// Package client is the host's side of the protocol in package wire. It is all of
// a [sandbox.Sandbox] that the tiers have in common, and trusts nothing that the
// guest says.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/uplink"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// errSilent is wrapped by the error for a guest that went without saying why.
var errSilent = errors.New("the sandbox's first process ended without a word")

// A Client talks to one guest. A tier fills the fields, sends [wire.KindSetup]
// and calls [Client.Ready].
type Client struct {
	Conn    Conn
	Home    string
	Timeout sandbox.Duration
	// Result is what every result starts from.
	Result sandbox.Result
	// Order is advanced for each batch of events that has been delivered.
	Order uplink.Order
	// Console, if set, is a terminal that the guest has already, for the main command.
	Console stdio.PTY
	// MeterLater is as in [wire.Start].
	MeterLater bool

	// Kill ends the guest, which ends Conn too.
	Kill func()
	// Explain turns the step that a guest failed at into an error.
	Explain func(step string, errno unix.Errno) error
	// Stop removes the walls after the main command or the guest's end, and has the last word on the result.
	Stop func(*sandbox.Result, error) error
	// Lost, if set, turns the end of Conn into an error.
	Lost func(error) error
	// Begin, if set, is called before the first request.
	Begin func() error
	// Hit, if set, names a limit outside the guest that was hit since it was last asked.
	Hit func() sandbox.Limit

	first    sync.Once
	beginErr error
	hasMain  atomic.Bool
	turn     chan struct{} // held to start a command, and through a pause
	events   observers

	mu       sync.Mutex
	requests map[uint32]*request
	lastID   uint32
	reason   error // why the guest is going; the first counts

	ended chan struct{} // closed once the guest has been heard to its end
	exit  *wire.Done    // its last word, if that was in order
}

// A request waits for its answer.
type request struct {
	wire.Ref
	done    chan wire.Done
	stopped chan struct{}
	// started is nil unless the request is a command that has asked for its process's id.
	started func(pid int)
}

// Ready waits for the guest to have built the walls, and from then on follows it.
// Sent is the error of sending the setup: the guest may say more of it.
func (c *Client) Ready(sent error) error {
	if sent != nil && !isHangUp(sent) {
		return sent
	}
	frame, err := c.receive()
	if err == nil && frame.Kind != wire.KindReady {
		err = Unexpected(frame)
	}
	if err != nil {
		return err
	}
	c.turn, c.ended, c.requests = make(chan struct{}, 1), make(chan struct{}), map[uint32]*request{}
	go func() {
		defer close(c.ended)
		if err := c.follow(); err != nil {
			c.abort(err)
		}
	}()
	return nil
}

// Standing reports whether the sandbox can still run a command.
func (c *Client) Standing() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

// Disconnect kills the guest, and returns when its last event has been delivered.
func (c *Client) Disconnect() {
	if c.abort(sandbox.ErrClosed); c.ended != nil {
		<-c.ended
	}
}

func (c *Client) abort(reason error) {
	c.mu.Lock()
	c.reason = cmp.Or(c.reason, reason)
	c.mu.Unlock()
	c.Kill()
}

// endedError is the reason why a sandbox has ended, and is [sandbox.ErrClosed] too.
type endedError struct{ error }

func (e endedError) Unwrap() error      { return e.error }
func (endedError) Is(target error) bool { return target == sandbox.ErrClosed }

// gone waits for the guest's end, and returns the reason.
func (c *Client) gone() error {
	<-c.ended
	c.mu.Lock()
	defer c.mu.Unlock()
	return endedError{cmp.Or(c.reason, sandbox.ErrClosed)}
}

// begin does what precedes the first request. It calls pristine if none has been made.
func (c *Client) begin(pristine func()) error {
	if !c.Standing() {
		return c.gone()
	}
	c.first.Do(func() {
		if c.Begin != nil {
			c.beginErr = c.Begin()
		}
		if c.beginErr == nil && pristine != nil {
			pristine()
		}
	})
	return c.beginErr
}

func (c *Client) newRequest(started func(pid int)) *request {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	r := &request{Ref: wire.Ref{ID: c.lastID}, done: make(chan wire.Done, 1), stopped: make(chan struct{}, 1)}
	r.started, c.requests[r.ID] = started, r
	return r
}

// await returns a request's answer.
func (c *Client) await(ctx context.Context, r *request) (wire.Done, error) {
	select {
	case done := <-r.done:
		return done, nil
	case <-ctx.Done():
		return wire.Done{}, ctx.Err()
	case <-c.ended:
	}
	if len(r.done) > 0 {
		return <-r.done, nil
	}
	return wire.Done{}, c.gone()
}

// send sends a message. If the guest is gone, the error says why it went.
func (c *Client) send(kind wire.Kind, m wire.Message, pipes ...Pipe) error {
	switch err := c.Conn.Send(kind, m, pipes...); {
	case err == nil:
		return nil
	case isHangUp(err), !c.Standing():
		return c.gone()
	default:
		return fmt.Errorf("cannot hand the command to the sandbox: %w", err)
	}
}

// tell sends a message that needs no answer, about something that may have just ended.
func (c *Client) tell(kind wire.Kind, m wire.Message) { _ = c.Conn.Send(kind, m) }

func isHangUp(err error) bool { return errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) }

// follow handles the guest's messages up to its last.
func (c *Client) follow() error {
	for {
		frame, err := c.receive()
		if err != nil {
			return err
		}
		var done wire.Done
		switch frame.Kind {
		case wire.KindEvents:
			err = c.events.deliver(frame)
			c.Order.Advance()
		case wire.KindStopped:
			if err = frame.Decode(&done.Ref); err == nil {
				err = c.route(frame, done)
			}
		case wire.KindStarted:
			err = c.announce(frame)
		case wire.KindDone:
			if err = frame.Decode(&done); err == nil {
				err = c.route(frame, done)
			}
		case wire.KindExit:
			if err = frame.Decode(&done); err == nil {
				c.exit = &done
			}
			return err
		default:
			err = Unexpected(frame)
		}
		if err != nil {
			return err
		}
	}
}

// route hands a message to the request that it is about.
func (c *Client) route(frame wire.Frame, done wire.Done) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch r := c.requests[done.ID]; {
	case r == nil:
		return Unexpected(frame)
	case frame.Kind == wire.KindDone:
		delete(c.requests, done.ID)
		r.done <- done
	case len(r.stopped) == 0:
		r.stopped <- struct{}{}
	}
	return nil
}

// announce tells a command its process's id, once.
func (c *Client) announce(frame wire.Frame) error {
	var started wire.Started
	if err := frame.Decode(&started); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.requests[started.ID]
	if r == nil || r.started == nil {
		return Unexpected(frame)
	}
	r.started(started.PID)
	r.started = nil
	return nil
}

// receive returns the guest's next frame, and its failure as an error.
func (c *Client) receive() (wire.Frame, error) {
	frame, err := c.Conn.Receive()
	for _, fd := range frame.Files { // a guest sends none
		unix.Close(fd)
	}
	if err != nil && c.Lost != nil {
		return frame, c.Lost(err)
	}
	if err != nil {
		return frame, hint.Wrap(fmt.Errorf("%w: %w", errSilent, err), "airlock doctor checks this machine")
	}
	if frame.Kind != wire.KindFailure {
		return frame, nil
	}
	var failure wire.Failure
	if err := frame.Decode(&failure); err != nil {
		return frame, err
	}
	return frame, c.Explain(failure.Step, unix.Errno(failure.Errno))
}

// Unexpected returns the error for a frame that was out of place.
func Unexpected(frame wire.Frame) error {
	return fmt.Errorf("the sandbox sent an unexpected message of kind %d", frame.Kind)
}
