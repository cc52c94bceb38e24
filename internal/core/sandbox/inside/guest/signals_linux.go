package guest

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Before Linux 6.12, Landlock does not keep the workload from signalling the
// guest. So no signal may end it.

// The handlers that are none.
const (
	sigDefault = 0
	sigIgnore  = 1
)

var (
	// dumpingSignals end Go's runtime. With the default action, the kernel
	// always drops them when they are sent to a PID 1 from inside.
	dumpingSignals = [...]unix.Signal{
		unix.SIGQUIT, unix.SIGILL, unix.SIGTRAP, unix.SIGABRT, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSYS,
	}
	// endingSignals are not dropped while the main thread blocks them, as it does
	// in any handler. Go leaves 32 and 34 to C libraries, without a handler.
	endingSignals = [...]unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGPIPE, unix.SIGTERM, unix.SIGSTKFLT, 32, 34}
)

// resetSignals takes Go's handlers off the signals on which it would exit, and
// off SIGCHLD, which would only wake it.
func resetSignals() {
	setAction(sigDefault, dumpingSignals[:]...)
	setAction(sigIgnore, endingSignals[:]...)
	setAction(sigDefault, unix.SIGCHLD)
}

// defaultSignals has a child drop what it would inherit of that.
func (c *child) defaultSignals(signals ...unix.Signal) {
	action := address(c, &[4]uint64{sigDefault})
	for _, signal := range signals {
		c.add("reset the signals", unix.SYS_RT_SIGACTION, uintptr(signal), action, 0, signalSetSize)
	}
}

// restoreSignals has a child drop Go's handlers too, and then unblock every signal.
func (c *child) restoreSignals() {
	var all []unix.Signal
	for signal := unix.Signal(1); signal <= 8*signalSetSize; signal++ {
		if signal != unix.SIGKILL && signal != unix.SIGSTOP {
			all = append(all, signal)
		}
	}
	c.defaultSignals(all...)
	c.add("unblock the signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, address(c, new(uint64)), 0, signalSetSize)
}

func setAction(handler uint64, signals ...unix.Signal) {
	action := [4]uint64{handler} // struct sigaction
	for _, signal := range signals {
		// It fails only for an invalid signal.
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0,
			signalSetSize, 0, 0)
	}
}
