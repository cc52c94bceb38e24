package guest

import (
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
)

// The tracer mends the calls that everyday programs make, and that the gVisor
// in Debian 12 refuses.

// automountCalls take AT_NO_AUTOMOUNT, which ls and stat always pass. It means
// nothing here, so the tracer clears it.
var automountCalls = [...]struct {
	number uintptr
	flags  int
}{{unix.SYS_STATX, 2}, {unix.SYS_NEWFSTATAT, 3}}

// terminalRequests are the ioctls of a host's terminal that the tracer answers.
// An answer gets the guest's own descriptor of it, and the caller's argument.
var terminalRequests = [...]struct {
	request uint32
	answer  func(terminal, thread int, argument uint64) error
}{
	{unix.TIOCINQ, countKeys}, // FIONREAD: Codex exits if it fails
	{unix.TCFLSH, dropKeys},   // tcflush(3), as before a password is asked for
	// A pseudo-terminal holds no output back, so tcdrain(3) has nothing to wait for.
	{unix.TCSBRK, func(int, int, uint64) error { return nil }},
	{unix.TIOCOUTQ, func(_, thread int, address uint64) error { return putInt(thread, address, 0) }},
}

func (g *guest) mendingRules() (rules []seccomp.Rule) {
	requests := []uint32{unix.TIOCSPGRP}
	if g.console != 0 {
		for _, row := range terminalRequests {
			requests = append(requests, row.request)
		}
	}
	rules = append(rules, seccomp.Ioctl(requests...))
	var stat unix.Stat_t
	if unix.Fstatat(unix.AT_FDCWD, "/", &stat, unix.AT_NO_AUTOMOUNT) == nil {
		return rules
	}
	for _, call := range automountCalls {
		rules = append(rules, seccomp.Rule{
			Call: call.number, Verdict: seccomp.IfAny(call.flags, unix.AT_NO_AUTOMOUNT, seccomp.Notify(),
				seccomp.Allow()),
		})
	}
	return rules
}

// mend changes the registers of a stopped call, and reports whether the call
// was stopped for that.
func (g *guest) mend(thread int, registers *unix.PtraceRegs) bool {
	number, args := callIn(registers)
	for _, call := range automountCalls {
		if call.number == number {
			*args[call.flags] &^= unix.AT_NO_AUTOMOUNT
			return true
		}
	}
	if number != unix.SYS_IOCTL {
		return false
	}
	if uint32(*args[1]) == unix.TIOCSPGRP {
		g.noteForeground(thread, *args[2])
		return true
	}
	file := readLink(procPath(thread, "fd/"+strconv.Itoa(int(int32(*args[0])))))
	for _, row := range terminalRequests {
		if row.request == uint32(*args[1]) && file == pathOf(g.console) {
			errno, _ := row.answer(g.console, thread, *args[2]).(unix.Errno) //nolint:errorlint // a system call's own error
			skipCall(registers, -uint64(errno))
		}
	}
	return true
}

// countKeys says 1 for any number of waiting bytes where gVisor cannot count
// them, which is never more than a read would get.
func countKeys(terminal, thread int, address uint64) error {
	count, err := unix.IoctlGetUint32(terminal, unix.TIOCINQ)
	if err != nil {
		waiting := []unix.PollFd{{Fd: int32(terminal), Events: unix.POLLIN}}
		if _, _ = unix.Poll(waiting, 0); waiting[0].Revents&unix.POLLIN != 0 {
			count = 1
		}
	}
	return putInt(thread, address, count)
}

// dropKeys sets the terminal's mode to what it is, in the way that discards input.
func dropKeys(terminal, _ int, queue uint64) error {
	switch queue {
	case unix.TCOFLUSH:
		return nil
	case unix.TCIFLUSH, unix.TCIOFLUSH:
	default:
		return unix.EINVAL
	}
	mode, err := unix.IoctlGetTermios(terminal, unix.TCGETS)
	if err == nil { // the guest is not the foreground job
		err = unix.PthreadSigmask(unix.SIG_BLOCK, &unix.Sigset_t{Val: [16]uint64{1 << (unix.SIGTTOU - 1)}}, nil)
	}
	if err != nil {
		return err
	}
	return unix.IoctlSetTermios(terminal, unix.TCSETSF, mode)
}

// putInt stores a C int in a stopped thread's memory.
func putInt(thread int, address uint64, value uint32) error {
	if _, err := unix.PtracePokeData(thread, uintptr(address), (*[4]byte)(unsafe.Pointer(&value))[:]); err != nil {
		return unix.EFAULT
	}
	return nil
}
