package broker

import (
	"context"
	"sync"

	"github.com/airlock/airlock/internal/broker/store"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A mailbox is the part of a channel that outlives a reload.
type mailbox struct {
	queue, dead *store.Queue
	replies     *store.Queue // by the id of their request; nil until the channel has a reply schema
	keys        store.Keys
	busyKeys    keyLocks

	// moving is held while a message goes from one queue to the other. Two
	// moves in opposite directions could otherwise remove it from both.
	// Acks share it, or one could miss a message that is on its way.
	moving sync.RWMutex
}

// settle removes messages from the queue and the dead letters. The caller shares moving.
func (m *mailbox) settle(ids ...string) error {
	if err := m.queue.Settle(ids...); err != nil {
		return err
	}
	return m.dead.Settle(ids...)
}

func (c *channel) timing() store.Timing {
	return store.Timing{Tick: c.Tick.Duration, AckWait: c.AckWait.Duration, MaxAttempts: int(c.MaxAttempts)}
}

// deadTiming lets dead letters be read any number of times, by anyone who may.
func (c *channel) deadTiming() store.Timing { return store.Timing{Tick: c.Tick.Duration} }

// openMailbox opens those of a channel's queues that are not open yet.
func (b *Broker) openMailbox(ctx context.Context, c *channel) error {
	open := func(queue **store.Queue, prefix string, timing store.Timing) error {
		if *queue != nil {
			return nil
		}
		opened, forged, err := b.store.Queue(ctx, prefix+c.name, &c.keys, timing)
		if err == nil && forged > 0 {
			b.log.Error("passed over queue records that this broker did not write", "channel", c.name, "records",
				forged)
			context := details{"channel": c.name, "rule": "damaged", "records": forged}
			_, err = b.record(ledger.Entry{Kind: kindDrop, Decision: deny, Context: context})
		}
		if err == nil {
			*queue = opened
		}
		return err
	}
	err := open(&c.queue, "Q_", c.timing())
	if err == nil {
		err = open(&c.dead, "D_", c.deadTiming())
	}
	if err == nil && c.replySchema != nil {
		err = open(&c.replies, "R_", store.Timing{})
	}
	return err
}

// entry returns the receipt for something that the broker does to a message by itself.
func (c *channel) entry(kind, id, rule string) ledger.Entry {
	return ledger.Entry{Kind: kind, Decision: deny, Context: details{"channel": c.name, "id": id, "rule": rule}}
}

// keyLocks makes a retry wait for the request that it repeats.
type keyLocks struct {
	held sync.Map // key → a channel that is closed on unlock
}

func (k *keyLocks) lock(key string) (unlock func()) {
	mine := make(chan struct{})
	for {
		other, busy := k.held.LoadOrStore(key, mine)
		if !busy {
			return func() {
				k.held.Delete(key)
				close(mine)
			}
		}
		<-other.(chan struct{})
	}
}
