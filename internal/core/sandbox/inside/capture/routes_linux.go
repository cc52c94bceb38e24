package capture

import "golang.org/x/sys/unix"

// loopbackIndex is the same in every network namespace.
const loopbackIndex = 1

// addRoutes makes every address local, and reports whether IPv6 works too:
//
//	ip address add 198.18.0.1/32 dev lo
//	ip route add local default dev lo src 198.18.0.1 table local
func addRoutes() (ipv6 bool, err error) {
	socket, err := openNetlink(unix.NETLINK_ROUTE)
	if err != nil {
		return false, err
	}
	defer unix.Close(socket)
	source := attribute(unix.RTA_PREFSRC, own4[12:])
	if err := exchange(socket, ignore, newAddress(unix.AF_INET, own4[12:]),
		newRoute(unix.AF_INET, source)); err != nil {
		return false, err
	}
	return exchange(socket, ignore, newAddress(unix.AF_INET6, own6[:]), newRoute(unix.AF_INET6, nil)) == nil, nil
}

func newAddress(family byte, addr []byte) []byte {
	ifaddrmsg := append([]byte{
		family, byte(8 * len(addr)), unix.IFA_F_NODAD, unix.RT_SCOPE_UNIVERSE,
	}, native32(loopbackIndex)...)
	return request(unix.RTM_NEWADDR, unix.NLM_F_CREATE, ifaddrmsg, attribute(unix.IFA_LOCAL, addr))
}

func newRoute(family byte, source []byte) []byte {
	rtmsg := []byte{
		family, 0, 0, 0, unix.RT_TABLE_LOCAL, unix.RTPROT_BOOT, unix.RT_SCOPE_HOST, unix.RTN_LOCAL, 0, 0, 0, 0,
	}
	return request(unix.RTM_NEWROUTE, unix.NLM_F_CREATE, rtmsg, attribute(unix.RTA_OIF, native32(loopbackIndex)),
		source)
}
