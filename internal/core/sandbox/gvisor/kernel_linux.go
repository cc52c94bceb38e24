package gvisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A kernel is a sandbox: one run of runsc, with the guest on it.
type kernel struct {
	client.Client
	outer  *native.Runtime
	conn   *wire.Conn
	master *os.File // of the guest's terminal, if it has one

	ended  chan struct{} // closed once runsc is gone, and the fields below are set
	result sandbox.Result
	err    error
	said   capped.Buffer // the start of what it printed

	closing  sync.Once
	closeErr error
}

// boot returns a kernel whose guest is ready for a command.
func boot(ctx context.Context, spec sandbox.Spec) (*kernel, error) {
	terminal := spec.Terminal
	ctx, cancel := context.WithTimeoutCause(ctx, bootTime,
		hint.Wrap(fmt.Errorf("gVisor did not start within %s", bootTime),
			"%s", checkRunsc))
	defer cancel()
	outer, err := outerSpec(spec)
	if err != nil {
		return nil, err
	}
	entries, err := layout.Plan(outer)
	if err != nil {
		return nil, err
	}
	runsc, err := runscCommand(entries, spec.Network != nil, terminal)
	if err != nil {
		return nil, err
	}
	hints, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	defer unix.Close(hints[0])
	defer unix.Close(hints[1])

	k := &kernel{said: capped.Buffer{MaxHead: maxStderr}}
	if k.outer, err = native.PrepareRuntime(ctx, outer, native.Tenant{Order: &k.Order, Hints: hints[0]}); err != nil {
		return nil, err
	}
	k.Home, k.Timeout, k.Stop = layout.Home(spec), spec.Limits.Timeout, k.finish
	k.Result = sandbox.Result{Tier: Tier{}.Name(), Mechanisms: mechanisms(spec.Limits, k.outer.Mechanisms)}
	meterDisk := native.MeterDiskLater(k.outer.Sandbox)
	k.Begin = func() error {
		_ = meterDisk() // if the outer sandbox has gone, so has the guest
		return nil
	}
	k.Lost = func(error) error { return k.explain() }
	inside, err := k.openStreams(&runsc, terminal)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start a sandbox: %w", err), k.outer.Close())
	}
	k.start(runsc, inside)
	defer context.AfterFunc(ctx, k.Kill)()
	if terminal {
		k.Console, err = k.console(), k.dial()
	}
	if err == nil {
		err = k.setUp(spec, entries, hints[1])
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(context.Cause(ctx), err), k.Close())
	}
	return k, nil
}

// openStreams gives runsc the streams that it passes on to the guest, and
// returns the end that it gets.
func (k *kernel) openStreams(runsc *sandbox.Command, terminal bool) (inside *os.File, err error) {
	if terminal {
		k.master, inside, err = openTerminal()
		runsc.Stdin, runsc.Stdout, runsc.Stderr = stdio.Handed{File: inside}, stdio.Handed{File: inside}, stdio.Handed{File: inside}
		return inside, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	k.connect(pair[0])
	inside = os.NewFile(uintptr(pair[1]), "the guest's socket")
	runsc.Stdin, runsc.Stdout, runsc.Stderr = stdio.Handed{File: inside}, &k.said, &k.said
	return inside, nil
}

func (k *kernel) connect(socket int) {
	k.conn = wire.NewConn(socket)
	// To gVisor a pipe is somebody else's, and the command may reopen it as /dev/stdout.
	k.Conn = client.Local{Conn: k.conn, Mode: 0o666}
}

func (k *kernel) start(runsc sandbox.Command, inside *os.File) {
	ctx, kill := context.WithCancel(context.Background())
	k.ended, k.Kill = make(chan struct{}), kill
	k.Explain = func(step string, errno unix.Errno) error {
		if step = visible.Line(step); errno == 0 {
			return errors.New("the sandbox cannot " + step)
		}
		return fmt.Errorf("the sandbox cannot %s: %w", step, errno)
	}
	go func() {
		defer close(k.ended)
		defer inside.Close()
		k.result, k.err = k.outer.Run(ctx, runsc)
	}()
}

func (k *kernel) setUp(spec sandbox.Spec, entries []wire.Entry, hints int) error {
	setup := &wire.Setup{
		WatchReads: spec.WatchReads, WatchNames: spec.WatchNames, Network: spec.Network != nil,
		Held: wire.Limits{Tasks: spec.Limits.PIDs, MilliCPUs: int(spec.Limits.CPUs * 1000)},
	}
	setup.UID, setup.GID = layout.InsideIDs()
	for _, entry := range entries { // to tell which places are read-only
		setup.Entries = append(setup.Entries, wire.Entry{Kind: entry.Kind, Target: entry.Target})
	}
	var files []int
	if setup.Network {
		files = []int{hints}
	}
	return k.Ready(k.conn.Send(wire.KindSetup, setup, files...))
}

// stop ends runsc, and waits until its last traffic has been dealt with.
func (k *kernel) stop() {
	k.Kill()
	<-k.ended
}

const checkRunsc = "see whether this works: runsc --rootless --network=none do true"

// explain stops a kernel whose guest has fallen silent, and says why it did.
func (k *kernel) explain() error {
	switch k.stop(); {
	case k.result.Hit != "":
		return hint.Wrap(fmt.Errorf("gVisor itself ran into the limit on %s", k.result.Hit),
			"raise it with --%s", k.result.Hit)
	case k.err != nil && !errors.Is(k.err, context.Canceled):
		return k.err
	}
	said := cmp.Or(strings.Join(strings.Fields(string(k.said.Head())), " "), "it said nothing")
	return hint.Wrap(fmt.Errorf("gVisor stopped: %s", visible.Line(said)), "%s", checkRunsc)
}
