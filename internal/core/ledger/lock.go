package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/base/hint"
)

// openLocked opens or makes a file, and takes its exclusive lock.
func openLocked(path string, patience time.Duration) (*filelock.Lock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	f, err := filelock.File(path).Wait(ctx, filelock.Exclusive)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, hint.Wrap(fmt.Errorf("another process has kept %q locked for %v", path, patience),
			"look for a stopped airlock, and resume or end it")
	}
	return f, err
}
