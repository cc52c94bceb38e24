package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/hint"
)

// A writer appends records of one kind. What arrives while it waits for the
// disk goes into the next record together.
type writer struct {
	store   *Store
	subject string
	apply   func(sequence uint64, messages []Message) // called in the stream's order

	mu      sync.Mutex
	waiting []*group
	running bool
}

// A group is the messages of one record.
type group struct {
	messages []Message
	size     int
	written  chan struct{}
	err      error
}

// write returns once the messages are on disk, with an error for each that is not.
func (w *writer) write(messages []Message) []error {
	groups := make([]*group, len(messages))
	w.mu.Lock()
	for i, m := range messages {
		if n := len(w.waiting); n == 0 || w.waiting[n-1].size+m.size() > groupBytes {
			w.waiting = append(w.waiting, &group{written: make(chan struct{})})
		}
		g := w.waiting[len(w.waiting)-1]
		g.messages = append(g.messages, m)
		g.size += m.size()
		groups[i] = g
	}
	if !w.running && len(w.waiting) > 0 {
		w.running = true
		go w.drain()
	}
	w.mu.Unlock()

	errs := make([]error, len(messages))
	for i, g := range groups {
		<-g.written
		errs[i] = g.err
	}
	return errs
}

func (w *writer) drain() {
	for g := w.next(); g != nil; g = w.next() {
		if err := w.publish(g.messages); errors.Is(err, jetstream.ErrNoStreamResponse) {
			g.err = hint.Wrap(fmt.Errorf("cannot write to the queue: %w", err),
				"see that NATS has a quorum; if it has lost its data, restart the broker")
		} else if err != nil {
			g.err = fmt.Errorf("cannot write to the queue: %w", err)
		}
		close(g.written)
	}
}

func (w *writer) next() *group {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) == 0 {
		w.waiting, w.running = nil, false
		return nil
	}
	g := w.waiting[0]
	w.waiting = w.waiting[1:]
	return g
}

func (w *writer) publish(messages []Message) error {
	sealed, err := sealRecord(w.store.key, w.subject, messages)
	if err != nil {
		return err
	}
	var options []jetstream.PublishOpt
	if w.store.embedded == nil {
		options = append(options, jetstream.WithMsgID(rand.Text())) // makes a repeat harmless
	}
	return w.store.retry(context.Background(), func(ctx context.Context) error {
		ack, err := w.store.jetstream.Publish(ctx, w.subject, sealed, options...)
		if err == nil {
			w.apply(ack.Sequence, messages)
		}
		return err
	})
}
