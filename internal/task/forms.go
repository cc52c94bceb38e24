package task

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// formLimits suit a person who follows one task, and a page that may be hostile.
var formLimits = approval.Limits{AtOnce: 1, Asked: 20, Held: 100}

// maxFetched bounds the addresses that are remembered, by digest.
const maxFetched = 100_000

// An inspector sees each request of the browser's, and holds those that may change something.
type inspector struct {
	*approval.Queue

	mu    sync.Mutex
	pages map[[sha256.Size]byte]bool
}

func (j *job) newInspector() *inspector {
	return &inspector{pages: map[[sha256.Size]byte]bool{}, Queue: approval.NewQueue(approval.Config{
		Approve: j.Approve, Expiry: j.Expiry, Limits: formLimits, Sign: j.journal.Sign, Kind: "form",
		Decided: func(d approval.Decision) {
			j.journal.Tell(step.Step{
				Time: time.Now().UTC(), Stage: step.Task, Tool: "form", Receipt: &d.Receipt,
				Summary: fmt.Sprintf("%s: %.32s %.300s", d.Decision, d.Method, d.URL),
			})
		},
	})}
}

// inspect is the gateway's hook.
func (in *inspector) inspect(_ sandbox.Process, r *http.Request) error {
	if !approval.OnlyReads(r) {
		if err := in.Hold(r, ""); err != nil {
			return err
		}
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.pages) < maxFetched && (r.Method == http.MethodGet || r.Method == http.MethodPost) {
		in.pages[sha256.Sum256([]byte(approval.Address(r.URL)))] = true
	}
	return nil
}

// fetched reports whether a request for a page was let through.
func (in *inspector) fetched(page string) bool {
	parsed, err := url.Parse(page)
	in.mu.Lock()
	defer in.mu.Unlock()
	return err == nil && in.pages[sha256.Sum256([]byte(approval.Address(parsed)))]
}
