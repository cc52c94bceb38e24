package ledger

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTornWritesAreRepaired(t *testing.T) {
	before := newLedger(t, 5)
	write := linesOf(exported(fill(fork(t, before), 3)))[5:]
	for name, c := range map[string]struct {
		tail []byte
		kept int64
	}{
		"one byte":             {write[0][:1], 5},
		"half a line":          {write[0][:200], 5},
		"all but the newline":  {write[0][:len(write[0])-1], 6},
		"no index yet":         {slices.Concat(write...), 8},
		"part of a batch":      {slices.Concat(write[0], write[1][:90]), 6},
		"zeros":                {make([]byte, 4096), 5},
		"a hole in the middle": {slices.Concat(write[0], write[1][:50], make([]byte, 512), write[2][40:]), 6},
	} {
		for _, keepIndex := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				l := fork(t, before)
				l.rewrite(logFile, func(log []byte) []byte { return append(log, c.tail...) })
				if !keepIndex {
					check(os.Remove(l.file(indexFile)))
				}
				if r := must(l.Append(sampleEntry(0))); r.Index != c.kept {
					t.Errorf("the next receipt is %d, want %d", r.Index, c.kept)
				}
				wantIntact(t, l, c.kept+1)
			})
		}
	}
}

// A disk that lies about syncing can lose what the index already has.
func TestALogThatEndsInsideAnIndexedReceiptIsRepaired(t *testing.T) {
	l := newLedger(t, 3)
	last := linesOf(exported(l))[2]
	l.rewrite(logFile, func(log []byte) []byte { return log[:len(log)-20] })
	if report := must(l.Verify(t.Context(), Trust{})); report.Receipts != 2 {
		t.Errorf("got %+v", report)
	}
	if kept := must(os.ReadFile(l.file(tornFile))); !bytes.HasPrefix(kept, last[:len(last)-20]) {
		t.Errorf("set aside %q", kept)
	}
	wantIntact(t, fill(l, 1), 3)
}

func TestADamagedIndexIsRebuilt(t *testing.T) {
	before := newLedger(t, 11)
	want := must(before.Checkpoint())
	cells := len(must(os.ReadFile(before.file(indexFile)))) / cellSize
	for i := range cells {
		for _, damage := range []func([]byte) []byte{
			func(index []byte) []byte { return index[:i*cellSize+7] },
			func(index []byte) []byte { clear(index[i*cellSize:][:cellSize]); return index },
			func(index []byte) []byte { return append(index, index[:i*cellSize]...) },
		} {
			l := fork(t, before)
			l.rewrite(indexFile, damage)
			if got := must(l.Checkpoint()); got != want {
				t.Fatalf("cell %d: the checkpoint changed to %+v", i, got)
			}
			if r := must(l.Get(int64(i / 2))); r.Index != int64(i/2) {
				t.Fatalf("cell %d: got receipt %d", i, r.Index)
			}
		}
	}
}

func TestDamageIsNeverTakenForATornWrite(t *testing.T) {
	before := newLedger(t, 4)
	lines := linesOf(exported(before))
	edited := bytes.Replace(lines[3], []byte("native"), []byte("vm"), 1)
	for name, c := range map[string]struct {
		log   []byte
		cause Cause
		index int64
	}{
		"last edited":                  {slices.Concat(lines[0], lines[1], lines[2], edited), CauseHash, 3},
		"last edited, with no newline": {slices.Concat(lines[0], lines[1], lines[2], bytes.TrimSpace(edited)), CauseHash, 3},
		"last newline changed":         {slices.Concat(lines[0], lines[1], lines[2], bytes.TrimSpace(lines[3]), []byte("x")), CauseEncoding, 3},
		"a line of garbage":            {slices.Concat(slices.Concat(lines...), []byte("garbage\n")), CauseEncoding, 4},
		"one dropped":                  {slices.Concat(lines[0], lines[2], lines[3]), CauseOrder, 1},
	} {
		t.Run(name, func(t *testing.T) {
			l := fork(t, before)
			l.rewrite(logFile, func([]byte) []byte { return c.log })
			for range 2 {
				if _, err := l.Append(sampleEntry(0)); err == nil || !strings.Contains(err.Error(), "is damaged") {
					t.Errorf("append: %v", err)
				}
				_, err := l.Verify(t.Context(), Trust{})
				if fault := wantFault(t, err, c.cause); *fault.Index != c.index {
					t.Errorf("got %v, want receipt %d", fault, c.index)
				}
			}
			if !bytes.HasPrefix(exported(l), c.log) {
				t.Error("the evidence was altered")
			}
		})
	}
}

func TestALogCutAtALineIsNoticed(t *testing.T) {
	l := newLedger(t, 4)
	l.rewrite(logFile, func(log []byte) []byte { return slices.Concat(linesOf(log)[:3]...) })
	_, err := l.Verify(t.Context(), Trust{})
	_ = wantFault(t, err, CauseTruncated)
}

func TestARotationSurvivesACrashAtEachStep(t *testing.T) {
	before := newLedger(t, 2)
	after := fork(t, before)
	must(after.Rotate())
	pending, _ := parseSecret(must(os.ReadFile(before.file(secretFile))))
	rotated, _ := parseSecret(must(os.ReadFile(after.file(secretFile))))
	if bytes.Contains(must(os.ReadFile(after.file(secretFile))), []byte(PublicKey(pending.seed).String())) {
		t.Error("the old secret was kept")
	}
	pending.next = &rotated.seed
	for _, finished := range []*Ledger{before, after} {
		crashed := fork(t, finished)
		check((&store{dir: crashed.dir}).saveSecret(pending))
		wantIntact(t, fill(crashed, 1), must(finished.Size())+1)
		if got, want := must(crashed.Keys()).String(), must(finished.Keys()).String(); got != want {
			t.Errorf("keys are\n%swant\n%s", got, want)
		}
	}
}
