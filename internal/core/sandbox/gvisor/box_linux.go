package gvisor

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
)

// Prepare boots gVisor.
func (Tier) Prepare(ctx context.Context, spec sandbox.Spec) (sandbox.Sandbox, error) {
	if err := errors.Join(ctx.Err(), spec.Limits.Check()); err != nil {
		return nil, err
	}
	k, err := boot(ctx, spec)
	if err != nil {
		return nil, err
	}
	return k, nil
}

// finish ends gVisor after the main command.
func (k *kernel) finish(result *sandbox.Result, err error) error {
	k.Disconnect()
	k.stop()
	if errors.Is(err, sandbox.ErrClosed) && k.result.Hit != "" { // the outer sandbox killed gVisor
		result.ExitCode, err = client.ExitKilled, nil
	}
	result.Hit, result.Survivors = cmp.Or(result.Hit, k.result.Hit), k.result.Survivors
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
func (k *kernel) Close() error {
	k.closing.Do(func() {
		k.Disconnect()
		k.stop()
		k.master.Close() // harmless on nil, and the second time
		k.closeErr = k.outer.Close()
		if k.conn != nil {
			k.closeErr = errors.Join(k.closeErr, k.conn.Close())
		}
	})
	return k.closeErr
}
