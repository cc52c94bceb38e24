package native

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// Run implements [sandbox.Sandbox].
func (b *box) Run(ctx context.Context, cmd sandbox.Command) (sandbox.Result, error) {
	b.running.Lock()
	defer b.running.Unlock()
	result := sandbox.Result{Tier: Tier{}.Name(), Mechanisms: b.mechanisms()}
	if b.used.Swap(true) || b.closed {
		return result, errors.New("a sandbox runs only one command")
	}
	if err := client.Check(cmd); err != nil {
		return result, err
	}

	pipes, err := stdio.NewPipes(cmd)
	if err != nil {
		return result, err
	}
	defer pipes.Wait()
	terminal, err := b.openTerminal(cmd)
	if err != nil {
		return result, err
	}
	if terminal != nil {
		defer terminal.Close()
	}

	launch := client.Launch{Home: layout.Home(b.spec), Timeout: b.spec.Limits.Timeout, Pipes: pipes, Terminal: terminal}
	launch.MeterLater = b.meterLater
	launch.Cgroups, launch.JoinByThread = b.group.Joins()
	began := time.Now()
	exit, err := b.client.Execute(ctx, cmd, launch)
	result.Duration = time.Since(began)
	result.ExitCode, result.Hit = exit.Code, cmp.Or(sandbox.Limit(exit.Hit), b.group.Hit())
	b.guest.kill()
	if b.guest.reap() {
		b.drained()
	} else {
		result.Survivors = 1
	}
	return result, err
}

func (b *box) openTerminal(cmd sandbox.Command) (*stdio.Terminal, error) {
	if streams := stdio.Streams(cmd); !slices.Contains(streams[:], wire.Terminal) {
		return nil, nil
	}
	frame, err := b.client.Ask(wire.KindOpenTerminal, nil, wire.KindTerminal)
	if err != nil {
		return nil, err
	}
	if len(frame.Files) != 1 || unix.SetNonblock(frame.Files[0], true) != nil {
		return nil, client.Unexpected(frame)
	}
	return stdio.NewTerminal(cmd, stdio.Master{File: os.NewFile(uintptr(frame.Files[0]), "pseudo-terminal")}), nil
}
