package broker

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/broker/store"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A Delivery is a message as its receiver sees it. It has no time and no
// sequence number, which the sender could steer.
type Delivery struct {
	ID      string          `json:"id"`
	From    string          `json:"from"`
	Body    json.RawMessage `json:"body"`
	Labels  []string        `json:"labels"`
	Trace   string          `json:"traceparent,omitempty"`
	Attempt int             `json:"attempt,omitempty"`
}

func (c *channel) delivery(m store.Message, moreLabels []string) Delivery {
	return Delivery{ID: m.ID, From: m.From, Body: m.Body, Labels: union(m.Labels, moreLabels), Trace: c.trace(m.Trace)}
}

// A ReceiveRequest is a request for messages.
type ReceiveRequest struct {
	Channel string
	Max     int           // cut to the range from 1 to [MaxBatch]
	Wait    time.Duration // for the first message, cut to [MaxWait]
	Dead    bool          // read the dead letters instead, and leave them there
}

// Receive calls hand with a channel's oldest ready messages, unless it returns
// an error. They count against the agent's memory until hand returns. Each
// comes again until it is acked. When ctx ends the wait ends, with no messages.
func (b *Broker) Receive(ctx context.Context, who Credentials, r ReceiveRequest, hand func([]Delivery)) error {
	c, err := b.beginOn(kindReceive, who, r.Channel)
	if err != nil {
		return err
	}
	queue := c.channel.queue
	if r.Dead {
		queue = c.channel.dead
	}
	waiting, cancel := context.WithTimeout(ctx, min(r.Wait, MaxWait))
	defer cancel()
	leases := queue.Take(waiting, min(max(r.Max, 1), MaxBatch), MaxBatchBytes)
	var size int64
	for _, lease := range leases {
		size += int64(lease.Size)
	}
	if len(leases) == 0 || c.agent.answers.Acquire(ctx, size) != nil {
		queue.Return(leases...)
		hand([]Delivery{})
		return nil
	}
	defer c.agent.answers.Release(size)

	// A reload may have shut the receiver out while it waited.
	var deliveries []Delivery
	if c, err = b.beginOn(kindReceive, who, r.Channel); err == nil {
		deliveries, err = c.deliver(ctx, queue, leases)
	}
	if err != nil {
		queue.Return(leases...)
		return err
	}
	queue.Assign(c.agent.name, leases...)
	hand(deliveries)
	return nil
}

// deliver has the receipts and the receiver's new labels on disk before it
// lets go of any message.
func (c *call) deliver(ctx context.Context, queue *store.Queue, leases []store.Lease) ([]Delivery, error) {
	deliveries := make([]Delivery, 0, len(leases))
	var entries []ledger.Entry
	var gained []string
	for _, lease := range leases {
		m, ok, err := c.read(ctx, c.channel, queue, lease.ID)
		if err != nil {
			return nil, err
		}
		if !ok {
			continue
		}
		d := c.channel.delivery(m, c.channel.Labels)
		context := details{"id": d.ID, "from": d.From}
		if queue == c.channel.dead {
			context["dead"] = true
		} else {
			d.Attempt, context["attempt"] = lease.Attempt, lease.Attempt
		}
		if len(d.Labels) > 0 {
			context["labels"], gained = d.Labels, union(gained, d.Labels)
		}
		deliveries = append(deliveries, d)
		entries = append(entries, c.entry(allow, ledger.Digest(d.Body), context))
	}
	if _, err := c.record(entries...); err != nil {
		return nil, err
	}
	if err := c.labels.add(c.agent.name, gained); err != nil {
		return nil, err
	}
	return deliveries, nil
}

// read returns a message, unless it has been acked meanwhile or JetStream has
// damaged it. A damaged one is dropped, so that it does not block the rest.
func (b *Broker) read(
	ctx context.Context, c *channel, queue *store.Queue, id string,
) (m store.Message, ok bool, err error) {
	m, err = queue.Read(ctx, id)
	switch {
	case errors.Is(err, store.ErrGone):
		return m, false, nil
	case errors.Is(err, store.ErrDamaged):
		b.log.Error("JetStream lost or changed a message", "channel", c.name, "id", id)
		if _, err := b.record(c.entry(kindDrop, id, "damaged")); err != nil {
			return m, false, err
		}
		return m, false, queue.Settle(id)
	}
	return m, err == nil, err
}

// Ack removes messages for good, dead letters too. A recent ack may be
// repeated. If any id is unknown, none is acked.
func (b *Broker) Ack(who Credentials, channel string, ids ...string) error {
	c, err := b.beginOn(kindAck, who, channel)
	if err != nil {
		return err
	}
	if len(ids) > MaxBatch {
		return c.refuse(refusal(http.StatusRequestEntityTooLarge, "max_batch", "there are over %d ids", MaxBatch))
	}
	c.channel.moving.RLock()
	unlock := sync.OnceFunc(c.channel.moving.RUnlock)
	defer unlock()
	var entries []ledger.Entry
	for _, id := range union(ids) {
		waiting, acked := c.channel.queue.Find(id)
		dead, ackedDead := c.channel.dead.Find(id)
		switch {
		case waiting || dead:
			entries = append(entries, c.entry(allow, "", details{"id": id}))
		case !acked && !ackedDead:
			unlock() // a refusal may be made to wait
			return c.refuse(refusal(http.StatusNotFound, "message",
				"%s has no message %.40q: it may have been acked already", channel, id))
		}
	}
	if _, err := c.record(entries...); err != nil {
		return err
	}
	return c.channel.settle(ids...)
}
