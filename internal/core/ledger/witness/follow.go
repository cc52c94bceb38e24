package witness

import (
	"context"
	"errors"
	"time"

	"github.com/airlock/airlock/internal/core/ledger"
)

// Follow sends each new state of the ledger to the witnesses that the settings
// name at the time, until ctx ends. It tells report of each new trouble of its
// own; those of witnesses are in [Group.Status].
func Follow(ctx context.Context, l *ledger.Ledger, report func(error)) {
	f := newFollower(l)
	var reported string
	for running := true; running; running = pause(ctx, pace) {
		err := f.step(ctx)
		if err != nil && !errors.Is(err, ErrNone) && ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			report(err)
		}
	}
}

// A follower remembers enough between rounds to know when the next is due.
type follower struct {
	ledger *ledger.Ledger

	size    int64         // of the ledger at the last round
	grew    time.Time     // when a round last found it changed
	backoff time.Duration // until the next try; 0 if no witness is owed one
	retry   time.Time
}

func newFollower(l *ledger.Ledger) *follower { return &follower{ledger: l, size: -1} }

// step makes a round if there are new receipts, or a retry is due.
func (f *follower) step(ctx context.Context) error {
	group, err := Load()
	if err != nil {
		return err
	}
	size, err := f.ledger.Size()
	switch {
	case err != nil:
		return err
	case size != f.size:
		f.size, f.grew, f.backoff = size, time.Now(), 0
	case f.backoff == 0 || time.Now().Before(f.retry):
		return nil
	}
	again, err := group.round(ctx, f.ledger, false)
	if again {
		f.backoff = min(max(2*f.backoff, pace), maxBackoff)
		f.retry = time.Now().Add(f.backoff)
	} else {
		f.backoff = 0
	}
	return err
}

// idle reports whether a background sync has nothing more to stay for.
func (f *follower) idle() bool { return f.backoff == 0 || time.Since(f.grew) > linger }
