package capture

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Call is a system call that a thread has begun and the kernel has paused.
type Call struct {
	By Process
	// Holder is the process that has the socket: By itself, or the kernel in user space that By runs on.
	Holder int
	Thread int
	Number int
	Args   [6]uint64
}

// Notice must be told of each connect, listen, and sendto with an address,
// before the call goes on. It ignores all others.
func (c *Capture) Notice(call Call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch call.Number {
	case unix.SYS_CONNECT:
		c.addressing(call, call.Args[1], call.Args[2])
	case unix.SYS_SENDTO:
		c.addressing(call, call.Args[4], call.Args[5])
	case unix.SYS_LISTEN:
		c.listening(call)
	}
}

func (call Call) fd() int { return int(int32(call.Args[0])) }

// addressing prepares for a call that names a destination. The process can
// change that once it has been read, and so confuse the record of its own id;
// where a connection really goes is learnt from the kernel.
func (c *Capture) addressing(call Call, pointer, size uint64) {
	var raw [unix.SizeofSockaddrInet6]byte
	length := min(int(uint32(size)), len(raw))
	local := []unix.Iovec{{Base: &raw[0], Len: uint64(length)}}
	n, err := unix.ProcessVMReadv(call.Thread, local, []unix.RemoteIovec{{Base: uintptr(pointer), Len: length}}, 0)
	if err != nil {
		c.startRedirect() // whatever it is, it must work
		return
	}
	to, ok := parseSockaddr(raw[:n])
	if !ok || to.inside() && to.Port != dnsPort && !c.opened[to.Port] {
		return
	}
	kind := unix.SOCK_STREAM
	if socket, err := borrow(call.Holder, call.fd()); err == nil {
		defer unix.Close(socket)
		kind, _ = unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE) // 0 if it is no socket
		if kind == unix.SOCK_DGRAM && to.Port == dnsPort {
			c.expectQuery(call.By, socket)
		}
	}
	if kind == unix.SOCK_STREAM {
		c.expectConnection(attempt{call.By, call.Holder, call.fd(), to, time.Now()})
	}
}

// borrow returns a copy of one of a process's descriptors.
func borrow(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return NoSocket, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}

// originalDestination asks connection tracking where a redirected connection
// was meant to go.
func originalDestination(socket int, ipv4 bool) (Endpoint, bool) {
	const soOriginalDst = 80 // the same number in both families
	level := unix.SOL_IPV6
	if ipv4 {
		level = unix.SOL_IP
	}
	var raw [unix.SizeofSockaddrInet6]byte
	size := uint32(len(raw))
	_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(socket), uintptr(level), soOriginalDst,
		uintptr(unsafe.Pointer(&raw)), uintptr(unsafe.Pointer(&size)), 0)
	if errno != 0 {
		return Endpoint{}, false
	}
	return parseSockaddr(raw[:])
}
