package broker

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/broker/upstream"
	"github.com/airlock/airlock/internal/core/ledger"
)

// beginAt is begin for a call that only a server's agents may make.
func (b *Broker) beginAt(who Credentials, name string) (*call, error) {
	c, err := b.begin(kindTool, who)
	if err != nil {
		return nil, err
	}
	switch c.server = c.policy.servers[name]; {
	case c.server == nil:
		return nil, c.refuse(refusal(http.StatusNotFound, "server",
			"there is no such server: GET /v1/channels lists yours"))
	case !slices.Contains(c.server.From, c.agent.name):
		return nil, c.refuse(refusal(http.StatusForbidden, "sender", "%s may not call %s", c.agent.name, name))
	}
	return c, nil
}

// MayReach returns the caller's name, if it may use the server.
func (b *Broker) MayReach(who Credentials, server string) (string, error) {
	c, err := b.beginAt(who, server)
	if err != nil {
		return "", err
	}
	return c.agent.name, nil
}

// list returns the server's tools as of since, and its pins.
func (c *call) list(since time.Time) (*upstream.Listing, map[string]upstream.Tool, error) {
	listing, err := c.server.client.List(since)
	if err != nil {
		c.log.Error("a server cannot be used", "server", c.server.name, "cause", err)
		return nil, nil, c.refuse(refusal(http.StatusBadGateway, "server_failed",
			"%s cannot be used now, and nothing was done: the broker's log says why", c.server.name))
	}
	pinned, err := c.pinned(c.server.name, listing.Tools)
	return listing, pinned, err
}

// Tools lists those of a server's tools that may be called and are as they were pinned.
func (b *Broker) Tools(who Credentials, server string) ([]*mcp.Tool, error) {
	c, err := b.beginAt(who, server)
	if err != nil {
		return nil, err
	}
	listing, pinned, err := c.list(time.Now())
	if err != nil {
		return nil, err
	}
	tools := []*mcp.Tool{}
	for _, name := range sortedKeys(listing.Tools) {
		switch tool := listing.Tools[name]; {
		case !c.server.offers(name):
		case tool.Digest == pinned[name].Digest:
			tools = append(tools, tool.Tool)
		default:
			if err := b.offerToPin(server, pinned[name], tool); err != nil {
				return nil, err
			}
		}
	}
	return tools, nil
}

// A ToolRequest is a request to call a tool.
type ToolRequest struct {
	Server, Tool string
	Arguments    json.RawMessage
}

// A toolCall is a request that its tool's pin, schema and rules accept.
type toolCall struct {
	*call
	listing   *upstream.Listing
	policies  map[string]ToolPolicy
	labels    []string // its agent's
	arguments []byte   // in canonical form
}

// CallTool passes a call on to its server, after an operator's approval if the
// config asks for one. The agent has the result's labels before it has the result.
func (b *Broker) CallTool(ctx context.Context, who Credentials, r ToolRequest) (*mcp.CallToolResult, error) {
	c, err := b.beginAt(who, r.Server)
	if err != nil {
		return nil, err
	}
	if !c.server.rates[c.agent.name].Allow() {
		return nil, c.refuse(refusal(http.StatusTooManyRequests, "rate",
			"%s may make %v calls a second to %s: try again later", c.agent.name, c.server.Rate, r.Server))
	}
	t, err := c.checkTool(r, time.Now().Add(-listingLifetime))
	if err != nil {
		return nil, err
	}
	if !matches(r.Tool, c.server.Ask...) {
		return t.run(ctx, details{})
	}
	approved, err := t.awaitApproval(ctx)
	if err != nil {
		return nil, err
	}
	// The config, the tool and the agent's labels may all have changed meanwhile.
	if c, err = b.beginAt(who, r.Server); err != nil {
		return nil, err
	}
	if t, err = c.checkTool(r, time.Now()); err != nil {
		return nil, err
	}
	if approved.subject["definition"] != t.subject()["definition"] {
		return nil, c.refuse(refusal(http.StatusConflict, "tool_changed",
			"the tool changed after the approval: call again"))
	}
	return t.run(ctx, details{"approval": approved.ID})
}

