package guest

import (
	"errors"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A child is a command between its fork and its execve. It shares the guest's
// memory, and makes a list of system calls that was worked out before.
//
// [syscall.ForkExec] would not do. It has no moment at which a tracer could
// seize the child, and it holds up the garbage collector until the execve, which
// in turn waits for the watcher.
type child struct {
	steps []step
	names []string // of the steps, for a failure
	keep  []any    // what the steps point to
}

// A step is a system call. Its layout is known to [clone].
type step struct {
	number uintptr
	args   [4]uintptr
	result int64 // minus the error, if it failed
}

// clone starts a process that takes the steps until one fails, and then exits.
// It touches no stack. The result is its pid, or minus the error.
func clone(flags uintptr, first *step) int64

const signalSetSize = 8

func (c *child) add(name string, number uintptr, args ...uintptr) {
	s := step{number: number}
	copy(s.args[:], args)
	c.steps, c.names = append(c.steps, s), append(c.names, name)
}

// address returns a pointer as an argument, and keeps what it points to.
func address[T any](c *child, p *T) uintptr {
	c.keep = append(c.keep, p)
	return uintptr(unsafe.Pointer(p))
}

// failure returns the step at which a child that has ended failed, if it did.
func (c *child) failure() wire.Failure {
	for i, s := range c.steps {
		if s.result < 0 {
			return wire.Failure{Step: c.names[i], Errno: int(-s.result)}
		}
	}
	return wire.Failure{}
}

// fork starts the child with every signal blocked, since Go's handlers must not
// run in it. The calling goroutine is locked to its thread.
func (c *child) fork(flags uintptr) (int, error) {
	all, before := unix.Sigset_t{Val: [16]uint64{^uint64(0)}}, unix.Sigset_t{}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return 0, err
	}
	pid := clone(flags|unix.CLONE_VM|uintptr(unix.SIGCHLD), &c.steps[0])
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) // as valid as the call above
	return int(pid), asError(unix.Errno(max(-pid, 0)))
}

// spawn forks a command. The child waits for admit, which does to it what it
// cannot do itself, and takes the steps that confine adds just before its execve.
//
// The main command stays in the guest's session, so that its process group is no
// orphan and Ctrl-Z can stop it. Any other leads a session of its own.
func (c *command) spawn(fork func() (int, error), confine func(*child), admit func() error) error {
	program, programErr := syscall.BytePtrFromString(c.program)
	dir, dirErr := syscall.BytePtrFromString(c.Dir)
	argv, argvErr := syscall.SlicePtrFromStrings(c.Argv)
	env, envErr := syscall.SlicePtrFromStrings(c.Env)
	var gate [2]int
	if err := errors.Join(programErr, dirErr, argvErr, envErr); err != nil {
		return err
	}
	if err := unix.Pipe2(gate[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	defer closeAll(gate[:]...)

	child := &c.child
	tty, hasTTY := c.tty()
	child.add("wait for the guest", unix.SYS_READ, uintptr(gate[0]), address(child, new(byte)), 1)
	if !c.Main {
		child.add("start a session", unix.SYS_SETSID)
	}
	if !c.Main && hasTTY {
		child.add("take the terminal", unix.SYS_IOCTL, uintptr(tty), unix.TIOCSCTTY)
	}
	for target, fd := range c.streams {
		child.add("hand over a stream", unix.SYS_DUP3, uintptr(fd), uintptr(target))
	}
	confine(child)
	child.add("enter "+c.Dir, unix.SYS_CHDIR, address(child, dir))
	child.add(wire.StepExec, unix.SYS_EXECVE, address(child, program), address(child, &argv[0]),
		address(child, &env[0]))

	var err error
	if c.pid, err = fork(); err != nil {
		return err
	}
	if c.Main {
		err = unix.Setpgid(c.pid, c.pid)
	}
	if c.Main && hasTTY && err == nil {
		err = unix.IoctlSetPointerInt(tty, unix.TIOCSPGRP, c.pid)
	}
	if err == nil {
		err = admit()
	}
	if err == nil {
		_, err = unix.Write(gate[1], []byte{0})
	}
	if err != nil {
		_ = unix.Kill(c.pid, unix.SIGKILL) // it waits at the gate, so it is there
	}
	return err
}

// mapID gives a child's user namespace one user and one group.
func mapID(pid, uid, gid, outerUID, outerGID int) error {
	line := func(inner, outer int) []byte { return []byte(strconv.Itoa(inner) + " " + strconv.Itoa(outer) + " 1\n") }
	return errors.Join(writeProc(pid, "uid_map", line(uid, outerUID)), writeProc(pid, "gid_map", line(gid, outerGID)))
}

func writeProc(pid int, name string, text []byte) error {
	fd, err := unix.Open(procPath(pid, name), unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_, err = unix.Write(fd, text)
	return err
}
