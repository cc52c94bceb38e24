package client

import (
	"errors"
	"io"
	"os"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A Conn reaches a guest. Many goroutines may send; one receives.
type Conn interface {
	// NewPipe returns a pipe into the sandbox or out of it.
	NewPipe(inward bool) (Pipe, error)
	// Send gives the guest a message, and the other ends of the pipes as its descriptors.
	Send(kind wire.Kind, m wire.Message, pipes ...Pipe) error
	Receive() (wire.Frame, error)
}

// A Pipe is the host's end of a stream. [*stdio.Pipe] is one.
type Pipe interface {
	io.ReadWriteCloser
	// Finish is called once the pipe's request is answered. Read then ends after
	// what had been written.
	Finish()
}

// Local is the [Conn] to a guest that takes this kernel's descriptors.
type Local struct {
	*wire.Conn
	// Mode, if set, is that of each pipe.
	Mode os.FileMode
}

// NewPipe implements [Conn].
func (l Local) NewPipe(inward bool) (Pipe, error) {
	uid, gid := sandbox.Owner()
	pipe, err := stdio.NewPipe(inward, uid, gid)
	if err == nil && l.Mode != 0 {
		if err = pipe.Inside.Chmod(l.Mode); err != nil {
			err = errors.Join(err, pipe.Close(), pipe.Inside.Close())
		}
	}
	return pipe, err
}

// Send implements [Conn].
func (l Local) Send(kind wire.Kind, m wire.Message, pipes ...Pipe) error {
	var files []int
	for _, pipe := range pipes {
		var inside *os.File
		switch pipe := pipe.(type) {
		case *stdio.Pipe:
			inside = pipe.Inside
		case handed:
			inside = pipe.File
		}
		defer inside.Close()
		files = append(files, int(inside.Fd())) // which also makes it blocking
	}
	return l.Conn.Send(kind, m, files...)
}

// discard closes a pipe that the guest never got.
func discard(pipe Pipe) {
	if local, ok := pipe.(*stdio.Pipe); ok {
		local.Inside.Close() // harmless the second time
	}
	pipe.Close()
}

// handed is a [stdio.Handed], of which the host keeps no end.
type handed struct{ *os.File }

func (handed) Finish() {}
