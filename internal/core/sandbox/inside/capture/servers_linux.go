package capture

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// listening reports a TCP server. It makes the call itself first, which changes
// nothing for the process, to learn whether it works and which port it gets.
func (c *Capture) listening(call Call) {
	socket, err := borrow(call.Holder, call.fd())
	if err != nil {
		return
	}
	defer unix.Close(socket)
	at, internet := localEndpoint(socket)
	if !internet {
		return
	}
	if c.servers[at.Port] != nil || len(c.servers) == maxServers {
		c.sweepServers() // a restart is a new server
	}
	if unix.Listen(socket, int(int32(call.Args[1]))) != nil {
		return
	}
	at, _ = localEndpoint(socket)
	known := c.servers[at.Port]
	if slices.Contains(known, at) || len(known) == maxServers || known == nil && len(c.servers) == maxServers {
		return
	}
	c.servers[at.Port] = append(known, at)
	c.keepTime()
	if known == nil {
		c.link.Send(Message{Kind: Listening, By: call.By, To: at}, NoSocket)
	}
}

// sweepServers reports the ports whose sockets have all been closed. On a
// kernel that cannot list sockets, they stay until the sandbox ends.
func (c *Capture) sweepServers() {
	if len(c.servers) == 0 {
		return
	}
	open, err := listeners(c.ipv6)
	if err != nil {
		return
	}
	for port, servers := range c.servers {
		c.servers[port] = slices.DeleteFunc(servers, func(at Endpoint) bool { return !open[at] })
		if len(c.servers[port]) == 0 {
			delete(c.servers, port)
			c.link.Send(Message{Kind: Stopped, To: Endpoint{Port: port}}, NoSocket)
		}
	}
}

// listeners lists where TCP sockets listen, through sock_diag(7).
func listeners(ipv6 bool) (map[Endpoint]bool, error) {
	const (
		stateListen = 10 // TCP_LISTEN
		idSize      = 48 // struct inet_diag_sockid
	)
	socket, err := openNetlink(unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(socket)
	found := map[Endpoint]bool{}
	collect := func(message []byte) { // a struct inet_diag_msg
		at := Endpoint{[16]byte(message[8:]), binary.BigEndian.Uint16(message[4:])}
		if message[0] == unix.AF_INET {
			at.Addr = mapped(message[8:12])
		}
		found[at] = true
	}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		dump := request(unix.SOCK_DIAG_BY_FAMILY, unix.NLM_F_DUMP, []byte{family, unix.IPPROTO_TCP, 0, 0},
			native32(1<<stateListen), make([]byte, idSize))
		if err := exchange(socket, collect, dump); err != nil && (family == unix.AF_INET || ipv6) {
			return nil, err
		}
	}
	return found, nil
}

// dial connects to the newest server on a port.
func (c *Capture) dial(port uint16) int {
	servers := c.servers[port]
	if len(servers) == 0 {
		return NoSocket
	}
	// The kernel takes the unspecified address to mean the loopback.
	family, addr := servers[len(servers)-1].sockaddr()
	socket, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return NoSocket
	}
	if err := unix.Connect(socket, addr); err != nil && err != unix.EINPROGRESS {
		unix.Close(socket)
		return NoSocket
	}
	return socket
}
