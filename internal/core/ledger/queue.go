package ledger

import (
	"slices"
	"sync"
)

// A batch is one caller's receipts on their way to the disk.
type batch struct {
	receipts []Receipt
	size     int // no less than their bytes

	wake chan struct{} // closed when the batch is done, or is to lead
	done bool
	err  error
}

// A commitQueue lets concurrent callers share a sync. The caller at its front
// commits for all who are waiting, then wakes the next one in line to do the
// same. It needs no goroutine or timer, so a lone caller never waits.
type commitQueue struct {
	mu      sync.Mutex
	batches []*batch
}

// submit returns when some caller has passed b's receipts to commit.
func (q *commitQueue) submit(b *batch, commit func([]*Receipt) error) error {
	b.wake = make(chan struct{})
	q.mu.Lock()
	q.batches = append(q.batches, b)
	leads := len(q.batches) == 1
	q.mu.Unlock()
	if !leads {
		<-b.wake
	}
	if !b.done {
		drafts, count := q.gather()
		q.finish(count, commit(drafts))
	}
	return b.err
}

// gather returns the receipts of as many batches as fit in one commit.
func (q *commitQueue) gather() (drafts []*Receipt, count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	size := 0
	for _, b := range q.batches {
		if size += b.size; size > maxCommit {
			break
		}
		for i := range b.receipts {
			drafts = append(drafts, &b.receipts[i])
		}
		count++
	}
	return drafts, count
}

// finish releases the first count batches, of which the first is the leader's.
func (q *commitQueue) finish(count int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i, b := range q.batches[:count] {
		b.done, b.err = true, err
		if i > 0 {
			close(b.wake)
		}
	}
	q.batches = slices.Delete(q.batches, 0, count)
	if len(q.batches) > 0 {
		close(q.batches[0].wake)
	}
}
