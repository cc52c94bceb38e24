package guest

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// fork starts a command in a user namespace of its own, with this thread as its tracer.
func (t *tracer) fork(c *command) error {
	g := t.g
	if c.Console {
		_ = unix.Fchown(g.console, 0, 0) // failing keeps the command from reopening it as /dev/stdout
	}
	return c.spawn(c.child.forkAsAnother, func(child *child) {
		uid, gid := uintptr(g.setup.UID), uintptr(g.setup.GID)
		filter := seccomp.Traced(seccomp.Program(append(t.watcher.rules(), g.mendingRules()...)))
		program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		child.add("set the command's group", unix.SYS_SETRESGID, gid, gid, gid)
		child.add("set the command's user", unix.SYS_SETRESUID, uid, uid, uid)
		child.defaultSignals(endingSignals[:]...) // the tracer unblocks them all after the execve
		child.add("forbid new privileges", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
		child.add(wire.StepSeccomp, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, address(child, program))
	}, func() error {
		// The user's files are root's out here, and the user's own in there.
		err := mapID(c.pid, g.setup.UID, g.setup.GID, 0, 0)
		if tasks := uint64(g.setup.Held.Tasks); tasks > 0 {
			err = errors.Join(err, unix.Prlimit(c.pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: tasks, Max: tasks}, nil))
		}
		if c.terminal != nil {
			c.terminal.editor.foreground.Store(int64(c.pid))
		}
		t.tasks[c.pid], t.starting[c.pid] = true, true
		return errors.Join(err, ptrace(unix.PTRACE_SEIZE, c.pid, traceOptions))
	})
}

// forkAsAnother forks under another real id: gVisor counts a family of processes
// by the id that began it, and the guest's threads must not use up RLIMIT_NPROC.
func (c *child) forkAsAnother() (int, error) {
	own := uintptr(unix.Getuid())
	_, _, left := unix.RawSyscall(unix.SYS_SETRESUID, own+1, sameID, sameID)
	pid, err := c.fork(unix.CLONE_NEWUSER)
	_, _, back := unix.RawSyscall(unix.SYS_SETRESUID, own, sameID, sameID)
	return pid, errors.Join(asError(left), err, asError(back))
}
