package queue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/scratch"
)

// A jobEnv is what a job runs with on a worker: its tier and its unpacked payload.
type jobEnv struct {
	choice tiers.Choice
	tier   sandbox.Tier
	parts  map[string][]byte
	dir    string // holds the payload's tree
}

// checkSandbox builds one sandbox, so that a worker that cannot takes no jobs.
func (w *Worker) checkSandbox(ctx context.Context) error {
	tier, limits, err := w.Sandbox.Resolve()
	if err != nil {
		return err
	}
	box, err := tier.Prepare(ctx, sandbox.Spec{Limits: limits})
	if err != nil {
		return err
	}
	_, err = box.Run(ctx, sandbox.Command{Argv: []string{"true"}, Env: sandbox.Environ(""), Dir: "/"})
	return errors.Join(err, box.Close())
}

// run unpacks a job and runs it.
func (w *Worker) run(ctx context.Context, j job) (_ any, err error) {
	var s jobEnv
	if s.choice, err = w.Sandbox.Tighten(j.Sandbox); err != nil {
		return nil, err
	}
	if s.tier, s.choice.Limits, err = s.choice.Resolve(); err != nil {
		return nil, err
	}
	work, err := scratch.Temp() // no job works in Airlock's state
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, work.Close()) }()
	if s.dir = filepath.Join(work.Dir, "tree"); j.Judge != nil {
		s.dir, err = j.Judge.markRepository(s.dir)
	}
	if err == nil {
		err = os.MkdirAll(s.dir, 0o755)
	}
	if err == nil {
		err = w.Cluster.load(ctx, j.Payload, maxPayloadBytes, func(r io.Reader) (err error) {
			s.parts, err = unpack(r, s.dir)
			return err
		})
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot take the job's files: %w", err)
	case j.Exec != nil:
		return j.Exec.run(ctx, w, s)
	case j.Audit != nil:
		return j.Audit.run(ctx, w, s)
	}
	return j.Judge.run(ctx, s)
}
