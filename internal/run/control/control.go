// Package control is the socket on which a live run's owner serves its user.
//
// The socket lies in the run's folder, which only the user can enter and which no
// sandbox is shown. Should one be shown it all the same, its processes are turned
// away: a peer must have the owner's user id and, on Linux, its user namespace.
//
// A connection starts with one byte, which carries descriptors: those that prove
// the peer's namespace, then the caller's own. After that both sides send gobs.
package control

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	socketName = "control.sock"
	// maxFiles is more descriptors than any caller sends.
	maxFiles = 8
	// greetingTime keeps a peer that proves nothing from holding a descriptor for long.
	greetingTime = 10 * time.Second
)

// ErrStranger is wrapped by the error for a peer that is not the user.
var ErrStranger = errors.New("only the user who started a run can control it, and from no container")

// A Conn is one end of a connection. Many goroutines may send; one may receive.
type Conn struct {
	// Files are those that the caller sent along. They are closed with the Conn.
	Files []*os.File

	socket  *net.UnixConn
	sending sync.Mutex
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// NewConn takes a connection whose peer is known.
func NewConn(socket *net.UnixConn) *Conn {
	return &Conn{socket: socket, encoder: gob.NewEncoder(socket), decoder: gob.NewDecoder(socket)}
}

// Send sends values, with nothing between them.
func (c *Conn) Send(values ...any) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	for _, value := range values {
		if err := c.encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

// Receive fills what into points to with the next value.
func (c *Conn) Receive(into any) error { return c.decoder.Decode(into) }

// CloseWrite ends what the peer receives, and leaves its answer to be heard.
func (c *Conn) CloseWrite() error { return c.socket.CloseWrite() }

// Close ends the connection. It may be called twice.
func (c *Conn) Close() {
	c.socket.Close()
	for _, file := range c.Files {
		file.Close()
	}
}

// A Listener is the owner's end of the socket.
type Listener struct {
	*net.UnixListener
	path string
}

// Listen makes the socket in a folder that the caller has locked.
func Listen(folder string) (*Listener, error) {
	l := &Listener{path: filepath.Join(folder, socketName)}
	if err := os.Remove(l.path); err != nil && !errors.Is(err, fs.ErrNotExist) { // that of an owner that was killed
		return nil, err
	}
	err := withAddress(folder, func(address *net.UnixAddr) (err error) {
		l.UnixListener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, err
	}
	l.SetUnlinkOnClose(false) // by then the address leads elsewhere
	if err := os.Chmod(l.path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close removes the socket.
func (l *Listener) Close() error { return errors.Join(os.Remove(l.path), l.UnixListener.Close()) }

// withAddress gives use the socket's address, which holds only about 100 bytes
// however long the folder's path is.
func withAddress(folder string, use func(*net.UnixAddr) error) error {
	short, done, err := shortPath(folder)
	if err != nil {
		return err
	}
	defer done()
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(short, socketName)})
}

// Dial connects to the socket in a folder, and sends copies of the files along.
func Dial(folder string, files ...*os.File) (*Conn, error) {
	proof, err := ownProof()
	if err != nil {
		return nil, err
	}
	var descriptors []int
	for _, file := range proof {
		defer file.Close()
	}
	for _, file := range append(proof, files...) {
		descriptors = append(descriptors, int(file.Fd()))
	}
	var socket *net.UnixConn
	if err := withAddress(folder, func(address *net.UnixAddr) (err error) {
		socket, err = net.DialUnix("unix", nil, address)
		return err
	}); err != nil {
		return nil, err
	}
	var rights []byte
	if len(descriptors) > 0 {
		rights = unix.UnixRights(descriptors...)
	}
	if _, _, err := socket.WriteMsgUnix([]byte{0}, rights, nil); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return NewConn(socket), nil
}

// Admit reads the greeting on a connection that a [Listener] has accepted. With
// an error, the caller may tell the peer why and must close the Conn.
func Admit(socket *net.UnixConn) (*Conn, error) {
	c := NewConn(socket)
	rights := make([]byte, unix.CmsgSpace(4*maxFiles))
	_ = socket.SetReadDeadline(time.Now().Add(greetingTime)) // it fails with the read
	_, size, _, _, err := socket.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return c, err
	}
	messages, _ := unix.ParseSocketControlMessage(rights[:size]) // what is malformed proves nothing
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, descriptor := range descriptors {
			c.Files = append(c.Files, Adopt(descriptor))
		}
	}
	if err := c.checkPeer(); err != nil {
		return c, fmt.Errorf("%w: %w", ErrStranger, err)
	}
	return c, socket.SetReadDeadline(time.Time{})
}

// Adopt takes over another process's end of a pipe. Closing it interrupts its reads and writes.
func Adopt(descriptor int) *os.File {
	unix.CloseOnExec(descriptor)
	_ = unix.SetNonblock(descriptor, true) // a file that cannot be never blocks
	return os.NewFile(uintptr(descriptor), "a client's stream")
}

func (c *Conn) checkPeer() error {
	raw, err := c.socket.SyscallConn()
	if err != nil {
		return err
	}
	var uid int
	if failed := raw.Control(func(fd uintptr) { uid, err = peerUID(int(fd)) }); failed != nil || err != nil {
		return errors.Join(failed, err)
	}
	if uid != os.Geteuid() {
		return errors.New("this is another user")
	}
	return c.takeProof()
}
