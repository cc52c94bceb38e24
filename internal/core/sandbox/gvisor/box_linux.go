package gvisor

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// box is the host's side of one sandbox.
type box struct {
	spec sandbox.Spec
	// closing ends when Close is called.
	closing context.Context
	close   context.CancelFunc

	running sync.Mutex // held by Run, so that Close can wait for it
	kernel  *kernel    // nil once closed
	used    bool
}

// Prepare boots gVisor.
func (Tier) Prepare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	if err := errors.Join(ctx.Err(), spec.Limits.Check()); err != nil {
		return nil, err
	}
	k, err := boot(ctx, spec, false)
	if err != nil {
		return nil, err
	}
	b := &box{spec: spec, kernel: k}
	b.closing, b.close = context.WithCancel(context.Background())
	return b, nil
}

// Run implements [sandbox.Sandbox].
func (b *box) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	b.running.Lock()
	defer b.running.Unlock()
	result := sandbox.Result{Tier: Tier{}.Name()}
	if b.used || b.kernel == nil {
		return result, errors.New("a sandbox runs only one command")
	}
	b.used = true
	if err := client.Check(cmd); err != nil {
		return result, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.closing, cancel)()

	launch := client.Launch{Home: layout.Home(b.spec), Timeout: b.spec.Limits.Timeout}
	var err error
	if streams := stdio.Streams(cmd); slices.Contains(streams[:], wire.Terminal) {
		if err := b.rebootWithTerminal(ctx); err != nil {
			return result, err
		}
		launch.Terminal = b.kernel.relayTerminal(cmd)
		defer launch.Terminal.Close()
	}
	k := b.kernel
	if launch.Pipes, err = stdio.NewPipes(cmd); err != nil {
		k.stop()
		return result, err
	}
	defer launch.Pipes.Wait()
	for _, pipe := range launch.Pipes.Inside {
		// To gVisor it is somebody else's, and the command may reopen it as /dev/stdout.
		_ = pipe.Chmod(0o666) // harmless on nil
	}

	began := time.Now()
	_ = k.meterDisk() // if the outer sandbox has gone, so has the guest
	exit, err := k.client.Execute(ctx, cmd, launch)
	result.Duration = time.Since(began)
	k.stop()
	if errors.Is(err, client.ErrSilent) && k.result.Hit != "" { // the outer sandbox killed gVisor
		exit, err = wire.Exit{Code: 128 + int(unix.SIGKILL)}, nil
	}
	result.ExitCode, result.Hit = exit.Code, cmp.Or(sandbox.Limit(exit.Hit), k.result.Hit)
	result.Mechanisms, result.Survivors = mechanisms(b.spec.Limits, k.result.Mechanisms), k.result.Survivors
	return result, k.explain(err)
}

func (b *box) rebootWithTerminal(ctx context.Context) (err error) {
	err, b.kernel = b.kernel.close(), nil
	if err == nil {
		b.kernel, err = boot(ctx, b.spec, true)
	}
	return err
}

// mechanisms adds what is held inside to what the outer sandbox holds.
func mechanisms(limits sandbox.Limits, outer map[sandbox.Limit]string) map[sandbox.Limit]string {
	if limits.PIDs > 0 {
		outer[sandbox.PIDs] = "rlimit"
	}
	if limits.CPUs != math.Ceil(limits.CPUs) {
		outer[sandbox.CPUs] += "+watchdog"
	}
	if limits.Disk > 0 {
		outer[sandbox.Disk] = "watchdog"
	}
	if limits.Timeout > 0 {
		outer[sandbox.Timeout] = "timer"
	}
	return outer
}

// Close implements [sandbox.Sandbox].
func (b *box) Close() error {
	b.close()
	b.running.Lock()
	defer b.running.Unlock()
	k := b.kernel
	if k == nil {
		return nil
	}
	b.kernel = nil
	return k.close()
}
