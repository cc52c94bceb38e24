package guest

import (
	"encoding/binary"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
)

// Hints name the process behind a network call under gVisor. The guest outside
// sees only gVisor's kernel make the call, so the guest inside leaves a hint
// before it lets the process go on.
type hints struct {
	socket  int
	waiting []hint // oldest first
}

type hint struct {
	call hintedCall
	by   capture.Process
	at   time.Time
}

// A hintedCall is what both guests can see of a call.
type hintedCall struct {
	number uint32
	// address is the start of its sockaddr: family, port and, for IPv4, address.
	address uint64
}

const hintSize = 8 + 4*4

// hinted describes a call, and reports whether it may reach the host's kernel.
func hinted(c *caller, number uintptr) (hintedCall, bool) {
	call, pointer := hintedCall{number: uint32(number)}, c.args[1]
	switch number {
	case unix.SYS_LISTEN:
		return call, true
	case unix.SYS_SENDTO:
		pointer = c.args[4]
	}
	call.address, _ = c.w.memory.word(pointer)
	family := uint16(call.address) // both architectures are little-endian
	return call, family == unix.AF_INET || family == unix.AF_INET6
}

func (h *hints) leave(c *caller, number uintptr) {
	call, ok := hinted(c, number)
	if !ok {
		return
	}
	by := c.announce()
	message := binary.NativeEndian.AppendUint64(make([]byte, 0, hintSize), call.address)
	for _, n := range []uint32{call.number, uint32(by.PID), uint32(by.PPID), by.Batches} {
		message = binary.NativeEndian.AppendUint32(message, n)
	}
	_ = unix.Send(h.socket, message, unix.MSG_DONTWAIT) // without it the call has no process id
}

// take returns the process that a call is made for, or zero.
func (h *hints) take(c *caller, number uintptr) capture.Process {
	h.collect()
	call, _ := hinted(c, number)
	found := -1
	for i, waiting := range h.waiting {
		// An older listen may have been on a unix socket, which stays in gVisor.
		if waiting.call == call && (found < 0 || number == unix.SYS_LISTEN) {
			found = i
		}
	}
	if found < 0 {
		return capture.Process{}
	}
	by := h.waiting[found].by
	h.waiting = slices.Delete(h.waiting, found, found+1)
	return by
}

func (h *hints) collect() {
	now := time.Now()
	var message [hintSize]byte
	field := func(i int) uint32 { return binary.NativeEndian.Uint32(message[8+4*i:]) }
	for range maxHints {
		if n, _, _ := unix.Recvfrom(h.socket, message[:], unix.MSG_DONTWAIT); n != hintSize {
			break
		}
		h.waiting = append(h.waiting, hint{
			call: hintedCall{field(0), binary.NativeEndian.Uint64(message[:])},
			by:   capture.Process{PID: int32(field(1)), PPID: int32(field(2)), Batches: field(3)},
			at:   now,
		})
	}
	for len(h.waiting) > maxHints || len(h.waiting) > 0 && now.Sub(h.waiting[0].at) > hintLife {
		h.waiting = h.waiting[1:]
	}
}
