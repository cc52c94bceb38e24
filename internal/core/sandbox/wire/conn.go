// Package wire is the protocol between Airlock and the first process of a
// sandbox: framed messages, with descriptors, over a unix stream socket.
//
// A frame is a kind byte, a 32-bit big-endian length and a message. Both ends
// are always the same program, so there is no version. Like package guest, it
// imports nothing above the system call layer.
package wire

import (
	"encoding/binary"
	"io"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	headerSize = 5
	// maxMessage holds the kernel's largest argument list with its environment.
	maxMessage = 8 << 20
	// maxFiles is the most descriptors that one frame carries.
	maxFiles = 16
)

// A Conn is one end of the socket. Many goroutines may send; one may receive.
type Conn struct {
	fd      int
	sending sync.Mutex
	frame   []byte // is used again by each Send, so that a large file leaves no garbage
	buffer  []byte
}

// NewConn takes a blocking socket.
func NewConn(fd int) *Conn { return &Conn{fd: fd} }

// A Frame is a received message. Its Body is valid until the next is received.
type Frame struct {
	Kind  Kind
	Body  []byte
	Files []int // the receiver must close them
}

// Decode fills m from the whole body.
func (f Frame) Decode(m Message) error {
	rest, err := Decode(f.Body, m)
	if len(rest) > 0 {
		return ErrMalformed
	}
	return err
}

// Send sends m, which may be nil, with copies of the descriptors.
func (c *Conn) Send(kind Kind, m Message, files ...int) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	frame := append(c.frame[:0], make([]byte, headerSize)...)
	if m != nil {
		frame = Append(frame, m)
	}
	if len(frame)-headerSize > maxMessage {
		return unix.E2BIG
	}
	c.frame = frame
	frame[0] = byte(kind)
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-headerSize))
	var rights []byte
	if len(files) > 0 {
		rights = unix.UnixRights(files...)
	}

	for len(frame) > 0 {
		n, err := unix.SendmsgN(c.fd, frame, rights, nil, unix.MSG_NOSIGNAL)
		if err == unix.EINTR {
			continue
		}
		if err != nil {
			return err
		}
		frame, rights = frame[n:], nil
	}
	return nil
}

// Receive waits for a frame. It returns [io.EOF] once the other end is gone.
func (c *Conn) Receive() (Frame, error) {
	var frame Frame
	var header [headerSize]byte
	if err := c.fill(header[:], &frame); err != nil {
		return frame, err
	}
	size := int(binary.BigEndian.Uint32(header[1:]))
	if size > maxMessage {
		return frame, ErrMalformed
	}
	if size > cap(c.buffer) {
		c.buffer = make([]byte, size)
	}
	frame.Kind, frame.Body = Kind(header[0]), c.buffer[:size]
	return frame, c.fill(frame.Body, &frame)
}

func (c *Conn) fill(data []byte, frame *Frame) error {
	var control [64 + 4*maxFiles]byte
	for len(data) > 0 {
		n, controlSize, _, _, err := unix.Recvmsg(c.fd, data, control[:], receiveFlags)
		switch {
		case err == unix.EINTR:
			continue
		case err == unix.ECONNRESET, err == nil && n == 0:
			return io.EOF
		case err != nil:
			return err
		}
		data = data[n:]
		messages, err := unix.ParseSocketControlMessage(control[:controlSize])
		if err != nil {
			return err
		}
		for i := range messages {
			files, err := unix.ParseUnixRights(&messages[i])
			if err != nil {
				return err
			}
			frame.Files = append(frame.Files, files...)
		}
	}
	return nil
}

// Close closes the socket. No call may be under way.
func (c *Conn) Close() error {
	c.sending.Lock()
	defer c.sending.Unlock()
	fd := c.fd
	c.fd = -1
	return unix.Close(fd)
}
