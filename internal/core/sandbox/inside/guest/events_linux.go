package guest

import (
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// An eventQueue sends events to the host in batches. It drops none: when the host
// is slow, the workload waits.
type eventQueue struct {
	// The watcher holds the lock from before it releases a call until the call
	// is recorded, so the end of the command cannot overtake its last event.
	sync.Mutex
	host    *wire.Conn
	pending []byte
	batches uint32 // how many have been sent
}

// add records an event. The caller holds the lock.
func (q *eventQueue) add(event *wire.Event) {
	if len(q.pending) == 0 {
		time.AfterFunc(maxBatchDelay, q.sync)
	}
	event.Nanos = time.Now().UnixNano()
	q.pending = wire.Append(q.pending, event)
	if len(q.pending) >= maxBatchBytes {
		q.flush()
	}
}

func (q *eventQueue) flush() {
	if len(q.pending) > 0 {
		// If the host is gone, the main loop is about to end the sandbox.
		_ = q.host.Send(wire.KindEvents, &wire.Events{Encoded: q.pending})
		q.pending = q.pending[:0]
		q.batches++
	}
}

// sync sends the events of every call that has been released.
func (q *eventQueue) sync() {
	q.Lock()
	defer q.Unlock()
	q.flush()
}

// close sends what is pending, and keeps the lock so that nothing follows.
func (q *eventQueue) close() {
	q.Lock()
	q.flush()
}
