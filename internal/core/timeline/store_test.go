package timeline

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func newWriter(t testing.TB) (*Writer, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "timeline.jsonl")
	w, err := Append(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { w.Close() })
	return w, path
}

func readAll(t testing.TB, path string) []Event {
	t.Helper()
	var events []Event
	if err := Events(path, func(e Event) error { events = append(events, e); return nil }); err != nil {
		t.Fatal(err)
	}
	return events
}

func TestFormatOneStaysReadable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t")
	stored := `{"timeline":1}
{"time":"2026-12-25T06:00:00.5Z","kind":"exec","pid":2,"ppid":1,"argv":["sh","-c","x"],"path":"/bin/sh","flagged":false}
{"time":"2026-12-25T06:00:01Z","kind":"connect","pid":2,"ppid":1,"host":"a.invalid","port":443,"flagged":true,"reason":"why"}
`
	if err := os.WriteFile(path, []byte(stored), 0o600); err != nil {
		t.Fatal(err)
	}
	at := time.Date(2026, 12, 25, 6, 0, 0, 0, time.UTC)
	want := []Event{
		{Time: at.Add(time.Second / 2), Kind: Exec, PID: 2, PPID: 1, Argv: []string{"sh", "-c", "x"}, Path: "/bin/sh"},
		{Time: at.Add(time.Second), Kind: Connect, PID: 2, PPID: 1, Host: "a.invalid", Port: 443, Flagged: true, Reason: "why"},
	}
	if diff := cmp.Diff(want, readAll(t, path)); diff != "" {
		t.Error(diff)
	}
	w, again := newWriter(t)
	w.Add(want[0])
	w.Add(want[1])
	if data, _ := os.ReadFile(again); string(data) != stored {
		t.Errorf("written as\n%s", data)
	}
	_, lines, _ := strings.Cut(stored, "\n")
	if want := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(lines))); w.Digest() != want {
		t.Errorf("digest %s, want %s", w.Digest(), want)
	}
}

