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
	keys        store.Keys
	busyKeys    keyLocks

	// moving is held while a message goes from one queue to the other. Two
	// moves in opposite directions could otherwise remove it from both.
	// Acks share it, or one could miss a message that is on its way.
	moving sync.RWMutex
}

func (c *channel) timing() store.Timing {
	return store.Timing{Tick: c.Tick.Duration, AckWait: c.AckWait.Duration, MaxAttempts: int(c.MaxAttempts)}
}

// deadTiming lets dead letters be read any number of times, by anyone who may.
func (c *channel) deadTiming() store.Timing { return store.Timing{Tick: c.Tick.Duration} }

func (b *Broker) openMailbox(ctx context.Context, c *channel) (*mailbox, error) {
	box := new(mailbox)
	var forged, forgedDead int
	var err error
	if box.queue, forged, err = b.store.Queue(ctx, "Q_"+c.name, &box.keys, c.timing()); err != nil {
		return nil, err
	}
	if box.dead, forgedDead, err = b.store.Queue(ctx, "D_"+c.name, &box.keys, c.deadTiming()); err != nil {
		return nil, err
	}
	if forged += forgedDead; forged > 0 {
		b.log.Error("passed over queue records that this broker did not write", "channel", c.name, "records", forged)
		_, err = b.record(ledger.Entry{Kind: kindDrop, Decision: deny, Context: details{"channel": c.name, "rule": "damaged", "records": forged}})
	}
	return box, err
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
