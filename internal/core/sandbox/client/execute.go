package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/timeline"
)

var errTimeout = errors.New("time limit")

// A Launch is what a tier adds to a command.
type Launch struct {
	Home     string
	Timeout  sandbox.Duration
	Pipes    *stdio.Pipes
	Terminal *stdio.Terminal // nil without one
	// These are as in [wire.Start].
	Cgroups      []*os.File
	JoinByThread bool
	MeterLater   bool
}

// Execute starts the command and follows it to its end. A time-out is an exit
// like any other; if the command had to be killed for another reason, the
// error says why.
func (c *Client) Execute(ctx context.Context, cmd sandbox.Command, launch Launch) (wire.Exit, error) {
	if err := cmp.Or(ctx.Err(), c.sendFiles(cmd.Files)); err != nil {
		return wire.Exit{}, err
	}
	if err := c.start(cmd, launch); err != nil {
		return wire.Exit{}, err
	}
	if launch.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, time.Duration(launch.Timeout), errTimeout)
		defer cancel()
	}
	ended, killed := make(chan struct{}), make(chan error, 1)
	go func() { killed <- c.supervise(ctx, cmd.Signals, ended) }()
	exit, err := c.follow(cmd.Events, launch.Terminal)
	close(ended)
	if err = cmp.Or(<-killed, err); errors.Is(err, errTimeout) {
		return wire.Exit{Code: sandbox.ExitTimeout, Hit: string(sandbox.Timeout)}, nil
	}
	return exit, err
}

func (c *Client) start(cmd sandbox.Command, launch Launch) error {
	defer launch.Pipes.Release()
	var files []int
	for _, f := range append(launch.Pipes.Inside[:], launch.Cgroups...) {
		if f != nil {
			files = append(files, int(f.Fd())) // which also makes a pipe blocking
		}
	}
	return c.Tell(wire.KindStart, &wire.Start{
		Argv: cmd.Argv, Env: cmd.Env, Dir: cmp.Or(cmd.Dir, launch.Home),
		Streams: stdio.Streams(cmd), JoinByThread: launch.JoinByThread, MeterLater: launch.MeterLater,
	}, files...)
}

func (c *Client) sendFiles(files []sandbox.File) error {
	for _, file := range files {
		for offset := 0; offset == 0 || offset < len(file.Data); offset += filePiece {
			piece := &wire.File{Path: file.Path, Mode: uint32(cmp.Or(file.Mode.Perm(), 0o644)), Offset: int64(offset)}
			piece.Data = file.Data[offset:min(offset+filePiece, len(file.Data))]
			if err := c.Tell(wire.KindFile, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// supervise passes on signals until the command has ended. If ctx ends first,
// it kills the sandbox and returns the reason.
func (c *Client) supervise(ctx context.Context, signals <-chan os.Signal, ended <-chan struct{}) error {
	for {
		select {
		case <-ended:
			return nil
		case signal, open := <-signals:
			if number, ok := signal.(syscall.Signal); ok {
				c.signal(number)
			}
			if !open {
				signals = nil
			}
		case <-ctx.Done():
			force := time.AfterFunc(KillGrace, c.Kill)
			defer force.Stop()
			_ = c.Conn.Send(wire.KindKill, nil) // if the guest is gone, so is the rest
			<-ended
			if cause := context.Cause(ctx); errors.Is(cause, errTimeout) {
				return cause
			}
			return ctx.Err()
		}
	}
}

func (c *Client) signal(number syscall.Signal) {
	_ = c.Conn.Send(wire.KindSignal, &wire.Signal{Number: int(number)}) // the command may have just ended
}

// follow handles the guest's messages up to its last.
func (c *Client) follow(events func(timeline.Event), terminal *stdio.Terminal) (wire.Exit, error) {
	killed := wire.Exit{Code: 128 + int(unix.SIGKILL)}
	for {
		frame, err := c.receive()
		switch {
		case err != nil:
		case frame.Kind == wire.KindEvents:
			err = deliver(frame, events)
			c.Order.Advance()
		case frame.Kind == wire.KindStopped && terminal != nil:
			terminal.Suspend()
			c.signal(unix.SIGCONT)
		case frame.Kind == wire.KindExit:
			var exit wire.Exit
			err := frame.Decode(&exit)
			return exit, err
		default:
			err = Unexpected(frame)
		}
		if err != nil {
			return killed, err
		}
	}
}

func deliver(frame wire.Frame, to func(timeline.Event)) error {
	var batch wire.Events
	err := frame.Decode(&batch)
	for to != nil && err == nil && len(batch.Encoded) > 0 {
		var e wire.Event
		if batch.Encoded, err = wire.Decode(batch.Encoded, &e); err != nil {
			break
		}
		event := timeline.Event{
			Time: time.Unix(0, e.Nanos).UTC(), Kind: timeline.Kind(e.Kind), PID: e.PID, PPID: e.PPID,
			Argv: e.Argv, Path: e.Path, From: e.From, Refused: e.Refused,
		}
		if e.Cut {
			event.Reason = "the arguments are cut short"
		}
		to(event)
	}
	return err
}
