package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/uplink"
	"github.com/airlock/airlock/internal/core/sandbox/vm/talk"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// box is the host's side of one sandbox.
type box struct {
	spec    sandbox.Spec
	digests map[string]string
	machine *machine // nil if it never started
	control *control
	client  client.Client
	// drained returns once the machine is gone and its traffic has been dealt with.
	drained func()

	running sync.Mutex // held by Run, so that Close can wait for it
	used    bool
}

// boot starts the machine, and returns when the sandbox in it stands.
func (b *box) boot(ctx context.Context, p *plan) error {
	m, err := startMachine(ctx, p)
	if err != nil {
		return err
	}
	b.take(m)
	defer context.AfterFunc(ctx, b.client.Kill)()
	limit := max(bootTime, m.patience)
	late := time.AfterFunc(limit, func() {
		m.kill(fmt.Errorf("the virtual machine did not boot within %s%s", limit, checkMachine))
	})
	defer late.Stop()
	return b.build(p.shares)
}

// take makes a machine the box's.
func (b *box) take(m *machine) {
	b.machine, b.control = m, &control{machine: m}
	b.client = client.Client{
		Conn: b.control,
		Kill: func() { m.kill(errStopped) },
		Lost: func(cause error) error { return cause },
		Explain: func(step string, errno unix.Errno) error {
			if errno == 0 {
				return errors.New("the sandbox cannot " + quote(step))
			}
			return fmt.Errorf("the sandbox cannot %s: %w", quote(step), errno)
		},
	}
}

func (b *box) build(shared *shares) error {
	hello, err := b.control.Receive()
	if err != nil {
		return err
	}
	if hello.Kind != talk.KindHello {
		return client.Unexpected(hello)
	}
	go b.machine.watch(b.control)

	limits, network := b.spec.Limits, b.spec.Network
	uid, gid := layout.InsideIDs()
	err = b.client.Tell(talk.KindBoot, &talk.Boot{
		Clock: talk.Clock{Nanos: time.Now().UnixNano()}, Shares: shared.used, UID: uid, GID: gid, Network: network != nil,
		Limits: wire.Limits{Memory: int64(cmp.Or(limits.Memory, defaultMemory)), Tasks: limits.PIDs, MilliCPUs: int(limits.CPUs * 1000)},
	})
	if err == nil && network != nil {
		b.drained, err = uplink.Start(link{b.control}, network, &b.client.Order)
	}
	if err != nil {
		return err
	}
	_, err = b.client.Ask(wire.KindSetup, &wire.Setup{
		Entries: shared.entries, Scratch: int64(limits.Disk), UID: uid, GID: gid,
		WatchReads: b.spec.WatchReads, Network: network != nil, Held: wire.Limits{Disk: int64(limits.Disk)},
	}, wire.KindReady)
	return err
}

// Standing reports whether a sandbox that has waited can still run a command.
func (b *box) Standing() bool { return b.machine.life.Err() == nil }

// Close implements [sandbox.Sandbox].
func (b *box) Close() error {
	if b.machine == nil {
		return nil
	}
	_ = b.machine.stop(errStopped) // Run has told any other reason
	b.running.Lock()
	defer b.running.Unlock()
	b.used = true
	b.drained()
	return b.machine.closeErr
}
