package run

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/run/control"
)

// A wiring says how a client's streams are to look to a command. Each that is
// relayed has a pipe to the owner, and a terminal has two: its keys and its screen.
type wiring struct {
	Streams [3]wire.Stream
	Size    sandbox.WindowSize
	Mode    []byte
	Cooked  bool
}

// The pipes, of which the first three are the standard streams.
const (
	keysPipe = iota + 3
	screenPipe
	allPipes
)

type pipes [allPipes]*os.File

func (l wiring) hasTerminal() bool { return slices.Contains(l.Streams[:], wire.Terminal) }

func (l wiring) needs(pipe int) bool {
	return pipe < keysPipe && l.Streams[pipe] == wire.Pipe || pipe >= keysPipe && l.hasTerminal()
}

// pipes sorts the files that came from a client.
func (l wiring) pipes(files []*os.File) (p pipes, err error) {
	for i := range p {
		if !l.needs(i) {
			continue
		}
		if len(files) == 0 {
			return p, errors.New("the client's streams did not arrive")
		}
		p[i], files = files[0], files[1:]
	}
	return p, nil
}

// command returns one whose streams are a client's.
func (l wiring) command(p pipes) sandbox.Command {
	var cmd sandbox.Command
	if p[0] != nil {
		cmd.Stdin = p[0]
	}
	if p[1] != nil {
		cmd.Stdout = p[1]
	}
	if p[2] != nil {
		cmd.Stderr = p[2]
	} else if l.Streams[2] == wire.Merged {
		cmd.Stderr = cmd.Stdout
	}
	if !l.hasTerminal() {
		return cmd
	}
	return sandbox.Command{Stdin: p[keysPipe], Stdout: p[screenPipe], Terminal: &sandbox.Terminal{
		Size: l.Size, Mode: l.Mode, Cooked: l.Cooked, Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr,
	}}
}

// A relay is the client's end of those pipes.
type relay struct {
	wiring
	user sandbox.Command // only its streams
	near pipes
	// far holds the owner's ends, until it has its own.
	far []*os.File

	conn     *control.Conn
	outputs  sync.WaitGroup
	terminal *stdio.Terminal
}

func newRelay(request Request) (*relay, error) {
	r := &relay{user: request.streams()}
	if r.Streams = stdio.Streams(r.user); r.hasTerminal() {
		var start wire.Start
		stdio.Describe(r.user, &start)
		r.Size, r.Mode, r.Cooked = sandbox.WindowSize(start.Size), start.Termios, start.Cooked
	}
	for i := range r.near {
		if !r.needs(i) {
			continue
		}
		near, far, err := os.Pipe()
		if err != nil {
			r.close()
			return nil, err
		}
		if i == 0 || i == keysPipe {
			near, far = far, near
		}
		r.near[i], r.far = near, append(r.far, far)
	}
	return r, nil
}

// sent says that the owner has its ends, or never will.
func (r *relay) sent() {
	for _, file := range r.far {
		file.Close()
	}
}

func (r *relay) start(conn *control.Conn, shortcuts stdio.Shortcuts) {
	r.conn = conn
	// Closing a pipe tells the command, as EOF or as SIGPIPE. There is nobody else to tell.
	pass := func(to io.Writer, from io.Reader, pipe *os.File) { _ = errors.Join(stdio.Copy(to, from), pipe.Close()) }
	if in := r.near[0]; in != nil {
		go pass(in, r.user.Stdin, in)
	}
	for i, to := range []io.Writer{1: r.user.Stdout, 2: r.user.Stderr} {
		if out := r.near[i]; i > 0 && out != nil {
			r.outputs.Go(func() { pass(to, out, out) })
		}
	}
	if r.hasTerminal() {
		r.terminal = stdio.NewTerminal(r.user, remotePTY{r}, shortcuts)
	}
}

// suspend follows a command that was stopped, and has it go on when this process does.
func (r *relay) suspend() {
	r.terminal.Suspend()
	_ = r.conn.Send(input{Continue: true}) // the run may have ended meanwhile
}

// close delivers the output up to where the owner closes its ends, and restores the terminal.
func (r *relay) close() {
	r.sent()
	r.outputs.Wait()
	if r.terminal != nil {
		r.terminal.Close()
		r.terminal = nil
	}
	for _, file := range r.near {
		file.Close()
	}
}

// forwardSignals passes signals to the owner until ctx ends.
func forwardSignals(ctx context.Context, conn *control.Conn, signals <-chan os.Signal) {
	for {
		select {
		case signal, open := <-signals:
			if !open {
				return
			}
			if number, ok := signal.(syscall.Signal); ok {
				_ = conn.Send(input{Signal: number}) // the command may have just ended
			}
		case <-ctx.Done():
			return
		}
	}
}

// A remotePTY is a terminal whose master side the owner keeps.
type remotePTY struct{ *relay }

func (p remotePTY) Read(data []byte) (int, error)  { return p.near[screenPipe].Read(data) }
func (p remotePTY) Write(data []byte) (int, error) { return p.near[keysPipe].Write(data) }
func (p remotePTY) Close() error                   { return nil }

func (p remotePTY) Resize(rows, columns uint16) error {
	return p.conn.Send(input{Size: sandbox.WindowSize{Rows: rows, Columns: columns}})
}

// offer puts a value into a channel, in the place of the oldest if it is full.
func offer[T any](to chan T, value T) {
	for {
		select {
		case to <- value:
			return
		default:
		}
		select {
		case <-to:
		default:
		}
	}
}
