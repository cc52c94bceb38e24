package console_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

// settle waits until the server has nothing to do, and its pool is full.
func (s *server) settle() {
	isIdle := func() bool {
		var status struct {
			Busy, Ready int
			Capacity    struct{ Pool int }
		}
		s.must("GET /v1/status", nil).into(s.t, &status)
		return status.Busy == 0 && status.Ready == status.Capacity.Pool
	}
	if !testenv.Eventually(isIdle) {
		s.t.Fatal("the pool never filled")
	}
}

// holdings counts what a leak would add to. Connections from clients are not counted.
func (s *server) holdings() (held struct{ processes, descriptors, files int }) {
	s.settle()
	table, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", s.cmd.Process.Pid))
	links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.cmd.Process.Pid))
	for _, link := range links {
		target, err := os.Readlink(link)
		inode, isSocket := strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:[")
		if err == nil && (!isSocket || !strings.Contains(string(table), " "+inode+" ")) {
			held.descriptors++
		}
	}
	held.files = strings.Count(s.Must("find", s.Home), "\n")
	if s.IsThrowaway() {
		held.processes = len(s.Processes(""))
	}
	return held
}

// crowd has clients make calls at once, and demands the right answers, no leak
// and one receipt for each call in an unbroken chain.
func crowd(t testing.TB, clients, each int) time.Duration {
	s := serve(t, newUser(t), "--timeout", "1m")
	s.must("POST /v1/exec", object{"lang": "bash", "code": "true"})
	before, start := s.holdings(), time.Now()
	indexes := make([]int, clients*each)
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() {
			for n := client * each; n < (client+1)*each; n++ {
				var outcome struct {
					Stdout  string
					Receipt struct{ Index int }
				}
				a, err := send(s.request("POST /v1/exec", object{"lang": "bash", "code": fmt.Sprint("echo ", n)}))
				if err != nil || json.Unmarshal([]byte(a.body), &outcome) != nil || outcome.Stdout != fmt.Sprintln(n) {
					t.Errorf("call %d: %v %s", n, err, a.body)
					return
				}
				indexes[n] = outcome.Receipt.Index
			}
		})
	}
	all.Wait()
	took := time.Since(start)
	if slices.Sort(indexes); indexes[0] != 1 || len(slices.Compact(slices.Clone(indexes))) != len(indexes) {
		t.Error("not every call has a receipt of its own")
	}
	wantText(t, s.Must("airlock", "verify-chain", "--json"), fmt.Sprintf(`"receipts":%d,`, len(indexes)+1))
	if after := s.holdings(); after.processes > before.processes || after.descriptors > before.descriptors || after.files > before.files {
		t.Errorf("the server held %+v, and now %+v", before, after)
	}
	return took
}

func TestManyClientsLeaveNoErrorLeakOrGap(t *testing.T) {
	t.Parallel()
	crowd(t, 50, 2)
}

