package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/airlock/airlock/internal/broker/filter"
	"github.com/airlock/airlock/internal/broker/schema"
	"github.com/airlock/airlock/internal/broker/store"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A candidate is a message on its way in.
type candidate struct {
	text   []byte   // as it was sent
	labels []string // its sender's
	key    string   // a digest of its sender and its idempotency key, or empty

	refusal  *Refusal
	repeated bool         // its key has been used for the same message before
	place    *store.Queue // where a place is reserved for it
	message  store.Message
	cleared  []string // the labels that the channel took off
	shadow   *schema.Violation
}

// admit decides on a candidate, with the cheapest checks first. An error means
// that there is no decision.
func (c *call) admit(ctx context.Context, m *candidate) error {
	err := c.validate(ctx, m)
	if r, ok := errors.AsType[*Refusal](err); ok {
		unreserve([]*candidate{m})
		m.refusal = r
		return nil
	}
	return err
}

func (c *call) validate(ctx context.Context, m *candidate) error {
	ch := c.channel
	if !ch.rates[c.agent.name].Allow() {
		return refusal(http.StatusTooManyRequests, "rate",
			"%s may send %v messages a second on %s: try again later", c.agent.name, ch.Rate, ch.name)
	}
	for _, label := range ch.RefuseLabels {
		if slices.Contains(m.labels, label) {
			return refusal(http.StatusForbidden, "label", "what %s sends carries the label %s, which %s refuses",
				c.agent.name, label, ch.name)
		}
	}
	firstID, firstDigest, repeated := ch.keys.Recall(m.key)
	if !repeated {
		if m.place = ch.reserve(); m.place == nil {
			return refusal(http.StatusTooManyRequests, "max_backlog",
				"%d messages are waiting on %s: try again later", ch.MaxBacklog, ch.name)
		}
	}
	body, violation := ch.schema.Canonical(m.text)
	if violation != nil {
		return schemaRefusal(violation)
	}

	if m.key != "" {
		m.message.Key = &store.Key{
			Name: m.key, Digest: hexDigest(body), Expires: time.Now().Add(store.KeyLifetime).Unix(),
		}
	}
	if repeated {
		if m.message.Key.Digest != firstDigest {
			return refusal(http.StatusConflict, "idempotency_key",
				"this idempotency key was used for another message: give each message its own")
		}
		m.repeated, m.message.ID, m.message.Body = true, firstID, body
		return nil
	}

	if ch.shadow != nil {
		_, m.shadow = ch.shadow.Canonical(m.text)
	}
	body, err := ch.filter(ctx, body)
	if err != nil {
		return err
	}
	m.message.ID, m.message.From, m.message.Body = rand.Text(), c.agent.name, body
	m.labels, m.cleared = without(m.labels, ch.ClearLabels)
	m.message.Labels = union(m.labels, ch.Labels)
	return nil
}

// reserve finds a place for a message, or returns nil. A one_way channel must
// not say that it is full, so its overflow goes to the dead letters.
func (c *channel) reserve() *store.Queue {
	switch {
	case c.queue.Reserve(int(c.MaxBacklog)):
		return c.queue
	case c.OneWay && c.dead.Reserve(math.MaxInt):
		return c.dead
	}
	return nil
}

// unreserve frees the places of candidates that will not be stored.
func unreserve(candidates []*candidate) {
	for _, m := range candidates {
		if m.place != nil {
			m.place.Unreserve()
			m.place = nil
		}
	}
}

func schemaRefusal(v *schema.Violation) *Refusal {
	r := &Refusal{Status: http.StatusUnprocessableEntity, Rule: v.Rule, Field: v.Field, Message: v.Error()}
	switch v.Rule {
	case "max_bytes":
		r.Status = http.StatusRequestEntityTooLarge
	case "syntax", "trailing_data":
		r.Status = http.StatusBadRequest
	}
	return r
}

// filter runs the channel's filters. None is trusted: what each writes is
// checked like a new message.
func (c *channel) filter(ctx context.Context, body []byte) ([]byte, error) {
	for _, f := range c.filters {
		output, _, err := f.Run(ctx, body)
		if r, ok := errors.AsType[*filter.Refusal](err); ok {
			return nil, refusal(http.StatusUnprocessableEntity, r.Rule, "%s", r.Detail)
		}
		if err != nil {
			return nil, err
		}
		var violation *schema.Violation
		if body, violation = c.schema.Canonical(output); violation != nil {
			r := refusal(http.StatusUnprocessableEntity, "filter_output", "the filtered message breaks the rule %s",
				violation.Rule)
			r.Field = violation.Field
			return nil, r
		}
	}
	return body, nil
}

// verdict returns the receipt for a candidate.
func (c *call) verdict(m *candidate) ledger.Entry {
	if m.refusal != nil {
		return c.denial(m.refusal, ledger.Digest(m.text))
	}
	context := details{"id": m.message.ID}
	if m.repeated {
		context["repeated"] = true
	}
	if len(m.message.Labels) > 0 {
		context["labels"] = m.message.Labels
	}
	if len(m.cleared) > 0 {
		context["cleared"] = m.cleared
	}
	if m.shadow != nil {
		context["shadow_rule"], context["shadow_field"] = m.shadow.Rule, m.shadow.Field
	}
	return c.entry(allow, ledger.Digest(m.message.Body), context)
}
