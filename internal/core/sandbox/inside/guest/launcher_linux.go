package guest

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// A launcher is a thread that becomes what the command should be, and forks
// it. Capabilities, Landlock, seccomp, affinity and v1 cgroups all belong to a
// thread, so the rest of the guest stays as it was, and no second helper
// program has to start.
type launcher struct {
	g       *guest
	rules   ruleset
	jobs    chan func()
	watcher *watcher
	// admit runs once on the command's process, held at its first execve.
	admit chan func(pid int)
}

func (g *guest) newLauncher() *launcher {
	rules, err := newRuleset()
	g.must(wire.StepLandlock, err)
	l := &launcher{g: g, rules: rules, jobs: make(chan func(), 2), admit: make(chan func(int), 1)}
	go func() {
		runtime.LockOSThread() // and never unlocked, so the thread ends with this goroutine
		for job := range l.jobs {
			job()
		}
	}()
	return l
}

// do runs job on the launcher's thread, after any that went before, and waits for it.
func (l *launcher) do(job func()) {
	done := make(chan struct{})
	l.jobs <- func() {
		defer close(done)
		job()
	}
	<-done
}

// beginFiltering has the thread give up what needs no file system.
func (l *launcher) beginFiltering() {
	g := l.g
	l.jobs <- func() {
		l.watcher = newWatcher(g)
		rules := append(l.watcher.rules(), g.runtimeRules()...)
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
		for _, call := range [][2]uintptr{{unix.SYS_SETGROUPS, 0}, {unix.SYS_SETRESGID, uintptr(gid)}, {unix.SYS_SETRESUID, uintptr(uid)}} {
			if _, _, errno := unix.RawSyscall(call[0], call[1], call[1], call[1]); errno != 0 {
				return errno
			}
		}
	}
	// Emptying the permitted set empties the ambient set too.
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

// launch forks the command, and ends the launcher's thread. Threads lists
// cgroup files for that thread to join first.
func (l *launcher) launch(start wire.Start, attributes *syscall.ProcAttr, threads []int) (pid int, err error) {
	program, err := findProgram(start.Argv[0], start.Env)
	if err != nil {
		return 0, err
	}
	l.do(func() {
		for _, file := range threads {
			// A thread that moves itself does not wait for an RCU grace period.
			_, err := unix.Write(file, []byte("0"))
			l.g.must("join the cgroup", err)
		}
		// This thread keeps its processor until execve returns, and the watcher
		// must run before it does. So the guest needs GOMAXPROCS above one and
		// no collection meanwhile; see [Environ].
		pid, err = syscall.ForkExec(program, start.Argv, attributes)
	})
	close(l.jobs)
	return pid, err
}

// Environ returns the environment with which a guest must be started.
func Environ() []string {
	return []string{"AIRLOCK_ROLE=" + wire.InitName, "GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=24MiB"}
}

// findProgram searches the command's PATH as execvp(3) does.
func findProgram(name string, env []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	var path string
	if i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PATH=") }); i >= 0 {
		path = env[i][len("PATH="):]
	}
	for dir := range strings.SplitSeq(path, ":") {
		if dir == "" {
			dir = "."
		}
		if isProgram(dir + "/" + name) {
			return dir + "/" + name, nil
		}
	}
	return "", unix.ENOENT
}

func isProgram(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Mode&0o111 != 0
}
