package broker

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/core/ledger"
)

// metrics count receipts after they are written, so they can hold nothing that
// a receipt may not, and no decision reads them.
type metrics struct {
	mu        sync.Mutex
	decisions map[series]int64
	shadow    map[series]int64
}

type series struct{ channel, kind, decision, rule string }

func (m *metrics) count(entries []ledger.Entry, log *slog.Logger) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.decisions == nil {
		m.decisions, m.shadow = map[series]int64{}, map[series]int64{}
	}
	for _, entry := range entries {
		channel, _ := entry.Context["channel"].(string)
		rule, _ := entry.Context["rule"].(string)
		m.decisions[series{channel, strings.TrimPrefix(entry.Kind, "broker-"), entry.Decision, rule}]++

		if rule, ok := entry.Context["shadow_rule"].(string); ok {
			s := series{channel: channel, rule: rule}
			if m.shadow[s]++; m.shadow[s] == 1 {
				log.Warn("the shadow schema would refuse a message", "channel", channel, "rule", rule, "field",
					entry.Context["shadow_field"])
			}
		}
	}
}

func (m *metrics) text(p *policy) []byte {
	var decisions, shadow, backlog, dead []string
	m.mu.Lock()
	for s, n := range m.decisions {
		decisions = append(decisions,
			fmt.Sprintf("{channel=%q,kind=%q,decision=%q,rule=%q} %d", s.channel, s.kind, s.decision, s.rule, n))
	}
	for s, n := range m.shadow {
		shadow = append(shadow, fmt.Sprintf("{channel=%q,rule=%q} %d", s.channel, s.rule, n))
	}
	m.mu.Unlock()
	for name, c := range p.channels {
		backlog = append(backlog, fmt.Sprintf("{channel=%q} %d", name, c.queue.Len()))
		dead = append(dead, fmt.Sprintf("{channel=%q} %d", name, c.dead.Len()))
	}

	var text []byte
	for _, family := range []struct {
		name, kind, help string
		samples          []string
	}{
		{"decisions_total", "counter", "Receipts written since the start.", decisions},
		{"shadow_refusals_total", "counter", "Accepted messages that the shadow schema would refuse.", shadow},
		{"backlog", "gauge", "Messages that are not yet acked.", backlog},
		{"dead_letters", "gauge", "Messages in the dead-letter queue.", dead},
	} {
		name := "airlock_broker_" + family.name
		text = fmt.Appendf(text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, family.help, family.kind)
		slices.Sort(family.samples)
		for _, sample := range family.samples {
			text = append(text, name+sample+"\n"...)
		}
	}
	return text
}
