package egress

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

// A front is one port on both of the host's loopback addresses. Taking only
// one would let "localhost" mean the sandbox to some programs and a server of
// the user's to others.
type front struct {
	port      uint16
	listeners []net.Listener
	claim     io.Closer
}

// listenFront binds a port, claims it, and only then listens. So a port of
// someone else's is never claimed, nothing connects before the claim, and a
// visitor who has been waiting for the port is served at its first connection.
func listenFront(port uint16, takeClaim func(uint16) (io.Closer, error)) (*front, error) {
	v4, err := bindTCP(syscall.AF_INET, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)})
	if err != nil {
		return nil, err
	}
	defer v4.Close()
	bound, err := syscall.Getsockname(int(v4.Fd()))
	if err != nil {
		return nil, os.NewSyscallError("getsockname", err)
	}
	f, sockets := &front{port: uint16(bound.(*syscall.SockaddrInet4).Port)}, []*os.File{v4}
	switch v6, err := bindTCP(syscall.AF_INET6, &syscall.SockaddrInet6{Addr: [16]byte{15: 1}, Port: int(f.port)}); {
	case err == nil:
		defer v6.Close()
		sockets = append(sockets, v6)
	case errors.Is(err, syscall.EADDRINUSE): // any other error means a host without IPv6
		return nil, err
	}
	if f.claim, err = takeClaim(f.port); err != nil {
		return nil, err
	}
	for _, socket := range sockets {
		listener, err := listenOn(socket)
		if err != nil {
			f.close()
			return nil, err
		}
		f.listeners = append(f.listeners, listener)
	}
	return f, nil
}

// bindTCP is the first half of net.Listen, which cannot stop between the two.
func bindTCP(family int, at syscall.Sockaddr) (*os.File, error) {
	syscall.ForkLock.RLock() // macOS has no SOCK_CLOEXEC
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	syscall.CloseOnExec(fd)
	socket := os.NewFile(uintptr(fd), "socket")
	// The last server's connections may still be in TIME_WAIT.
	if err := cmp.Or(syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
		syscall.Bind(fd, at)); err != nil {
		socket.Close()
		return nil, os.NewSyscallError("bind", err)
	}
	return socket, nil
}

// listenOn is the second half. The listener has its own copy of the socket.
func listenOn(socket *os.File) (net.Listener, error) {
	if err := syscall.Listen(int(socket.Fd()), maxConnections); err != nil {
		return nil, os.NewSyscallError("listen", err)
	}
	return net.FileListener(socket)
}

func (f *front) close() {
	for _, listener := range f.listeners {
		listener.Close()
	}
	f.claim.Close()
}
