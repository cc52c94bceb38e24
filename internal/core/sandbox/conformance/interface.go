package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
)

// outcome is everything that came out of one sandbox.
type outcome struct {
	sandbox.Result
	stdout, stderr string
	events         []timeline.Event
}

func shell(script string) sandbox.Command {
	return sandbox.Command{Argv: []string{"sh", "-c", script}, Env: sandbox.Environ("")}
}

func (s Subject) call(t *testing.T, spec sandbox.Spec, cmd sandbox.Command) outcome {
	t.Helper()
	var out outcome
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Events = func(e timeline.Event) { out.events = append(out.events, e) }
	var err error
	if out.Result, err = sandbox.Run(t.Context(), s.Tier, spec, cmd); err != nil {
		t.Fatalf("%q: %v\n%s", cmd.Argv, err, &stderr)
	}
	out.stdout, out.stderr = stdout.String(), stderr.String()
	if out.Tier != s.Tier.Name() || out.Survivors != 0 {
		t.Errorf("tier %q with %d survivors", out.Tier, out.Survivors)
	}
	return out
}

// folder makes a folder of the workload's with the named files in it.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755),
			os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if err := sandbox.Give(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func (s Subject) streams(t *testing.T) {
	input := strings.Repeat("every byte \x00\xff\r\n", 20_000)
	cmd := shell(`cat; cat /tmp/in/big >/dev/stdout; echo "$1 $A $PWD" >/dev/stderr; /tmp/in/tool >&2`)
	cmd.Argv = append(cmd.Argv, "sh", "it's $a word")
	cmd.Env, cmd.Dir, cmd.Stdin = sandbox.Environ("", "A=b"), "/tmp/in", strings.NewReader(input)
	cmd.Files = []sandbox.File{
		{Path: "/tmp/in/big", Data: []byte(input)},
		{Path: "/tmp/in/tool", Mode: 0o755, Data: []byte("#!/bin/sh\necho tool")},
	}
	out := s.call(t, sandbox.Spec{}, cmd)
	if out.stdout != input+input {
		t.Errorf("%d bytes came out changed, as %d", 2*len(input), len(out.stdout))
	}
	if want := "it's $a word b /tmp/in\ntool\n"; out.stderr != want || out.ExitCode != 0 {
		t.Errorf("exit %d with stderr %q, want %q", out.ExitCode, out.stderr, want)
	}
}

func (s Subject) exitCodes(t *testing.T) {
	for want, argv := range map[int][]string{
		7:   {"sh", "-c", "sleep 600 & exit 7"},
		126: {"/etc/passwd"},
		127: {"no-such-program"},
		143: {"sh", "-c", "kill -TERM $$; sleep 600"},
	} {
		out := s.call(t, sandbox.Spec{}, sandbox.Command{Argv: argv, Env: sandbox.Environ("")})
		if out.ExitCode != want || len(argv) == 1 && !strings.Contains(out.stderr, argv[0]) {
			t.Errorf("%q: exit %d, want %d; stderr %q", argv, out.ExitCode, want, out.stderr)
		}
	}
}

func (s Subject) mounts(t *testing.T) {
	home := folder(t, nil)
	tools := folder(t, map[string]string{"tool": "shown\n", "token": "secret\n", "keys/id": "secret\n"})
	out := s.call(t, sandbox.Spec{Home: "/home/u", Mounts: []sandbox.Mount{
		{Target: "/home/u/a/tools/token", Access: sandbox.Hidden},
		{Target: "/home/u/a/tools/keys", Access: sandbox.Hidden},
		{Target: "/home/u/a/tools/absent", Access: sandbox.Hidden},
		{Source: tools, Target: "/home/u/a/tools"},
		{Source: tools + "/tool", Target: "/opt/one"},
		{Source: home, Target: "/home/u", Access: sandbox.Writable},
		{Target: "/work", Access: sandbox.Scratch},
	}}, shell(`cat a/tools/tool /opt/one a/tools/token; ls -A a/tools/keys
		for f in made a/tools/new a/tools/tool a/tools/keys/new /opt/one /new /etc/passwd /usr/new /work/new /tmp/new /dev/shm/new; do
			(echo x >>$f) 2>/dev/null && echo wrote $f
		done`))
	if want := "shown\nshown\nwrote made\nwrote /work/new\nwrote /tmp/new\nwrote /dev/shm/new\n"; out.stdout != want {
		t.Errorf("got\n%s%swant\n%s", out.stdout, out.stderr, want)
	}
	info, err := os.Stat(home + "/made")
	if err != nil {
		t.Fatal(err)
	}
	if uid, _ := sandbox.Owner(); int(info.Sys().(*syscall.Stat_t).Uid) != uid || uid == 0 {
		t.Errorf("the workload's file belongs to %d, want %d and never root", info.Sys().(*syscall.Stat_t).Uid, uid)
	}
}

func (s Subject) events(t *testing.T) {
	work := folder(t, map[string]string{
		"old": "x", "both": "x", "log": "x", "inner": "(cat /etc/hosts old >/dev/null; true); true\n",
	})
	spec := sandbox.Spec{Mounts: []sandbox.Mount{{Source: work, Target: "/work", Access: sandbox.Writable}}}
	cmd := shell(`sh inner; true <>both >>log; mkdir d; cd d; echo x >new; mv new ../moved; rm ../old; true`)
	cmd.Dir = "/work"
	for _, spec.WatchReads = range []bool{true, false} {
		out := s.call(t, spec, cmd)
		parents := map[int]int{}
		var got []string
		for _, e := range out.events {
			parents[e.PID] = e.PPID
			if e.Kind == timeline.Exec {
				got = append(got, fmt.Sprintf("exec %s at depth %d", e.Argv[:2],
					depth(parents, e.PID, out.events[0].PID)))
			} else if strings.HasPrefix(e.Path, "/work/") {
				got = append(got, strings.TrimSpace(fmt.Sprint(e.Kind, " ", e.Path, " ", e.From)))
			}
		}
		for _, want := range []string{
			"exec [sh -c] at depth 0", "exec [sh inner] at depth 1", "exec [cat /etc/hosts] at depth 3",
			"write /work/both", "write /work/log", "write /work/d/new", "rename /work/moved /work/d/new",
		} {
			if !slices.Contains(got, want) {
				t.Errorf("no %q among %q", want, got)
			}
		}
		for event, want := range map[string]bool{
			"read /work/inner": spec.WatchReads, "read /work/both": spec.WatchReads, "read /work/log": false,
		} {
			if slices.Contains(got, event) != want {
				t.Errorf("with WatchReads %v, %q is there: %v", spec.WatchReads, event, !want)
			}
		}
		if spec.WatchReads && !slices.Contains(got, "delete /work/old") {
			t.Errorf("with WatchReads %v: %q", spec.WatchReads, got)
		}
	}
}

// depth counts the generations from top down to pid, or returns -1 at a gap.
func depth(parents map[int]int, pid, top int) int {
	for n := range len(parents) {
		if pid == top {
			return n
		}
		pid = parents[pid]
	}
	return -1
}

// onWrite calls a function at the command's first output.
type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func (s Subject) endings(t *testing.T) {
	const waits = `trap 'exit 9' TERM; setsid sleep 600 & echo ready; wait`

	limits := sandbox.Limits{Timeout: sandbox.Duration(200 * time.Millisecond)}
	if out := s.call(t, sandbox.Spec{Limits: limits}, shell(waits)); out.ExitCode != sandbox.ExitTimeout ||
		out.Hit != sandbox.Timeout {
		t.Errorf("past the time limit: %+v", out.Result)
	}

	signals := make(chan os.Signal, 1)
	cmd := shell(waits)
	cmd.Signals, cmd.Stdout = signals, onWrite(func() { signals <- syscall.SIGTERM })
	if result, err := sandbox.Run(t.Context(), s.Tier, sandbox.Spec{}, cmd); err != nil || result.ExitCode != 9 {
		t.Errorf("after a signal: %+v, %v", result, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cmd = shell(waits)
	cmd.Stdout = onWrite(cancel)
	if result, err := sandbox.Run(ctx, s.Tier, sandbox.Spec{}, cmd); !errors.Is(err, context.Canceled) ||
		result.Survivors != 0 {
		t.Errorf("after cancelling: %+v, %v", result, err)
	}

	reader, writer := io.Pipe()
	reader.Close()
	cmd = shell("exec yes")
	cmd.Stdout = writer
	if result, err := sandbox.Run(t.Context(), s.Tier, sandbox.Spec{}, cmd); err != nil || result.ExitCode == 0 {
		t.Errorf("with nobody reading: %+v, %v", result, err)
	}

	box, err := s.Tier.Prepare(t.Context(), sandbox.Spec{})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(box.Close(), box.Close()); err != nil {
		t.Errorf("closing an unused sandbox twice: %v", err)
	}
	if _, err := box.Run(t.Context(), shell("true")); err == nil {
		t.Error("a closed sandbox ran a command")
	}
}