func TestFloodCannotPushOutOtherKinds(t *testing.T) {
	w, path := newWriter(t)
	w.classes[changes].room = 10_000
	const flood = 5000
	for i := range flood {
		w.Add(Event{Kind: Write, PID: 2, Path: fmt.Sprint("/p/", i)})
	}
	w.Add(Event{Kind: Exec, PID: 3, Argv: []string{"curl"}})
	w.Add(Event{Kind: Connect, PID: 3, Host: "evil.invalid", Flagged: true})

	count := func() map[Kind]int {
		counts := map[Kind]int{}
		for _, e := range readAll(t, path) {
			counts[e.Kind] += max(e.Count, 1)
		}
		return counts
	}
	if open := count(); open[Dropped] < (flood-open[Write])/2 {
		t.Errorf("before Close, the file owns up to only %d dropped events", open[Dropped])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	got := count()
	if got[Exec] != 1 || got[Connect] != 1 || got[Write]+got[Dropped] != flood || got[Dropped] != w.Totals().Dropped {
		t.Errorf("stored %v, totals %+v", got, w.Totals())
	}
	if info, _ := os.Stat(path); info.Size() > 14_000 {
		t.Errorf("a budget of 10,000 bytes made a file of %d", info.Size())
	}
}

func TestHostileEventsAreClipped(t *testing.T) {
	w, path := newWriter(t)
	huge := strings.Repeat("\x01", 1<<20)
	w.Add(Event{Kind: Exec, Argv: []string{huge, huge}, Path: huge, From: huge, Host: huge, Reason: huge, Time: time.Unix(1<<50, 0)})
	w.Add(Event{Kind: Exec, Argv: make([]string, 1<<18)})
	w.Add(Event{Kind: Write, Path: "/p/\xff\xfe"})
	events := readAll(t, path)
	if len(events) != 3 || events[0].Kind != Exec || events[1].Kind != Exec {
		t.Fatalf("read %d events", len(events))
	}
	if argv := events[0].Argv; !strings.HasSuffix(argv[0], "more bytes)") || argv[1] != "…(1 more arguments)" {
		t.Error("the clipped arguments do not say so")
	}
	if events[2].Path != `/p/\xff\xfe` {
		t.Errorf("odd name stored as %q", events[2].Path)
	}
}

func TestDamageCostsOneEvent(t *testing.T) {
	w, path := newWriter(t)
	w.Add(Event{Kind: Write, Path: "/one"})
	io.WriteString(w.file, "rubbish\n"+strings.Repeat("x", 2*maxLine)+"\n"+`{"kind":"wri`) //nolint:errcheck // read back below
	w.Close()
	if events := readAll(t, path); len(events) != 3 || events[1].Kind != Dropped || events[2].Kind != Dropped {
		t.Fatalf("read %v", events)
	}
	w, err := Append(path)
	if err != nil {
		t.Fatal(err)
	}
	w.Add(Event{Kind: Write, Path: "/two"})
	w.Close()
	if events := readAll(t, path); len(events) != 4 || events[3].Path != "/two" {
		t.Errorf("after a torn line, read %v", events)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t")
	if err := os.WriteFile(path, []byte("{\"timeline\":2}\n{}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadTree(path); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestFollowMissesNothing(t *testing.T) {
	w, path := newWriter(t)
	var ended atomic.Bool
	go func() {
		var writers sync.WaitGroup
		for pid := range 4 {
			writers.Go(func() {
				for i := range 500 {
					w.Add(Event{Kind: Listen, PID: pid, Port: i})
				}
			})
		}
		writers.Wait()
		ended.Store(true)
	}()
	var next [4]int
	err := Follow(context.Background(), path, func() bool { return !ended.Load() }, func(e Event) error {
		if e.Port != next[e.PID] {
			return fmt.Errorf("got %v, want port %d", e, next[e.PID])
		}
		next[e.PID]++
		return nil
	})
	if err != nil || next != [4]int{500, 500, 500, 500} {
		t.Errorf("followed %v: %v", next, err)
	}
}

func TestPages(t *testing.T) {
	w, path := newWriter(t)
	index := NewIndex(path)
	add := func(from, to int) {
		for i := from; i < to; i++ {
			w.Add(Event{Kind: []Kind{Write, Read}[i%2], PID: 2 + i%5, Path: fmt.Sprintf("/p/File%d.go", i), Flagged: i%1000 == 0})
		}
	}
	check := func(filter Filter, offset, limit, total int, seqs ...int) {
		t.Helper()
		page, err := index.Page(filter, offset, limit)
		if err != nil {
			t.Fatal(err)
		}
		var got []int
		for _, e := range page.Events {
			if got = append(got, e.Seq); e.Path != fmt.Sprintf("/p/File%d.go", e.Seq) {
				t.Errorf("event %d is %q", e.Seq, e.Path)
			}
		}
		if page.Total != total || !cmp.Equal(got, seqs) {
			t.Errorf("%+v from %d: %v of %d, want %v of %d", filter, offset, got, page.Total, seqs, total)
		}
	}
	check(Filter{}, 0, 0, 0)
	add(0, 3000)
	check(Filter{}, 2998, 10, 3000, 2998, 2999)
	check(Filter{}, 3000, 10, 3000)
	check(Filter{Kinds: []Kind{Read}, PID: 3}, 1, 2, 300, 11, 21)
	check(Filter{Flagged: true}, 0, 0, 3, 0, 1000, 2000)
	check(Filter{Text: "file300"}, 0, 5, 1, 300)
	add(3000, 3002)
	check(Filter{Text: "file300"}, 0, 5, 3, 300, 3000, 3001)
	if _, err := index.Page(Filter{}, -1, 0); err == nil {
		t.Error("a negative offset was accepted")
	}
}

// BenchmarkPage is what a console pays for each scroll through 100,000 events.
func BenchmarkPage(b *testing.B) {
	w, path := newWriter(b)
	for i := range 100_000 {
		w.Add(Event{Kind: Write, PID: 2 + i/100, Path: fmt.Sprintf("/project/node_modules/package%d/index.js", i)})
	}
	index, start := NewIndex(path), time.Now()
	if _, err := index.Page(Filter{}, 0, 0); err != nil {
		b.Fatal(err)
	}
	first := time.Since(start)
	for b.Loop() {
		if page, err := index.Page(Filter{}, 90_000, 0); err != nil || page.Total != 100_000 {
			b.Fatal(page.Total, err)
		}
	}
	b.ReportMetric(float64(first.Milliseconds()), "first-ms")
}

func FuzzStoredTimeline(f *testing.F) {
	f.Add([]byte(`{"kind":"exec","pid":2,"ppid":2,"argv":["\u001b[2J"]}` + "\n" + `{"kind":"rename","pid":3,"ppid":9,"from":"/p/a","path":"/p/\u202e"}`))
	f.Add([]byte(`{"kind":"step"}` + "\n" + `{"kind":"\u001b","flagged":true,"host":"\r"}` + "\n" + `{"kind":"dropped","count":-1}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var tree Tree
		var census Census
		var out bytes.Buffer
		for line := range bytes.Lines(data) {
			e := decode(line)
			tree.Add(e)
			out.WriteString(View{Root: "/p"}.Line(e, census.Observe(e)))
		}
		if err := (View{Root: "/p"}).Print(&out, &tree); err != nil || strings.ContainsAny(out.String(), "\x1b\r\u202e") {
			t.Errorf("printed %q: %v", out.String(), err)
		}
	})
}
