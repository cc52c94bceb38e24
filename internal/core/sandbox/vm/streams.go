package vm

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/client"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/vm/mux"
	"github.com/airlock/airlock/internal/core/sandbox/vm/talk"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// streams relays a command's standard streams and its terminal.
type streams struct {
	control  *control
	terminal *stdio.Terminal // nil without one
	outputs  sync.WaitGroup
}

func (s *streams) open(p *client.Client, cmd sandbox.Command) error {
	kinds := stdio.Streams(cmd)
	pipes := &talk.Pipes{
		Merged: kinds[1] == wire.Pipe && kinds[2] == wire.Pipe && stdio.SameDestination(cmd.Stdout, cmd.Stderr),
		Cooked: kinds[0] != wire.Terminal || kinds[1] != wire.Terminal,
	}
	if err := p.Tell(talk.KindPipes, pipes); err != nil {
		return err
	}
	if slices.Contains(kinds[:], wire.Terminal) {
		if _, err := p.Ask(wire.KindOpenTerminal, nil, wire.KindTerminal); err != nil {
			return err
		}
		s.terminal = stdio.NewTerminal(cmd, pty{s.control.streams[talk.Terminal], s.control})
	}
	if input := s.control.streams[talk.Stdin]; kinds[talk.Stdin] == wire.Pipe {
		go relay(input, cmd.Stdin, input)
	}
	for number, to := range map[int]io.Writer{talk.Stdout: cmd.Stdout, talk.Stderr: cmd.Stderr} {
		if output := s.control.streams[number]; kinds[number] == wire.Pipe && (number == talk.Stdout || !pipes.Merged) {
			s.outputs.Go(func() { relay(to, output, output) })
		}
	}
	return nil
}

// relay copies until either side ends, which the command learns as EOF or as SIGPIPE.
func relay(to io.Writer, from io.Reader, stream *mux.Stream) {
	_, err := io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
	_ = errors.Join(err, stream.Close()) // there is nobody else to tell
}

// wait returns when all output is delivered. The machine must have ended.
func (s *streams) wait() {
	s.outputs.Wait()
	if s.terminal != nil {
		s.terminal.Close()
	}
}

// pty is a [stdio.PTY] in a machine.
type pty struct {
	*mux.Stream
	control *control
}

func (p pty) Resize(rows, columns uint16) error {
	return p.control.Send(talk.KindResize, &talk.Size{Rows: rows, Columns: columns})
}
