package witness

import (
	"context"
	"errors"
	"sync"

	"github.com/airlock/airlock/internal/core/ledger"
)

// Sync asks every witness at once to cosign the ledger as it now stands. A
// witness that is down or refuses is not an error: the status tells of it.
func (p Group) Sync(ctx context.Context, l *ledger.Ledger) (Status, error) {
	if _, err := p.round(ctx, l, true); err != nil {
		return Status{}, err
	}
	return p.Status(l)
}

// round sends one checkpoint to the witnesses that have not cosigned it, or to
// everyone. It reports whether there is any use in trying the same again.
func (p Group) round(ctx context.Context, l *ledger.Ledger, everyone bool) (again bool, err error) {
	// Rounds hold a lock, or an older checkpoint could arrive after a newer one
	// and be refused as a rollback.
	lock, err := awaitRound(ctx, l)
	if err != nil {
		return true, err
	}
	defer lock.Close()
	checkpoint, checkpointErr := l.Checkpoint()
	cosigned, cosignedErr := l.Cosigned()
	if err := errors.Join(checkpointErr, cosignedErr); err != nil {
		return true, err
	}

	var (
		submissions sync.WaitGroup
		mu          sync.Mutex // for again, problems and the kept cosignatures
		problems    = make(map[string]string)
	)
	for _, m := range p.members {
		last, ok := m.newest(cosigned)
		if ok && last.Root == checkpoint.Root && !everyone {
			continue
		}
		submissions.Go(func() {
			answer, err := m.submit(ctx, l, checkpoint, min(last.Size, checkpoint.Size))
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				err = l.KeepCosignature(checkpoint, m.Witness, answer)
			}
			if err != nil {
				_, refused := errors.AsType[refusal](err)
				problems[m.String()], again = err.Error(), again || !refused
			}
		})
	}
	submissions.Wait()
	if ctx.Err() != nil {
		return true, ctx.Err()
	}
	return again, saveProblems(l, problems)
}

// newest returns the first of checkpoints that m cosigned.
func (m member) newest(checkpoints []ledger.Checkpoint) (ledger.Checkpoint, bool) {
	for _, c := range checkpoints {
		if m.Cosigned(c) {
			return c, true
		}
	}
	return ledger.Checkpoint{}, false
}
