package console

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/airlock/airlock/internal/base/hint"
)

// admission holds requests to a [Capacity].
type admission struct {
	Capacity
	requests *rate.Limiter
	slots    chan struct{}
	waiting  atomic.Int64
}

func newAdmission(c Capacity) *admission {
	return &admission{
		Capacity: c, requests: rate.NewLimiter(rate.Limit(c.Rate), c.Rate), slots: make(chan struct{}, c.Parallel),
	}
}

// allow counts a request. Only those with the token get this far, so that no
// stranger can use up the user's share.
func (a *admission) allow() error {
	if !a.requests.Allow() {
		return hint.Wrap(refuse(http.StatusTooManyRequests, "there are more than %d requests a second", a.Rate),
			"slow down, or raise airlock serve --rate")
	}
	return nil
}

// enter waits its turn for a sandbox. Unless it fails, leave must follow.
func (a *admission) enter(ctx context.Context) error {
	select {
	case a.slots <- struct{}{}:
		return nil
	default:
	}
	defer a.waiting.Add(-1)
	if a.waiting.Add(1) <= int64(a.Queue) {
		select {
		case a.slots <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(queueTime):
		}
	}
	return hint.Wrap(refuse(http.StatusTooManyRequests, "all %d sandboxes are busy", a.Parallel),
		"try again, or raise airlock serve --parallel or --queue")
}

func (a *admission) leave() { <-a.slots }
