package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
)

// An Errand is a run whose sandboxes are someone else's, such as a task's. It
// gives that work a timeline, and lets its results be reviewed, applied and
// undone. It cannot be resumed.
type Errand struct {
	*Run
	Events  *timeline.Writer
	state   string
	release func()
}

// BeginErrand makes a live run in the folder dir. The session says what holds
// the work; the first of its Argv is the run's kind. The caller must end it.
func BeginErrand(dir string, session Session) (*Errand, error) {
	dir, err := workingDir(dir)
	if err != nil {
		return nil, err
	}
	e := new(Errand)
	if e.state, err = state.Dir(); err != nil {
		return nil, err
	}
	if fspath.Within(dir, e.state) {
		return nil, hint.Wrap(fmt.Errorf("will not work in %q, because it is Airlock's own state", dir),
			"cd into another folder")
	}
	session.Started = time.Now().UTC()
	e.Run, e.release, err = create(e.state, Record{
		Version: recordVersion, Kind: session.Argv[0], Created: session.Started, Project: dir, Dir: dir, Argv: session.Argv, Sessions: []Session{session},
	})
	if err != nil {
		return nil, err
	}
	if e.Events, err = timeline.Append(e.TimelinePath()); err != nil {
		return nil, errors.Join(err, e.Discard())
	}
	return e, nil
}

// Discard ends an errand that came to nothing, and keeps no trace of it.
func (e *Errand) Discard() error {
	defer e.release()
	if e.Events != nil {
		_ = e.Events.Close() // its file goes too
	}
	return discard(e.folder)
}

// An Ending says what came of an errand.
type Ending struct {
	ExitCode int
	Receipts []int64
	// Failure says why the work itself broke off.
	Failure error
	// Deliver, if set, puts the results into the run's copy.
	Deliver func(dir string) error
	// Whole gives Deliver a copy of the folder as it is now, and not an empty one.
	Whole bool
}

// End stores what came of an errand. It takes every step, whichever of them fail.
func (e *Errand) End(ctx context.Context, ending Ending) (err error) {
	defer e.release()
	entry := &e.Sessions[0]
	entry.Changes, err = e.deliver(context.WithoutCancel(ctx), ending)
	err = errors.Join(err, e.Events.Close())
	entry.Ended, entry.Totals, entry.Receipts = time.Now().UTC(), e.Events.Totals(), ending.Receipts
	entry.Result = &sandbox.Result{ExitCode: ending.ExitCode, Tier: entry.Tier, Duration: entry.Ended.Sub(entry.Started)}
	if ending.Failure != nil {
		entry.Error = ending.Failure.Error()
	}
	return errors.Join(err, e.save())
}

func (e *Errand) deliver(ctx context.Context, ending Ending) (*Changes, error) {
	options := workspace.Options{Exclude: []string{e.state, filepath.Join(e.Project, ".git")}}
	if !ending.Whole {
		entries, err := os.ReadDir(e.Project)
		if err != nil {
			return nil, fmt.Errorf("cannot keep the results for review: %w", err)
		}
		for _, entry := range entries {
			options.Exclude = append(options.Exclude, filepath.Join(e.Project, entry.Name()))
		}
	}
	copied, err := workspace.Create(ctx, e.WorkspaceDir(), workspace.Project{Root: e.Project, Dir: e.Dir}, options)
	if err != nil {
		return nil, fmt.Errorf("cannot keep the results for review: %w", err)
	}
	var undelivered error
	if ending.Deliver != nil {
		undelivered = ending.Deliver(copied.CopyDir())
	}
	diff, err := copied.Diff(ctx)
	if err != nil {
		return nil, errors.Join(undelivered, err)
	}
	return changesOf(diff), undelivered
}
