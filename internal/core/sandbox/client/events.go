package client

import (
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/timeline"
)

// observers are those who get the guest's events.
type observers struct {
	mu  sync.Mutex // held through a delivery
	all []*func(timeline.Event)
}

// Observe implements [sandbox.Sandbox]. A nil function observes nothing.
func (c *Client) Observe(observer func(timeline.Event)) (stop func()) {
	if observer == nil {
		return func() {}
	}
	o := &c.events
	o.mu.Lock()
	defer o.mu.Unlock()
	o.all = append(o.all, &observer)
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.all = slices.DeleteFunc(o.all, func(other *func(timeline.Event)) bool { return other == &observer })
	}
}

func (o *observers) deliver(frame wire.Frame) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	var batch wire.Events
	err := frame.Decode(&batch)
	for len(o.all) > 0 && err == nil && len(batch.Encoded) > 0 {
		var e wire.Event
		if batch.Encoded, err = wire.Decode(batch.Encoded, &e); err != nil {
			break
		}
		event := timeline.Event{
			Time: time.Unix(0, e.Nanos).UTC(), Kind: timeline.Kind(e.Kind), PID: e.PID, PPID: e.PPID,
			Argv: e.Argv, Path: e.Path, From: e.From, Refused: e.Refused,
		}
		if e.Cut {
			event.Reason = "the arguments are cut short"
		}
		for _, observer := range o.all {
			(*observer)(event)
		}
	}
	return err
}
