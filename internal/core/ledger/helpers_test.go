package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// must turns an error in a test's set-up into a failure with a stack.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func sampleEntry(i int) Entry {
	return Entry{
		Kind:     []string{"exec", "run", "apply"}[i%3],
		Decision: []string{"allow", "deny"}[i%2],
		Subject:  map[string]string{"code": Digest(fmt.Append(nil, i))},
		Context:  map[string]any{"n": i, "tier": "native"},
	}
}

// fill appends n sample entries.
func fill(l *Ledger, n int) *Ledger {
	for start := int(must(l.Size())); n > 0; {
		entries := make([]Entry, min(n, 5000))
		for i := range entries {
			entries[i] = sampleEntry(start + i)
		}
		must(l.AppendBatch(entries))
		start, n = start+len(entries), n-len(entries)
	}
	return l
}

func newLedger(t testing.TB, receipts int) *Ledger { return fill(must(Open(t.TempDir())), receipts) }

// fork copies a ledger with its secret, as one who rewrites history would.
func fork(t testing.TB, l *Ledger) *Ledger {
	dir := t.TempDir()
	check(os.CopyFS(filepath.Join(dir, "ledger"), os.DirFS(l.dir)))
	return must(Open(dir))
}

func exported(l *Ledger) []byte {
	var export bytes.Buffer
	check(l.Export(&export))
	return export.Bytes()
}

// linesOf splits an export into lines that keep their newlines.
func linesOf(export []byte) [][]byte {
	lines := bytes.SplitAfter(export, []byte("\n"))
	return lines[:len(lines)-1]
}

func (l *Ledger) file(name string) string { return filepath.Join(l.dir, name) }

func (l *Ledger) rewrite(name string, change func([]byte) []byte) {
	check(os.WriteFile(l.file(name), change(must(os.ReadFile(l.file(name)))), 0o600))
}

// wantIntact checks the chain, and that the index gives the root that the log does.
func wantIntact(t testing.TB, l *Ledger, receipts int64) {
	t.Helper()
	checkpoint := must(l.Checkpoint())
	report, err := l.Verify(t.Context(), Trust{Checkpoint: &checkpoint})
	if err != nil || report.Receipts != receipts || report.Checkpointed != receipts {
		t.Fatalf("got %+v, %v; want %d intact receipts", report, err, receipts)
	}
}

func wantFault(t testing.TB, err error, cause Cause) *Fault {
	t.Helper()
	fault, ok := errors.AsType[*Fault](err)
	if !ok || fault.Cause != cause {
		t.Fatalf("got %#v, want a fault of cause %s", err, cause)
	}
	return fault
}
