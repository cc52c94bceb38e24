// Package seccomp holds the allow-list of system calls and assembles it into a
// filter. It is part of the guest, and imports as little.
package seccomp

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Verdict is the code that decides one system call. Every path through it returns.
type Verdict []unix.SockFilter

// Offsets in struct seccomp_data.
const (
	offsetNumber = 0
	offsetArch   = 4
	offsetArgs   = 16
)

// lastCall bounds the table. Calls past it, the x32 ABI's too, do not exist inside.
const lastCall = 511

func ret(action uint32) Verdict { return Verdict{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// Allow lets the call through.
func Allow() Verdict { return ret(unix.SECCOMP_RET_ALLOW) }

// Notify holds the call until the listener has seen it.
func Notify() Verdict { return ret(unix.SECCOMP_RET_USER_NOTIF) }

// Fail answers the call with errno, or with success if that is zero.
func Fail(errno unix.Errno) Verdict { return ret(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// IfEqual decides by whether an argument's low 32 bits, which are all that the
// kernel reads of an int, equal value.
func IfEqual(arg int, value uint32, then, otherwise Verdict) Verdict {
	return slices.Insert(branch(unix.BPF_JEQ, value, then, otherwise), 0, load(offsetArgs+8*uint32(arg)))
}

// IfAny decides by whether an argument has any of the bits set.
func IfAny(arg int, bits uint32, then, otherwise Verdict) Verdict {
	return slices.Insert(branch(unix.BPF_JSET, bits, then, otherwise), 0, load(offsetArgs+8*uint32(arg)))
}

// branch compares the accumulator with k.
func branch(comparison uint16, k uint32, then, otherwise Verdict) Verdict {
	test := unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: k}
	if len(then) <= 0xff {
		test.Jf = uint8(len(then))
		return slices.Concat(Verdict{test}, then, otherwise)
	}
	// A conditional jump has eight bits, so it goes by way of a long one.
	test.Jt = 1
	long := unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA, K: uint32(len(then))}
	return slices.Concat(Verdict{test, long}, then, otherwise)
}

// A Rule replaces the allow-list's verdict on one call.
type Rule struct {
	Call    uintptr
	Verdict Verdict
}

// span is a run of calls, from first to the next span's, with one verdict.
type span struct {
	first   uint32
	verdict Verdict
}

// Program assembles the allow-list, with rules over it, as a binary search.
func Program(rules []Rule) []unix.SockFilter {
	var table [lastCall + 1]Verdict
	denied, absent, allowed := Fail(unix.EPERM), Fail(unix.ENOSYS), Allow()
	for call := range table {
		table[call] = denied
		// A library falls back on an older call only after ENOSYS.
		if call >= unix.SYS_PIDFD_SEND_SIGNAL {
			table[call] = absent
		}
	}
	for _, group := range append(allowList[:], archAllowList[:]...) {
		for _, call := range group.calls {
			table[call] = allowed
		}
	}
	for _, rule := range append(narrowed(), rules...) {
		table[rule.Call] = rule.Verdict
	}

	var spans []span
	for call, verdict := range table {
		if call == 0 || !slices.Equal(verdict, table[call-1]) {
			spans = append(spans, span{uint32(call), verdict})
		}
	}
	// Another ABI numbers its calls differently, so none of them is allowed.
	native := slices.Insert(search(spans), 0, load(offsetNumber))
	return slices.Insert(branch(unix.BPF_JEQ, auditArch, native, absent), 0, load(offsetArch))
}

func search(spans []span) Verdict {
	if len(spans) == 1 {
		return spans[0].verdict
	}
	middle := len(spans) / 2
	return branch(unix.BPF_JGE, spans[middle].first, search(spans[middle:]), search(spans[:middle]))
}

// Traced changes a program to stop for a tracer where it would notify a listener.
func Traced(program []unix.SockFilter) []unix.SockFilter {
	notify, trace := Notify()[0], ret(unix.SECCOMP_RET_TRACE)[0]
	for i := range program {
		if program[i] == notify {
			program[i] = trace
		}
	}
	return program
}

// Install filters the calling thread and its future children, and returns the
// descriptor on which their notifications arrive.
func Install(program []unix.SockFilter) (listener int, err error) {
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	// Without WAIT_KILLABLE_RECV, any signal would fail a held call with EINTR.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}
