package conformance

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

func (l live) watching(t *testing.T) {
	l.sh(t, "mkdir -p /tmp/watched/old /tmp/unwatched; ln -s /tmp/unwatched /tmp/watched/link")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	changes, ended := make(chan sandbox.Change, 100), make(chan error, 1)
	go func() { ended <- l.Watch(ctx, "/tmp/watched", true, func(c sandbox.Change) { changes <- c }) }()
	for _, step := range []struct{ script, want string }{
		{":", "begin "},
		{": >link/hidden; echo >old/a", "create old/a, write old/a"},
		{"chmod 600 old/a", "chmod old/a"},
		{"mv old new", "rename old, create new"},
		{"rm new/a", "remove new/a"},
		{"mkdir made", "create made"},
		{"mkdir made/deep", "create made/deep"},
	} {
		if step.want != "begin " {
			l.sh(t, "cd /tmp/watched; "+step.script)
		}
		for want := range strings.SplitSeq(step.want, ", ") {
			select {
			case c := <-changes:
				if got := fmt.Sprint(c.Kind, " ", c.Name); got != want {
					t.Fatalf("%s: got %q, want %q", step.script, got, want)
				}
			case <-time.After(time.Minute):
				t.Fatalf("%s: no %q", step.script, want)
			case err := <-ended:
				t.Fatal(err)
			}
		}
	}
	if cancel(); !errors.Is(<-ended, context.Canceled) {
		t.Error("the watch did not end with its context")
	}
	for name, want := range map[string]error{"/tmp/none": fs.ErrNotExist, "/proc": fs.ErrPermission,
		"/etc/passwd": syscall.ENOTDIR} {
		if err := l.Watch(t.Context(), name, false, func(sandbox.Change) {}); !errors.Is(err, want) {
			t.Errorf("watching %s: %v", name, err)
		}
	}
}

func (l live) attributes(t *testing.T) {
	ctx := t.Context()
	l.sh(t, "mkdir /work/marked; cd /work/marked; : >file; ln -s nowhere link")
	if info, err := l.Lstat(ctx, "/work/marked/link"); err != nil || info.Link != "nowhere" || !info.Own {
		t.Errorf("a dangling link: %+v, %v", info, err)
	}
	err := l.SetXattrs(ctx, "/work/marked/file", "", map[string]string{"a.old": "1", "b": "2"})
	if errors.Is(err, errors.ErrUnsupported) { // by the tier's file system
		return
	}
	err = errors.Join(err, l.SetXattrs(ctx, "/work/marked/file", "a.", map[string]string{"a.new": "3"}))
	info, statErr := l.Stat(ctx, "/work/marked/file")
	entries, listErr := l.ReadDir(ctx, "/work/marked")
	if err := errors.Join(err, statErr, listErr); err != nil {
		t.Fatal(err)
	}
	if want := (map[string]string{"a.new": "3", "b": "2"}); !maps.Equal(info.Xattrs, want) ||
		!maps.Equal(entries[0].Xattrs, want) {
		t.Errorf("got %q and %q, want %q", info.Xattrs, entries[0].Xattrs, want)
	}
}

// An idle sandbox stands until it is told to end, whatever its commands kill.
func (s Subject) idle(t *testing.T) {
	l, signals := s.prepare(t, sandbox.Limits{}), make(chan os.Signal, 1)
	main := background(t, l.Run, sandbox.Command{Idle: true, Signals: signals})
	l.sh(t, "kill -KILL -1; :")
	var out strings.Builder
	cmd, told := shell("printf $$"), make(chan int, 1)
	cmd.Stdout, cmd.Started = &out, func(pid int) { told <- pid }
	if _, err := l.Exec(t.Context(), cmd); err != nil || len(told) == 0 || fmt.Sprint(<-told) != out.String() {
		t.Errorf("process %s was not announced (%v)", &out, err)
	}
	signals <- syscall.SIGTERM
	if result, err := main.wait(); err != nil || result.ExitCode != 0 || result.Survivors != 0 {
		t.Errorf("its end: %+v, %v", result, err)
	}
	if _, err := l.Exec(t.Context(), shell(":")); !errors.Is(err, sandbox.ErrClosed) {
		t.Errorf("after its end: %v", err)
	}
}
