package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/run/control"
)

// ErrNotLive is wrapped by the error for an action on a run that has no sandbox,
// or whose sandbox ended before the action was taken up.
var ErrNotLive = errors.New("not running")

// An action is something that the user can ask of a live run's owner. Q and R,
// its request and reply, travel as gobs.
type action[Q, R any] struct {
	// name is also the decision in the action's receipt.
	name string
	// readOnly says that it only looks, and so has no receipt.
	readOnly bool
	// admit, if set, may refuse a request, and otherwise says what its receipt
	// holds. It must have no effect.
	admit func(*call, Q) (details map[string]any, err error)
	// do is called once the receipt is on disk. Its context ends when the client
	// goes or the sandbox does; the session does not finish before it returns.
	do func(context.Context, *call, Q) (R, error)
}

// handlers holds every action by name.
var handlers = map[string]func(context.Context, *call) (any, error){}

// register makes owners serve an action. It is for a package variable's initialiser.
func register[Q, R any](a action[Q, R]) action[Q, R] {
	handlers[a.name] = func(ctx context.Context, c *call) (_ any, err error) {
		var request Q
		if err := c.conn.Receive(&request); err != nil {
			return nil, err
		}
		var details map[string]any
		if a.admit != nil {
			if details, err = a.admit(c, request); err != nil {
				return nil, err
			}
		}
		if !a.readOnly {
			if err := c.run.sign(a.name, details); err != nil {
				return nil, err
			}
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go c.listen(ctx, cancel)
		return a.do(ctx, c, request)
	}
	return a
}

// An input is what a client says while its action is under way.
type input struct {
	Size   sandbox.WindowSize
	Signal syscall.Signal
	// Continue lets a command start, or go on after it was suspended. Cancel ends its run.
	Continue, Cancel bool
}

// An update is what an owner says while an action is under way, and at its end.
type update struct {
	// Ready says that the action has taken hold.
	Ready bool
	// A viewer is told that the command was suspended or has ended, and what its user should see.
	Stopped, Ended bool
	Notice         *egress.Notice
	// Done ends the action. The reply follows, unless it failed.
	Done    bool
	Failure *failure
}

// A failure is an error on its way to another process.
type failure struct {
	Cause, Hint       string
	NotLive, Canceled bool
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{NotLive: errors.Is(err, ErrNotLive), Canceled: errors.Is(err, context.Canceled)}
	f.Cause, f.Hint = hint.Split(err)
	return f
}

func (f *failure) Error() string { return f.Cause }

func (f *failure) Is(target error) bool {
	return f.NotLive && target == ErrNotLive || f.Canceled && target == context.Canceled
}

func (f *failure) err() error {
	switch {
	case f == nil:
		return nil
	case f.Hint != "":
		return hint.Wrap(f, "%s", f.Hint)
	}
	return f
}

// ask has the run's owner take the action, and returns its reply.
func (a action[Q, R]) ask(ctx context.Context, r *Run, request Q) (reply R, err error) {
	p, err := a.begin(ctx, r, request)
	if err != nil {
		return reply, err
	}
	defer p.Close()
	return p.reply(ctx, nil)
}

// A pending action has been asked for. Closing it ends the action.
type pending[R any] struct {
	*control.Conn
	run *Run
}

// begin sends a request, with copies of files.
func (a action[Q, R]) begin(ctx context.Context, r *Run, request Q, files ...*os.File) (pending[R], error) {
	conn, err := r.dial(ctx, files)
	if err == nil {
		_ = conn.Send(a.name, request) // if the owner has hung up, what it said before tells why
	}
	return pending[R]{conn, r}, err
}

// next returns the owner's next update, with its failure as the error.
func (p pending[R]) next(ctx context.Context) (u update, err error) {
	defer context.AfterFunc(ctx, p.Close)()
	switch err := p.Receive(&u); {
	case err == nil:
		return u, u.Failure.err()
	case ctx.Err() != nil:
		return u, ctx.Err()
	}
	return u, p.run.notLive()
}

// reply waits for the action's end. Updates until then go to hear, if it is set.
func (p pending[R]) reply(ctx context.Context, hear func(update)) (reply R, err error) {
	for {
		u, err := p.next(ctx)
		switch {
		case err != nil:
			return reply, err
		case u.Done:
			err = p.Receive(&reply)
			return reply, err
		case hear != nil:
			hear(u)
		}
	}
}

// dial connects to the run's owner. One that is just starting or finishing has no socket, and is waited for.
func (r *Run) dial(ctx context.Context, files []*os.File) (*control.Conn, error) {
	if r.Kind != "" && r.Kind != sandboxKind && r.Live() {
		return nil, hint.Wrap(fmt.Errorf("run %s is a %s, which cannot be controlled while it runs", r.Ref(), r.Kind),
			"let it end, or watch it with airlock timeline %s --follow", r.Ref())
	}
	for began := time.Now(); ; time.Sleep(dialInterval) {
		conn, err := control.Dial(r.folder, files...)
		switch {
		case err == nil:
			return conn, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !r.Live():
			return nil, r.notLive()
		case !isAny(err, fs.ErrNotExist, syscall.ECONNREFUSED, syscall.EAGAIN, syscall.EPIPE, syscall.ECONNRESET),
			time.Since(began) > dialPatience:
			return nil, hint.Wrap(fmt.Errorf("cannot reach the Airlock that holds run %s: %w", r.Ref(), err),
				"end the run in its own terminal, and go on with airlock resume %s", r.Ref())
		}
	}
}

func (r *Run) notLive() error {
	return hint.Wrap(fmt.Errorf("run %s is %w", r.Ref(), ErrNotLive), "go on with airlock resume %s", r.Ref())
}

func isAny(err error, targets ...error) bool {
	for _, target := range targets {
		if errors.Is(err, target) {
			return true
		}
	}
	return false
}
