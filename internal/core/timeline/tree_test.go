package timeline

import (
	"fmt"
	"strings"
	"testing"
)

func ran(pid, ppid int, argv ...string) Event {
	return Event{Kind: Exec, PID: pid, PPID: ppid, Argv: argv}
}

func wrote(pid, ppid int, path string) Event {
	return Event{Kind: Write, PID: pid, PPID: ppid, Path: path}
}

func printed(t *testing.T, view View, events []Event) string {
	t.Helper()
	var tree Tree
	for _, e := range events {
		tree.Add(e)
	}
	var out strings.Builder
	view.Root = "/p"
	if err := view.Print(&out, &tree); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestSmallTree(t *testing.T) {
	got := printed(t, View{}, []Event{
		ran(2, 1, "sh", "-c", "./a.sh; it's"),
		wrote(3, 2, "/p/log"), // a redirection, between fork and exec
		ran(3, 2, "./a.sh"),
		{Kind: Fork, PID: 4, PPID: 3},
		ran(5, 4, "curl", "x.invalid"),
		{Kind: DNS, PID: 5, PPID: 4, Host: "x.invalid", Flagged: true},
		{Kind: Connect, PID: 5, PPID: 4, Host: "x.invalid", Port: 80, Flagged: true, Reason: "unknown host"},
		ran(7, 6, "mv", "a", "b"), // its parent left no trace
		{Kind: Rename, PID: 7, PPID: 1, From: "/p/a", Path: "/p/b\x1b"},
		{Kind: Write, PID: 7, PPID: 1, Path: "/usr/x", Refused: true},
		{Kind: Step, Reason: "resumed"},
		ran(2, 1, "env", "make"),
		ran(2, 1, "make"),
		{Kind: Dropped, Count: 2, Reason: "full"},
		{Kind: Dropped, Count: 3, Reason: "full"},
	})
	want := `sh -c './a.sh; it'\''s'  [2]
│  wrote log
├─ ./a.sh  [3]
│  └─ curl x.invalid  [5]
│        connect to x.invalid:80  FLAGGED: unknown host
└─ (a fork)  [6]
   └─ mv a b  [7]
         renamed a → b\x1b
         could not change /usr/x
── resumed
env make  [2]
└─ make  [2]
dropped 5 events: full
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestLargeBuildFitsAScreenAndHidesNothingRare(t *testing.T) {
	events := []Event{ran(2, 1, "make", "-j8")}
	for i := 0; len(events) < 50_000; i++ {
		sh := 10 + 4*i
		events = append(events, ran(sh, 2, "/bin/sh", "-c", fmt.Sprint("cc f", i)), ran(sh+1, sh, "cc", fmt.Sprint("f", i)), ran(sh+2, sh+1, "as"),
			wrote(sh+1, sh, fmt.Sprintf("/tmp/cc%d.s", i)), wrote(sh+2, sh+1, fmt.Sprintf("/p/build/f%d.o", i)))
		switch i {
		case 4000:
			events = append(events, ran(sh+3, sh, "chmod", "+x", "hook"))
		case 7000:
			events = append(events, ran(sh+3, sh+1, "curl", "evil.invalid"), Event{Kind: Connect, PID: sh + 3, PPID: sh + 1, Host: "evil.invalid", Port: 443, Flagged: true})
		}
	}
	got := printed(t, View{}, events)
	for _, want := range []string{"sh ×9999", "wrote 9999 files in build/", "chmod +x hook", "/bin/sh -c 'cc f7000'", "curl evil.invalid", "evil.invalid:443  FLAGGED"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q", want)
		}
	}
	if strings.Count(got, "\n") > 24 || t.Failed() {
		t.Errorf("the tree is\n%.3000s", got)
	}
	if all := printed(t, View{All: true}, events[:5000]); strings.Count(all, "\n") != 5000 {
		t.Errorf("5000 events take %d lines unfolded", strings.Count(all, "\n"))
	}
}

func TestDeepChainStaysOnTheScreen(t *testing.T) {
	var events []Event
	for pid := 2; pid < 5000; pid++ {
		events = append(events, ran(pid, pid-1, "sh"))
	}
	if got := printed(t, View{}, events); strings.Count(got, "\n") > maxDepth+1 {
		t.Errorf("a chain takes %d lines", strings.Count(got, "\n"))
	}
}

func TestWriters(t *testing.T) {
	w, path := newWriter(t)
	for _, e := range []Event{
		ran(2, 1, "sh", "build.sh"),
		wrote(2, 1, "/p/twice"),
		wrote(3, 2, "/p/by-subshell"),
		ran(4, 2, "gofmt", "-w", "."),
		wrote(4, 2, "/p/twice"),
		wrote(4, 2, "/p/odd\xff"),
		ran(5, 2, "mv", "old", "new"),
		{Kind: Rename, PID: 5, PPID: 2, From: "/p/old", Path: "/p/new"},
		{Kind: Write, PID: 5, PPID: 2, Path: "/p/twice", Refused: true},
		wrote(5, 4, "/p/by-reused-pid"),
		wrote(5, 4, "/pq/outside"),
	} {
		w.Add(e)
	}
	writers, err := ReadWriters(path, "/p")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"twice": "gofmt -w . (pid 4)", "odd\xff": "gofmt -w . (pid 4)", "by-subshell": "sh build.sh (pid 3)", "by-reused-pid": "gofmt -w . (pid 5)",
		"new/deep/file": "mv old new (pid 5)", "old/deep/file": "mv old new (pid 5)", "outside": "", "untouched": "",
	} {
		if by, ok := writers.Of(name); ok != (want != "") || ok && by.String() != want {
			t.Errorf("%q was written by %v, want %q", name, by, want)
		}
	}
}
