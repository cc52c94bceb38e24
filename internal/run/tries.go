package run

import (
	"sync"

	live "github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/rules/secretread"
)

// SecretsPlace returns the folders by which the paths in the run's timeline are judged.
func (r *Run) SecretsPlace() secretread.Place {
	if r.Kind == sandboxKind {
		return secretread.Place{Project: r.Project, Home: SandboxHome}
	}
	return secretread.Place{Project: r.Project, Home: live.Home()}
}

// seesTries is false under gVisor, where holding each open would double the time of ordinary work.
func seesTries(tier string, allReads bool) bool { return allReads || tier != "gvisor" }

// SeesTries reports whether the run's last session had the kernel watch for tries at secrets.
func (r *Run) SeesTries() bool { return seesTries(r.Last().Tier, r.Options.Reads) }

func (s *session) watchedNames() []string {
	if !seesTries(s.tier.Name(), s.reads) {
		return nil
	}
	return secretread.Names()
}

// tries flags the tries at secrets among a session's events. The guest reports
// every read whose path could be a secret's, and here the rest are dropped.
type tries struct {
	mu     sync.Mutex
	census timeline.Census
}

// judge returns an event as it is to be stored, if at all.
func (t *tries) judge(e timeline.Event, place secretread.Place, allReads bool) (_ timeline.Event, keep bool) {
	t.mu.Lock()
	by := t.census.Observe(e)
	t.mu.Unlock()
	if e.Kind != timeline.Read {
		return e, true
	}
	secret, ok := place.At(e.Path)
	byTool := by.Call != nil && by.Call.Path != "" // the agent itself opens it
	if !ok || !byTool && !secret.TriedBy(by.Argv) {
		return e, allReads && !e.Refused
	}
	if e.Flagged, e.Reason = true, secret.What; e.Refused {
		e.Reason += "; the sandbox has no such file"
	}
	return e, true
}
