package egress

import (
	"bytes"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	masks "github.com/airlock/airlock/internal/rules/secrets"
)

// holdsPlaceholder reports whether data has what stands for a key, or for a secret in one of the project's files.
func holdsPlaceholder(data []byte) bool {
	return bytes.Contains(data, []byte(Placeholder)) || bytes.Contains(data, []byte(masks.Placeholder))
}

// A tap sees bytes that leave a sandbox, and counts further ones that it cannot see.
type tap func(data []byte, unseen int64)

// A meter counts the bytes to one endpoint that the timeline has not heard of.
type meter struct {
	from  sandbox.Process // the first that connected
	bytes atomic.Int64
}

// meter counts what the client sends from now on, and watches it for a
// placeholder. It returns what to call when the connection has ended.
func (c *call) meter() (done func()) {
	if c.client.tap != nil {
		return func() {}
	}
	m, kept := c.report.meterFor(c.from, c.to)
	saw := sync.OnceFunc(c.sawPlaceholder)
	c.client.tap = func(data []byte, unseen int64) {
		m.bytes.Add(int64(len(data)) + unseen)
		if holdsPlaceholder(data) {
			saw()
		}
	}
	return func() {
		if !kept || m.bytes.Load() >= sentStep {
			c.report.sent(c.to, m)
		}
	}
}

// sawPlaceholder records that something tried to send a secret where it does not belong.
func (c *call) sawPlaceholder() {
	if c.to.host != hostMachine {
		c.report.event(c.from, placeholderEvent(c.to))
	}
}

func placeholderEvent(to endpoint) timeline.Event {
	return timeline.Event{
		Kind: timeline.Placeholder, Host: to.host, Port: int(to.port), Flagged: true,
		Reason: "a secret's placeholder was sent to a host that it is not for",
	}
}

// meterFor returns an endpoint's meter, and whether [reporter.flush] will read it.
func (r *reporter) meterFor(from sandbox.Process, to endpoint) (_ *meter, kept bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.meters == nil {
		r.meters = map[endpoint]*meter{}
	}
	if r.meters[to] == nil {
		if len(r.meters) >= maxMetered {
			return &meter{from: from}, false
		}
		r.meters[to] = &meter{from: from}
	}
	return r.meters[to], true
}

func (r *reporter) sent(to endpoint, m *meter) {
	if count := m.bytes.Swap(0); count > 0 {
		r.event(m.from, timeline.Event{Kind: timeline.Sent, Host: to.host, Port: int(to.port), Count: int(count)})
	}
}

// flush records all the bytes that have been counted.
func (r *reporter) flush() {
	r.mu.Lock()
	meters := maps.Clone(r.meters)
	r.mu.Unlock()
	for to, m := range meters {
		r.sent(to, m)
	}
}
