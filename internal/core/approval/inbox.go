package approval

import (
	"context"
	"slices"
	"sync"
)

// An Inbox keeps questions for a person who answers from somewhere else. The zero value is empty.
type Inbox struct {
	mu   sync.Mutex
	open []*question
}

type question struct {
	Request
	answer chan Approval
}

// Ask lists a request until it is answered or ctx ends. It calls listed once it can be answered.
func (in *Inbox) Ask(ctx context.Context, request Request, listed func()) Approval {
	q := &question{request, make(chan Approval, 1)}
	in.mu.Lock()
	in.open = append(in.open, q)
	in.mu.Unlock()
	listed()
	defer context.AfterFunc(ctx, func() { in.Answer(request.Approval(), false) })()
	return <-q.answer
}

// Pending returns the requests that wait, oldest first.
func (in *Inbox) Pending() (requests []Request) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, q := range in.open {
		requests = append(requests, q.Request)
	}
	return requests
}

// Answer settles the request with this id and digest. It reports whether one was waiting.
func (in *Inbox) Answer(to Approval, approve bool) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	i := slices.IndexFunc(in.open, func(q *question) bool { return q.Approval() == to })
	if i < 0 {
		return false
	}
	if approve {
		in.open[i].answer <- to
	}
	close(in.open[i].answer)
	in.open = slices.Delete(in.open, i, i+1)
	return true
}
