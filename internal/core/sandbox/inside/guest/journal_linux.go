package guest

import (
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A journal sends events to the host in batches. It drops none: when the host
// is slow, the workload waits.
type journal struct {
	// The watcher holds the lock from before it releases a call until the call
	// is recorded, so the end of the command cannot overtake its last event.
	sync.Mutex
	host    *wire.Conn
	pending []byte
	batches uint32 // how many have been sent
}

// add records an event. The caller holds the lock.
func (j *journal) add(event *wire.Event) {
	if len(j.pending) == 0 {
		time.AfterFunc(maxBatchDelay, j.sync)
	}
	event.Nanos = time.Now().UnixNano()
	j.pending = wire.Append(j.pending, event)
	if len(j.pending) >= maxBatchBytes {
		j.flush()
	}
}

func (j *journal) flush() {
	if len(j.pending) > 0 {
		// If the host is gone, the main loop is about to end the sandbox.
		_ = j.host.Send(wire.KindEvents, &wire.Events{Encoded: j.pending})
		j.pending = j.pending[:0]
		j.batches++
	}
}

// sync sends the events of every call that has been released.
func (j *journal) sync() {
	j.Lock()
	defer j.Unlock()
	j.flush()
}

// close sends what is pending, and keeps the lock so that nothing follows.
func (j *journal) close() {
	j.Lock()
	j.flush()
}
