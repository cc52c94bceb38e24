package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// streams relays a command's standard streams and its terminal. Input is read
// ahead of the command's need for it, and one read of it may still be under way
// after close.
type streams struct {
	pipes   []Pipe
	sent    bool // the guest has their other ends, and sees to them
	outputs sync.WaitGroup
	pty     stdio.PTY       // nil without a terminal
	user    *stdio.Terminal // nil unless that is tied to the user's
}

// openStreams starts relaying, and says in start what the guest must do for it.
func (cmd *command) openStreams(start *wire.Start) error {
	start.Streams = stdio.Streams(cmd.Command)
	piped := cmd.Piped()
	for i, stream := range []any{piped.Stdin, piped.Stdout, piped.Stderr} {
		if start.Streams[i] != wire.Pipe {
			continue
		}
		if given, ok := stream.(stdio.Handed); ok {
			cmd.pipes = append(cmd.pipes, handed(given))
			continue
		}
		pipe, err := cmd.newPipe(i == 0)
		if err != nil {
			return err
		}
		if i == 0 {
			go relay(pipe, piped.Stdin, pipe)
		} else {
			cmd.outputs.Go(func() { relay(stream.(io.Writer), pipe, pipe) })
		}
	}
	if slices.Contains(start.Streams[:], wire.Terminal) {
		return cmd.openTerminal(start)
	}
	return nil
}

func (cmd *command) newPipe(inward bool) (Pipe, error) {
	pipe, err := cmd.client.Conn.NewPipe(inward)
	if err == nil {
		cmd.pipes = append(cmd.pipes, pipe)
	}
	return pipe, err
}

// relay copies until either side ends. Closing the pipe then tells the command.
func relay(to io.Writer, from io.Reader, pipe io.Closer) {
	_ = errors.Join(stdio.Copy(to, from), pipe.Close()) // there is nobody else to tell
}

func (cmd *command) openTerminal(start *wire.Start) error {
	if start.Console = cmd.main && cmd.client.Console != nil; start.Console {
		cmd.pty = cmd.client.Console
	} else {
		keys, err := cmd.newPipe(true)
		if err != nil {
			return err
		}
		screen, err := cmd.newPipe(false)
		if err != nil {
			return errors.Join(err, keys.Close())
		}
		cmd.pty = relayedPTY{keys, screen, cmd}
	}
	if cmd.Terminal == nil {
		stdio.Describe(cmd.Command, start)
		cmd.user = stdio.NewTerminal(cmd.Command, cmd.pty, stdio.Shortcuts{})
		return nil
	}
	start.Size, start.Termios, start.Cooked = wire.Size(cmd.Terminal.Size), cmd.Terminal.Mode, cmd.Terminal.Cooked
	if start.Console {
		stdio.Shape(cmd.pty, start)
	}
	if cmd.Stdin != nil { // a terminal stays open when its keys run out
		go stdio.Copy(cmd.pty, cmd.Stdin) //nolint:errcheck // it ends with the command
	}
	cmd.outputs.Go(func() {
		_ = stdio.Copy(cmp.Or(cmd.Stdout, io.Discard), cmd.pty)
		relay(io.Discard, cmd.pty, cmd.pty) // if the viewer went first
	})
	return nil
}

// close returns when all output is delivered. The command must have ended.
func (s *streams) close(ctx context.Context) {
	// A hostile guest can keep a stream open, but not past a cancellation.
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(killGrace, func() {
			for _, pipe := range s.pipes {
				pipe.Close()
			}
		})
	})()
	for _, pipe := range s.pipes {
		if pipe.Finish(); !s.sent {
			discard(pipe)
		}
	}
	s.outputs.Wait()
	if s.user != nil {
		s.user.Close()
	}
}

// relayedPTY is a pseudo-terminal whose master side the guest keeps.
type relayedPTY struct {
	keys, screen Pipe
	cmd          *command
}

func (p relayedPTY) Read(data []byte) (int, error)  { return p.screen.Read(data) }
func (p relayedPTY) Write(data []byte) (int, error) { return p.keys.Write(data) }
func (p relayedPTY) Close() error                   { return errors.Join(p.keys.Close(), p.screen.Close()) }

func (p relayedPTY) Resize(rows, columns uint16) error {
	size := wire.Size{Rows: rows, Columns: columns}
	return p.cmd.client.Conn.Send(wire.KindResize, &wire.Resize{Ref: p.cmd.Ref, Size: size})
}
