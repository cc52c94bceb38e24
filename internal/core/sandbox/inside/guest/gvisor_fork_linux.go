package guest

import (
	"errors"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A child is the command between its fork and its execve. [syscall.ForkExec]
// has no moment at which a tracer could seize it, and a second Go program would
// take tens of milliseconds to start here. So the child shares the guest's
// memory, and makes a list of system calls that was worked out before.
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
// The name of its execve is empty.
func (c *child) failure() (name string, err error) {
	for i, s := range c.steps {
		if s.result < 0 {
			return c.names[i], unix.Errno(-s.result)
		}
	}
	return "", nil
}

// newChild plans a child that waits for a byte on gate, and then becomes the command.
func (g *guest) newChild(start wire.Start, program string, streams [3]int, filter []unix.SockFilter, gate int) (*child, error) {
	name, nameErr := syscall.BytePtrFromString(program)
	argv, argvErr := syscall.SlicePtrFromStrings(start.Argv)
	env, envErr := syscall.SlicePtrFromStrings(start.Env)
	if err := errors.Join(nameErr, argvErr, envErr); err != nil {
		return nil, err
	}
	c, uid, gid := &child{}, uintptr(g.setup.UID), uintptr(g.setup.GID)
	// Go's handlers must not run in the child. The tracer unblocks the signals after the execve.
	c.add("block signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, address(c, new(^uint64(0))), 0, signalSetSize)
	c.add("wait for the tracer", unix.SYS_READ, uintptr(gate), address(c, new(byte)), 1)
	c.add("set the command's group", unix.SYS_SETRESGID, gid, gid, gid)
	c.add("set the command's user", unix.SYS_SETRESUID, uid, uid, uid)
	for target, fd := range streams {
		c.add("hand over a stream", unix.SYS_DUP3, uintptr(fd), uintptr(target))
	}
	c.add("forbid new privileges", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	c.add(wire.StepSeccomp, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, address(c, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}))
	c.add("", unix.SYS_EXECVE, address(c, name), address(c, &argv[0]), address(c, &env[0]))
	return c, nil
}

const signalSetSize = 8

// fork starts the child in a user namespace of its own. It does so under
// another real id: gVisor counts a family of processes by the id that began it,
// and the guest's threads must not use up RLIMIT_NPROC.
func (c *child) fork() (int, error) {
	own := uintptr(unix.Getuid())
	_, _, left := unix.RawSyscall(unix.SYS_SETRESUID, own+1, sameID, sameID)
	pid := clone(unix.CLONE_VM|unix.CLONE_NEWUSER|uintptr(unix.SIGCHLD), &c.steps[0])
	_, _, back := unix.RawSyscall(unix.SYS_SETRESUID, own, sameID, sameID)
	return int(pid), errors.Join(asError(left), asError(unix.Errno(max(-pid, 0))), asError(back))
}

// startTraced forks the command, with the calling thread as its tracer.
func (g *guest) startTraced(start wire.Start, files []int) *tracer {
	g.must("enter "+start.Dir, unix.Chdir(start.Dir))
	g.watchdog = newWatchdog(g, true)
	streams := g.openStreams(start, files)
	program, err := findProgram(start.Argv[0], start.Env)
	if err != nil {
		g.end(reportFailedStart(streams[2], start.Argv[0], err))
	}

	t := &tracer{
		g: g, watcher: newWatcher(g), name: start.Argv[0], stderr: streams[2],
		tasks: map[int]bool{}, pausing: map[int]bool{}, waiting: map[int]bool{},
	}
	var gate [2]int
	g.must("make a pipe", unix.Pipe2(gate[:], unix.O_CLOEXEC))
	t.child, err = g.newChild(start, program, streams, seccomp.Traced(seccomp.Program(append(t.watcher.rules(), g.mendingRules()...))), gate[0])
	g.must("plan the command's start", err)
	pid, err := t.child.fork()
	g.must("fork the command", err)
	g.admitTraced(pid)
	t.tasks[pid] = true
	_, err = unix.Write(gate[1], []byte{0})
	g.must("release the command", err)

	for _, fd := range append(files, gate[:]...) {
		if fd != t.stderr { // which the tracer closes once the command runs
			unix.Close(fd)
		}
	}
	g.command.Store(int64(pid))
	if g.setup.Held.MilliCPUs%1000 != 0 {
		go g.watchdog.throttle()
	}
	return t
}

func (g *guest) openStreams(start wire.Start, pipes []int) (streams [3]int) {
	for i, stream := range start.Streams {
		var err error
		switch stream {
		case wire.Null:
			streams[i], err = unix.Open("/dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0)
		case wire.Pipe:
			streams[i], pipes = pipes[0], pipes[1:]
		case wire.Terminal:
			streams[i], err = unix.FcntlInt(uintptr(g.terminal), unix.F_DUPFD_CLOEXEC, 3)
			_ = unix.Fchown(g.terminal, 0, 0) // failing keeps the command from reopening it as /dev/stdout
		}
		g.must("open the command's streams", err)
	}
	return streams
}

// admitTraced does to the waiting child what it cannot do itself.
func (g *guest) admitTraced(pid int) {
	// The user's files are root's out here, and the user's own in there.
	for name, id := range map[string]int{"uid_map": g.setup.UID, "gid_map": g.setup.GID} {
		fd, err := unix.Open(procPath(pid, name), unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			_, err = unix.Write(fd, []byte(strconv.Itoa(id)+" 0 1\n"))
			unix.Close(fd)
		}
		g.must("map the command's ids", err)
	}
	g.must("give the command a process group", unix.Setpgid(pid, pid))
	if g.terminal != 0 {
		g.must("give the command the terminal", unix.IoctlSetPointerInt(g.terminal, unix.TIOCSPGRP, pid))
	}
	if tasks := uint64(g.setup.Held.Tasks); tasks > 0 {
		g.must("set resource limits", unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: tasks, Max: tasks}, nil))
	}
	g.must("trace the command", ptrace(unix.PTRACE_SEIZE, pid, traceOptions))
}
