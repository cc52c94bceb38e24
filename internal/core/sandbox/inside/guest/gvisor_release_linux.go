package guest

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// gVisor queues a signal for a thread that is held at a ptrace event, but does
// not tell the thread when it goes on. These two ways to let it go make it look.

// release has the thread stop once more after its call. From that stop, unlike
// an event's, it goes on by way of its signals.
func release(thread int) bool {
	_ = ptrace(unix.PTRACE_INTERRUPT, thread, 0)
	return ptrace(unix.PTRACE_CONT, thread, 0) == nil
}

// releaseToWait is for a call that may wait, which [release] would cut short.
// Unblocking a signal makes gVisor look for it. That leaves queued a SIGSTOP,
// and a signal that comes between the last two requests.
func releaseToWait(thread int) bool {
	var mask uint64
	if ptraceMask(unix.PTRACE_GETSIGMASK, thread, &mask) == nil {
		_ = ptraceMask(unix.PTRACE_SETSIGMASK, thread, new(^uint64(0)))
		_ = ptraceMask(unix.PTRACE_SETSIGMASK, thread, &mask)
	}
	return ptrace(unix.PTRACE_CONT, thread, 0) == nil
}

// restartable is the kernel's ERESTARTSYS: the call starts again, unless a
// handler without SA_RESTART runs first.
const restartable = unix.Errno(512)

// restartCutCall has an open that a thread's stop has cut short start again, as
// on Linux: gVisor would fail a FIFO's with EINTR. It reports whether an open or
// a sendto is about to start again.
func restartCutCall(thread int) bool {
	var registers unix.PtraceRegs
	if unix.PtraceGetRegs(thread, &registers) != nil {
		return false
	}
	number, _ := callIn(&registers)
	result, again := resultIn(&registers), restartable
	if isOpen(number) && unix.Errno(-*result) == unix.EINTR {
		*result = -uint64(again)
		_ = unix.PtraceSetRegs(thread, &registers) // or the call fails as it would have
	}
	return (isOpen(number) || number == unix.SYS_SENDTO) && unix.Errno(-*result) == again
}

func ptraceMask(request uintptr, thread int, mask *uint64) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(thread), signalSetSize,
		uintptr(unsafe.Pointer(mask)), 0, 0)
	return asError(errno)
}