func (c *call) checkTool(r ToolRequest, since time.Time) (*toolCall, error) {
	s := c.server
	listing, pinned, err := c.list(since)
	if err != nil {
		return nil, err
	}
	c.tool, c.digest = listing.Tools[r.Tool], ledger.Digest(r.Arguments)
	if c.tool.Tool == nil || !s.offers(r.Tool) {
		return nil, c.refuse(refusal(http.StatusNotFound, "tool", "you have no such tool: tools/list names yours"))
	}
	if c.tool.Digest != pinned[r.Tool].Digest {
		if err := c.offerToPin(s.name, pinned[r.Tool], c.tool); err != nil {
			return nil, err
		}
		return nil, c.refuse(refusal(http.StatusConflict, "tool_changed",
			"%s is not as it was pinned, and is stopped until an operator approves it", r.Tool))
	}
	t := &toolCall{call: c, listing: listing, labels: c.labels.of(c.agent)}
	t.policies = s.policies(func(pattern string) bool { return matches(r.Tool, pattern) })
	policy := merged(t.policies)
	if _, refused := without(t.labels, policy.RefuseLabels); len(refused) > 0 {
		return nil, c.refuse(refusal(http.StatusForbidden, "label",
			"%s carries the label %s, which %s refuses", c.agent.name, refused[0], r.Tool))
	}
	input, err := s.schemaOf(c.tool, policy.Rules)
	if err != nil {
		c.log.Error("a tool's input schema cannot be used", "server", s.name, "tool", r.Tool, "cause", err)
		return nil, c.refuse(refusal(http.StatusBadGateway, "tool_schema", "%s has a faulty input schema", r.Tool))
	}
	arguments, violation := input.Canonical(r.Arguments)
	if violation != nil {
		return nil, c.refuse(schemaRefusal(violation))
	}
	t.arguments, c.digest = arguments, ledger.Digest(arguments)
	return t, nil
}

func (t *toolCall) subject() map[string]string {
	return map[string]string{"message": t.digest, "definition": "sha256:" + t.tool.Digest}
}

// awaitApproval returns an approval that is good for this one call. If the
// wait ends first, the question stays open for a repeat of the call.
func (t *toolCall) awaitApproval(ctx context.Context) (*approval, error) {
	ctx, cancel := context.WithTimeout(ctx, t.server.AskWait.Duration)
	defer cancel()
	agent, server, tool := t.agent.name, t.server.name, t.tool.Name
	for {
		asked := &approval{
			Approval: Approval{Server: server, Tool: tool, Agent: agent, Labels: t.labels, Arguments: t.arguments},
			key:      approvalKey{agent, server, tool, t.digest},
			subject:  t.subject(),
		}
		a, err := t.approvals.open(asked, maxHeldCalls, func() error {
			t.log.Info("a call waits for approval", "id", asked.ID, "agent", agent, "server", server, "tool", tool)
			_, err := t.record(t.entry(ask, t.digest, details{"id": asked.ID}))
			return err
		})
		if err != nil {
			return nil, err
		}
		if a == nil {
			return nil, t.refuse(refusal(http.StatusTooManyRequests, "max_held",
				"%d calls of %s already wait for approval: try again later", maxHeldCalls, agent))
		}
		if a.waits() {
			select {
			case <-a.answered:
			case <-ctx.Done():
				return nil, &Refusal{Status: http.StatusGatewayTimeout, Rule: "timeout", ID: a.ID,
					Message: "nothing was done, as the call waits for a person: repeat it unchanged to wait again"}
			}
		}
		switch {
		case !t.approvals.take(a) && a.allowed: // a twin of this call has used the approval
		case a.allowed:
			return a, nil
		default:
			return nil, t.refuse(refusal(http.StatusForbidden, "refused", "a person refused this call"))
		}
	}
}

func (t *toolCall) run(ctx context.Context, receipt details) (*mcp.CallToolResult, error) {
	s, labels := t.server, t.Broker.labels
	if r := t.budgets.spend(t.agent.name, s.name, t.policies); r != nil {
		return nil, t.refuse(r)
	}
	own := merged(t.policies).Labels
	receipt["labels"], receipt["result_labels"] = t.labels, union(own, labels.held(s.labelHolder()))
	receipts, err := t.record(t.entry(allow, t.digest, receipt))
	if err != nil {
		return nil, err
	}
	// What one agent writes there another may read, so the server carries labels as an agent does.
	if hints := t.tool.Annotations; hints == nil || !hints.ReadOnlyHint {
		if err := labels.add(s.labelHolder(), t.labels); err != nil {
			return nil, err
		}
	}

	ctx, cancel := context.WithTimeout(ctx, s.Timeout.Duration)
	defer cancel()
	result, failure := t.listing.Call(ctx, t.tool.Name, t.arguments)
	gained := union(own, labels.held(s.labelHolder()))
	if failure = errors.Join(failure, labels.add(t.agent.name, gained)); failure != nil {
		t.log.Error("a call has no result", "server", s.name, "tool", t.tool.Name, "cause", failure)
		return nil, t.refuse(refusal(http.StatusBadGateway, "no_result",
			"%s failed or took over %v, and may or may not have acted: check before you call again", s.name, s.Timeout))
	}
	result.Meta = mcp.Meta{"airlock/labels": gained, "airlock/receipt": string(t.agent.shown(receipts[0]))}
	return result, nil
}
