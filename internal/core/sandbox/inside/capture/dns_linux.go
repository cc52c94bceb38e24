package capture

import "golang.org/x/sys/unix"

const dnsPort = 53

// listenDNS opens one socket for every address, since some programs ignore
// resolv.conf and ask a public server. Each answer must then be sent from the
// address that its query went to, which the packet information carries.
func listenDNS(ipv6 bool) (int, error) {
	at, options := Endpoint{any4, dnsPort}, []option{{unix.SOL_IP, unix.IP_PKTINFO}}
	if ipv6 {
		at, options = Endpoint{any6, dnsPort}, []option{
			{unix.SOL_IPV6, unix.IPV6_RECVPKTINFO}, {unix.SOL_IP, unix.IP_FREEBIND},
		}
	}
	family, addr := at.sockaddr()
	socket, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return NoSocket, err
	}
	if err := enable(socket, options...); err != nil {
		return NoSocket, err
	}
	// Room for a burst of a few thousand queries, where the kernel allows it.
	_ = unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_RCVBUF, 2<<20)
	return socket, unix.Bind(socket, addr)
}

// expectQuery notes which port a process will ask from. If the socket has none
// yet, it is given one now, just as the kernel would a moment later.
func (c *Capture) expectQuery(by Process, socket int) {
	local, ok := localEndpoint(socket)
	if ok && local.Port == 0 {
		_, addr := local.sockaddr()
		_ = unix.Bind(socket, addr) // on failure the query has no process id
		local, _ = localEndpoint(socket)
	}
	c.askers[local.Port] = by
}

func (c *Capture) readQueries() {
	query := c.query[:]
	var control [64]byte
	for range batch {
		n, controlSize, _, peer, err := unix.Recvmsg(c.dns, query, control[:], 0)
		if err != nil {
			return
		}
		from, _ := endpointOf(peer)
		to := Endpoint{Port: dnsPort}
		if controlSize >= unix.CmsgLen(unix.SizeofInet4Pktinfo) {
			if info := control[unix.CmsgLen(0):]; c.ipv6 {
				to.Addr = [16]byte(info) // in6_pktinfo.ipi6_addr
			} else {
				to.Addr = mapped(info[8:12]) // in_pktinfo.ipi_addr
			}
		}
		// A query from the DNS port can only be one of our own answers.
		if from.Port != dnsPort {
			c.link.Send(Message{Kind: Asked, By: c.askers[from.Port], From: from, To: to, Data: query[:n]}, NoSocket)
		}
	}
}

func (c *Capture) writeAnswer(m Message) {
	var peer unix.Sockaddr = &unix.SockaddrInet6{Addr: m.From.Addr, Port: int(m.From.Port)}
	source := unix.PktInfo6(&unix.Inet6Pktinfo{Addr: m.To.Addr})
	if !c.ipv6 {
		_, peer = m.From.sockaddr()
		source = unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: [4]byte(m.To.Addr[12:])})
	}
	_ = unix.Sendmsg(c.dns, m.Data, source, peer, 0) // a lost answer is asked for again
}
