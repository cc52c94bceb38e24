package broker

import (
	"cmp"
	"net/http"
	"sync"
	"time"
)

// budgets count agents' calls against max_calls. They outlive a reload.
type budgets struct {
	mu      sync.Mutex
	periods map[budgetKey]period
}

type budgetKey struct{ agent, server, pattern string }

// A period starts with the first call after the last one has ended.
type period struct {
	start time.Time
	calls int64
}

// spend counts a call under each of the policies, or under none if one is used up.
func (b *budgets) spend(agent, server string, policies map[string]ToolPolicy) *Refusal {
	b.mu.Lock()
	defer b.mu.Unlock()
	charged := map[budgetKey]period{}
	for pattern, policy := range policies {
		if policy.MaxCalls == 0 {
			continue
		}
		key, length := budgetKey{agent, server, pattern}, cmp.Or(policy.Per.Duration, defaultBudgetPeriod)
		p := b.periods[key]
		if time.Since(p.start) >= length {
			p = period{start: time.Now()}
		}
		if p.calls++; p.calls > policy.MaxCalls {
			return refusal(http.StatusTooManyRequests, "max_calls", "%s may make %d such calls in %v: try again in %v",
				agent, policy.MaxCalls, length, (length - time.Since(p.start)).Round(time.Second))
		}
		charged[key] = p
	}
	for key, p := range charged {
		b.periods[key] = p
	}
	return nil
}
