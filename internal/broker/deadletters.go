package broker

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/airlock/airlock/internal/broker/store"
	"github.com/airlock/airlock/internal/core/ledger"
)

// sweepBatch bounds the messages that one move holds in memory.
const sweepBatch = 64

// sweep does the channels' housekeeping until ctx ends.
func (b *Broker) sweep(ctx context.Context) {
	failing := map[string]bool{}
	for ticks := time.Tick(sweepInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		for name, c := range b.policy.Load().channels {
			err := errors.Join(b.deadLetterExhausted(ctx, c), b.dropOverflow(c), b.dropOldReplies(ctx, c),
				c.queue.Trim(ctx), c.dead.Trim(ctx))
			if err != nil && !failing[name] && ctx.Err() == nil {
				b.log.Error("housekeeping failed and will be tried again", "channel", name, "cause", err)
			}
			failing[name] = err != nil
		}
	}
}

// deadLetterExhausted moves the messages that have had all their attempts to the dead
// letters. If those are full, a message stays and gets another attempt.
func (b *Broker) deadLetterExhausted(ctx context.Context, c *channel) error {
	if len(c.queue.Exhausted(1)) == 0 {
		return nil // and acks need not wait
	}
	c.moving.Lock()
	defer c.moving.Unlock()
	for leases := range slices.Chunk(c.queue.Exhausted(MaxBatch), sweepBatch) {
		var ids []string
		var entries []ledger.Entry
		for _, lease := range leases {
			if !c.dead.Reserve(int(c.MaxDead)) {
				c.queue.Return(lease)
				continue
			}
			ids, entries = append(ids, lease.ID), append(entries, c.entry(kindDead, lease.ID, "max_attempts"))
		}
		if err := b.move(ctx, c, c.queue, c.dead, ids, entries); err != nil {
			return err
		}
	}
	return nil
}

// move takes messages to a queue in which places are reserved for them. They
// leave the one only once they are on disk in the other.
func (b *Broker) move(
	ctx context.Context, c *channel, from, to *store.Queue, ids []string, entries []ledger.Entry,
) error {
	var messages []store.Message
	_, err := b.record(entries...)
	for _, id := range ids {
		var m store.Message
		var ok bool
		if err == nil {
			m, ok, err = b.read(ctx, c, from, id)
		}
		if ok {
			messages = append(messages, m)
		} else {
			to.Unreserve()
		}
	}
	if err := errors.Join(err, cmp.Or(to.Put(messages...)...)); err != nil {
		return err
	}
	return from.Settle(ids...)
}

// dropOverflow removes a one_way channel's oldest dead letters past max_dead.
// It is the one place where the broker lets go of a message that nobody acked:
// such a channel may not push back, and disks are finite.
func (b *Broker) dropOverflow(c *channel) error {
	if !c.OneWay || c.dead.Len() <= int(c.MaxDead) {
		return nil
	}
	c.moving.Lock()
	defer c.moving.Unlock()
	for ids := range slices.Chunk(c.dead.Oldest(c.dead.Len()-int(c.MaxDead)), MaxBatch) {
		if err := b.drop(c, c.dead, ids, "max_dead"); err != nil {
			return err
		}
	}
	return nil
}

// drop removes messages, each with a receipt that names the rule.
func (b *Broker) drop(c *channel, queue *store.Queue, ids []string, rule string) error {
	entries := make([]ledger.Entry, len(ids))
	for i, id := range ids {
		entries[i] = c.entry(kindDrop, id, rule)
	}
	if _, err := b.record(entries...); err != nil {
		return err
	}
	return queue.Settle(ids...)
}

// Retry puts a dead letter back at the end of its channel.
func (b *Broker) Retry(ctx context.Context, who Credentials, channel, id string) error {
	c, err := b.beginOn(kindRetry, who, channel)
	if err != nil {
		return err
	}
	ch := c.channel
	if dead, _ := ch.dead.Find(id); !dead {
		return c.refuse(refusal(http.StatusNotFound, "message", "%s has no dead letter %.40q", channel, id))
	}
	if !ch.queue.Reserve(int(ch.MaxBacklog)) {
		return c.refuse(refusal(http.StatusTooManyRequests, "max_backlog",
			"%d messages are waiting on %s: ack some first", ch.MaxBacklog, channel))
	}
	ch.moving.Lock()
	defer ch.moving.Unlock()
	return b.move(ctx, ch, ch.dead, ch.queue, []string{id}, []ledger.Entry{c.entry(allow, "", details{"id": id})})
}
