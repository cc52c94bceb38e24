package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/timeline"
)

// exitKilled is the code of a command that went down with its machine.
const exitKilled = 128 + int(syscall.SIGKILL)

// witnessed lists the events that a guest can know of. The others are the
// host's own, and a machine must not forge them.
var witnessed = []timeline.Kind{timeline.Exec, timeline.Fork, timeline.Write, timeline.Delete, timeline.Rename, timeline.Read}

// Run implements [sandbox.Sandbox].
func (b *box) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	b.running.Lock()
	defer b.running.Unlock()
	result := sandbox.Result{Tier: Tier{}.Name(), Mechanisms: mechanisms(b.spec.Limits), Digests: b.digests}
	if b.used {
		return result, errors.New("a sandbox runs only one command")
	}
	b.used = true
	if err := client.Check(cmd); err != nil {
		return result, err
	}

	streams := &streams{control: b.control}
	began := time.Now()
	exit, err := b.execute(ctx, cmd, streams)
	result.Duration = time.Since(began)
	if cause := b.machine.stop(errStopped); errors.Is(cause, errDisk) {
		exit, err = wire.Exit{Code: exitKilled, Hit: string(sandbox.Disk)}, nil
	} else if err == nil {
		err = checkExit(exit, b.spec.Limits)
	}
	if err != nil {
		exit, err = wire.Exit{Code: exitKilled}, cmp.Or(ctx.Err(), err)
	}
	streams.wait()
	b.drained()
	result.ExitCode, result.Hit, result.Survivors = exit.Code, sandbox.Limit(exit.Hit), b.machine.survivors
	return result, err
}

func (b *box) execute(ctx context.Context, cmd sandbox.Command, streams *streams) (wire.Exit, error) {
	// A machine that has stopped reading must not hold up a cancelled start.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(client.KillGrace, b.client.Kill) })()
	b.control.setClock()
	if err := streams.open(&b.client, cmd); err != nil {
		return wire.Exit{}, err
	}
	if err := b.machine.meterDisk(); err != nil {
		return wire.Exit{}, b.machine.stop(fmt.Errorf("cannot hold the disk limit: %w", err))
	}

	var refusal error
	record := cmd.Events
	cmd.Events = func(e timeline.Event) {
		switch {
		case refusal != nil:
		case !slices.Contains(witnessed, e.Kind):
			refusal = b.machine.stop(misbehaved(fmt.Errorf("an event of kind %q", quote(string(e.Kind)))))
		case !b.control.allowance.spend(eventCost, time.Now()):
			refusal = b.machine.stop(errFlood())
		case record != nil:
			record(e)
		}
	}
	exit, err := b.client.Execute(ctx, cmd, client.Launch{
		Home: layout.Home(b.spec), Timeout: b.spec.Limits.Timeout, Pipes: new(stdio.Pipes), Terminal: streams.terminal,
	})
	if errors.Is(err, wire.ErrMalformed) {
		err = b.machine.stop(misbehaved(err))
	}
	return exit, cmp.Or(refusal, err)
}

// checkExit refuses an end that no guest would report.
func checkExit(exit wire.Exit, limits sandbox.Limits) error {
	hit := sandbox.Limit(exit.Hit)
	if exit.Code < 0 || exit.Code > 255 || hit != "" && mechanisms(limits)[hit] == "" {
		return misbehaved(fmt.Errorf("exit code %d at the limit %q", exit.Code, quote(exit.Hit)))
	}
	return nil
}

// mechanisms names what holds each limit that is set. A machine always has a size.
func mechanisms(limits sandbox.Limits) map[sandbox.Limit]string {
	all := map[sandbox.Limit]string{sandbox.Memory: "machine+cgroup2"}
	for _, row := range []struct {
		limit sandbox.Limit
		set   bool
		by    string
	}{
		{sandbox.CPUs, limits.CPUs > 0, "machine+cgroup2"},
		{sandbox.PIDs, limits.PIDs > 0, "cgroup2"},
		{sandbox.Disk, limits.Disk > 0, "rlimit+watchdog"},
		{sandbox.Timeout, limits.Timeout > 0, "timer"},
	} {
		if row.set {
			all[row.limit] = row.by
		}
	}
	return all
}
