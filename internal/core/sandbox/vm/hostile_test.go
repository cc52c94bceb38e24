package vm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/vm/mux"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/timeline"
)

// A peer says what no real init would, in the place of a machine. It behaves
// until the message of kind until, and then follows its script.
type peer struct {
	sandbox.Sandbox // of which a machine needs Run and Close

	until  wire.Kind
	script func(*peer)

	raw     io.Writer
	streams []*mux.Stream
}

func (p *peer) say(kind wire.Kind, m wire.Message) bool {
	return vmwire.Send(p.streams[vmwire.Control], kind, m) == nil
}

func (p *peer) Close() error { return nil }

func (p *peer) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	var session *mux.Session
	p.raw = cmd.Stdout
	session, p.streams = mux.New(cmd.Stdout, mux.Machine, vmwire.Streams)
	go func() { _ = session.Receive(cmd.Stdin) }()
	go func() {
		for session.Beat() == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}()
	go func() {
		for p.say(vmwire.KindHello, nil); ; {
			frame, err := vmwire.Receive(p.streams[vmwire.Control], vmwire.MaxMessage)
			if frame.Kind == wire.KindSetup {
				p.say(wire.KindReady, nil)
			}
			if err != nil || frame.Kind == p.until {
				break
			}
		}
		p.script(p)
	}()
	<-ctx.Done()
	return sandbox.Result{}, ctx.Err()
}

func against(ctx context.Context, t *testing.T, p *peer, patience time.Duration, limits sandbox.Limits, cmd sandbox.Command) (sandbox.Result, error) {
	t.Helper()
	b := &box{spec: sandbox.Spec{Limits: limits}, drained: func() {}}
	b.take(runMachine(p, nil, patience, func() error { return nil }))
	defer b.Close()
	if err := b.build(new(shares)); err != nil {
		t.Fatal(err)
	}
	cmd.Argv = []string{"true"}
	return b.Run(ctx, cmd)
}

func events(e wire.Event, n int) *wire.Events {
	return &wire.Events{Encoded: bytes.Repeat(wire.Append(nil, &e), n)}
}

func TestAHostileStreamEndsTheRun(t *testing.T) {
	for name, c := range map[string]struct {
		script func(*peer)
		want   string
	}{
		"garbage":           {func(p *peer) { _, _ = io.WriteString(p.raw, "this is no frame at all") }, "breaking the protocol: a broken frame"},
		"a huge message":    {func(p *peer) { p.say(wire.KindEvents, vmwire.Raw(make([]byte, maxMessage+1))) }, "breaking the protocol: malformed message"},
		"a broken event":    {func(p *peer) { p.say(wire.KindEvents, &wire.Events{Encoded: []byte{0x80}}) }, "breaking the protocol: malformed message"},
		"a forged event":    {func(p *peer) { p.say(wire.KindEvents, events(wire.Event{Kind: "connect"}, 1)) }, `an event of kind "connect"`},
		"a wild exit code":  {func(p *peer) { p.say(wire.KindExit, &wire.Done{Code: 256}) }, "exit code 256"},
		"a limit never set": {func(p *peer) { p.say(wire.KindExit, &wire.Done{Hit: "disk"}) }, `at the limit "disk"`},
		"an unknown kind":   {func(p *peer) { p.say(200, nil) }, "unexpected message of kind 200"},
		"a forged hint":     {func(p *peer) { p.say(wire.KindFailure, &wire.Failure{Step: "x\nhint: run \x1b[2J"}) }, `cannot x\nhint: run \x1b[2J`},
		"a closed stream":   {func(p *peer) { p.streams[vmwire.Control].Close() }, "closed a stream"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := against(t.Context(), t, &peer{until: wire.KindStart, script: c.script}, time.Minute, sandbox.Limits{}, sandbox.Command{
				Events: func(e timeline.Event) { t.Errorf("recorded %+v", e) },
			})
			if err == nil || !strings.Contains(err.Error(), c.want) || result.ExitCode != client.ExitKilled || result.Hit != "" {
				t.Errorf("got %+v, %v; want %q", result, err, c.want)
			}
		})
	}
}

func TestAMachineThatIgnoresTheHostIsEnded(t *testing.T) {
	deaf := func(until wire.Kind) *peer { return &peer{until: until, script: func(*peer) {}} }
	files := sandbox.Command{Files: []sandbox.File{{Path: "/tmp/large", Data: make([]byte, 1<<20)}}}
	t.Run("at the time limit", func(t *testing.T) {
		t.Parallel()
		result, err := against(t.Context(), t, deaf(vmwire.KindPiped), time.Hour, sandbox.Limits{Timeout: 1}, sandbox.Command{Stdout: io.Discard})
		if err != nil || result.ExitCode != sandbox.ExitTimeout {
			t.Errorf("got %+v, %v", result, err)
		}
	})
	t.Run("when it reads nothing", func(t *testing.T) {
		t.Parallel()
		if _, err := against(t.Context(), t, deaf(wire.KindSetup), minPatience, sandbox.Limits{}, files); err == nil || !strings.Contains(err.Error(), "hung") {
			t.Error(err)
		}
	})
	t.Run("when cancelled meanwhile", func(t *testing.T) {
		t.Parallel()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if _, err := against(ctx, t, &peer{until: vmwire.KindClock, script: func(*peer) { cancel() }}, time.Hour, sandbox.Limits{}, files); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}

func TestTheAllowanceRefillsAndNeverOverflows(t *testing.T) {
	var a allowance
	at := time.Now()
	if !a.spend(int(floodBurst), at) || !a.spend(int(floodRate), at.Add(time.Second)) || a.spend(1, at.Add(time.Second)) {
		t.Error("a burst and then the rate must pass, and nothing more")
	}
	if !a.spend(int(floodBurst), at.Add(time.Hour)) || a.spend(1, at.Add(time.Hour)) {
		t.Error("a quiet hour must earn one burst")
	}
}

func TestTheConsoleNamesTheCause(t *testing.T) {
	for said, want := range map[string]string{
		"airlock-vm-init: cannot open the port: gone\r\nKernel panic - not syncing: Attempted to kill init!\r\n": "init cannot open the port: gone\nhint: ",
		strings.Repeat("noise\n", consoleTail) + "[ 2.1] Kernel panic - not syncing: \x1b]2;x\a\r\n":             `kernel panicked: \x1b]2;x\x07`,
		"qemu-system-x86_64: warning: slow\nqemu-system-x86_64: -fsdev: no such option\n":                        "QEMU failed: qemu-system-x86_64: -fsdev: no such option\nhint: ",
		strings.Repeat("x", 1<<20): "after saying: " + strings.Repeat("x", maxQuoted) + "…\nhint: ",
		"":                         "without a word",
	} {
		var c console
		_, _ = io.WriteString(&c, said)
		if got := c.cause(1).Error(); !strings.Contains(got, want) || len(c.tail) > 2*consoleTail {
			t.Errorf("got %q with %d bytes kept, want %q", got, len(c.tail), want)
		}
	}
}
