package guest

import (
	"errors"
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/nofile"
	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A thread runs jobs, one at a time, on an operating system thread of its own.
type thread chan func()

func newThread() thread {
	t := make(thread, 2)
	go func() {
		runtime.LockOSThread()
		for job := range t {
			job()
		}
	}()
	return t
}

// do runs job after any that went before, and waits for it.
func (t thread) do(job func()) {
	done := make(chan struct{})
	t <- func() {
		defer close(done)
		job()
	}
	<-done
}

// A launcher is the [runner] on Linux: a thread that becomes what the commands
// should be, and forks them. Capabilities, Landlock, seccomp and affinity all
// belong to a thread, so the rest of the guest stays as it was, and no second
// helper program has to start.
type launcher struct {
	thread
	g       *guest
	id      int // the thread's
	rules   ruleset
	watcher *watcher
	woken   chan struct{}
	pauses  atomic.Int64 // odd during a pause
}

func (g *guest) newLauncher() *launcher {
	rules, err := newRuleset()
	g.must(wire.StepLandlock, err)
	return &launcher{thread: newThread(), g: g, rules: rules, woken: make(chan struct{}, 1)}
}

// beginFiltering has the thread give up what needs no file system.
func (l *launcher) beginFiltering() {
	g := l.g
	l.thread <- func() {
		g.must("set the timer slack", unix.Prctl(unix.PR_SET_TIMERSLACK, usualTimerSlack, 0, 0, 0))
		l.id, l.watcher = unix.Gettid(), newWatcher(g)
		rules := append(l.watcher.rules(), g.runtimeRules()...)
		ofAnother := seccomp.IfEqual(0, 0, seccomp.Allow(), seccomp.Notify()) // see [watcher.serve]
		rules = append(rules, seccomp.Rule{Call: unix.SYS_PRLIMIT64, Verdict: ofAnother})
		if milli := g.setup.Held.MilliCPUs; milli > 0 {
			g.must("limit the CPUs", keepCores((milli+999)/1000))
			// Programs that pin their threads carry on, on the cores that they have.
			rules = append(rules, seccomp.Rule{Call: unix.SYS_SCHED_SETAFFINITY, Verdict: seccomp.Fail(0)})
		}
		g.must("drop capabilities", dropCapabilities(g.setup.UID, g.setup.GID))
		g.must("forbid new privileges", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		var err error
		l.watcher.listener, err = seccomp.Install(seccomp.Program(rules))
		g.must(wire.StepSeccomp, err)
	}
}

// confine adds Landlock, once every mount has its rule, and starts the watcher.
func (l *launcher) confine() {
	l.g.must(wire.StepLandlock, l.rules.grant(l.g.scratch, mayRead))
	l.do(func() { // which also waits for the filter
		if !l.g.setup.Runtime { // Landlock forbids all mounting
			l.g.must(wire.StepLandlock, l.rules.enforce())
		}
	})
	go l.watcher.watch()
	go l.reap()
}

// dropCapabilities empties the thread's sets. A uid other than zero becomes its user.
func dropCapabilities(uid, gid int) error {
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) { // past the kernel's last one
			break
		}
		if err != nil {
			return err
		}
	}
	if uid != 0 {
		// The wrappers would change every thread.
		for _, call := range [][2]uintptr{
			{unix.SYS_SETGROUPS, 0}, {unix.SYS_SETRESGID, uintptr(gid)}, {unix.SYS_SETRESUID, uintptr(uid)},
		} {
			if _, _, errno := unix.RawSyscall(call[0], call[1], call[1], call[1]); errno != 0 {
				return errno
			}
		}
	}
	return clearCapabilities()
}

// clearCapabilities empties the thread's permitted set, and with it the ambient set.
func clearCapabilities() error {
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

func (l *launcher) fork(c *command) error {
	g, flags, admit := l.g, uintptr(0), func() error { return nil }
	if g.setup.Runtime {
		flags, admit = runtimeNamespaces, func() error { return admitRuntime(c.pid) }
		c.child.growDescriptors()
	}
	return c.spawn(func() (int, error) { return c.child.fork(flags) }, func(child *child) {
		for _, file := range g.cgroups {
			// Under v1, a thread that moves itself does not wait for an RCU grace period.
			child.add("join the cgroup", unix.SYS_WRITE, uintptr(file), address(child, new(byte('0'))), 1)
		}
		for resource, limit := range g.watchdog.rlimits() {
			child.add("set resource limits", unix.SYS_PRLIMIT64, 0, uintptr(resource), address(child, &limit))
		}
		child.add("set resource limits", unix.SYS_PRLIMIT64, 0, unix.RLIMIT_NOFILE, address(child, &nofile.Original))
		child.restoreSignals()
	}, admit)
}

func (l *launcher) wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

// reap waits for commands and orphans, and ends the guest after the last of them.
func (l *launcher) reap() {
	g := l.g
	for range l.woken {
		for l.reapOne() {
		}
		// Once the commands are closed no child is added, but one may just have been.
		if g.commands.closed() {
			for l.reapOne() {
			}
			g.end()
		}
	}
}

// reapOne deals with one child's change. It returns false if there is no child.
func (l *launcher) reapOne() bool {
	g := l.g
	// Look before reaping: the watchdog's count must include a command that ends.
	var info struct {
		_   [4]int32
		pid int32
		_   [27]int32
	}
	const changes = unix.WEXITED | unix.WSTOPPED | unix.WNOWAIT | unix.WALL
	err := unix.Waitid(unix.P_ALL, 0, (*unix.Siginfo)(unsafe.Pointer(&info)), changes, nil)
	if errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECHILD) {
		return errors.Is(err, unix.EINTR)
	}
	g.must("wait for a command", err)
	if g.commands.find(int(info.pid)) != nil {
		g.watchdog.checkTasks()
	}

	var status unix.WaitStatus
	pauses := l.pauses.Load()
	pid, _ := unix.Wait4(int(info.pid), &status, unix.WUNTRACED|unix.WNOHANG|unix.WALL, nil)
	switch {
	case pid <= 0:
	case !status.Stopped():
		g.reaped(pid, status)
	case pauses%2 == 0 && pauses == l.pauses.Load() && !g.watchdog.throttling.Load():
		g.stopped(pid)
	}
	return true
}