func BenchmarkFiftyClients(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(5000/crowd(b, 50, 100).Seconds(), "calls/s")
	}
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func medianMS(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkPooledExec is one call, with its gate and its receipt, beside a cold
// bubblewrap. Each starts once the pool is full, so neither pays for filling it.
func BenchmarkPooledExec(b *testing.B) {
	s := serve(b, newUser(b))
	bwrap := func(argv ...string) func() {
		walls := strings.Fields("--unshare-all --die-with-parent --ro-bind /usr /usr --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp")
		return func() { s.Must("bwrap", append(walls, argv...)...) }
	}
	contenders := []testenv.Contender{
		{Name: "api", Do: func() {
			if a, err := send(s.request("POST /v1/exec", `{"lang": "bash", "code": "true"}`)); err != nil || !strings.Contains(a.body, `"exit_code":0`) {
				b.Fatal(err, a.body)
			}
		}},
		{Name: "bwrap-bash", Do: bwrap("/usr/bin/bash", "--norc", "-c", "true")},
		{Name: "bwrap-true", Do: bwrap("/usr/bin/true")},
	}
	times := make([][]time.Duration, len(contenders))
	for b.Loop() {
		for i, c := range contenders {
			s.settle()
			time.Sleep(20 * time.Millisecond) // the kernel is still taking down the last namespaces
			times[i] = append(times[i], timed(c.Do))
		}
	}
	for i, c := range contenders {
		if b.ReportMetric(medianMS(times[i]), c.Name+"-ms"); i > 0 {
			b.ReportMetric(medianMS(times[0])/medianMS(times[i]), "x-"+c.Name)
		}
	}
}

// withHistory returns a user with so many receipts, and a run "big" with so many events.
func withHistory(t testing.TB, size int) *testenv.User {
	u := newUser(t)
	var run struct{ ID string }
	u.Must("airlock", "run", "--name", "big", "--net", "none", "true")
	check(t, json.Unmarshal([]byte(u.Must("airlock", "ls", "--json")), &run))
	paths, _ := filepath.Glob(filepath.Join(u.State, "runs", run.ID, "timeline*"))
	events, err := timeline.Append(paths[0])
	check(t, err)
	entries := make([]ledger.Entry, size)
	events.Add(timeline.Event{Time: time.Now(), Kind: timeline.Exec, PID: 99, Argv: []string{"make"}})
	for i := range size {
		name := fmt.Sprintf("unit%d.c", i)
		entries[i] = ledger.Entry{Kind: "exec", Decision: "allow", Subject: map[string]string{"code": ledger.Digest([]byte(name))}, Context: object{"target": name}}
		event := timeline.Event{Time: time.Now(), Kind: timeline.Exec, PID: 100 + i/2, PPID: 99, Argv: []string{"cc", "-c", name}}
		if i%2 == 1 {
			event.Kind, event.Argv, event.Path = timeline.Write, nil, filepath.Join(u.Project, name)
		}
		events.Add(event)
	}
	check(t, events.Close())
	u.Own(u.Home)
	mine := t.TempDir() // a ledger opens only for its owner
	book, err := ledger.Open(mine)
	check(t, err)
	for batch := range slices.Chunk(entries, 5000) {
		_, err = book.AppendBatch(batch)
		check(t, err)
	}
	check(t, os.RemoveAll(filepath.Join(u.State, "ledger")))
	check(t, os.Rename(filepath.Join(mine, "ledger"), filepath.Join(u.State, "ledger")))
	u.Own(u.Home)
	return u
}

func TestLongListsComeInPages(t *testing.T) {
	t.Parallel()
	b := open(t, serve(t, withHistory(t, 400)), "runs/big")
	b.click("Show more of 150 processes")
	b.see(".tree", "unit0.c", "unit198.c", "Show more of 100 processes")
	if n := strings.Count(b.text(".tree"), "cc -c"); n != 100 {
		t.Errorf("two pieces of the tree have %d programs", n)
	}
	b.click("Events")
	b.click("Last")
	b.see("tbody", "unit399.c")
	b.click("Ledger")
	b.see("tbody", "unit399.c")
	b.click("Older")
	b.see("tbody", "unit349.c", "unit300.c")
	if n := b.count("tbody tr"); n != 50 {
		t.Errorf("a page has %d receipts", n)
	}
	b.click("Newer")
	b.see("tbody", "unit399.c")
}

// BenchmarkPages100k times each page in Chromium, from following its link to seeing
// its content, with 100,000 receipts and events beside the same page with 100.
func BenchmarkPages100k(b *testing.B) {
	tabs := []*tab{open(b, serve(b, withHistory(b, 100_000)), "gate"), open(b, serve(b, withHistory(b, 100)), "gate")}
	for _, page := range []struct{ name, address, search, shown, text string }{
		{"Ledger", "ledger", "", "tbody", "unit"},
		{"LedgerSearch", "ledger", "unit7.c", "tbody tr:only-child", "unit7.c"},
		{"Receipt", "ledger/7", "", "#verdict", "VERIFIED"},
		{"Tree", "runs/big", "", ".tree", "unit1.c"},
		{"Events", "runs/big/events", "", "tbody", "unit1.c"},
		{"EventSearch", "runs/big/events", "unit7.c", "tbody tr:only-child", "unit7.c"},
	} {
		b.Run(page.name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for i, tab := range tabs {
					tab.visit("gate/arena")
					tab.see("main", "Attempts")
					times[i] = append(times[i], timed(func() {
						tab.visit(page.address)
						if page.search != "" {
							tab.enter("input[type=search]", page.search)
						}
						tab.see(page.shown, page.text)
					}))
				}
			}
			b.ReportMetric(times[0][0].Seconds()*1000, "first-ms")
			b.ReportMetric(medianMS(times[0]), "page-ms")
			b.ReportMetric(medianMS(times[0])/medianMS(times[1]), "x-100")
		})
	}
}
