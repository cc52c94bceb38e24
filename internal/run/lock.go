package run

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// ErrBusy is wrapped by errors about a run that another process is using.
var ErrBusy = errors.New("still in use")

// Lock keeps every other Airlock from resuming, applying or removing the run
// until release is called or this process ends. It fails while the run is live.
func (r *Run) Lock() (release func(), err error) {
	// Others hold the lock for an instant to see whether the run is live.
	ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
	defer cancel()
	lock, err := filelock.Removable(r.folder).Poll(ctx, filelock.Exclusive)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, hint.Wrap(fmt.Errorf("run %s is %w", r.Ref(), ErrBusy),
			"let it end, or watch it with airlock timeline %s --follow", r.Ref())
	case errors.Is(err, os.ErrNotExist):
		return nil, r.gone()
	case err != nil:
		return nil, fmt.Errorf("cannot lock run %s: %w", r.Ref(), err)
	}
	r.reload()
	return func() { lock.Close() }, nil
}

func (r *Run) gone() error {
	return fmt.Errorf("run %s has just been removed: %w", r.Ref(), ErrNotFound)
}

func (r *Run) locked() bool {
	lock, err := filelock.Removable(r.folder).Try(filelock.Shared)
	lock.Close()
	return errors.Is(err, filelock.ErrHeld)
}
