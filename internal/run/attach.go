package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
)

// Attach shows a live run's terminal on the request's, in the place of any other.
// It returns when the run has ended, as [Run.Wait] does, or with an Outcome that is
// Detached. The run goes on if ctx or this process ends.
func (r *Run) Attach(ctx context.Context, request Request) (*Outcome, error) {
	if !r.Live() {
		return r.Wait(ctx)
	}
	if !request.direct() {
		return nil, hint.Wrap(errors.New("attach needs a terminal for its input and output"),
			"airlock wait %s shows the output at the end", r.Ref())
	}
	request.Stderr = request.Stdout
	streams, err := newRelay(request)
	if err != nil {
		return nil, err
	}
	defer streams.close()
	p, err := attachAction.begin(ctx, r, streams.wiring, streams.far...)
	if streams.sent(); err == nil {
		defer p.Close()
		_, err = p.next(ctx)
	}
	if errors.Is(err, ErrNotLive) {
		return r.Wait(ctx)
	} else if err != nil {
		return nil, err
	}
	if started := request.Observer.Started; started != nil {
		started(r)
	}
	streams.start(p.Conn, r.shortcuts(ctx, request))
	detached, err := p.reply(ctx, func(u update) { streams.hear(u, request.Observer) })
	streams.close()
	switch {
	case detached, ctx.Err() != nil:
		return &Outcome{Run: r, Detached: true}, nil
	case err != nil && !errors.Is(err, ErrNotLive):
		return nil, err
	}
	outcome, err := r.Wait(ctx)
	if outcome != nil {
		outcome.Output = "" // it has been seen
	}
	return outcome, err
}

// hear takes what an owner tells a viewer.
func (r *relay) hear(u update, observer Observer) {
	if u.Stopped {
		r.suspend()
	}
	if u.Ended {
		r.close()
	}
	if u.Notice != nil && observer.Network != nil {
		observer.Network(*u.Notice)
	}
}

// shortcuts returns a viewer's.
func (r *Run) shortcuts(ctx context.Context, request Request) stdio.Shortcuts {
	r = r.clone() // they run beside whatever brings r up to date
	complain := func(err error) {
		if err != nil && ctx.Err() == nil { // after that the terminal is the shell's again
			stdio.Overlay(request.screen(), hint.Text(err))
		}
	}
	return stdio.Shortcuts{
		Detach: func() {
			_, err := detachAction.ask(ctx, r, struct{}{})
			complain(err)
		},
		Copy: r.admitCopy(ctx),
		Paste: func(text string) string {
			text, err := r.handInPictures(ctx, text)
			complain(err)
			return text
		},
	}
}

func (r *Run) clone() *Run {
	copied := *r
	return &copied
}

func (c *call) needTerminal() error {
	if c.request.terminal != nil {
		return nil
	}
	return hint.Wrap(fmt.Errorf("run %s was started neither in a terminal nor with --detach, so it has none",
		c.run.Ref()),
		"airlock shell %s opens one beside it", c.run.Ref())
}

// attachAction replies whether the run goes on.
var attachAction = register(action[wiring, bool]{
	name:  "attach",
	admit: func(c *call, _ wiring) (map[string]any, error) { return nil, c.needTerminal() },
	do: func(ctx context.Context, c *call, l wiring) (detached bool, err error) {
		pipes, err := l.pipes(c.conn.Files)
		if err != nil {
			return false, err
		}
		t, v := c.request.terminal, newViewer(pipes, func(u update) { _ = c.conn.Send(u) }) // a failure ends ctx
		v.tell(update{Ready: true})
		t.attach(v, l.Size)
		go c.onInput(ctx, func(in input) { t.hear(v, in) })
		select {
		case <-v.gone:
			return true, nil
		case <-ctx.Done():
		}
		t.drop(v)
		return false, nil
	},
})

var detachAction = register(action[struct{}, struct{}]{
	name:  "detach",
	admit: func(c *call, _ struct{}) (map[string]any, error) { return nil, c.needTerminal() },
	do: func(_ context.Context, c *call, none struct{}) (struct{}, error) {
		t := c.request.terminal
		t.detached.Store(true)
		t.drop(t.viewer.Load())
		return none, nil
	},
})

// copyAction is only a receipt, by digest, for text that leaves by the clipboard.
var copyAction = register(action[string, struct{}]{
	name:  "copy",
	admit: func(_ *call, digest string) (map[string]any, error) { return map[string]any{"text": digest}, nil },
	do:    func(context.Context, *call, string) (none struct{}, _ error) { return none, nil },
})

func (r *Run) admitCopy(ctx context.Context) func(string) error {
	r = r.clone()
	return func(text string) error {
		_, err := copyAction.ask(ctx, r, ledger.Digest([]byte(text)))
		return err
	}
}
