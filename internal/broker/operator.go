package broker

import (
	"context"
	"errors"
	"net/http"

	"github.com/airlock/airlock/internal/base/hint"
)

// beginAsOperator is begin for a call that only an operator may make.
func (b *Broker) beginAsOperator(kind string, who Credentials) (*call, error) {
	c, err := b.begin(kind, who)
	if err != nil {
		return nil, err
	}
	if !c.agent.Operator {
		return nil, c.refuse(refusal(http.StatusForbidden, "operator", "%s is not an operator", c.agent.name))
	}
	return c, nil
}

// ReloadAs is [Broker.Reload] for an operator.
func (b *Broker) ReloadAs(ctx context.Context, who Credentials) error {
	c, err := b.beginAsOperator(kindAccess, who)
	if err != nil {
		return err
	}
	if err = b.Reload(ctx); err != nil && !errors.Is(err, ErrLedger) {
		return c.refuse(refusal(http.StatusUnprocessableEntity, "config", "%s", hint.Text(err)))
	}
	return err
}

// ClearLabels takes from an agent the labels that it has picked up. That is
// right only once the agent has forgotten what it read. No agent may clear its own.
func (b *Broker) ClearLabels(who Credentials, name string) error {
	c, err := b.beginAsOperator(kindLabels, who)
	if err != nil {
		return err
	}
	switch target := c.policy.agents[name]; target {
	case nil:
		return c.refuse(refusal(http.StatusNotFound, "agent", "there is no such agent"))
	case c.agent:
		return c.refuse(refusal(http.StatusForbidden, "operator", "%s may not clear its own labels", name))
	default:
		if _, err := c.record(c.entry(allow, "", details{"cleared": name, "labels": b.labels.of(target)})); err != nil {
			return err
		}
		return b.labels.clear(name)
	}
}

// ClearServerLabels takes from a server the labels of the agents that have
// written to it. That is right only once what they wrote is gone or has been checked.
func (b *Broker) ClearServerLabels(who Credentials, name string) error {
	c, err := b.beginAsOperator(kindLabels, who)
	if err != nil {
		return err
	}
	if c.server = c.policy.servers[name]; c.server == nil {
		return c.refuse(refusal(http.StatusNotFound, "server", "there is no such server"))
	}
	holder := c.server.labelHolder()
	context := details{"cleared": holder, "labels": union(b.labels.held(holder))}
	if _, err := c.record(c.entry(allow, "", context)); err != nil {
		return err
	}
	return b.labels.clear(holder)
}

// Metrics returns the broker's counts in Prometheus's text format. They show
// what every agent does, so they are for operators only.
func (b *Broker) Metrics(who Credentials) ([]byte, error) {
	c, err := b.beginAsOperator(kindAccess, who)
	if err != nil {
		return nil, err
	}
	return b.metrics.text(c.policy), nil
}
