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

// A Job is a run whose sandboxes are someone else's, such as a task's. It
// gives that work a timeline, and lets its results be reviewed, applied and
// undone. It cannot be resumed.
type Job struct {
	*Run
	Events  *timeline.Writer
	state   string
	release func()
}

// BeginJob makes a live run in the folder dir. The session says what holds
// the work; the first of its Argv is the run's kind. The caller must end it.
func BeginJob(dir string, session Session) (*Job, error) {
	dir, err := workingDir(dir)
	if err != nil {
		return nil, err
	}
	j := new(Job)
	if j.state, err = state.Dir(); err != nil {
		return nil, err
	}
	if fspath.Within(dir, j.state) {
		return nil, hint.Wrap(fmt.Errorf("will not work in %q, because it is Airlock's own state", dir),
			"cd into another folder")
	}
	session.Started = time.Now().UTC()
	j.Run, j.release, err = create(j.state, Record{
		Version: recordVersion, Kind: session.Argv[0], Created: session.Started, Project: dir, Dir: dir,
		Argv: session.Argv, Sessions: []Session{session},
	})
	if err != nil {
		return nil, err
	}
	if j.Events, err = timeline.Append(j.TimelinePath()); err != nil {
		return nil, errors.Join(err, j.Discard())
	}
	return j, nil
}

// Discard ends a job that came to nothing, and keeps no trace of it.
func (j *Job) Discard() error {
	defer j.release()
	if j.Events != nil {
		_ = j.Events.Close() // its file goes too
	}
	return discard(j.folder)
}

// An Ending says what came of a job.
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

// End stores what came of a job. It takes every step, whichever of them fail.
func (j *Job) End(ctx context.Context, ending Ending) (err error) {
	defer j.release()
	entry := &j.Sessions[0]
	entry.Changes, err = j.deliver(context.WithoutCancel(ctx), ending)
	err = errors.Join(err, j.Events.Close())
	entry.Ended, entry.Totals, entry.Receipts = time.Now().UTC(), j.Events.Totals(), ending.Receipts
	entry.Result = &sandbox.Result{
		ExitCode: ending.ExitCode, Tier: entry.Tier, Duration: entry.Ended.Sub(entry.Started),
	}
	if ending.Failure != nil {
		entry.Error = ending.Failure.Error()
	}
	return errors.Join(err, j.save())
}

func (j *Job) deliver(ctx context.Context, ending Ending) (*Changes, error) {
	options := workspace.Options{Exclude: []string{j.state, filepath.Join(j.Project, ".git")}}
	if !ending.Whole {
		entries, err := os.ReadDir(j.Project)
		if err != nil {
			return nil, fmt.Errorf("cannot keep the results for review: %w", err)
		}
		for _, entry := range entries {
			options.Exclude = append(options.Exclude, filepath.Join(j.Project, entry.Name()))
		}
	}
	copied, err := workspace.Create(ctx, j.WorkspaceDir(), workspace.Project{Root: j.Project, Dir: j.Dir}, options)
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
