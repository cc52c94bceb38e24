package capture

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// The sandbox's own addresses. It needs some besides the loopback's, or
// getaddrinfo with AI_ADDRCONFIG concludes that there is no network.
var (
	own4      = [16]byte{10: 0xff, 0xff, 198, 18, 0, 1}
	own6      = [16]byte{0x20, 0x01, 0x00, 0x02, 15: 1}
	loopback4 = [16]byte{10: 0xff, 0xff, 127, 0, 0, 1}
	loopback6 = [16]byte{15: 1}
	any4      = [16]byte{10: 0xff, 0xff}
	any6      = [16]byte{}
)

func mapped(v4 []byte) [16]byte {
	addr := any4
	copy(addr[12:], v4)
	return addr
}

func (e Endpoint) is4() bool { return [12]byte(e.Addr[:]) == [12]byte(any4[:]) }

// inside reports whether a connection to e stays in the sandbox.
func (e Endpoint) inside() bool {
	switch e.Addr {
	case own4, own6, loopback6, any4, any6:
		return true
	}
	return e.is4() && e.Addr[12] == 127
}

func (e Endpoint) sockaddr() (family int, addr unix.Sockaddr) {
	if e.is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: [4]byte(e.Addr[12:]), Port: int(e.Port)}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: e.Addr, Port: int(e.Port)}
}

func endpointOf(addr unix.Sockaddr) (e Endpoint, ok bool) {
	switch addr := addr.(type) {
	case *unix.SockaddrInet4:
		return Endpoint{mapped(addr.Addr[:]), uint16(addr.Port)}, true
	case *unix.SockaddrInet6:
		return Endpoint{addr.Addr, uint16(addr.Port)}, true
	}
	return e, false
}

// localEndpoint fails for a socket that is not an internet one.
func localEndpoint(socket int) (Endpoint, bool) {
	addr, _ := unix.Getsockname(socket) // nil on failure
	return endpointOf(addr)
}

// parseSockaddr reads a struct sockaddr_in or sockaddr_in6.
func parseSockaddr(raw []byte) (e Endpoint, ok bool) {
	if len(raw) < 8 {
		return e, false
	}
	switch family, port := binary.NativeEndian.Uint16(raw), binary.BigEndian.Uint16(raw[2:]); {
	case family == unix.AF_INET:
		return Endpoint{mapped(raw[4:8]), port}, true
	case family == unix.AF_INET6 && len(raw) >= 24:
		return Endpoint{[16]byte(raw[8:]), port}, true
	}
	return e, false
}

// listenTCP can listen at an address that no interface has.
func listenTCP(at Endpoint) (int, error) {
	family, addr := at.sockaddr()
	socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return NoSocket, err
	}
	err = enable(socket, option{unix.SOL_SOCKET, unix.SO_REUSEADDR}, option{unix.SOL_IP, unix.IP_FREEBIND})
	if err == nil {
		err = unix.Bind(socket, addr)
	}
	if err == nil {
		err = unix.Listen(socket, backlog)
	}
	if err != nil {
		unix.Close(socket)
		return NoSocket, err
	}
	return socket, nil
}

type option struct{ level, name int }

func enable(socket int, options ...option) error {
	for _, o := range options {
		if err := unix.SetsockoptInt(socket, o.level, o.name, 1); err != nil {
			return err
		}
	}
	return nil
}
