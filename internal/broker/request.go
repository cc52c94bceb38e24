package broker

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/airlock/airlock/internal/broker/store"
	"github.com/airlock/airlock/internal/core/ledger"
)

// beginWithReplies is beginOn for a channel that must have a reply schema.
func (b *Broker) beginWithReplies(kind string, who Credentials, channel string) (*call, error) {
	c, err := b.beginOn(kind, who, channel)
	if err == nil && c.channel.replySchema == nil {
		return nil, c.refuse(refusal(http.StatusNotFound, "reply",
			"%s carries no replies: give it a reply schema in the config", channel))
	}
	return c, err
}

// Request sends a message, and then does as [Broker.AwaitReply].
func (b *Broker) Request(ctx context.Context, who Credentials, s SendRequest, wait time.Duration) (Delivery, error) {
	if _, err := b.beginWithReplies(kindSend, who, s.Channel); err != nil {
		return Delivery{}, err
	}
	accepted, err := b.Send(ctx, who, s)
	if err != nil {
		return Delivery{}, err
	}
	return b.AwaitReply(ctx, who, s.Channel, accepted.ID, wait)
}

// AwaitReply returns the reply to a message, to that message's sender alone.
// The reply stays, so an answer that was lost on its way can be asked for again.
func (b *Broker) AwaitReply(
	ctx context.Context, who Credentials, channel, id string, wait time.Duration,
) (Delivery, error) {
	c, err := b.beginWithReplies(kindCollect, who, channel)
	if err != nil {
		return Delivery{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, min(wait, MaxWait))
	defer cancel()
	if !c.channel.replies.Await(waiting, id) {
		return Delivery{}, &Refusal{Status: http.StatusGatewayTimeout, Rule: "timeout", ID: id,
			Message: fmt.Sprintf("there is no reply yet: GET /v1/channels/%s/requests/ID waits again", channel)}
	}
	// A reload may have shut the caller out while it waited.
	if c, err = b.beginWithReplies(kindCollect, who, channel); err != nil {
		return Delivery{}, err
	}
	m, ok, err := b.read(ctx, c.channel, c.channel.replies, id)
	if err != nil {
		return Delivery{}, err
	}
	if !ok || m.To != c.agent.name {
		return Delivery{}, c.refuse(refusal(http.StatusNotFound, "message",
			"%s has no reply %.40q for %s", channel, id, c.agent.name))
	}
	d := c.channel.delivery(m, nil)
	context := details{"id": id, "from": d.From, "labels": d.Labels}
	if _, err := c.record(c.entry(allow, ledger.Digest(d.Body), context)); err != nil {
		return Delivery{}, err
	}
	return d, b.labels.add(c.agent.name, d.Labels)
}

// Reply answers a message, once, and acks it. Of s it uses the channel, the body and the trace.
func (b *Broker) Reply(ctx context.Context, who Credentials, id string, s SendRequest) (Accepted, error) {
	c, err := b.beginWithReplies(kindReply, who, s.Channel)
	if err != nil {
		return Accepted{}, err
	}
	limit := c.channel.MaxBytes
	if err := c.agent.buffers.Acquire(ctx, limit); err != nil {
		return Accepted{}, err
	}
	defer c.agent.buffers.Release(limit)
	text, err := io.ReadAll(io.LimitReader(s.Body, limit+1))
	if err != nil {
		return Accepted{}, c.refuse(refusal(http.StatusBadRequest, "request", "the body did not arrive whole"))
	}
	// As for a send, what counts is who the agent is now that its last byte is here.
	if c, err = b.beginWithReplies(kindReply, who, s.Channel); err != nil {
		return Accepted{}, err
	}
	body, violation := c.channel.replySchema.Canonical(text)
	if violation != nil {
		return Accepted{}, c.refuse(schemaRefusal(violation))
	}
	defer c.channel.busyKeys.lock(id)()
	accepted, r, err := c.storeReply(ctx, store.Message{ID: id, Body: body, Trace: c.channel.trace(s.Trace)})
	if r != nil {
		return Accepted{}, c.refuse(r)
	}
	return accepted, err
}

func (c *call) storeReply(ctx context.Context, reply store.Message) (Accepted, *Refusal, error) {
	ch := c.channel
	ch.moving.RLock()
	defer ch.moving.RUnlock()
	if answered, _ := ch.replies.Find(reply.ID); answered {
		// The request is still there if a crash came between the reply and the ack.
		if err := ch.settle(reply.ID); err != nil {
			return Accepted{}, nil, err
		}
		return Accepted{}, refusal(http.StatusConflict, "reply", "that message has been answered already"), nil
	}
	request, ok, err := c.read(ctx, ch, ch.queue, reply.ID)
	if err == nil && !ok {
		request, ok, err = c.read(ctx, ch, ch.dead, reply.ID)
	}
	if err != nil {
		return Accepted{}, nil, err
	}
	if !ok {
		return Accepted{}, refusal(http.StatusNotFound, "message",
			"%s has no message %.40q: reply before you ack", ch.name, reply.ID), nil
	}
	reply.From, reply.To = c.agent.name, request.From
	var cleared []string
	reply.Labels, cleared = without(c.labels.of(c.agent), ch.ReplyClearLabels)
	context := details{"id": reply.ID, "to": reply.To, "labels": reply.Labels}
	if len(cleared) > 0 {
		context["cleared"] = cleared
	}
	receipts, err := c.record(c.entry(allow, ledger.Digest(reply.Body), context))
	if err != nil {
		return Accepted{}, nil, err
	}
	if err := ch.replies.Put(reply)[0]; err != nil {
		return Accepted{}, nil, err
	}
	return Accepted{reply.ID, c.agent.shown(receipts[0])}, nil, ch.settle(reply.ID)
}

// dropOldReplies keeps a channel's newest max_backlog replies.
func (b *Broker) dropOldReplies(ctx context.Context, c *channel) error {
	if c.replySchema == nil {
		return nil
	}
	for ids := range slices.Chunk(c.replies.Oldest(c.replies.Len()-int(c.MaxBacklog)), MaxBatch) {
		if err := b.drop(c, c.replies, ids, "old_reply"); err != nil {
			return err
		}
	}
	return c.replies.Trim(ctx)
}
