package guest

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

const traceOptions = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXEC |
	unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE

// A tracer holds calls for the watcher under gVisor, which has no seccomp
// notifications. A process that gets away from it gains nothing: without a
// tracer, every watched call fails.
type tracer struct {
	g       *guest
	watcher *watcher
	tasks   map[int]bool // every live thread
	pausing map[int]bool // threads that have just been given the watchdog's SIGSTOP
	waiting map[int]bool // threads whose next call is one that was waiting, and starts again

	// These report a command that did not start. Stderr is -1 once it has.
	child  *child
	name   string
	stderr int
}

func ptrace(request uintptr, thread int, data uintptr) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(thread), 0, data, 0, 0)
	return asError(errno)
}

// trace serves every thread until the command has ended, kills the rest, and
// returns the command's exit code.
func (t *tracer) trace() (code int) {
	command, ended := int(t.g.command.Load()), false
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.ECHILD) && ended:
			return code
		}
		t.g.must("wait for the command", err)
		switch {
		case status.Stopped():
			t.count(thread)
			if ended { // gVisor's kill can miss a child that is being forked
				_ = unix.Kill(thread, unix.SIGKILL)
			}
			t.resume(thread, status)
		case thread == command:
			code, ended = t.exitCode(status), true
			killAll()
		default:
			delete(t.tasks, thread)
			delete(t.pausing, thread)
			delete(t.waiting, thread)
			t.g.keys.ended(thread)
		}
	}
}

// count notices that RLIMIT_NPROC is reached.
func (t *tracer) count(thread int) {
	t.tasks[thread] = true
	if limit := t.g.setup.Held.Tasks; limit > 0 && len(t.tasks) >= limit {
		t.g.watchdog.report("pids")
	}
}

// resume lets a stopped thread go on, as ptrace(2) describes for each kind of
// stop. A request fails only if the thread has been killed since.
func (t *tracer) resume(thread int, status unix.WaitStatus) {
	signal, event := unix.Signal(status>>8&0xff), int(status>>16)
	pausing := t.pausing[thread]
	delete(t.pausing, thread)
	if (event == 0 || event == unix.PTRACE_EVENT_STOP) && restartCutCall(thread) {
		t.waiting[thread] = true
	}
	switch {
	case event == 0:
		if signal == unix.SIGSTOP && signalIsOwn(thread) {
			t.pausing[thread] = true
		}
		t.g.keys.delivered(thread, signal)
		_ = ptrace(unix.PTRACE_CONT, thread, uintptr(signal))
	case event == unix.PTRACE_EVENT_SECCOMP:
		t.serve(thread)
	case event == unix.PTRACE_EVENT_STOP && signal == unix.SIGTRAP:
		_ = ptrace(unix.PTRACE_CONT, thread, 0)
	case event == unix.PTRACE_EVENT_STOP:
		_ = ptrace(unix.PTRACE_LISTEN, thread, 0)
		// Debian's gVisor forgets a SIGCONT that comes while the tracer holds the SIGSTOP.
		if pausing && !t.g.watchdog.paused.Load() {
			_ = unix.Kill(thread, unix.SIGCONT)
		}
		if g := t.g; thread == int(g.command.Load()) && g.terminal != 0 && !pausing && !g.watchdog.throttling.Load() {
			g.must("answer the host", g.host.Send(wire.KindStopped, nil))
		}
	case event == unix.PTRACE_EVENT_EXEC:
		if former, err := unix.PtraceGetEventMsg(thread); err == nil && int(former) != thread {
			delete(t.tasks, int(former))
		}
		t.g.keys.executed(thread)
		if t.stderr >= 0 { // the command has started
			_ = ptraceMask(unix.PTRACE_SETSIGMASK, thread, new(uint64))
			unix.Close(t.stderr)
			t.stderr = -1
		}
		release(thread)
	default: // a fork
		release(thread)
	}
}

// signalIsOwn reports whether the guest sent the signal for which a thread is
// stopped. gVisor names the sender by its thread.
func signalIsOwn(thread int) bool {
	var info struct { // siginfo_t, as kill(2) fills it
		_      [16]byte
		sender int32
		_      [108]byte
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(thread), 0, uintptr(unsafe.Pointer(&info)), 0, 0)
	return errno == 0 && unix.Tgkill(unix.Getpid(), int(info.sender), 0) == nil
}

// serve deals with a call that the filter has stopped.
func (t *tracer) serve(thread int) {
	waiting := t.waiting[thread]
	delete(t.waiting, thread)
	var registers unix.PtraceRegs
	if unix.PtraceGetRegs(thread, &registers) != nil {
		return
	}
	if t.g.mend(thread, &registers) {
		_ = unix.PtraceSetRegs(thread, &registers) // or the call fails as it would have
		release(thread)
		return
	}
	number, args := callIn(&registers)
	t.watcher.record(thread, number, [6]uint64{*args[0], *args[1], *args[2], *args[3], *args[4], *args[5]}, func(mayWait bool) bool {
		if mayWait || waiting {
			return releaseToWait(thread)
		}
		return release(thread)
	})
}

func (t *tracer) exitCode(status unix.WaitStatus) int {
	if step, err := t.child.failure(); step != "" {
		t.g.must(step, err)
	} else if err != nil {
		return reportFailedStart(t.stderr, t.name, err)
	}
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
