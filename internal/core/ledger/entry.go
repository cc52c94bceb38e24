package ledger

import (
	"crypto/sha256"
	"errors"
	"fmt"
)

// An Entry is a decision to be recorded. It holds digests of code, output and
// patches, and never secrets: receipts are made to be shown to others.
type Entry struct {
	Kind     string // what was asked for, such as "exec" or "apply"
	Decision string // what came of it, such as "allow" or "deny"

	// Subject names what was decided on, as a rule by [Digest].
	Subject map[string]string

	// Context holds the circumstances, in any values that encoding/json takes.
	// A fraction, or an integer beyond 2^53, is recorded as a string.
	Context map[string]any
}

// Digest returns the form in which a subject names data: "sha256:" and hex.
func Digest(data []byte) string { return "sha256:" + Hash(sha256.Sum256(data)).String() }

// draft returns a receipt that still lacks its place, time and signature.
func (e Entry) draft() (r Receipt, err error) {
	if e.Kind == "" || e.Decision == "" {
		return r, errors.New("it needs a kind and a decision")
	}
	r = Receipt{Kind: e.Kind, Decision: e.Decision}
	if r.subject, err = appendObject(nil, e.Subject, 0); err != nil {
		return r, fmt.Errorf("its subject: %w", err)
	}
	if r.context, err = appendObject(nil, e.Context, 0); err != nil {
		return r, fmt.Errorf("its context: %w", err)
	}
	if size := r.sizeBound(); size > MaxReceipt {
		return r, fmt.Errorf("it would take about %d bytes, and the limit is %d", size, MaxReceipt)
	}
	return r, nil
}

// sizeBound returns no less than the length that the finished line will have.
func (r *Receipt) sizeBound() int {
	const escaped = len("%00")
	return envelopeSize + len(r.subject) + len(r.context) + escaped*(len(r.Kind)+len(r.Decision))
}
