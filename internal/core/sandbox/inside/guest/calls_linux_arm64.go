package guest

import "golang.org/x/sys/unix"

// archCalls is empty: arm64 never had the older spellings.
func archCalls(readWatch) []watchedCall { return nil }

// callIn returns the call that a traced thread is about to make.
func callIn(r *unix.PtraceRegs) (number uintptr, args [6]*uint64) {
	return uintptr(r.Regs[8]), [6]*uint64{&r.Regs[0], &r.Regs[1], &r.Regs[2], &r.Regs[3], &r.Regs[4], &r.Regs[5]}
}

// skipCall has a call that gVisor stopped return result without being made.
func skipCall(r *unix.PtraceRegs, result uint64) { r.Regs[8], r.Regs[0] = ^uint64(0), result }

// resultIn returns the result of the call that a traced thread has just made.
func resultIn(r *unix.PtraceRegs) *uint64 { return &r.Regs[0] }

func isOpen(number uintptr) bool { return number == unix.SYS_OPENAT }
