package store

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A retention tracks which records the stream still needs.
type retention struct {
	lastPut             uint64
	dones               []doneSpan
	keys                int    // in dones
	putFloor, doneFloor uint64 // nothing below is needed
	purged              [2]uint64
}

// A doneSpan stands for the "done" records of one second.
type doneSpan struct {
	last    uint64
	second  int64
	keys    int
	expires int64 // when its last key does
}

func (t *retention) addDone(sequence uint64, messages []Message) {
	now := time.Now().Unix()
	if n := len(t.dones); n == 0 || t.dones[n-1].second != now {
		t.dones = append(t.dones, doneSpan{second: now})
	}
	span := &t.dones[len(t.dones)-1]
	span.last = sequence
	for _, m := range messages {
		if m.Key != nil {
			span.keys++
			t.keys++
			span.expires = max(span.expires, m.Key.Expires)
		}
	}
}

// advance raises the floors. oldest is the record of the oldest message in the
// queue, or 0 if it is empty. A "done" record is needed while a record that it
// cancels may be there, and while it has a key that may be remembered. Keys
// leave in another order than they came, hence the margin.
func (t *retention) advance(oldest uint64) {
	if t.putFloor = oldest; oldest == 0 && t.lastPut > 0 {
		t.putFloor = t.lastPut + 1
	}
	for now := time.Now().Unix(); len(t.dones) > 0; t.dones = t.dones[1:] {
		span := t.dones[0]
		if oldest != 0 && span.last > oldest || span.expires > now && t.keys-span.keys < 2*MaxKeys {
			return
		}
		t.keys -= span.keys
		t.doneFloor = span.last + 1
	}
}

// Trim removes the records that are no longer needed. One goroutine at a time may call it.
func (q *Queue) Trim(ctx context.Context) error {
	q.mu.Lock()
	var oldest uint64
	if front := q.order.Front(); front != nil {
		oldest = front.Value.(*entry).sequence
	}
	q.retention.advance(oldest)
	floors := [2]uint64{q.retention.putFloor, q.retention.doneFloor}
	q.mu.Unlock()

	// Puts go first: a crash between the two must not bring a message back.
	for i, subject := range []string{q.puts.subject, q.dones.subject} {
		// To JetStream, a purge below 0 or 1 means a purge of everything.
		if floors[i] <= max(q.retention.purged[i], 1) {
			continue
		}
		err := q.store.retry(ctx, func(ctx context.Context) error {
			return q.stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(floors[i]))
		})
		if err != nil {
			return fmt.Errorf("cannot trim the queue: %w", err)
		}
		q.retention.purged[i] = floors[i]
	}
	return nil
}
