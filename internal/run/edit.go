package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/workspace"
)

// An editor is a run's copy with a sandbox that has it: the run's own while that
// is live, and else one that lasts for the edit and has no network.
type editor struct {
	place
	*walls
	copy    *workspace.Workspace
	sandbox *live.Session
}

// An edit is an action that changes the copy of a run, live or not.
type edit[Q, R any] struct {
	action[Q, R]
	details func(Q) map[string]any
	// change is called while nothing else writes to the copy, until it calls resume.
	change func(ctx context.Context, e editor, resume func(), request Q) (R, error)
}

func registerEdit[Q, R any](name string, e edit[Q, R]) edit[Q, R] {
	e.action = register(action[Q, R]{
		name:  name,
		admit: func(_ *call, request Q) (map[string]any, error) { return e.details(request), nil },
		do: func(ctx context.Context, c *call, request Q) (reply R, err error) {
			resume, err := c.sandbox.Pause(ctx)
			if err != nil {
				return reply, err
			}
			resume = sync.OnceFunc(resume)
			defer resume()
			copied, err := c.run.Workspace()
			if err != nil {
				return reply, err
			}
			c.step("%s", name)
			// Half an edit is worse than a whole one, so a client that leaves does not stop it.
			return e.change(context.WithoutCancel(ctx), editor{c.place, c.walls, copied, c.sandbox}, resume, request)
		},
	})
	return e
}

// perform makes the edit, after its receipt.
func (e edit[Q, R]) perform(ctx context.Context, r *Run, request Q) (reply R, err error) {
	if r.Kind == "" && r.Live() {
		if reply, err = e.ask(ctx, r, request); !errors.Is(err, ErrNotLive) {
			return reply, err
		}
	}
	if r.Kind != "" {
		return reply, hint.Wrap(fmt.Errorf("run %s is a %s, whose results cannot be changed", r.Ref(), r.Kind),
			"name a run from airlock ls")
	}
	release, err := r.Lock()
	if err != nil {
		return reply, err
	}
	defer release()
	idle, err := r.idleEditor(ctx, e.name, e.details(request))
	if err != nil {
		return reply, err
	}
	ctx = context.WithoutCancel(ctx)
	reply, err = e.change(ctx, idle, func() {}, request)
	if closeErr := idle.sandbox.Close(); closeErr != nil {
		return reply, errors.Join(err, closeErr)
	}
	if diff, diffErr := r.Diff(ctx); diffErr == nil { // else the copy stays as it is
		r.release(ctx, diff)
	}
	return reply, err
}

// idleEditor starts a sandbox on the copy of a run that is locked.
func (r *Run) idleEditor(ctx context.Context, action string, details map[string]any) (e editor, err error) {
	if e.copy, err = r.Workspace(); err != nil {
		return e, err
	}
	if e.place, err = r.place(e.copy); err != nil {
		return e, err
	}
	if e.walls, err = userWalls(r.Options); err != nil {
		return e, err
	}
	for _, project := range append([]workspace.Project{e.Project}, e.also...) {
		if _, err := e.tightenBy(project.Root, project.Dir); err != nil && !errors.Is(err, os.ErrNotExist) {
			return e, err
		}
	}
	spec, err := r.gitSpec(ctx, e.place, e.copy)
	if err != nil {
		return e, err
	}
	r.Sessions[len(r.Sessions)-1].Changes = nil // which are about to be out of date
	if err := r.sign(action, details); err != nil {
		return e, err
	}
	if err := r.save(); err != nil {
		return e, err
	}
	if err := e.copy.Restore(ctx); err != nil {
		return e, err
	}
	home := sandbox.Mount{Source: r.home(), Target: e.home, Access: sandbox.Writable}
	spec.Walls = sandbox.Spec{Mounts: append([]sandbox.Mount{home}, e.copy.Mounts()...), Home: e.home, Limits: e.limits}
	e.sandbox, err = live.Start(context.WithoutCancel(ctx), spec)
	return e, err
}
