package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/sandbox/vm/mux"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
)

var (
	errStopped = errors.New("the virtual machine was stopped")
	errDisk    = errors.New("the virtual machine wrote past its disk limit")
)

// A machine is a running QEMU, and the streams to its init.
type machine struct {
	session  *mux.Session
	streams  []*mux.Stream
	patience time.Duration
	// meterDisk starts the host's count of what is written.
	meterDisk func() error

	// life ends with the first reason that the machine has to end.
	life context.Context
	kill context.CancelCauseFunc

	ended     chan struct{} // closed once QEMU is gone and what follows is set
	survivors int
	closeErr  error
}

// startMachine starts QEMU in a native sandbox, which dies with Airlock.
func startMachine(ctx context.Context, p *plan) (*machine, error) {
	walls, err := native.Tier{}.Prepare(ctx, p.confinement())
	if err != nil {
		return nil, fmt.Errorf("cannot confine QEMU: %w", err)
	}
	return runMachine(walls, p.argv(boardOf(runtime.GOARCH)), time.Duration(p.Patience),
		native.MeterDiskLater(walls)), nil
}

// runMachine runs a hypervisor whose standard input and output are the stream,
// and whose errors are the console. It takes over walls.
func runMachine(walls sandbox.Sandbox, argv []string, patience time.Duration, meterDisk func() error) *machine {
	input, toMachine := io.Pipe()
	fromMachine, output := io.Pipe()
	m := &machine{patience: patience, meterDisk: meterDisk, ended: make(chan struct{})}
	m.life, m.kill = context.WithCancelCause(context.Background())
	m.session, m.streams = mux.New(toMachine, mux.Host, vmwire.Streams)
	// A write that waits for a machine which has stopped reading ends with it.
	context.AfterFunc(m.life, func() { input.Close() })

	go func() {
		if err := m.session.Receive(fromMachine); errors.Is(err, mux.ErrProtocol) {
			m.kill(misbehaved(err))
		}
		fromMachine.Close()
	}()
	go func() {
		defer close(m.ended)
		defer output.Close()
		var said console
		result, err := walls.Run(m.life, sandbox.Command{
			Argv: argv, Env: sandbox.Environ(""), Stdin: input, Stdout: output, Stderr: &said,
		})
		switch {
		case result.Hit == sandbox.Disk:
			err = errDisk
		case result.Hit != "":
			err = fmt.Errorf("QEMU itself ran into its limit on %s", result.Hit)
		}
		m.kill(cmp.Or(err, said.cause(result.ExitCode)))
		m.survivors, m.closeErr = result.Survivors, walls.Close()
	}()
	return m
}

func misbehaved(err error) error {
	return fmt.Errorf("the virtual machine was stopped for breaking the protocol: %w", err)
}

// stop ends the machine if it still runs, waits until it has, and returns the
// first reason for that.
func (m *machine) stop(reason error) error {
	m.kill(reason)
	<-m.ended
	return context.Cause(m.life)
}

func (m *machine) errHung() error {
	return hint.Wrap(fmt.Errorf("the virtual machine hung: it did not answer for %s", m.patience),
		"if this host is only very busy, raise patience in [vm] of the settings")
}

// watch ends a machine that falls silent, and keeps its clock in step. It counts
// looks and not time, so a host that was suspended blames nobody.
func (m *machine) watch(control *control) {
	const pause = 500 * time.Millisecond
	looks := time.NewTicker(pause)
	defer looks.Stop()
	var heard uint64
	var silence time.Duration
	for last := time.Now().Round(0); ; {
		select {
		case <-m.life.Done():
			return
		case <-looks.C:
		}
		if now := m.session.Heard(); now != heard {
			heard, silence = now, 0
		} else if silence += pause; silence >= m.patience {
			m.kill(m.errHung())
		}
		// The wall clock goes on while the host sleeps, and the machine's does not.
		now := time.Now().Round(0)
		if (now.Sub(last) - pause).Abs() > clockStep {
			go control.setClock()
		}
		last = now
	}
}
