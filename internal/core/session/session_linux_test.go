package session_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/testenv"
)

func start(t testing.TB, spec session.Spec) *session.Session {
	t.Helper()
	spec.Tier = native.Tier{}
	s, err := session.Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func sh(t testing.TB, exec session.ExecFunc, script string, env ...string) string {
	t.Helper()
	cmd := sandbox.Command{Argv: []string{"sh", "-c", script}, Env: env}
	out, err := session.Capture(t.Context(), exec, cmd, sandbox.Limits{}, 1<<10)
	if err != nil || out.Failure() != "" {
		t.Fatalf("%s: %v %s", script, err, out.Failure())
	}
	return out.Stdout
}

func openLedger(t testing.TB, dir string) *ledger.Ledger {
	t.Helper()
	book, err := ledger.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func TestEveryCommandGetsWhatTheSessionWasMadeOf(t *testing.T) {
	authority, err := egress.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	s := start(t, session.Spec{
		Egress:     &egress.Config{Policy: egress.Policy{Locked: true, NoForward: true}, Authority: authority},
		DefaultEnv: []string{"A=default", "B=default", "C=default", "D=default"},
		Tools:      toolchain.Plan{Env: []string{"B=tools", "C=tools", "D=tools"}},
		Env:        []string{"C=session", "D=session"},
		Dir:        "/tmp",
		Files:      []sandbox.File{{Path: "/tmp/note", Mode: 0o444, Data: []byte("noted\n")}},
		// The sandbox has this one, read-only.
		DefaultFiles: []sandbox.File{{Path: "/etc/passwd"}},
	})
	for _, exec := range []session.ExecFunc{s.Exec, s.Exec, s.Run} {
		got := sh(t, exec, `echo $A $B $C $D; cat note; head -1 "$SSL_CERT_FILE"`, "D=command")
		if want := "default tools session command\nnoted\n-----BEGIN CERTIFICATE-----\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestItsOwnChangesToFilesAreEvents(t *testing.T) {
	var mu sync.Mutex
	var changes []string
	s := start(t, session.Spec{Dir: "/tmp", Events: func(e timeline.Event) {
		mu.Lock()
		defer mu.Unlock()
		if strings.HasPrefix(e.Path, "/tmp/") {
			changes = append(changes, string(e.Kind)+" "+e.Path)
		}
	}})
	ctx := t.Context()
	var read bytes.Buffer
	if err := s.WriteFile(ctx, "a/in", 0, strings.NewReader("text")); err != nil {
		t.Fatal(err)
	}
	sh(t, s.Exec, "tr a-z A-Z <a/in >out")
	if err := errors.Join(s.ReadFile(ctx, "out", &read), s.Remove(ctx, "a/in")); err != nil || read.String() != "TEXT" {
		t.Errorf("read %q, %v", &read, err)
	}
	if err := s.Remove(ctx, "a/in"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("removing it again: %v", err)
	}
	if want := []string{"write /tmp/a/in", "write /tmp/out", "delete /tmp/a/in"}; !slices.Equal(changes, want) {
		t.Errorf("got %q, want %q", changes, want)
	}
}

func TestACommandRunsOnlyWithItsReceipt(t *testing.T) {
	state := t.TempDir()
	book := openLedger(t, state)
	s := start(t, session.Spec{Ledger: book})
	sh(t, s.Exec, "true")
	if next, err := book.Append(ledger.Entry{Kind: "test", Decision: "allow"}); err != nil || next.Index != 1 {
		t.Fatalf("after one command the next receipt is %d (%v)", next.Index, err)
	}
	if err := errors.Join(os.RemoveAll(state), os.WriteFile(state, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := s.Exec(t.Context(), sandbox.Command{Argv: []string{"touch", "/tmp/ran"}})
	if _, absent := s.Stat(t.Context(), "/tmp/ran"); err == nil || !errors.Is(absent, fs.ErrNotExist) {
		t.Errorf("without a ledger: %v, and its file: %v", err, absent)
	}
}

// Enough commands, with a large environment, for the guest to collect its garbage many times.
func TestALongSessionLeaksNothing(t *testing.T) {
	s := start(t, session.Spec{Env: []string{"LARGE=" + strings.Repeat("x", 100_000)}})
	count := func() int {
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open)
	}
	sh(t, s.Exec, "true")
	before := count()
	for range 400 {
		sh(t, s.Exec, "true")
	}
	// The last pipes may not be closed yet.
	if after := count(); after > before+20 {
		t.Errorf("%d descriptors became %d", before, after)
	}
	if processes := sh(t, s.Exec, "echo /proc/[0-9]*"); len(strings.Fields(processes)) != 2 {
		t.Errorf("beside the guest and this shell, there are more of %s", processes)
	}
}

// BenchmarkLiveExec is a command in a live session, with its synced receipt,
// beside bubblewrap building like walls for the same command.
func BenchmarkLiveExec(b *testing.B) {
	u := testenv.NewUser(b)
	limits := sandbox.Limits{Memory: sandbox.GiB, PIDs: 256, Disk: sandbox.GiB}
	exec := func(book *ledger.Ledger) func() {
		s := start(b, session.Spec{Walls: sandbox.Spec{Limits: limits}, Ledger: book, Events: func(timeline.Event) {}})
		return func() {
			cmd := sandbox.Command{Argv: []string{"/usr/bin/true"}}
			if out, err := session.Capture(b.Context(), s.Exec, cmd, limits, 1<<10); err != nil || out.ExitCode != 0 {
				b.Fatal(out, err)
			}
		}
	}
	testenv.Interleave(b,
		testenv.Contender{Name: "session", Do: exec(openLedger(b, b.TempDir()))},
		testenv.Contender{Name: "bwrap", Do: func() {
			u.Must("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/usr", "/usr",
				"--ro-bind-try", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64",
				"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "/usr/bin/true")
		}},
		testenv.Contender{Name: "no-receipt", Do: exec(nil)})
}
