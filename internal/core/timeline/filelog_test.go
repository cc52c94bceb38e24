package timeline

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestFileLogGivesBackWhatItTook(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOfN(rapid.RuneFrom([]rune("/aé")), 0, 300, -1)
		var log fileLog
		var all []fileEvent
		for range rapid.IntRange(0, 20).Draw(t, "events") {
			file := fileEvent{rapid.SampledFrom(fileKinds).Draw(t, "kind"), name.Draw(t, "path"), name.Draw(t, "from")}
			log.add(file)
			all = append(all, file)
		}
		if got := slices.Collect(log.of(fileKinds...)); !slices.Equal(got, all) {
			t.Errorf("got %q, want %q", got, all)
		}
		renames := slices.DeleteFunc(all, func(file fileEvent) bool { return file.kind != Rename })
		if got := slices.Collect(log.of(Rename)); !slices.Equal(got, renames) {
			t.Errorf("got %q, want %q", got, renames)
		}
	})
}

const longDay = 500_000

func deepPath(i int) string {
	const folder = "/home/somebody/work/project/node_modules/.pnpm/@scope+plugin-%d@1.2.3/node_modules/@scope/plugin-%[1]d"
	return fmt.Sprintf(folder+"/dist/rules/file%d.js", i/100, i)
}

func TestLongDayFitsEachBudget(t *testing.T) {
	for _, e := range []Event{
		{Kind: Exec, Path: "/usr/bin/gcc", Argv: []string{"gcc", "-c", deepPath(1), "-o", deepPath(2), "-I", deepPath(3)}},
		{Kind: Rename, Path: deepPath(1), From: deepPath(2)},
		{Kind: Read, Path: deepPath(1)},
		{Kind: Connect, Host: "registry.packages.example.invalid", Port: 443},
		{Kind: Connect, Host: "example.invalid", Port: 443, Flagged: true, Reason: "not on the list"},
	} {
		w, _ := newWriter(t)
		e.Time, e.PID, e.PPID = time.Unix(1_800_000_000, 123_456_789), 123_456, 123_455
		w.Add(e)
		budget := budgets[classOf(e)]
		if fit := budget.bytes / (budget.bytes - w.classes[classOf(e)].room); fit < longDay {
			t.Errorf("only %d %s events fit", fit, budget.name)
		}
	}
}

func TestTreeOfALongDayIsSmall(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	var tree Tree
	before := heap()
	tree.Add(Event{Kind: Exec, PID: 2, PPID: 1, Argv: []string{"pnpm"}})
	for i := range longDay {
		tree.Add(Event{Kind: Write, PID: 2, PPID: 1, Path: deepPath(i)})
	}
	if each := (heap() - before) / longDay; each > 20 {
		t.Errorf("the tree takes %d bytes for an event", each)
	}
	var out strings.Builder
	err := View{Root: "/home/somebody/work/project"}.Print(&out, &tree)
	if err != nil || !strings.Contains(out.String(), "wrote 500000 files in node_modules/") {
		t.Errorf("printed %q: %v", out.String(), err)
	}
}
