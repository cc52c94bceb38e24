package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// ErrKilled is wrapped by the error for a run whose Airlock was killed.
var ErrKilled = errors.New("was killed")

// ExitKilled is the exit status that a shell reports for such an Airlock.
const ExitKilled = 128 + int(syscall.SIGKILL)

func (r *Run) killed() error {
	return hint.Wrap(fmt.Errorf("the Airlock that held run %s %w", r.Ref(), ErrKilled),
		"its work so far is kept: airlock review %s, or airlock resume %[1]s", r.Ref())
}

// An ending is what a detached session would have told its terminal.
type ending struct {
	Session int      `json:"session"` // counted from 1
	Output  string   `json:"output"`
	Flagged []string `json:"flagged_hosts,omitempty"`
	Refused []string `json:"refused_hosts,omitempty"`
	Masked  []string `json:"masked,omitempty"`
	Unshown []string `json:"not_shown,omitempty"`
}

// keepEnding stores the outcome of a session that was detached, for [Run.Wait].
func (s *session) keepEnding() error {
	t, o := s.request.terminal, s.outcome
	if t == nil || !t.detached.Load() {
		return nil
	}
	output := s.redactor().String(t.text())
	data, err := json.Marshal(ending{len(s.run.Sessions), output, o.Flagged, o.Refused, o.Masked, o.Unshown})
	if err != nil {
		return err
	}
	return atomicfile.WriteUnsynced(filepath.Join(s.run.folder, endingFile), data, 0o600)
}

// Wait returns when the run's session has ended, as [Start] would have.
func (r *Run) Wait(ctx context.Context) (*Outcome, error) {
	if r.Live() {
		lock, err := filelock.Removable(r.folder).Wait(ctx, filelock.Shared)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, r.gone()
		} else if err != nil {
			return nil, err
		}
		r.reload()
		lock.Close()
	}
	last := r.Last()
	if last.Result == nil {
		return nil, r.killed()
	}
	outcome := &Outcome{Run: r, Result: *last.Result}
	var e ending
	data, _ := os.ReadFile(filepath.Join(r.folder, endingFile)) // only a detached session leaves one
	if json.Unmarshal(data, &e) == nil && e.Session == len(r.Sessions) {
		outcome.Output, outcome.Flagged, outcome.Refused = e.Output, e.Flagged, e.Refused
		outcome.Masked, outcome.Unshown = e.Masked, e.Unshown
	}
	if last.Error != "" {
		return outcome, errors.New(last.Error)
	}
	return outcome, nil
}

// Stop ends a live run, and returns when it has been summed up. Its command gets
// SIGTERM, and [StopGrace] to heed it. Stopping a run that has ended does nothing.
func (r *Run) Stop(ctx context.Context) (*Outcome, error) {
	if _, err := stopAction.ask(ctx, r, struct{}{}); err != nil && !errors.Is(err, ErrNotLive) {
		return nil, err
	}
	return r.Wait(ctx)
}

var errStopped = errors.New("stopped by its user")

var stopAction = register(action[struct{}, struct{}]{
	name: "stop",
	do: func(_ context.Context, c *call, none struct{}) (struct{}, error) {
		c.step("stopped")
		offer(c.signals, os.Signal(syscall.SIGTERM))
		time.AfterFunc(StopGrace, func() { c.kill(errStopped) })
		return none, nil
	},
})
