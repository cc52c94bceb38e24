package broker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/broker/schema"
	"github.com/airlock/airlock/internal/core/ledger"
)

// Reload reads the config again, with its schemas, filters and certificates.
// On any fault the old one stays in force, whole.
func (b *Broker) Reload(ctx context.Context) error {
	b.reloading.Lock()
	defer b.reloading.Unlock()
	next, err := loadPolicy(ctx, b.configPath, b.filters)
	if err == nil {
		err = mayReplace(b.policy.Load(), next)
	}
	if err == nil {
		err = b.installPolicy(ctx, next)
	}
	if err != nil {
		_, unrecorded := b.record(ledger.Entry{Kind: kindConfig, Decision: deny, Context: details{"rule": "config"}})
		return errors.Join(err, unrecorded)
	}
	return nil
}

func mayReplace(current, next *policy) error {
	if current.config.Server != next.config.Server {
		return hint.New("listen, nats and the names under [tls] do not change on a reload", "restart the broker")
	}
	for _, name := range sortedKeys(next.channels) {
		old, c := current.channels[name], next.channels[name]
		if old == nil || c.AllowBreaking {
			continue
		}
		var breaks []string
		changes := schema.Compare(old.schema, c.schema)
		if old.replySchema != nil && c.replySchema != nil {
			changes = append(changes, schema.Compare(old.replySchema, c.replySchema)...)
		}
		for _, change := range changes {
			if change.Breaking {
				breaks = append(breaks, change.Field+" "+change.What)
			}
		}
		if len(breaks) > 0 {
			return hint.Wrap(fmt.Errorf("channel %q: the new schema may refuse what senders send now: %s", name,
				strings.Join(breaks, "; ")),
				"try it as shadow_schema first, then set allow_breaking = true")
		}
	}
	return nil
}

// installPolicy opens a policy's queues, records it, and puts it in force.
func (b *Broker) installPolicy(ctx context.Context, p *policy) error {
	subject := map[string]string{"config": p.config.digest}
	for name, c := range p.channels {
		if b.mailboxes[name] == nil {
			b.mailboxes[name] = new(mailbox)
		}
		c.mailbox = b.mailboxes[name]
		if err := b.openMailbox(ctx, c); err != nil {
			return err
		}
		if c.replySchema != nil {
			subject["reply:"+name] = "sha256:" + c.replySchema.Digest()
		}
		subject["schema:"+name] = "sha256:" + c.schema.Digest()
	}
	if _, err := b.record(ledger.Entry{Kind: kindConfig, Decision: allow, Subject: subject}); err != nil {
		return err
	}
	for _, c := range p.channels {
		c.queue.SetTiming(c.timing())
		c.dead.SetTiming(c.deadTiming())
	}
	unused := b.connectServers(p)
	b.policy.Store(p)
	for _, client := range unused {
		client.Close()
	}
	for _, warning := range p.config.Warnings() {
		b.log.Warn(warning)
	}
	return nil
}
