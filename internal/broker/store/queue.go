package store

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/airlock/airlock/internal/base/hint"
)

// A Queue holds messages in order until they are settled. It is safe for
// concurrent use by the one process that owns the store's folder.
type Queue struct {
	store       *Store
	stream      jetstream.Stream
	keys        *Keys
	puts, dones writer

	mu        sync.Mutex
	timing    Timing
	order     list.List // of *entry, oldest first
	entries   map[string]*list.Element
	schedule  *schedule
	arrivals  uint64
	reserved  int
	changed   chan struct{} // closed and replaced when a message may have become ready
	settled   [2]map[string]bool
	retention retention
	cached    struct {
		sequence uint64
		messages []Message
	}
}

// An entry is what memory holds of a message. The body stays in JetStream.
type entry struct {
	id       string
	sequence uint64 // of its record
	size     int
	key      *Key
	due      time.Time // when it may next be handed out
	attempts int
	holder   string // who was last handed it and has not given it back

	arrival uint64     // its place in the order
	heap    *entryHeap // where the schedule has it
	index   int
}

func newQueue(s *Store, keys *Keys, timing Timing) *Queue {
	return &Queue{
		store: s, keys: keys, timing: timing, entries: map[string]*list.Element{}, schedule: newSchedule(),
		changed: make(chan struct{}),
	}
}

// Queue opens or makes the queue of this name, and adds its keys to keys. It
// also returns how many records it passed over because they were not genuine.
func (s *Store) Queue(ctx context.Context, name string, keys *Keys, timing Timing) (q *Queue, forged int, err error) {
	name = s.prefix + "_" + name
	q = newQueue(s, keys, timing)
	q.puts = writer{store: s, subject: "airlock.broker." + name + ".put", apply: q.applyPut}
	q.dones = writer{store: s, subject: "airlock.broker." + name + ".done", apply: q.applyDone}
	err = s.retry(ctx, func(ctx context.Context) (err error) {
		q.stream, err = s.jetstream.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
			Name:       name,
			Subjects:   []string{q.puts.subject, q.dones.subject},
			Storage:    jetstream.FileStorage,
			Replicas:   max(s.replicas, 1),
			Duplicates: 2 * writeTimeout,
		})
		return err
	})
	if err == nil {
		forged, err = q.replay(ctx)
	}
	if err != nil {
		if s.replicas > 1 {
			err = hint.Wrap(err, "it needs %d NATS nodes that are up; for fewer, set nats_replicas", s.replicas)
		}
		return nil, 0, fmt.Errorf("cannot open the JetStream stream %s: %w", name, err)
	}
	return q, forged, nil
}

// replay asks the stream's leader for one record after another. A consumer
// would be faster, but might read from a replica that is behind.
func (q *Queue) replay(ctx context.Context) (forged int, err error) {
	for next := uint64(1); ; {
		raw, err := q.get(ctx, next, jetstream.WithGetMsgSubject(">"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return forged, nil
		}
		if err != nil {
			return forged, err
		}
		next = max(next, raw.Sequence) + 1
		w := &q.puts
		if raw.Subject == q.dones.subject {
			w = &q.dones
		}
		messages, err := openRecord(q.store.key, w.subject, raw.Data)
		if errors.Is(err, ErrDamaged) {
			forged++
		} else if err != nil {
			return forged, err
		}
		w.apply(raw.Sequence, messages)
	}
}

func (q *Queue) get(
	ctx context.Context, sequence uint64, options ...jetstream.GetMsgOpt,
) (raw *jetstream.RawStreamMsg, err error) {
	var missing error
	err = q.store.retry(ctx, func(ctx context.Context) (err error) {
		if raw, err = q.stream.GetMsg(ctx, sequence, options...); errors.Is(err, jetstream.ErrMsgNotFound) {
			missing, err = err, nil
		}
		return err
	})
	return raw, errors.Join(err, missing)
}

// Len returns how many messages wait or are held by a receiver.
func (q *Queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.entries)
}

