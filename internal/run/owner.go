package run

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/run/control"
)

// A call is the owner's side of one action.
type call struct {
	*session
	conn *control.Conn
	// inputs has what the client says. An action that reads none expects none.
	inputs chan input
}

// runCommand runs the session's command, with the user's actions served beside it.
func (s *session) runCommand(ctx context.Context, listener *control.Listener) (sandbox.Result, error) {
	running, kill := context.WithCancelCause(ctx)
	defer kill(nil)
	s.signals, s.kill = make(chan os.Signal, maxSignals), kill
	go func() {
		for given := s.request.Signals; ; {
			select {
			case signal, open := <-given:
				if !open {
					return
				}
				offer(s.signals, signal)
			case <-running.Done():
				return
			}
		}
	}()
	defer s.serve(ctx, listener)()
	if t := s.request.terminal; t != nil {
		defer context.AfterFunc(running, t.hurry)()
	}
	result, err := s.sandbox.Run(running, s.command())
	if t := s.request.terminal; t != nil {
		t.end()
	}
	if errors.Is(err, context.Canceled) && errors.Is(context.Cause(running), errStopped) {
		err = nil
	}
	return result, err
}

// serve takes the user's actions until stop, which returns once they have all ended.
func (s *session) serve(ctx context.Context, listener *control.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var calls sync.WaitGroup
	calls.Go(func() {
		for {
			socket, err := listener.AcceptUnix()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // out of descriptors, for now
				time.Sleep(dialInterval)
			default:
				calls.Go(func() { s.answer(ctx, socket) })
			}
		}
	})
	return func() {
		_ = listener.Close() // a socket that stays is replaced by the next owner
		cancel()
		calls.Wait()
	}
}

func (s *session) answer(ctx context.Context, socket *net.UnixConn) {
	// A client that has stopped reading or writing must not hold up the session's end.
	silent := context.AfterFunc(ctx, func() { socket.Close() })
	conn, err := control.Admit(socket)
	defer conn.Close() //nolint:staticcheck // there is a conn also after an error, to say why
	silent()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, conn.Close) })()
	var name string
	if err == nil {
		err = conn.Receive(&name)
	}
	var reply any
	if handle := handlers[name]; err == nil && handle != nil {
		reply, err = handle(ctx, &call{s, conn, make(chan input)})
	} else if err == nil {
		err = hint.Wrap(fmt.Errorf("the Airlock that holds run %s is another version, and cannot %s", s.run.Ref(),
			name),
			"stop the run, and go on with airlock resume %s", s.run.Ref())
	}
	if errors.Is(err, sandbox.ErrClosed) || errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = s.run.notLive()
	}
	// These fail if the client has gone.
	if err != nil {
		_ = conn.Send(update{Done: true, Failure: failureOf(err)})
	} else {
		_ = conn.Send(update{Done: true}, reply)
	}
}

// listen passes on the client's inputs, and calls gone after the last.
func (c *call) listen(ctx context.Context, gone func()) {
	defer gone()
	for {
		var in input
		if c.conn.Receive(&in) != nil {
			return
		}
		select {
		case c.inputs <- in:
		case <-ctx.Done():
			return
		}
	}
}

// onInput calls hear for each of the client's inputs, until ctx ends.
func (c *call) onInput(ctx context.Context, hear func(input)) {
	for {
		select {
		case in := <-c.inputs:
			hear(in)
		case <-ctx.Done():
			return
		}
	}
}

// sign writes the receipt of an action.
func (r *Run) sign(action string, details map[string]any) error {
	receipts, err := ledger.OpenUser()
	if err == nil {
		_, err = receipts.Append(ledger.Entry{
			Kind: controlKind, Decision: action, Subject: map[string]string{"run": r.ID}, Context: details,
		})
	}
	if err != nil {
		return fmt.Errorf("nothing is done to a run without a receipt: %w", err)
	}
	return nil
}

// step adds a line of Airlock's own to the timeline of a live sandbox.
func (s *session) step(format string, args ...any) {
	reason := s.redactor().String(fmt.Sprintf(format, args...))
	s.events.Add(timeline.Event{Time: time.Now().UTC(), Kind: timeline.Step, Live: true, Reason: reason})
}
