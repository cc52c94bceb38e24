package broker

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/airlock/airlock/internal/broker/upstream"
	"github.com/airlock/airlock/internal/core/ledger"
)

// A Refusal is a decision against a caller. Any other error means that the
// broker could not decide, and the call may be repeated.
type Refusal struct {
	Status  int             `json:"-"`            // as HTTP has it
	ID      string          `json:"id,omitempty"` // of what still waits
	Rule    string          `json:"rule"`
	Field   string          `json:"field,omitempty"`
	Message string          `json:"message"`
	Receipt json.RawMessage `json:"receipt"`
}

func (r *Refusal) Error() string { return r.Message + " (" + r.Rule + ")" }

func refusal(status int, rule, format string, args ...any) *Refusal {
	return &Refusal{Status: status, Rule: rule, Message: fmt.Sprintf(format, args...)}
}

// A call is one request by a known agent, under one policy.
type call struct {
	*Broker
	kind    string
	policy  *policy
	agent   *agent
	channel *channel      // nil until the caller's word for it is known to be a channel's name
	server  *server       // likewise
	tool    upstream.Tool // once the server is known to list it
	digest  string        // of a tool's arguments
}

// begin identifies the caller.
func (b *Broker) begin(kind string, who Credentials) (*call, error) {
	c := &call{Broker: b, kind: kind, policy: b.policy.Load()}
	if c.agent = c.policy.identify(who); c.agent == nil {
		c.agent = c.policy.stranger
		return nil, c.refuse(refusal(http.StatusUnauthorized, "identity",
			"no agent has these credentials: send Authorization: Bearer TOKEN, or a client certificate"))
	}
	return c, nil
}

// beginOn is begin for a call that only a channel's senders, or else only its
// receivers, may make.
func (b *Broker) beginOn(kind string, who Credentials, name string) (*call, error) {
	c, err := b.begin(kind, who)
	if err != nil {
		return nil, err
	}
	asSender := kind == kindSend || kind == kindCollect
	switch c.channel = c.policy.channels[name]; {
	case c.channel == nil:
		return nil, c.refuse(refusal(http.StatusNotFound, "channel",
			"there is no such channel: GET /v1/channels lists yours"))
	case asSender && !slices.Contains(c.channel.From, c.agent.name):
		return nil, c.refuse(refusal(http.StatusForbidden, "sender", "%s may not send on %s", c.agent.name, name))
	case !asSender && !slices.Contains(c.channel.To, c.agent.name):
		return nil, c.refuse(refusal(http.StatusForbidden, "receiver", "%s may not receive from %s", c.agent.name,
			name))
	}
	return c, nil
}

// entry completes a receipt with who asked, and where.
func (c *call) entry(decision, digest string, context details) ledger.Entry {
	entry := ledger.Entry{Kind: c.kind, Decision: decision, Context: context}
	if digest != "" {
		entry.Subject = map[string]string{"message": digest}
	}
	if c.agent.name != "" {
		context["agent"] = c.agent.name
	}
	if c.channel != nil {
		context["channel"] = c.channel.name
	}
	if c.server != nil {
		context["server"] = c.server.name
	}
	if c.tool.Tool != nil {
		context["tool"], entry.Subject["definition"] = c.tool.Name, "sha256:"+c.tool.Digest
	}
	if c.agent.blind {
		// Without it, the agent could work out from two hashes whether any receipt lies between.
		context["salt"] = rand.Text()
	}
	return entry
}

func (c *call) denial(r *Refusal, digest string) ledger.Entry {
	context := details{"rule": r.Rule}
	if r.Field != "" {
		context["field"] = r.Field
	}
	return c.entry(deny, digest, context)
}

// refuse records a refusal, and returns it as an error.
func (c *call) refuse(r *Refusal) error {
	c.throttleRefusals(1)
	receipts, err := c.record(c.denial(r, c.digest))
	if err != nil {
		return err
	}
	r.Receipt = c.agent.shown(receipts[0])
	return r
}

// throttleRefusals does not end when the caller hangs up, or hanging up would be a way round it.
func (c *call) throttleRefusals(count int) {
	time.Sleep(c.agent.refusals.ReserveN(time.Now(), count).Delay())
}

// Refuse records that a request was malformed, which only its transport can
// tell. Rule must not come from the request.
func (b *Broker) Refuse(who Credentials, status int, rule, message string) error {
	c, err := b.begin(kindAccess, who)
	if err != nil {
		return err
	}
	return c.refuse(refusal(status, rule, "%s", message))
}
