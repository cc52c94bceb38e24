package uplink

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
)

// Attach serves a sandbox that shares the host's kernel. The sandbox makes a
// [capture.SocketLink] of guest, and the caller closes its own copy. Once the
// sandbox is gone, wait returns when all of its traffic has been dealt with.
func Attach(network sandbox.Network, order *Order) (guest *os.File, wait func(), err error) {
	link, guest, err := Pair()
	if err != nil {
		return nil, nil, err
	}
	drained, err := Start(link, network, order)
	if err != nil {
		return nil, nil, errors.Join(err, guest.Close(), link.Close())
	}
	return guest, drained, nil
}

// Pair returns both ends of a link over a Unix socket.
func Pair() (link *SocketLink, guest *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make the sandbox's network link: %w", err)
	}
	guest = os.NewFile(uintptr(pair[1]), "network link")
	conn, err := adopt(pair[0])
	if err != nil {
		return nil, nil, errors.Join(err, guest.Close())
	}
	return &SocketLink{conn: conn.(*net.UnixConn)}, guest, nil
}

// A SocketLink is the other end of a [capture.SocketLink].
type SocketLink struct {
	conn    *net.UnixConn
	buffer  [capture.MaxMessage]byte
	control [64]byte
}

// Close closes the socket.
func (l *SocketLink) Close() error { return l.conn.Close() }

// Send implements [Link].
func (l *SocketLink) Send(m capture.Message) error {
	_, err := l.conn.Write(m.Encode())
	return err
}

// Receive implements [Link].
func (l *SocketLink) Receive() (capture.Message, net.Conn, error) {
	n, controlSize, _, _, err := l.conn.ReadMsgUnix(l.buffer[:], l.control[:])
	if errors.Is(err, unix.ECONNRESET) {
		// The sandbox ended with answers unread. What it had sent is still there.
		n, controlSize, _, _, err = l.conn.ReadMsgUnix(l.buffer[:], l.control[:])
	}
	if err != nil {
		return capture.Message{}, nil, err
	}
	conn := connectionIn(l.control[:controlSize])
	m, ok := capture.Decode(l.buffer[:n])
	if !ok {
		if conn != nil {
			conn.Close()
		}
		return m, nil, io.ErrUnexpectedEOF
	}
	return m, conn, nil
}

// connectionIn returns the TCP connection that came with a message, if any, and
// closes whatever else did.
func connectionIn(control []byte) net.Conn {
	var found net.Conn
	messages, _ := unix.ParseSocketControlMessage(control) // the kernel wrote them
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message)
		for _, fd := range fds {
			conn, err := adopt(fd)
			if _, tcp := conn.(*net.TCPConn); tcp && found == nil {
				found = conn
			} else if err == nil {
				conn.Close()
			}
		}
	}
	return found
}

// adopt turns a descriptor into a connection, or closes it.
func adopt(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return net.FileConn(file)
}
