package guest

import (
	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// archCalls lists the older spellings of the calls in fileCalls.
func archCalls(reads readWatch) []watchedCall {
	first, second := pathArg{cwd, 0}, pathArg{cwd, 1}
	return []watchedCall{
		opens(unix.SYS_OPEN, first, reads),
		{number: unix.SYS_CREAT,
			observe: func(c *caller) *wire.Event { return c.opened(first, unix.O_WRONLY|unix.O_CREAT, reads) }},
		{number: unix.SYS_CHMOD, observe: changes(first)},
		{number: unix.SYS_MKNOD, observe: creates(first)},
		{number: unix.SYS_SYMLINK, observe: creates(second)},
		{number: unix.SYS_LINK, observe: links(first, second)},
		{number: unix.SYS_RENAME, observe: renames(first, second)},
		{number: unix.SYS_UNLINK, observe: func(c *caller) *wire.Event { return c.deleted(c.path(first), false) }},
		{number: unix.SYS_RMDIR, observe: func(c *caller) *wire.Event { return c.deleted(c.path(first), true) }},
	}
}

// callIn returns the call that a traced thread is about to make.
func callIn(r *unix.PtraceRegs) (number uintptr, args [6]*uint64) {
	return uintptr(r.Orig_rax), [6]*uint64{&r.Rdi, &r.Rsi, &r.Rdx, &r.R10, &r.R8, &r.R9}
}

// skipCall has a traced call return result without being made.
func skipCall(r *unix.PtraceRegs, result uint64) { r.Orig_rax, r.Rax = ^uint64(0), result }

// resultIn returns the result of the call that a traced thread has just made.
func resultIn(r *unix.PtraceRegs) *uint64 { return &r.Rax }

func isOpen(number uintptr) bool {
	return number == unix.SYS_OPENAT || number == unix.SYS_OPEN || number == unix.SYS_CREAT
}
