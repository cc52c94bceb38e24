package form

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// An Approver asks a person. It is called for one request at a time, and must
// return once ctx ends.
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

// A Desk is where one task's requests pass.
type Desk struct {
	approve Approver
	expiry  time.Duration
	journal *loop.Journal
	open    context.Context
	close   context.CancelFunc

	turn  sync.Mutex // held while one request is decided, and over these two
	asked int
	sent  map[[sha256.Size]byte]bool

	mu            sync.Mutex
	held, waiting int
	fetched       map[[sha256.Size]byte]bool
	decisions     []Decision
}

// NewDesk returns a desk that the caller must close. With no approver every
// answer is no. A zero expiry means [DefaultExpiry].
func NewDesk(approve Approver, expiry time.Duration, journal *loop.Journal) *Desk {
	d := &Desk{approve: approve, expiry: cmp.Or(expiry, DefaultExpiry), journal: journal}
	d.sent, d.fetched = map[[sha256.Size]byte]bool{}, map[[sha256.Size]byte]bool{}
	d.open, d.close = context.WithCancel(context.Background())
	return d
}

// Inspect is the gateway's hook. It returns nil for a request that may be sent,
// this once, as it then is.
func (d *Desk) Inspect(_ sandbox.Process, r *http.Request) error {
	if !onlyReads(r) {
		if err := d.hold(r); err != nil {
			return err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.fetched) < maxFetched && (r.Method == http.MethodGet || r.Method == http.MethodPost) {
		d.fetched[sha256.Sum256([]byte(address(r.URL)))] = true
	}
	return nil
}

func (d *Desk) hold(r *http.Request) error {
	if d.count(&d.held, 1) > maxHeld {
		return fmt.Errorf("the task has made more than %d requests that may change something", maxHeld)
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if err != nil {
		return errors.New("its body broke off")
	}
	// From here on the sandbox has no part in what is sent.
	r.Body, r.ContentLength, r.TransferEncoding, r.Trailer = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil, nil
	r.Header.Del("Expect")
	request := describe(r, body)

	d.count(&d.waiting, 1)
	defer d.count(&d.waiting, -1)
	d.turn.Lock()
	defer d.turn.Unlock()
	content := sha256.Sum256(fmt.Appendf(nil, "%s %s %q %s", request.Method, request.URL, request.Fields, request.Body))
	request.Repeat = d.sent[content]
	decision := Decision{Method: request.Method, URL: request.URL, Digest: request.Digest}
	decision.Decision, decision.Why = d.decide(r.Context(), request, len(body))
	if err := d.record(decision, r.URL.Host); err != nil {
		return err
	}
	if decision.Decision != Approved {
		return fmt.Errorf("a %s needs a person's approval, and %s", r.Method, decision.Why)
	}
	d.sent[content] = true
	return nil
}

func (d *Desk) decide(ctx context.Context, request Request, size int) (decision, why string) {
	switch {
	case size > maxBody:
		return Refused, fmt.Sprintf("it is too large to show, at more than %d KiB", maxBody>>10)
	case d.approve == nil:
		return Refused, "nobody is there to ask"
	case d.asked >= maxAsked:
		return Refused, fmt.Sprintf("a task may ask only %d times", maxAsked)
	case d.open.Err() != nil || ctx.Err() != nil:
		return Refused, "the browser has gone"
	}
	d.asked++
	// By the wall clock, since the monotonic one stops while a laptop sleeps.
	request.Expires = time.Now().Add(d.expiry).UTC().Round(0)
	asking, stop := context.WithDeadline(ctx, request.Expires)
	defer stop()
	defer context.AfterFunc(d.open, stop)()
	answer := d.approve(asking, request)
	switch {
	case d.open.Err() != nil || ctx.Err() != nil:
		return Refused, "the browser has gone"
	case asking.Err() != nil || !time.Now().Before(request.Expires):
		return Expired, fmt.Sprintf("none came within %s", d.expiry)
	case answer == Approval{}:
		return Refused, "the person said no"
	case answer != request.Approval():
		return Refused, "the one given was for another request"
	}
	return Approved, ""
}

// record signs a decision. Addresses and fields may hold secrets, and are left out.
func (d *Desk) record(decision Decision, host string) error {
	receipt, err := d.journal.Sign(ledger.Entry{
		Kind: "form", Decision: decision.Decision, Subject: map[string]string{"request": decision.Digest},
		Context: map[string]any{"method": fmt.Sprintf("%.32s", decision.Method), "host": fmt.Sprintf("%.300s", host), "why": decision.Why},
	})
	if err != nil {
		return err
	}
	decision.Receipt = receipt.Index
	d.journal.Tell(step.Step{
		Time: time.Now().UTC(), Stage: step.Task, Tool: "form", Receipt: &receipt.Index,
		Summary: fmt.Sprintf("%s: %.32s %.300s", decision.Decision, decision.Method, decision.URL),
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	d.decisions = append(d.decisions, decision)
	return nil
}

func (d *Desk) count(counter *int, by int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	*counter += by
	return *counter
}

// Holding reports whether a request awaits its decision.
func (d *Desk) Holding() bool { return d.count(&d.waiting, 0) > 0 }

// Unrecorded counts the requests that were refused for being too many.
func (d *Desk) Unrecorded() int { return max(0, d.count(&d.held, 0)-maxHeld) }

// Decisions returns those so far, oldest first.
func (d *Desk) Decisions() []Decision {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.decisions)
}

// Fetched reports whether a request for a page was let through.
func (d *Desk) Fetched(page string) bool {
	parsed, err := url.Parse(page)
	d.mu.Lock()
	defer d.mu.Unlock()
	return err == nil && d.fetched[sha256.Sum256([]byte(address(parsed)))]
}

// Close withdraws an open question, and returns once it has its receipt.
// Nothing is approved afterwards.
func (d *Desk) Close() {
	d.close()
	for d.Holding() {
		time.Sleep(time.Millisecond)
	}
}
