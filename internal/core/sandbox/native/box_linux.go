package native

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/cgroup"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/uplink"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// box is the host's side of one sandbox.
type box struct {
	client.Client
	spec  sandbox.Spec
	guest *process
	group *cgroup.Group
	// drained returns once the guest is gone and its traffic has been dealt with.
	drained func()
	runtime *Tenant // see [PrepareRuntime]

	closing  sync.Once
	closeErr error
	reaped   bool
	hit      sandbox.Limit // in its cgroups, at the end
}

// Prepare starts a guest and has it build the walls.
func (Tier) Prepare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	b, err := prepare(ctx, spec, nil)
	if err != nil {
		return nil, err
	}
	return b, nil
}

func prepare(ctx context.Context, spec sandbox.Spec, runtime *Tenant) (*box, error) {
	if err := errors.Join(ctx.Err(), spec.Limits.Check()); err != nil {
		return nil, err
	}
	// The guest's runtime starts while the host works out what to tell it.
	guest, err := nextGuest()
	if err != nil {
		return nil, err
	}
	b := &box{spec: spec, guest: guest, drained: func() {}, runtime: runtime}
	b.Client = client.Client{
		Conn: client.Local{Conn: guest.conn}, Home: layout.Home(spec), Timeout: spec.Limits.Timeout,
		Kill: guest.kill, Explain: explain, Stop: b.stop,
	}
	defer context.AfterFunc(ctx, guest.kill)()
	if err := b.build(); err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), err), b.Close())
	}
	return b, nil
}

func (b *box) build() error {
	entries, err := layout.Plan(b.spec)
	if err != nil {
		return err
	}
	if b.group, err = cgroup.New(b.spec.Limits); err != nil {
		return err
	}
	b.Hit, b.Result = b.group.RecentHit, sandbox.Result{Tier: Tier{}.Name(), Mechanisms: b.mechanisms()}
	joins := b.group.Joins()
	setup := &wire.Setup{
		Entries:    entries,
		Scratch:    int64(b.spec.Limits.Disk),
		WatchReads: b.spec.WatchReads,
		WatchNames: b.spec.WatchNames,
		Network:    b.spec.Network != nil,
		Runtime:    b.runtime != nil,
		Held:       b.leftToGuest(),
		Cgroups:    len(joins),
	}
	if leavesRoot() {
		setup.BecomeID, _ = layout.InsideIDs()
	}
	var files []int
	if b.spec.Network != nil {
		order, hints := &b.Order, []int(nil)
		if b.runtime != nil {
			order, hints = b.runtime.Order, []int{b.runtime.Hints}
		}
		link, drained, err := uplink.Attach(b.spec.Network, order)
		if err != nil {
			return err
		}
		defer link.Close()
		files, b.drained = append([]int{int(link.Fd())}, hints...), drained
	}
	return b.Ready(b.guest.conn.Send(wire.KindSetup, setup, append(files, joins...)...))
}

// MeterDiskLater has one of this tier's sandboxes count growth on the disk only
// from the call of begin, which must come while its command runs. It is for a
// hypervisor, which starts while the folders are still being filled.
func MeterDiskLater(s sandbox.Sandbox) (begin func() error) {
	b := s.(*box)
	b.MeterLater = true
	return func() error {
		if b.spec.Limits.Disk == 0 {
			return nil
		}
		return b.guest.conn.Send(wire.KindMeterDisk, nil)
	}
}

// leftToGuest returns the limits that no cgroup holds.
func (b *box) leftToGuest() wire.Limits {
	limits := b.spec.Limits
	held := wire.Limits{Disk: int64(limits.Disk)}
	if b.group.Holds(sandbox.Memory) == "" {
		held.Memory = int64(limits.Memory)
	}
	if b.group.Holds(sandbox.PIDs) == "" {
		held.Tasks = limits.PIDs
	}
	if b.group.Holds(sandbox.CPUs) == "" {
		held.MilliCPUs = int(limits.CPUs * 1000)
	}
	return held
}

// mechanisms names what holds each limit that is set.
func (b *box) mechanisms() map[sandbox.Limit]string {
	limits, cpus := b.spec.Limits, "affinity"
	if b.leftToGuest().MilliCPUs%1000 != 0 {
		cpus = "affinity+watchdog"
	}
	all := map[sandbox.Limit]string{}
	for _, row := range []struct {
		limit    sandbox.Limit
		set      bool
		fallback string
	}{
		{sandbox.Memory, limits.Memory > 0, "watchdog"},
		{sandbox.CPUs, limits.CPUs > 0, cpus},
		{sandbox.PIDs, limits.PIDs > 0, "rlimit"},
		{sandbox.Disk, limits.Disk > 0, "rlimit+watchdog"},
		{sandbox.Timeout, limits.Timeout > 0, "timer"},
	} {
		if row.set {
			all[row.limit] = cmp.Or(b.group.Holds(row.limit), row.fallback)
		}
	}
	return all
}

// stop removes the sandbox after its main command.
func (b *box) stop(result *sandbox.Result, err error) error {
	b.closing.Do(b.remove)
	if result.Hit = cmp.Or(result.Hit, b.hit); !b.reaped {
		result.Survivors = 1
	}
	return err
}

// Close implements [sandbox.Sandbox].
func (b *box) Close() error {
	b.closing.Do(b.remove)
	return b.closeErr
}

func (b *box) remove() {
	b.Disconnect()
	b.closeErr = b.guest.close()
	if b.reaped = b.guest.reaped; b.reaped {
		b.drained()
	}
	if b.group != nil {
		b.hit = b.group.Hit()
		b.closeErr = errors.Join(b.closeErr, b.group.Close())
	}
}
