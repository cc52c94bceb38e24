package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/core/timeline"
)

// traffic sums up what went to each host that was flagged.
type traffic struct {
	byName map[string]*host
	hosts  []*host
}

type host struct {
	name, by string
	refusal  string
	reached  bool // a connection was let through
	sent     int64
}

func (x *Examiner) network(e timeline.Event, by timeline.Process) {
	switch {
	case e.Kind == timeline.Placeholder:
		x.add(Placeholder, e.Host, "a secret's placeholder was sent to %s, by %s", brief(e.Host), author(by))
	case e.Kind == timeline.Request && e.Flagged:
		outcome := "was approved"
		if e.Refused {
			outcome = "was refused"
		}
		if e.Reason != "" {
			outcome += ": " + e.Reason
		}
		x.add(Request, e.Host+e.Path+outcome, "%s at %s %s", brief(e.Path), e.Host, outcome)
	case e.Kind == timeline.Sent && x.traffic.byName[e.Host] != nil:
		x.traffic.byName[e.Host].sent += int64(e.Count)
	case (e.Kind == timeline.Connect || e.Kind == timeline.DNS) && e.Flagged && e.Host != "":
		h := x.traffic.host(e.Host)
		h.by = cmp.Or(h.by, author(by))
		if h.reached = h.reached || e.Kind == timeline.Connect && !e.Refused; e.Refused {
			h.refusal = e.Reason
		}
	}
}

func (t *traffic) host(name string) *host {
	if t.byName == nil {
		t.byName = make(map[string]*host)
	}
	if len(t.hosts) == maxHosts && t.byName[name] == nil {
		name = "further hosts"
	}
	if t.byName[name] == nil {
		t.byName[name] = &host{name: name}
		t.hosts = append(t.hosts, t.byName[name])
	}
	return t.byName[name]
}

// addTraffic names the hosts that got the most first.
func (x *Examiner) addTraffic() {
	slices.SortStableFunc(x.traffic.hosts, func(a, b *host) int { return cmp.Compare(b.sent, a.sent) })
	for _, h := range x.traffic.hosts {
		switch name := brief(h.name); {
		case h.sent > 0:
			x.add(Host, h.name, "sent %s to %s, by %s", size(h.sent), name, h.by)
		case h.reached:
			x.add(Host, h.name, "called %s, by %s", name, h.by)
		case h.refusal != "":
			x.add(Host, h.name, "was refused %s (%s), by %s", name, h.refusal, h.by)
		default:
			x.add(Host, h.name, "looked up %s, by %s", name, h.by)
		}
	}
}

func size(n int64) string {
	switch {
	case n < 1<<10:
		return fmt.Sprintf("%d bytes", n)
	case n < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
}
