// Package stdio stands between a command's streams and the user's, so that a
// sandbox never holds one of the user's own descriptors.
package stdio

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"

	"golang.org/x/term"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// Streams says what each of the command's three streams will be.
func Streams(cmd sandbox.Command) (streams [3]wire.Stream) {
	for i, stream := range []any{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		switch {
		case stream == nil:
			streams[i] = wire.Null
		case cmd.Interactive && terminalOf(stream) != nil:
			streams[i] = wire.Terminal
		default:
			streams[i] = wire.Pipe
		}
	}
	return streams
}

func terminalOf(stream any) *os.File {
	if f, ok := stream.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return f
	}
	return nil
}

// Handed is a stream that Airlock made for one sandbox, which gets it as it is.
// [Pipes.Release] closes it.
type Handed struct{ *os.File }

// Pipes relays the streams that are [wire.Pipe].
type Pipes struct {
	// Inside holds the sandbox's end of each; the others are nil.
	Inside [3]*os.File

	input   *os.File
	outputs sync.WaitGroup
}

// NewPipes starts relaying. Input is read ahead of the command's need for it,
// and one read of it may still be under way after [Pipes.Wait].
func NewPipes(cmd sandbox.Command) (*Pipes, error) {
	p := new(Pipes)
	for i, stream := range Streams(cmd) {
		if stream != wire.Pipe {
			continue
		}
		if i == 2 && p.Inside[1] != nil && SameDestination(cmd.Stdout, cmd.Stderr) {
			p.Inside[2] = p.Inside[1] // one pipe keeps their order
			continue
		}
		if handed, ok := []any{cmd.Stdin, cmd.Stdout, cmd.Stderr}[i].(Handed); ok {
			p.Inside[i] = handed.File
			continue
		}
		r, w, err := newPipe()
		if err != nil {
			p.Wait()
			return nil, err
		}
		if i == 0 {
			p.Inside[0], p.input = r, w
			go relay(w, cmd.Stdin, w)
			continue
		}
		p.Inside[i] = w
		p.outputs.Go(func() { relay([]io.Writer{1: cmd.Stdout, 2: cmd.Stderr}[i], r, r) })
	}
	return p, nil
}

// newPipe returns a pipe that the workload can reopen as /dev/stdout.
func newPipe() (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err != nil {
		return nil, nil, err
	}
	if uid, gid := sandbox.Owner(); uid != os.Geteuid() {
		if err := r.Chown(uid, gid); err != nil {
			return nil, nil, errors.Join(err, r.Close(), w.Close())
		}
	}
	return r, w, nil
}

// relay copies until either side ends. Closing Airlock's end of the pipe then
// tells the command, as EOF or as SIGPIPE.
func relay(to io.Writer, from io.Reader, pipe *os.File) {
	defer pipe.Close()
	// The wrappers rule out splice, which holds a pipe's lock while it waits.
	_, _ = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
}

// SameDestination reports whether two of a command's streams lead to one place.
func SameDestination(a, b io.Writer) bool {
	if fileA, ok := a.(*os.File); ok {
		if fileB, ok := b.(*os.File); ok {
			infoA, errA := fileA.Stat()
			infoB, errB := fileB.Stat()
			return errA == nil && errB == nil && os.SameFile(infoA, infoB)
		}
	}
	return reflect.ValueOf(a).Comparable() && a == b
}

// Release closes Airlock's copies of the sandbox's ends, once it has its own.
func (p *Pipes) Release() {
	for _, f := range p.Inside {
		f.Close() // harmless on nil, and the second time
	}
}

// Wait returns when all output is delivered. The sandbox must have ended.
func (p *Pipes) Wait() {
	p.Release()
	p.input.Close()
	p.outputs.Wait()
}
