package uplink

import "sync"

// An Order keeps a process's network events behind its earlier ones, such as
// its own exec, which reach the host by another way. Without it the timeline
// would credit a connection to whatever the process id last ran.
//
// The sandbox stamps each message with how many batches of events it has sent,
// and the message waits until the host has delivered as many. The zero value
// is ready.
type Order struct {
	mu        sync.Mutex
	delivered uint32
	ended     bool
	changed   chan struct{} // closed and dropped at each change
}

// Advance notes that one more batch has been delivered.
func (o *Order) Advance() { o.update(func() { o.delivered++ }) }

// End notes that no more will be.
func (o *Order) End() { o.update(func() { o.ended = true }) }

func (o *Order) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if change(); o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

func (o *Order) await(batches uint32) {
	for {
		o.mu.Lock()
		if o.ended || o.delivered >= batches {
			o.mu.Unlock()
			return
		}
		if o.changed == nil {
			o.changed = make(chan struct{})
		}
		changed := o.changed
		o.mu.Unlock()
		<-changed
	}
}
