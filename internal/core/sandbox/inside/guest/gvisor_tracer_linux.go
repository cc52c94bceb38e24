package guest

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const traceOptions = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXEC |
	unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE

// A tracer is the [runner] under gVisor, which has no seccomp notifications, and
// holds calls for the watcher. A process that gets away from it gains nothing: without a
// tracer, every watched call fails.
type tracer struct {
	g        *guest
	watcher  *watcher
	tasks    map[int]bool // every live thread
	pausing  map[int]bool // threads that have just been given the watchdog's SIGSTOP
	waiting  map[int]bool // threads whose next call is one that was waiting, and starts again
	starting map[int]bool // commands before their first execve

	jobs thread // for the tracer's thread, between two waits
	mu   sync.Mutex
	idle bool // it has no children, so it waits for a job and not for them
}

func newTracer(g *guest) *tracer {
	return &tracer{
		g: g, watcher: newWatcher(g), jobs: make(thread, 8), idle: true,
		tasks: map[int]bool{}, pausing: map[int]bool{}, waiting: map[int]bool{}, starting: map[int]bool{},
	}
}

// post hands the tracer's thread a job. Only a child can end its wait for
// children, so one is forked that exits at once.
func (t *tracer) post(job func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs <- job
	if !t.idle {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		bell := child{steps: exitAtOnce}
		_, err := bell.fork(0)
		t.g.must("wake the tracer", err)
	}
	t.idle = false
}

var exitAtOnce = []step{{number: unix.SYS_EXIT_GROUP}}

func (t *tracer) do(job func()) {
	done := make(chan struct{})
	t.post(func() {
		defer close(done)
		job()
	})
	<-done
}

func (t *tracer) wake() {
	if t.g.commands.closed() {
		go t.post(func() {})
	}
}

// pause has every thread stop for the tracer, which then attends to none. The
// workload sees no signal.
func (t *tracer) pause() (resume func(), err error) {
	still, over := make(chan error), make(chan struct{})
	t.post(func() {
		for thread := range t.tasks {
			_ = ptrace(unix.PTRACE_INTERRUPT, thread, 0) // it may have just ended
		}
		still <- awaitStill(func() bool {
			return slices.ContainsFunc(listProcesses(), func(p stat) bool { return p.pid != 1 && !isStill(p, false) })
		})
		<-over
	})
	return func() { close(over) }, <-still
}

func ptrace(request uintptr, thread int, data uintptr) error {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, request, uintptr(thread), 0, data, 0, 0)
	return asError(errno)
}

// trace serves every thread, and ends the guest after the last of them.
func (t *tracer) trace() {
	g := t.g
	for {
		for len(t.jobs) > 0 {
			(<-t.jobs)()
		}
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case errors.Is(err, unix.ECHILD):
			t.rest()
		case err != nil:
			g.must("wait for a command", err)
		case status.Stopped():
			t.count(thread)
			if g.commands.closed() { // gVisor's kill can miss a child that is being forked
				_ = unix.Kill(thread, unix.SIGKILL)
			}
			t.resume(thread, status)
		default:
			for _, set := range []map[int]bool{t.tasks, t.pausing, t.waiting, t.starting} {
				delete(set, thread)
			}
			g.keys.ended(thread)
			g.reaped(thread, status)
		}
	}
}

// rest waits for a job while there are no children.
func (t *tracer) rest() {
	if t.g.commands.closed() {
		t.g.end()
	}
	t.mu.Lock()
	t.idle = len(t.jobs) == 0
	t.mu.Unlock()
	(<-t.jobs)()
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
		if !pausing && !t.g.watchdog.throttling.Load() {
			t.g.stopped(thread)
		}
	case event == unix.PTRACE_EVENT_EXEC:
		if former, err := unix.PtraceGetEventMsg(thread); err == nil && int(former) != thread {
			delete(t.tasks, int(former))
		}
		t.g.keys.executed(thread)
		if t.starting[thread] {
			_ = ptraceMask(unix.PTRACE_SETSIGMASK, thread, new(uint64))
			delete(t.starting, thread)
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
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GETSIGINFO, uintptr(thread), 0,
		uintptr(unsafe.Pointer(&info)), 0, 0)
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
	t.watcher.record(thread, number, [6]uint64{
		*args[0], *args[1], *args[2], *args[3], *args[4], *args[5],
	}, func(mayWait bool) bool {
		if mayWait || waiting {
			return releaseToWait(thread)
		}
		return release(thread)
	})
}
