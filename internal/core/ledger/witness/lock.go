package witness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/core/ledger"
)

// Neither lock is the ledger's own, so no append ever waits for them.
const (
	roundLock      = "witness-round.lock"   // held while witnesses are being asked
	backgroundLock = "witness-courier.lock" // held by the one background sync
)

func lockOf(l *ledger.Ledger, name string) filelock.Target {
	return filelock.File(filepath.Join(l.Dir(), name))
}

// awaitRound waits as long as a few rounds can take.
func awaitRound(ctx context.Context, l *ledger.Ledger) (*filelock.Lock, error) {
	ctx, cancel := context.WithTimeout(ctx, 4*patience)
	defer cancel()
	lock, err := lockOf(l, roundLock).Poll(ctx, filelock.Exclusive)
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil, fmt.Errorf("another process is talking to the witnesses: %w", err)
	}
	return lock, err
}
