package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/uplink"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// box is the host's side of one sandbox.
type box struct {
	client.Client
	spec    sandbox.Spec
	machine *machine // nil if it never started
	control *control
	// drained returns once the machine is gone and its traffic has been dealt with.
	drained func()
}

// boot starts the machine, and returns when the sandbox in it stands.
func (b *box) boot(ctx context.Context, p *plan) error {
	m, err := startMachine(ctx, p)
	if err != nil {
		return err
	}
	b.take(m)
	defer context.AfterFunc(ctx, b.Kill)()
	limit := max(bootTime, m.patience)
	late := time.AfterFunc(limit, func() {
		m.kill(hint.Wrap(fmt.Errorf("the virtual machine did not boot within %s", limit), checkMachine))
	})
	defer late.Stop()
	return b.build(p.shares)
}

// take makes a machine the box's.
func (b *box) take(m *machine) {
	b.machine, b.control = m, &control{machine: m, held: mechanisms(b.spec.Limits)}
	b.Client = client.Client{
		Conn: b.control, Home: layout.Home(b.spec), Timeout: b.spec.Limits.Timeout,
		Result: sandbox.Result{Tier: Tier{}.Name(), Mechanisms: b.control.held},
		Begin:  b.begin, Stop: b.finish,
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
	if hello.Kind != vmwire.KindHello {
		return client.Unexpected(hello)
	}
	go b.machine.watch(b.control)

	limits, network := b.spec.Limits, b.spec.Network
	uid, gid := layout.InsideIDs()
	err = b.control.Send(vmwire.KindBoot, &vmwire.Boot{
		Clock: vmwire.Clock{Nanos: time.Now().UnixNano()}, Shares: shared.used,
		UID: uid, GID: gid, Network: network != nil,
		Limits: wire.Limits{
			Memory: int64(cmp.Or(limits.Memory, defaultMemory)), Tasks: limits.PIDs, MilliCPUs: int(limits.CPUs * 1000),
		},
	})
	if err == nil && network != nil {
		b.drained, err = uplink.Start(link{b.control}, network, &b.Order)
	}
	if err != nil {
		return err
	}
	return b.Ready(b.control.Send(wire.KindSetup, &wire.Setup{
		Entries: shared.entries, Scratch: int64(limits.Disk), UID: uid, GID: gid,
		WatchReads: b.spec.WatchReads, WatchNames: b.spec.WatchNames,
		Network: network != nil, Held: wire.Limits{Disk: int64(limits.Disk)},
	}))
}

// Close implements [sandbox.Sandbox].
func (b *box) Close() error {
	if b.machine == nil {
		return nil
	}
	b.Disconnect()
	_ = b.machine.stop(errStopped) // Run has told any other reason
	b.drained()
	return b.machine.closeErr
}
