package broker

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"github.com/airlock/airlock/internal/broker/store"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A SendRequest is a request to send.
type SendRequest struct {
	Channel string
	Body    io.Reader // read only once the caller is known, and only up to the cap
	Key     string    // an idempotency key, or empty
	Trace   string    // a W3C traceparent, or empty
	Labels  []string  // more labels, which only a relay may add
}

// Accepted says that a message is on disk.
type Accepted struct {
	ID      string          `json:"id"`
	Receipt json.RawMessage `json:"receipt"`
}

// An Outcome is what became of one message of a batch.
type Outcome struct {
	Accepted
	Err error // a [*Refusal], or why the message could not be stored
}

// Send takes one message.
func (b *Broker) Send(ctx context.Context, who Credentials, s SendRequest) (Accepted, error) {
	outcomes, err := b.send(ctx, who, s, false)
	if err != nil {
		return Accepted{}, err
	}
	return outcomes[0].Accepted, outcomes[0].Err
}

// SendBatch takes one message for each line of the body, and decides on each
// by itself. With a key, the same batch may be sent again.
func (b *Broker) SendBatch(ctx context.Context, who Credentials, s SendRequest) ([]Outcome, error) {
	return b.send(ctx, who, s, true)
}

func (b *Broker) send(ctx context.Context, who Credentials, s SendRequest, batch bool) ([]Outcome, error) {
	c, err := b.beginOn(kindSend, who, s.Channel)
	if err != nil {
		return nil, err
	}
	if r := c.checkHeaders(s); r != nil {
		return nil, c.refuse(r)
	}
	limit := c.channel.MaxBytes
	if batch {
		limit = MaxBatchBytes
	}
	if err := c.agent.buffers.Acquire(ctx, limit); err != nil {
		return nil, err
	}
	defer c.agent.buffers.Release(limit)
	texts, r := readMessages(s.Body, limit, batch)
	if r != nil {
		return nil, c.refuse(r)
	}

	// The body may have been slow to come. What counts is who the sender is, and
	// what it has received, now that its last byte is here.
	if c, err = b.beginOn(kindSend, who, s.Channel); err != nil {
		return nil, err
	}
	labels := union(b.labels.of(c.agent), s.Labels)

	if s.Key != "" {
		defer c.channel.busyKeys.lock(c.agent.name + " " + s.Key)()
	}
	candidates := make([]*candidate, len(texts))
	for i, text := range texts {
		candidates[i] = &candidate{text: text, labels: labels, message: store.Message{Trace: c.channel.trace(s.Trace)}}
		if s.Key != "" {
			place := ""
			if batch {
				place = strconv.Itoa(i)
			}
			candidates[i].key = hexDigest([]byte(c.agent.name + " " + place + " " + s.Key))
		}
		if err := c.admit(ctx, candidates[i]); err != nil {
			unreserve(candidates[:i+1])
			return nil, err
		}
	}
	return c.commit(candidates)
}

func (c *call) checkHeaders(s SendRequest) *Refusal {
	switch {
	case len(s.Key) > maxKeyBytes:
		return refusal(http.StatusBadRequest, "idempotency_key", "the idempotency key is over %d bytes", maxKeyBytes)
	case len(s.Labels) > 0 && !c.agent.Relay:
		return refusal(http.StatusForbidden, "relay", "%s is not a relay, so it may not add labels", c.agent.name)
	case len(s.Labels) > maxLabels || !validNames(s.Labels):
		return refusal(http.StatusBadRequest, "relay", "there may be %d labels, and each %s", maxLabels, nameRule)
	}
	return nil
}

func readMessages(body io.Reader, limit int64, batch bool) ([][]byte, *Refusal) {
	text, err := io.ReadAll(io.LimitReader(body, limit+1))
	switch {
	case err != nil:
		return nil, refusal(http.StatusBadRequest, "request", "the body did not arrive whole")
	case !batch:
		return [][]byte{text}, nil // one that is too long is refused with the other caps
	case int64(len(text)) > limit:
		return nil, refusal(http.StatusRequestEntityTooLarge, "max_batch", "the batch is over %d bytes", limit)
	}
	var texts [][]byte
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			texts = append(texts, line)
		}
		if len(texts) > MaxBatch {
			return nil, refusal(http.StatusRequestEntityTooLarge, "max_batch", "the batch has over %d messages",
				MaxBatch)
		}
	}
	return texts, nil
}

// commit writes a receipt for every candidate, and then stores the admitted.
func (c *call) commit(candidates []*candidate) ([]Outcome, error) {
	entries := make([]ledger.Entry, len(candidates))
	refused := 0
	for i, m := range candidates {
		entries[i] = c.verdict(m)
		if m.refusal != nil {
			refused++
		}
	}
	for _, m := range candidates {
		if m.place == c.channel.dead {
			entries = append(entries, c.channel.entry(kindDead, m.message.ID, "max_backlog"))
		}
	}
	c.throttleRefusals(refused)
	receipts, err := c.record(entries...)
	if err != nil {
		unreserve(candidates)
		return nil, err
	}

	outcomes := make([]Outcome, len(candidates))
	for i, m := range candidates {
		if receipt := c.agent.shown(receipts[i]); m.refusal != nil {
			m.refusal.Receipt, outcomes[i].Err = receipt, m.refusal
		} else {
			outcomes[i].Accepted = Accepted{m.message.ID, receipt}
		}
	}
	c.put(c.channel.queue, candidates, outcomes)
	c.put(c.channel.dead, candidates, outcomes)
	return outcomes, nil
}

// put stores the candidates that have a place in queue.
func (c *call) put(queue *store.Queue, candidates []*candidate, outcomes []Outcome) {
	var messages []store.Message
	var places []int
	for i, m := range candidates {
		if m.place == queue {
			messages, places = append(messages, m.message), append(places, i)
		}
	}
	var failures []ledger.Entry
	for i, err := range queue.Put(messages...) {
		if err != nil {
			outcomes[places[i]] = Outcome{Err: err}
			failures = append(failures, c.channel.entry(kindDrop, messages[i].ID, "not_stored"))
		}
	}
	_, _ = c.record(failures...) // the sender is told of the failure either way
}
