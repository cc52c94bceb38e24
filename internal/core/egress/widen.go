package egress

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
)

// A Widening is more that the user lets a running sandbox reach.
type Widening struct {
	allow     patterns
	hostPorts []endpoint
}

// additions holds the widenings so far.
type additions struct {
	mu sync.RWMutex
	Widening
	openLoopback func(port uint16) error
}

func (a *additions) current() Widening {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.Widening
}

// Widening checks entries in the form of [Policy.Allow] and [Policy.HostPorts],
// and changes nothing. It refuses what the project's own lock would stop.
func (g *Gateway) Widening(allow, hostPorts []string) (w Widening, err error) {
	beyond := func(entry string) error {
		return hint.Wrap(fmt.Errorf("the project's .airlock.toml does not allow %q", entry),
			"add it to allow in that file, then stop the run and resume it")
	}
	within := g.rules.within
	for _, entry := range splitLists(allow) {
		hosts, err := parsePatterns([]string{entry})
		if err != nil {
			return w, err
		}
		if within.set && !slices.ContainsFunc(hosts, within.overlaps) {
			return w, beyond(entry)
		}
		w.allow = append(w.allow, hosts...)
	}
	for _, entry := range splitLists(hostPorts) {
		opened, err := parseHostPort(entry)
		if err != nil {
			return w, err
		}
		if !within.passes(opened) {
			return w, hint.Wrap(fmt.Errorf("the project's .airlock.toml locks the run, so it cannot get %q", entry),
				"stop the run, and resume it with --host-port %s", entry)
		}
		w.hostPorts = append(w.hostPorts, opened)
	}
	return w, nil
}

// overlaps reports whether some endpoint matches both p and one of ps.
func (ps patterns) overlaps(p pattern) bool {
	return slices.ContainsFunc(ps, func(q pattern) bool {
		return patterns{p}.match(q.example()) || patterns{q}.match(p.example())
	})
}

func (p pattern) example() endpoint {
	if p.prefix.IsValid() {
		return endpoint{p.prefix.Addr().String(), p.port}
	}
	return endpoint{p.name, p.port}
}

// Widen applies a widening to every later connection.
func (g *Gateway) Widen(w Widening) (err error) {
	added := g.rules.added
	fresh := slices.DeleteFunc(slices.Clone(w.hostPorts), g.rules.opens)
	added.mu.Lock()
	added.allow, added.hostPorts = slices.Concat(added.allow, w.allow), slices.Concat(added.hostPorts, fresh)
	open := added.openLoopback
	added.mu.Unlock()
	for _, opened := range fresh {
		if opened.host == hostMachine && open != nil {
			err = errors.Join(err, open(opened.port))
		}
	}
	return err
}

// OnLoopbackPort has open called for each port that is added to [Gateway.LoopbackPorts].
func (g *Gateway) OnLoopbackPort(open func(port uint16) error) {
	g.rules.added.mu.Lock()
	defer g.rules.added.mu.Unlock()
	g.rules.added.openLoopback = open
}

// A liftable error is a refusal that a widening would lift.
type liftable struct {
	error
	// arguments follow [Config.AllowCommand], and flag is for a run that has yet to start.
	arguments, flag string
}

func (l liftable) Unwrap() error { return l.error }

// withAllowCommand makes the command that lifts a refusal its cure, if there is one.
func (g *Gateway) withAllowCommand(err error) error {
	l, ok := errors.AsType[liftable](err)
	if !ok || g.config.AllowCommand == "" || g.rules.within.set && l.arguments == l.flag {
		return err
	}
	return hint.Wrap(l.error, "%s %s lets it through; so does a run with %s", g.config.AllowCommand, l.arguments,
		l.flag)
}
