// Package session is the one place that assembles a sandbox: its mounts, the
// user's toolchains and caches, the gateway and the trust in it, the environment
// and the stream of events.
//
// A session runs any number of commands with [Session.Exec], also at once, and
// ends with [Session.Close] or with the command of [Session.Run]. Work whose
// verdict rests on nothing surviving calls only the latter.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Session is a sandbox that stands ready. It may be used concurrently.
type Session struct {
	spec    Spec
	box     sandbox.Sandbox
	gateway *egress.Gateway
	env     []string

	filling sync.Once
	files   []sandbox.File
	fillErr error

	closing  sync.Once
	closeErr error
}

// Start builds a session and runs nothing. Its writable folders may be filled
// until the first call on it. The caller must close it.
func Start(ctx context.Context, spec Spec) (*Session, error) {
	s := &Session{spec: spec}
	if err := s.build(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) build(ctx context.Context) (err error) {
	spec := &s.spec
	if err := spec.mount(); err != nil {
		return err
	}
	var trust []string
	if spec.Egress != nil {
		config := *spec.Egress
		if config.Events == nil {
			config.Events = spec.Events
		}
		if s.gateway, err = egress.New(config); err != nil {
			return err
		}
		if spec.Walls.Network = s.gateway; spec.Front != nil {
			spec.Walls.Network = spec.Front(s.gateway)
		}
		s.files, trust = s.gateway.Trust()
	}
	if s.box, err = spec.Tier.Prepare(ctx, spec.Walls); err != nil {
		return err
	}
	s.box.Observe(spec.Events)
	s.files = append(spec.files(), s.files...)
	s.env = slices.Concat(spec.DefaultEnv, spec.Tools.Env, trust, spec.Env)
	return nil
}

// fill writes the session's files before its first use. It reports whether more went with them.
func (s *Session) fill(ctx context.Context, more ...sandbox.File) (taken bool, err error) {
	s.filling.Do(func() { taken, s.fillErr = true, s.box.WriteFiles(ctx, slices.Concat(s.files, more)) })
	return taken, s.fillErr
}

// complete gives a command the session's environment and folder.
func (s *Session) complete(cmd sandbox.Command) sandbox.Command {
	cmd.Env, cmd.Dir = sandbox.Environ(s.spec.Walls.Home, slices.Concat(s.env, cmd.Env)...), cmp.Or(cmd.Dir, s.spec.Dir)
	return cmd
}

// Exec is [sandbox.Sandbox.Exec]. The command's Env adds to the session's.
func (s *Session) Exec(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	if _, err := s.fill(ctx); err != nil {
		return sandbox.Result{}, err
	}
	if s.spec.Ledger != nil {
		subject := map[string]string{}
		maps.Copy(subject, s.spec.Subject)
		subject["command"] = ledger.Digest([]byte(strings.Join(cmd.Argv, "\x00")))
		_, err := s.spec.Ledger.Append(ledger.Entry{
			Kind: "command", Decision: "started", Subject: subject, Context: map[string]any{"tier": s.spec.Tier.Name()},
		})
		if err != nil {
			return sandbox.Result{}, fmt.Errorf("the command has no receipt, so it does not run: %w", err)
		}
	}
	return s.box.Exec(ctx, s.complete(cmd))
}

// Run is [sandbox.Sandbox.Run]. The command's Env adds to the session's.
func (s *Session) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	if taken, err := s.fill(ctx, cmd.Files...); err != nil {
		return sandbox.Result{Tier: s.spec.Tier.Name()}, err
	} else if taken {
		cmd.Files = nil
	}
	return s.box.Run(ctx, s.complete(cmd))
}

// Pause is [sandbox.Sandbox.Pause].
func (s *Session) Pause(ctx context.Context) (resume func(), err error) {
	if _, err := s.fill(ctx); err != nil {
		return nil, err
	}
	return s.box.Pause(ctx)
}

// Walls returns the sandbox's, with every mount.
func (s *Session) Walls() sandbox.Spec { return s.spec.Walls }

// Gateway returns the way out, or nil if the Spec had no Egress.
func (s *Session) Gateway() *egress.Gateway { return s.gateway }

// Close kills whatever is left and frees everything. Without an error, no
// process has survived. It may be called twice.
func (s *Session) Close() error {
	s.closing.Do(func() {
		if s.box != nil {
			s.closeErr = s.box.Close()
		}
		if s.spec.Caches != nil {
			s.closeErr = errors.Join(s.closeErr, s.spec.Caches.Close())
		}
		if s.gateway != nil {
			s.closeErr = errors.Join(s.closeErr, s.gateway.Close())
		}
	})
	return s.closeErr
}

// Run runs one command in a session of its own. A process that outlives it is an error.
func (spec Spec) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	spec.Walls.Terminal = cmd.HasTerminal()
	s, err := Start(ctx, spec)
	if err != nil {
		return sandbox.Result{}, err
	}
	result, err := s.Run(ctx, cmd)
	if result.Survivors > 0 { // which a cancellation must not hide
		err = hint.New("processes have outlived their sandbox, so nothing of it can be trusted", "run airlock doctor")
	}
	return result, errors.Join(err, s.Close())
}
