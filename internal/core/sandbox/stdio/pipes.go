// Package stdio stands between a command's streams and the user's, so that a
// sandbox never holds one of the user's own descriptors.
package stdio

import (
	"errors"
	"io"
	"os"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// Streams says what each of the command's three streams will be.
func Streams(cmd sandbox.Command) (streams [3]wire.Stream) {
	cmd = cmd.Piped()
	for i, stream := range []any{cmd.Stdin, cmd.Stdout, cmd.Stderr} {
		switch {
		case cmd.Terminal != nil && stream == nil:
			streams[i] = wire.Terminal
		case stream == nil:
			streams[i] = wire.Null
		case cmd.Interactive && terminalOf(stream) != nil:
			streams[i] = wire.Terminal
		case i == 2 && streams[1] == wire.Pipe && sameDestination(cmd.Stdout, cmd.Stderr):
			streams[i] = wire.Merged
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
// It is closed once the sandbox has it.
type Handed struct{ *os.File }

// A Pipe is one end of a pipe whose other end is for a sandbox.
type Pipe struct {
	// Inside is the sandbox's end, to be closed once it has its own.
	Inside *os.File

	own      *os.File
	inward   bool
	finished atomic.Bool // Read has heard of Finish
	left     int         // what was in the pipe then, and is not read yet
}

// NewPipe returns a pipe into a sandbox or out of it. It belongs to the
// workload's ids, so that it can be reopened as /dev/stdout.
func NewPipe(inward bool, uid, gid int) (*Pipe, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if uid != os.Geteuid() {
		if err := r.Chown(uid, gid); err != nil {
			return nil, errors.Join(err, r.Close(), w.Close())
		}
	}
	if inward {
		return &Pipe{Inside: r, own: w, inward: true}, nil
	}
	return &Pipe{Inside: w, own: r}, nil
}

func (p *Pipe) Write(data []byte) (int, error) { return p.own.Write(data) }

// Finish ends the stream where it stands, though a background process may still
// have the other end: Read returns what is in the pipe, and Write fails.
func (p *Pipe) Finish() {
	if p.inward {
		p.own.Close()
	}
	_ = p.own.SetDeadline(time.Unix(1, 0)) // it may be closed already
}

func (p *Pipe) Read(data []byte) (n int, err error) {
	if !p.finished.Load() {
		if n, err = p.own.Read(data); !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		p.finished.Store(true)
		err = errors.Join(p.own.SetDeadline(time.Time{}), control(p.own, func(fd int) (err error) {
			p.left, err = unix.IoctlGetInt(fd, bytesWaiting)
			return err
		}))
		if err != nil {
			return 0, err
		}
	}
	if p.left == 0 {
		return 0, io.EOF
	}
	n, err = p.own.Read(data[:min(len(data), p.left)])
	p.left -= n
	return n, err
}

// Close tells the other end, as EOF or as SIGPIPE. But a background process that
// writes after [Pipe.Finish] is left alive, and its output is dropped.
func (p *Pipe) Close() error {
	if !p.finished.Load() {
		return p.own.Close()
	}
	go func() {
		defer p.own.Close()
		_ = Copy(io.Discard, p.own) // it ends with the sandbox, at the latest
	}()
	return nil
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Copy copies until either side ends.
func Copy(to io.Writer, from io.Reader) error {
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	// The wrappers rule out splice, which holds a pipe's lock while it waits.
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer[:])
	return err
}

// sameDestination reports whether two of a command's streams lead to one place.
func sameDestination(a, b io.Writer) bool {
	if fileA, ok := a.(*os.File); ok {
		if fileB, ok := b.(*os.File); ok {
			infoA, errA := fileA.Stat()
			infoB, errB := fileB.Stat()
			return errA == nil && errB == nil && os.SameFile(infoA, infoB)
		}
	}
	return reflect.ValueOf(a).Comparable() && a == b
}
