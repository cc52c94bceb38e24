package conformance

import (
	"bytes"
	"context"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
)

// A live is a sandbox that stands while many commands run in it.
type live struct {
	sandbox.Sandbox
	work string // on the host; /work inside
}

func (s Subject) prepare(t *testing.T, limits sandbox.Limits) live {
	t.Helper()
	l := live{work: folder(t, nil)}
	var err error
	l.Sandbox, err = s.Tier.Prepare(t.Context(), sandbox.Spec{Limits: limits, Mounts: []sandbox.Mount{
		{Source: l.work, Target: "/work", Access: sandbox.Writable},
		{Source: folder(t, map[string]string{"tool": "shown", "token": "secret"}), Target: "/opt/tools"},
		{Target: "/opt/tools/token", Access: sandbox.Hidden},
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := l.Close(); err != nil {
			t.Error(err)
		}
	})
	return l
}

// sh runs a script that must succeed, and returns what it printed.
func (l live) sh(t *testing.T, script string) string {
	t.Helper()
	var out bytes.Buffer
	cmd := shell(script)
	cmd.Stdout, cmd.Stderr = &out, &out
	if result, err := l.Exec(t.Context(), cmd); err != nil || result.ExitCode != 0 {
		t.Errorf("%s: %+v, %v\n%s", script, result, err, &out)
	}
	return out.String()
}

// A job is a command that runs beside the test.
type job struct {
	keys   *io.PipeWriter
	cancel context.CancelFunc
	wait   func() (sandbox.Result, error)

	mu    sync.Mutex
	shown []byte
}

type runFunc func(context.Context, sandbox.Command) (sandbox.Result, error)

func background(t *testing.T, run runFunc, cmd sandbox.Command) *job {
	j := &job{}
	ctx, cancel := context.WithCancel(t.Context())
	cmd.Stdin, j.keys = io.Pipe()
	cmd.Stdout, cmd.Stderr, j.cancel = j, j, cancel
	j.wait = sync.OnceValues(func() (sandbox.Result, error) { return run(ctx, cmd) })
	go j.wait() //nolint:errcheck // the test's own call gets the error
	t.Cleanup(func() { j.keys.Close() })
	return j
}

func (j *job) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.shown = append(j.shown, p...)
	return len(p), nil
}

// await types keys, if any, and waits for text.
func (j *job) await(t *testing.T, keys, text string) {
	t.Helper()
	if keys != "" {
		_, _ = io.WriteString(j.keys, keys) // the text will be missing
	}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(5 * time.Millisecond) {
		j.mu.Lock()
		shown := string(j.shown)
		j.mu.Unlock()
		if strings.Contains(shown, text) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("no %q in\n%q", text, shown)
		}
	}
}

func (j *job) exits(t *testing.T, code int) {
	t.Helper()
	if result, err := j.wait(); err != nil || result.ExitCode != code {
		t.Errorf("got %+v, %v; want exit %d\n%s", result, err, code, j.shown)
	}
}
