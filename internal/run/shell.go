package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
)

// Shell runs another command in a live run's sandbox, by default the user's shell.
// Of the request it takes Argv, the streams and the signals, and Dir if the copy has
// that folder. The command is killed if ctx or this process ends; what it has left
// in the background when it exits goes on.
func (r *Run) Shell(ctx context.Context, request Request) (sandbox.Result, error) {
	streams, err := newRelay(request)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer streams.close()
	dir, _ := workingDir(request.Dir) // without one, the run's own will do
	asked := shellRequest{request.Argv, sandbox.Inherited(), dir, streams.wiring}
	p, err := shellAction.begin(ctx, r, asked, streams.far...)
	if streams.sent(); err != nil {
		return sandbox.Result{}, err
	}
	defer p.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go forwardSignals(ctx, p.Conn, request.Signals)
	streams.start(p.Conn, stdio.Shortcuts{Copy: r.admitCopy(ctx)})
	result, err := p.reply(ctx, nil)
	if errors.Is(err, ErrNotLive) {
		err = hint.Wrap(fmt.Errorf("run %s has ended, and its commands with it: it is %w", r.Ref(), ErrNotLive),
			"airlock resume %s -- CMD runs one in its copy", r.Ref())
	}
	return result, err
}

type shellRequest struct {
	Argv, Env []string
	Dir       string
	Wiring    wiring
}

func (s *session) shellArgv(q shellRequest) []string {
	if len(q.Argv) == 0 {
		return []string{s.shell()}
	}
	return q.Argv
}

var shellAction = register(action[shellRequest, sandbox.Result]{
	name: "shell",
	admit: func(c *call, q shellRequest) (map[string]any, error) {
		argv := c.shellArgv(q)
		return map[string]any{
			"command": ledger.Digest([]byte(strings.Join(argv, "\x00"))),
			"program": c.redactor().String(filepath.Base(argv[0])),
		}, nil
	},
	do: func(ctx context.Context, c *call, q shellRequest) (sandbox.Result, error) {
		pipes, err := q.Wiring.pipes(c.conn.Files)
		if err != nil {
			return sandbox.Result{}, err
		}
		cmd := q.Wiring.command(pipes)
		signals, sizes := make(chan os.Signal, maxSignals), make(chan sandbox.WindowSize, 1)
		cmd.Argv, cmd.Env, cmd.Dir, cmd.Signals = c.shellArgv(q), q.Env, c.dirInside(ctx, q.Dir), signals
		if cmd.Terminal != nil {
			cmd.Terminal.Resized = sizes
		}
		go c.onInput(ctx, func(in input) {
			if in.Signal != 0 {
				offer(signals, os.Signal(in.Signal))
			} else if in.Size.Rows > 0 {
				offer(sizes, in.Size)
			}
		})
		return c.sandbox.Exec(ctx, cmd)
	},
})

// dirInside returns the user's folder if the copy has it, and else the run's.
func (s *session) dirInside(ctx context.Context, dir string) string {
	if dir = cmp.Or(dir, s.Dir); dir != s.Dir && fspath.Within(dir, s.Root) {
		if info, err := s.sandbox.Stat(ctx, dir); err == nil && info.Mode.IsDir() {
			return dir
		}
	}
	return s.Dir
}
