package run

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace"
)

// ErrBusy is wrapped by errors about a run that another process is using.
var ErrBusy = errors.New("still in use")

// Lock keeps every other Airlock from resuming, changing or removing the run
// until release is called or this process ends. It fails while the run is live.
func (r *Run) Lock() (release func(), err error) {
	// Others hold the lock for an instant to see whether the run is live.
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock, err := filelock.Removable(r.folder).Poll(ctx, filelock.Exclusive)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, hint.Wrap(fmt.Errorf("run %s is %w", r.Ref(), ErrBusy),
			"let it end, or end it with airlock stop %s", r.Ref())
	case errors.Is(err, os.ErrNotExist):
		return nil, r.gone()
	case err != nil:
		return nil, fmt.Errorf("cannot lock run %s: %w", r.Ref(), err)
	}
	// An apply that began while the run was live may still be at work.
	applying, err := filelock.Folder(r.WorkspaceDir()).Poll(ctx, filelock.Exclusive)
	if applying.Close(); errors.Is(err, context.DeadlineExceeded) {
		lock.Close()
		return nil, hint.Wrap(fmt.Errorf("run %s is %w", r.Ref(), ErrBusy), "let its apply end")
	}
	r.reload()
	return func() { lock.Close() }, nil
}

// hold is [Run.Lock], but for a live run it only keeps the copy from being
// parked or removed, should the run end meanwhile.
func (r *Run) hold(ctx context.Context) (release func(), err error) {
	if !r.Live() || r.Kind != "" {
		return r.Lock()
	}
	lock, err := filelock.Folder(r.WorkspaceDir()).Wait(ctx, filelock.Shared)
	if err != nil {
		return nil, fmt.Errorf("cannot lock run %s: %w", r.Ref(), err)
	}
	return func() { lock.Close() }, nil
}

// still keeps anything from writing to the run's copy until release is called.
func (r *Run) still(ctx context.Context) (release func(), err error) {
	if r.Live() {
		if release, err = r.Pause(ctx); !errors.Is(err, ErrNotLive) {
			return release, err
		}
	}
	return r.Lock()
}

// release frees what the run's copy no longer needs, unless an apply is reading it.
func (r *Run) release(ctx context.Context, diff *workspace.Diff) {
	if lock, err := filelock.Folder(r.WorkspaceDir()).Try(filelock.Exclusive); err == nil {
		diff.Release(ctx)
		lock.Close()
	}
}

func (r *Run) gone() error {
	return fmt.Errorf("run %s has just been removed: %w", r.Ref(), ErrNotFound)
}

func (r *Run) locked() bool {
	lock, err := filelock.Removable(r.folder).Try(filelock.Shared)
	lock.Close()
	return errors.Is(err, filelock.ErrHeld)
}
