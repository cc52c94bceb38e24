package store

import (
	"context"
	"time"
)

// Timing says when a queue hands out a message.
type Timing struct {
	Tick        time.Duration // if set, a new message waits for the next multiple of it
	AckWait     time.Duration // how long a receiver holds a message before another may have it
	MaxAttempts int           // if set, how often a message is handed out
}

func (t Timing) nextTick(now time.Time) time.Time {
	if t.Tick == 0 {
		return now
	}
	return now.Add(now.Truncate(t.Tick).Add(t.Tick).Sub(now)) // keeps the monotonic reading
}

func (t Timing) exhausted(e *entry) bool { return t.MaxAttempts > 0 && e.attempts >= t.MaxAttempts }

// SetTiming applies to what happens from now on.
func (q *Queue) SetTiming(timing Timing) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if timing.MaxAttempts != q.timing.MaxAttempts {
		q.schedule.reconsider()
	}
	q.timing = timing
	q.wake()
}

func (q *Queue) wake() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// A Lease is the right to a message for [Timing.AckWait].
type Lease struct {
	ID      string
	Attempt int // from 1, since the broker started
	Size    int // an upper bound on the message's bytes
}

func (e *entry) lease() Lease { return Lease{e.id, e.attempts, e.size} }

// Take leases the oldest ready messages, at most count and about maxBytes of
// them. If none is ready it waits until one is, or ctx ends.
func (q *Queue) Take(ctx context.Context, count, maxBytes int) []Lease {
	for {
		leases, next, changed := q.takeReady(count, maxBytes)
		if len(leases) > 0 {
			return leases
		}
		var alarm <-chan time.Time
		if !next.IsZero() {
			alarm = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-alarm:
		}
	}
}

// takeReady also returns when the next message is due, and what tells of new ones.
func (q *Queue) takeReady(count, maxBytes int) (leases []Lease, next time.Time, changed <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	q.schedule.advance(now, q.timing)
	for e := q.schedule.ready.first(); e != nil && len(leases) < count && maxBytes > 0; e = q.schedule.ready.first() {
		e.attempts, e.holder = e.attempts+1, ""
		q.schedule.set(e, now.Add(q.timing.AckWait))
		maxBytes -= e.size
		leases = append(leases, e.lease())
	}
	if e := q.schedule.early.first(); e != nil {
		next = e.due
	}
	return leases, next, q.changed
}

// Return undoes leases whose messages did not reach the receiver.
func (q *Queue) Return(leases ...Lease) {
	if len(leases) == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, lease := range leases {
		if element := q.entries[lease.ID]; element != nil {
			if e := element.Value.(*entry); e.attempts == lease.Attempt {
				e.attempts, e.holder = e.attempts-1, ""
				q.schedule.set(e, time.Now())
			}
		}
	}
	q.wake()
}

// Assign notes who has been handed the leases.
func (q *Queue) Assign(holder string, leases ...Lease) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, lease := range leases {
		if e := q.entry(lease.ID); e != nil && e.attempts == lease.Attempt {
			e.holder = holder
		}
	}
}

// Holder returns who holds a message. A lease that has run out counts until the message is taken again.
func (q *Queue) Holder(id string) string {
	q.mu.Lock()
	defer q.mu.Unlock()
	if e := q.entry(id); e != nil {
		return e.holder
	}
	return ""
}

// Reschedule makes a message due after a time, and next's until then. It
// reports whether holder held it; if not, it does nothing.
func (q *Queue) Reschedule(id, holder, next string, after time.Duration) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	e := q.entry(id)
	if e == nil || e.holder != holder {
		return false
	}
	e.holder = next
	q.schedule.set(e, time.Now().Add(after))
	q.wake()
	return true
}

func (q *Queue) entry(id string) *entry {
	if element := q.entries[id]; element != nil {
		return element.Value.(*entry)
	}
	return nil
}

// Exhausted returns the leases that were a message's last and have run out.
func (q *Queue) Exhausted(count int) []Lease {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.schedule.advance(time.Now(), q.timing)
	var leases []Lease
	for e := q.schedule.spent.first(); e != nil && len(leases) < count; e = q.schedule.spent.first() {
		q.schedule.set(e, e.due) // the next advance finds it spent again
		leases = append(leases, e.lease())
	}
	return leases
}

// Oldest returns the ids of the first count messages.
func (q *Queue) Oldest(count int) []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	var ids []string
	for element := q.order.Front(); element != nil && len(ids) < count; element = element.Next() {
		ids = append(ids, element.Value.(*entry).id)
	}
	return ids
}