// Reserve holds a place for one message if the queue is below limit. The place
// must be used by [Queue.Put] or given back by [Queue.Unreserve].
func (q *Queue) Reserve(limit int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries)+q.reserved >= limit {
		return false
	}
	q.reserved++
	return true
}

// Unreserve gives back one place.
func (q *Queue) Unreserve() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.reserved = max(q.reserved-1, 0)
}

// Put adds messages, in reserved places if the queue has a limit. It returns an error for
// each, which is nil if the message is on disk.
func (q *Queue) Put(messages ...Message) []error {
	errs := q.puts.write(messages)
	for _, err := range errs {
		if err != nil {
			q.Unreserve()
		}
	}
	return errs
}

func (q *Queue) applyPut(sequence uint64, messages []Message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	due := q.timing.nextTick(time.Now())
	for _, m := range messages {
		q.keys.remember(m)
		if q.entries[m.ID] == nil {
			q.arrivals++
			e := &entry{id: m.ID, sequence: sequence, size: m.size(), key: m.Key, arrival: q.arrivals}
			q.entries[m.ID] = q.order.PushBack(e)
			q.schedule.set(e, due)
		}
	}
	q.reserved = max(q.reserved-len(messages), 0) // a replay has reserved nothing
	q.retention.lastPut = sequence
	q.wake()
}

// Settle removes messages for good. Those that are not there are passed over.
func (q *Queue) Settle(ids ...string) error {
	var messages []Message
	q.mu.Lock()
	for _, id := range ids {
		if element := q.entries[id]; element != nil {
			messages = append(messages, Message{ID: id, Key: element.Value.(*entry).key})
		}
	}
	q.mu.Unlock()
	return cmp.Or(q.dones.write(messages)...)
}

func (q *Queue) applyDone(sequence uint64, messages []Message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, m := range messages {
		q.keys.remember(m)
		if element := q.entries[m.ID]; element != nil {
			q.order.Remove(element).(*entry).unschedule()
			delete(q.entries, m.ID)
		}
		if q.settled[0] == nil || len(q.settled[0]) >= rememberedAcks {
			q.settled[0], q.settled[1] = map[string]bool{}, q.settled[0]
		}
		q.settled[0][m.ID] = true
	}
	q.retention.addDone(sequence, messages)
}

// Find reports whether a message is in the queue, or was until lately.
func (q *Queue) Find(id string) (present, lately bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.entries[id] != nil, q.settled[0][id] || q.settled[1][id]
}

// Await reports whether a message is in the queue, or comes before ctx ends.
func (q *Queue) Await(ctx context.Context, id string) bool {
	for {
		q.mu.Lock()
		present, changed := q.entries[id] != nil, q.changed
		q.mu.Unlock()
		if present {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-changed:
		}
	}
}

// ErrGone means that a message has been settled.
var ErrGone = errors.New("the message is no longer in the queue")

// Read returns a message, without its key.
func (q *Queue) Read(ctx context.Context, id string) (Message, error) {
	q.mu.Lock()
	element, cached := q.entries[id], q.cached
	q.mu.Unlock()
	if element == nil {
		return Message{}, ErrGone
	}
	if sequence := element.Value.(*entry).sequence; cached.sequence != sequence {
		raw, err := q.get(ctx, sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			if present, _ := q.Find(id); !present {
				return Message{}, ErrGone
			}
			return Message{}, ErrDamaged
		}
		if err != nil {
			return Message{}, fmt.Errorf("cannot read from the queue: %w", err)
		}
		if cached.messages, err = openRecord(q.store.key, q.puts.subject, raw.Data); err != nil {
			return Message{}, err
		}
		cached.sequence = sequence
		q.mu.Lock()
		q.cached = cached
		q.mu.Unlock()
	}
	i := slices.IndexFunc(cached.messages, func(m Message) bool { return m.ID == id })
	if i < 0 {
		return Message{}, ErrDamaged
	}
	m := cached.messages[i]
	m.Key = nil
	return m, nil
}
