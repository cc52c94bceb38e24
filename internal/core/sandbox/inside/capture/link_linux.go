package capture

import "golang.org/x/sys/unix"

// SocketLink is a [Link] over a SOCK_SEQPACKET Unix socket, for a sandbox on
// the host's own kernel. Sockets travel as descriptors, so their bytes never
// pass through this process.
type SocketLink int

// Send implements [Link].
func (l SocketLink) Send(m Message, socket int) {
	var rights []byte
	if socket != NoSocket {
		defer unix.Close(socket)
		rights = unix.UnixRights(socket)
	}
	for unix.Sendmsg(int(l), m.Encode(), rights, nil, unix.MSG_NOSIGNAL) == unix.EINTR {
		continue
	}
}

// Receive implements [Link].
func (l SocketLink) Receive() (Message, bool) {
	var buffer [MaxMessage]byte
	n, _, err := unix.Recvfrom(int(l), buffer[:], unix.MSG_DONTWAIT)
	if err != nil {
		return Message{}, false
	}
	return Decode(buffer[:n])
}

// FD implements [Link].
func (l SocketLink) FD() int { return int(l) }
