package broker

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An Approval is a question for an operator: a call if it has an agent, and
// else a tool's definition. All but the names may be hostile text.
type Approval struct {
	ID     string `json:"id"`
	Server string `json:"server"`
	Tool   string `json:"tool"`

	Agent     string          `json:"agent,omitempty"`
	Labels    []string        `json:"labels,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`

	Pinned     *mcp.Tool `json:"pinned,omitempty"` // nil for a new tool
	Definition *mcp.Tool `json:"definition,omitempty"`
}

type approval struct {
	Approval
	key     approvalKey
	subject map[string]string // the digests of exactly what is asked
	onAllow func() error      // or nil

	opened   time.Time
	answered chan struct{}
	allowed  bool // set before answered is closed
}

// An approvalKey is the same for a call and its repeat, and for all definitions of one tool.
type approvalKey struct{ agent, server, tool, arguments string }

func (a *approval) waits() bool {
	select {
	case <-a.answered:
		return false
	default:
		return true
	}
}

// approvals are kept only in memory: after a restart, each question is asked again.
type approvals struct {
	mu  sync.Mutex
	all map[approvalKey]*approval
}

func (s *approvals) expire() {
	maps.DeleteFunc(s.all, func(_ approvalKey, a *approval) bool { return time.Since(a.opened) > approvalLifetime })
}

// open returns the approval that asks the same as a. If there is none, it adds
// a once announce has succeeded, or returns nil if a's asker has limit of them.
func (s *approvals) open(a *approval, limit int, announce func() error) (*approval, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expire()
	if same := s.all[a.key]; same != nil && maps.Equal(same.subject, a.subject) {
		return same, nil
	}
	delete(s.all, a.key)
	for key, other := range s.all {
		if key.agent == a.key.agent && key.server == a.key.server && other.waits() {
			limit--
		}
	}
	if limit <= 0 {
		return nil, nil
	}
	a.ID, a.opened, a.answered = rand.Text(), time.Now(), make(chan struct{})
	if err := announce(); err != nil {
		return nil, err
	}
	s.all[a.key] = a
	return a, nil
}

// take uses up an answer, and reports whether it was still there.
func (s *approvals) take(a *approval) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.all[a.key] != a {
		return false
	}
	delete(s.all, a.key)
	return true
}

// waiting returns the open questions, oldest first. The caller holds mu.
func (s *approvals) waiting() []*approval {
	s.expire()
	all := slices.SortedFunc(maps.Values(s.all), func(a, b *approval) int { return a.opened.Compare(b.opened) })
	return slices.DeleteFunc(all, func(a *approval) bool { return !a.waits() })
}

// Approvals lists for an operator what waits. The operator reads the
// arguments of the calls, and so gains their agents' labels.
func (b *Broker) Approvals(who Credentials) ([]Approval, error) {
	c, err := b.beginAsOperator(kindAccess, who)
	if err != nil {
		return nil, err
	}
	b.approvals.mu.Lock()
	defer b.approvals.mu.Unlock()
	list, gained := []Approval{}, []string{}
	for _, a := range b.approvals.waiting() {
		list, gained = append(list, a.Approval), union(gained, a.Labels)
	}
	return list, b.labels.add(c.agent.name, gained)
}

// Answer allows or refuses what waits. No operator may answer its own call.
func (b *Broker) Answer(who Credentials, id string, allowed bool) error {
	c, err := b.beginAsOperator(kindApproval, who)
	if err != nil {
		return err
	}
	r, err := c.answer(id, allowed)
	if r != nil {
		return c.refuse(r)
	}
	return err
}

func (c *call) answer(id string, allowed bool) (*Refusal, error) {
	c.approvals.mu.Lock()
	defer c.approvals.mu.Unlock()
	waiting := c.approvals.waiting()
	i := slices.IndexFunc(waiting, func(a *approval) bool { return a.ID == id })
	if i < 0 {
		return refusal(http.StatusNotFound, "approval",
			"nothing waits as %.40q: it was answered or has expired", id), nil
	}
	a, decision := waiting[i], deny
	if a.Agent == c.agent.name {
		return refusal(http.StatusForbidden, "operator", "%s may not answer its own call", a.Agent), nil
	}
	if allowed {
		decision = allow
	}
	entry := c.entry(decision, "", details{"id": id, "server": a.Server, "tool": a.Tool})
	entry.Subject = a.subject
	if _, err := c.record(entry); err != nil {
		return nil, err
	}
	if allowed && a.onAllow != nil {
		if err := a.onAllow(); err != nil {
			return nil, err
		}
		delete(c.approvals.all, a.key)
	}
	a.allowed = allowed
	close(a.answered)
	return nil, nil
}
