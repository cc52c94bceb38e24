package guest

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// notification is struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	call   int32
	_      uint32
	_      uint64
	args   [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// A watchedCall is a system call that the watcher sees before it happens.
type watchedCall struct {
	number uintptr
	// verdict notifies for the arguments that matter; nil means for all.
	verdict seccomp.Verdict
	// observe returns the call's event, or nil if it has none.
	observe func(*caller) *wire.Event
}

// A watcher turns held system calls into events, and lets each go on.
type watcher struct {
	g        *guest
	listener int
	calls    []watchedCall
	memory   memory
	// shortcuts is nil under gVisor, which has neither openat2 nor mount ids.
	shortcuts *shortcuts

	identities map[int]process // by thread
	identified time.Time       // when identities was last emptied
	known      map[int]bool    // processes that the timeline has met
}

// process is a thread group and its parent.
type process struct{ pid, ppid int }

func newWatcher(g *guest) *watcher {
	calls := append(fileCalls(newReadWatch(g.setup.WatchReads, g.setup.WatchNames)), g.networkCalls()...)
	if g.setup.Runtime {
		calls = g.networkCalls()
	}
	return &watcher{g: g, calls: calls, identities: map[int]process{}, known: map[int]bool{}}
}

func (w *watcher) rules() []seccomp.Rule {
	rules := make([]seccomp.Rule, len(w.calls))
	for i, call := range w.calls {
		rules[i] = seccomp.Rule{Call: call.number, Verdict: call.verdict}
		if call.verdict == nil {
			rules[i].Verdict = seccomp.Notify()
		}
	}
	return rules
}

// watch serves notifications until the last filtered process is gone.
func (w *watcher) watch() {
	w.shortcuts = newShortcuts()
	// Since Linux 6.6 this hands the caller's core straight to the watcher and back.
	_ = unix.IoctlSetInt(w.listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	for {
		var held notification
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(w.listener), unix.SECCOMP_IOCTL_NOTIF_RECV,
			uintptr(unsafe.Pointer(&held)))
		switch errno {
		case 0:
			w.serve(&held)
		case unix.EINTR:
		case unix.ENOENT: // the caller died, and perhaps everyone else
			listener := []unix.PollFd{{Fd: int32(w.listener)}}
			if n, _ := unix.Poll(listener, 0); n > 0 {
				return
			}
		default:
			w.g.must("watch system calls", errno)
		}
	}
}

func (w *watcher) serve(held *notification) {
	reply := func(answer response) bool {
		answer.id = held.id
		_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(w.listener), unix.SECCOMP_IOCTL_NOTIF_SEND,
			uintptr(unsafe.Pointer(&answer)))
		return errno == 0
	}
	release := func(bool) bool { return reply(response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}) }
	switch {
	case int(held.thread) == w.g.launcher.id: // at work for the host
		release(false)
	case held.call != unix.SYS_PRLIMIT64:
		w.record(int(held.thread), uintptr(held.call), held.args, release)
	case unix.Tgkill(1, int(int32(held.args[0])), 0) == nil:
		// The launcher has the workload's user, and the whole guest shares its limits.
		reply(response{errno: -int32(unix.EPERM)})
	default:
		release(false)
	}
}

// record notes a held call. Release lets it go on, and reports whether it could.
func (w *watcher) record(thread int, number uintptr, args [6]uint64, release func(mayWait bool) bool) {
	w.memory.reset(thread)
	c := &caller{w: w, thread: thread, args: args}
	var event *wire.Event
	for i := range w.calls {
		if w.calls[i].number == number {
			event = w.calls[i].observe(c)
			break
		}
	}
	var forks []process
	if event != nil {
		who := w.identify(c.thread)
		event.PID, event.PPID = who.pid, who.ppid
		forks = w.introduce(who)
	}

	events := &w.g.events
	events.Lock()
	defer events.Unlock()
	released := release(c.mayWait)
	for _, fork := range forks {
		events.add(&wire.Event{Kind: "fork", PID: fork.pid, PPID: fork.ppid})
	}
	// After a failed answer the caller is dead, and its call never happened.
	if released && event != nil {
		if c.readsToo {
			events.add(&wire.Event{Kind: "read", PID: event.PID, PPID: event.PPID, Path: event.Path})
		}
		events.add(event)
	}
}

// identify returns the process that a thread belongs to.
func (w *watcher) identify(thread int) process {
	if now := time.Now(); now.Sub(w.identified) > identityAge {
		clear(w.identities)
		w.identified = now
	}
	who, ok := w.identities[thread]
	if !ok {
		who = processOf(thread)
		w.identities[thread] = who
	}
	return who
}

func processOf(thread int) process {
	status := readProc(procPath(thread, "status"))
	return process{field(status, "Tgid"), field(status, "PPid")}
}

// introduce returns who's ancestors that have had no event of their own, such
// as a subshell, oldest first. Without them the tree would fall apart.
func (w *watcher) introduce(who process) []process {
	if len(w.known) > maxKnown {
		clear(w.known)
	}
	w.known[who.pid] = true
	if who.ppid <= 1 || w.known[who.ppid] {
		return nil
	}
	parent := processOf(who.ppid)
	if parent.pid == 0 {
		return nil
	}
	return append(w.introduce(parent), parent)
}
