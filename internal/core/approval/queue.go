package approval

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/ledger"
)

// An Approver asks a person. It must return once ctx ends.
type Approver func(ctx context.Context, request Request) Approval

// What can become of a held request. Only an approved one is sent.
const (
	Approved = "approved"
	Refused  = "refused"
	Expired  = "expired"
)

// A Decision says what became of a held request.
type Decision struct {
	Method   string `json:"method"`
	URL      string `json:"url"`
	Digest   string `json:"digest"`
	Decision string `json:"decision"`
	Why      string `json:"why,omitempty"`
	// Receipt is its index in the ledger.
	Receipt int64 `json:"receipt"`
}

// Config describes a [Queue].
type Config struct {
	// Approve asks a person. Without it, every answer is no.
	Approve Approver
	// Expiry is how long they have; zero means [DefaultExpiry].
	Expiry time.Duration
	Limits Limits
	// Sign writes each decision's receipt, which has this Kind.
	Sign func(ledger.Entry) (ledger.Receipt, error)
	Kind string
	// Decided, if set, hears each decision once it has its receipt.
	Decided func(Decision)
}

// A Queue holds the requests of one task or run.
type Queue struct {
	config Config
	open   context.Context
	close  context.CancelFunc
	slots  chan struct{} // one is taken while a request is decided

	mu                   sync.Mutex
	held, asked, waiting int
	sent                 map[[sha256.Size]byte]bool
	decisions            []Decision
}

// NewQueue returns a queue that the caller must close.
func NewQueue(config Config) *Queue {
	config.Expiry = cmp.Or(config.Expiry, DefaultExpiry)
	q := &Queue{config: config, slots: make(chan struct{}, config.Limits.AtOnce), sent: map[[sha256.Size]byte]bool{}}
	q.open, q.close = context.WithCancel(context.Background())
	return q
}

// Hold shows a person all of a request, and returns nil if it may be sent, this
// once, as it then is. The summary, if any, says what it does.
func (q *Queue) Hold(r *http.Request, summary string) error {
	return q.hold(r, func() (Request, error) {
		body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
		fix(r, io.NopCloser(bytes.NewReader(body)), int64(len(body)))
		request := describe(r, body)
		request.Summary, request.tooLarge = summary, len(body) > maxBody
		return request, err
	})
}

// HoldUpload is [Queue.Hold] for a body that no person could read, such as a git
// pack. The summary stands for it. body is all of it, and out of the sandbox's reach.
func (q *Queue) HoldUpload(r *http.Request, summary string, body *io.SectionReader) error {
	return q.hold(r, func() (request Request, err error) {
		fix(r, r.Body, body.Size())
		request = describe(r, nil)
		request.Summary, request.Upload = summary, body.Size()
		request.Digest, err = digest(r, io.NewSectionReader(body, 0, body.Size()))
		return request, err
	})
}

// fix takes from the sandbox any further part in what is sent.
func fix(r *http.Request, body io.ReadCloser, size int64) {
	r.Body, r.ContentLength, r.TransferEncoding, r.Trailer = body, size, nil, nil
	r.Header.Del("Expect")
}

func (q *Queue) hold(r *http.Request, read func() (Request, error)) error {
	if limit := q.config.Limits.Held; q.count(&q.held, 1) > limit {
		return fmt.Errorf("more than %d requests have needed a person's approval", limit)
	}
	request, err := read()
	if err != nil {
		return errors.New("its body broke off")
	}
	q.count(&q.waiting, 1)
	defer q.count(&q.waiting, -1)
	q.slots <- struct{}{}
	defer func() { <-q.slots }()

	content := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %q %s", request.Method, request.URL, request.Summary,
		request.Fields, request.Body))
	q.mu.Lock()
	request.Repeat = q.sent[content]
	q.mu.Unlock()
	decision := Decision{Method: request.Method, URL: request.URL, Digest: request.Digest}
	decision.Decision, decision.Why = q.decide(r.Context(), request)
	if err := q.record(decision, r.URL.Host, content); err != nil {
		return err
	}
	if decision.Decision != Approved {
		return fmt.Errorf("%s needs a person's approval, and %s", cmp.Or(request.Summary, "a "+r.Method), decision.Why)
	}
	return nil
}

func (q *Queue) decide(ctx context.Context, request Request) (decision, why string) {
	const gone = "its sender has gone"
	switch limit := q.config.Limits.Asked; {
	case request.tooLarge:
		return Refused, fmt.Sprintf("it is too large to show, at more than %d KiB", maxBody>>10)
	case q.config.Approve == nil:
		return Refused, "nobody is there to ask"
	case q.open.Err() != nil || ctx.Err() != nil:
		return Refused, gone
	case q.count(&q.asked, 1) > limit:
		return Refused, fmt.Sprintf("a person is asked only %d times", limit)
	}
	// By the wall clock, since the monotonic one stops while a laptop sleeps.
	request.Expires = time.Now().Add(q.config.Expiry).UTC().Round(0)
	asking, stop := context.WithDeadline(ctx, request.Expires)
	defer stop()
	defer context.AfterFunc(q.open, stop)()
	answer := q.config.Approve(asking, request)
	switch {
	case q.open.Err() != nil || ctx.Err() != nil:
		return Refused, gone
	case asking.Err() != nil || !time.Now().Before(request.Expires):
		return Expired, fmt.Sprintf("none came within %s", q.config.Expiry)
	case answer == Approval{}:
		return Refused, "the person said no"
	case answer != request.Approval():
		return Refused, "the one given was for another request"
	}
	return Approved, ""
}

// record signs a decision. Addresses and fields may hold secrets, and are left out.
func (q *Queue) record(decision Decision, host string, content [sha256.Size]byte) error {
	receipt, err := q.config.Sign(ledger.Entry{
		Kind: q.config.Kind, Decision: decision.Decision, Subject: map[string]string{"request": decision.Digest},
		Context: map[string]any{
			"method": fmt.Sprintf("%.32s", decision.Method), "host": fmt.Sprintf("%.300s", host), "why": decision.Why,
		},
	})
	if err != nil {
		return err
	}
	if decision.Receipt = receipt.Index; q.config.Decided != nil {
		q.config.Decided(decision)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.decisions = append(q.decisions, decision)
	q.sent[content] = q.sent[content] || decision.Decision == Approved
	return nil
}

func (q *Queue) count(counter *int, by int) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	*counter += by
	return *counter
}

// Expiry returns how long a person has to answer.
func (q *Queue) Expiry() time.Duration { return q.config.Expiry }

// Holding reports whether a request awaits its decision.
func (q *Queue) Holding() bool { return q.count(&q.waiting, 0) > 0 }

// Unrecorded counts the requests that were refused for being too many.
func (q *Queue) Unrecorded() int { return max(0, q.count(&q.held, 0)-q.config.Limits.Held) }

// Decisions returns those so far, oldest first.
func (q *Queue) Decisions() []Decision {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.decisions)
}

// Close withdraws the open questions, and returns once they have their receipts.
// Nothing is approved afterwards.
func (q *Queue) Close() {
	q.close()
	for q.Holding() {
		time.Sleep(time.Millisecond)
	}
}
