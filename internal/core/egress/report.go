package egress

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

// NoticeKind says what a [Notice] is about.
type NoticeKind string

// The kinds of notice.
const (
	Refused   NoticeKind = "refused"   // the policy or a guard stopped a connection
	Failed    NoticeKind = "failed"    // something that was permitted did not work
	Listening NoticeKind = "listening" // a server inside can be reached at URL
	Login     NoticeKind = "login"     // a provider's login is missing, expired or rejected
	Approval  NoticeKind = "approval"  // a request has begun or ceased to wait for a person
)

// A Notice is something that the user should see while the sandbox runs. Each
// is given once.
type Notice struct {
	Kind NoticeKind `json:"kind"`
	// Text is safe to print. A second line, if any, starts with "hint: ".
	Text string `json:"text"`
	URL  string `json:"url,omitempty"`
}

// A refusal is the gateway's own decision, as against a failure of the
// network.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// A reporter calls the callbacks, one at a time.
type reporter struct {
	mu      sync.Mutex
	events  func(timeline.Event)
	notices func(Notice)
	told    map[Notice]bool
	counts  map[NoticeKind]int
	meters  map[endpoint]*meter
}

func (r *reporter) event(from sandbox.Process, event timeline.Event) {
	if r.events == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	event.Time, event.PID, event.PPID = time.Now(), from.PID, from.PPID
	r.events(event)
}

// notice counts each kind apart, so that a flood of refusals cannot hide an
// expired login.
func (r *reporter) notice(notice Notice) {
	if r.notices == nil {
		return
	}
	notice.Text = visible.Text(notice.Text)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.told[notice] || r.counts[notice.Kind] > maxNotices {
		return
	}
	if r.told == nil {
		r.told, r.counts = map[Notice]bool{}, map[NoticeKind]int{}
	}
	r.told[notice] = true
	if r.counts[notice.Kind]++; r.counts[notice.Kind] > maxNotices {
		further := hint.Wrap(fmt.Errorf("further %q notices are not shown", notice.Kind), "see airlock timeline")
		notice = Notice{Kind: notice.Kind, Text: hint.Text(further)}
	}
	r.notices(notice)
}

// refused records a refusal, tells the user, and returns what it told them.
func (r *reporter) refused(from sandbox.Process, to endpoint, why error) string {
	r.event(from, timeline.Event{
		Kind: timeline.Connect, Host: to.host, Port: int(to.port), Flagged: true, Refused: true, Reason: firstLine(why),
	})
	text := hint.Text(fmt.Errorf("refused %s: %w", visible.Line(to.String()), why))
	r.notice(Notice{Kind: Refused, Text: text})
	return visible.Text(text)
}

// failed tells the user why a permitted host could not be reached, which the
// program inside sees only as a reset, and returns what it told them.
func (r *reporter) failed(to endpoint, why error) string {
	text := hint.Text(fmt.Errorf("cannot reach %s: %w", to, why))
	r.notice(Notice{Kind: Failed, Text: text})
	return visible.Text(text)
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
