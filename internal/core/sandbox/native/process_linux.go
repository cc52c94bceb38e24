package native

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/cgroup"
	"github.com/airlock/airlock/internal/core/sandbox/inside/guest"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// guestCapabilities are held in the sandbox's own user namespace only.
var guestCapabilities = []uintptr{
	unix.CAP_SYS_ADMIN,               // mounts and the host name
	unix.CAP_SETUID, unix.CAP_SETGID, // to leave uid 0
	unix.CAP_SETPCAP,                              // to empty the command's bounding set
	unix.CAP_SYS_PTRACE,                           // to read a held call's arguments
	unix.CAP_DAC_OVERRIDE,                         // to measure folders whatever their mode
	unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, // the loopback device, and capture
}

// process is the guest, as seen from the host.
type process struct {
	pid  int
	conn *wire.Conn

	mu     sync.Mutex
	pidfd  int // -1 once closed
	reaped bool
}

// startGuest runs this program again, as PID 1 of new namespaces.
func startGuest() (*process, error) {
	cgroup.Claim()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	defer unix.Close(pair[1])
	null, err := unix.Open("/dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		unix.Close(pair[0])
		return nil, fmt.Errorf("cannot start a sandbox: /dev/null: %w", err)
	}
	defer unix.Close(null)

	defer loosenTimers()()
	p := &process{conn: wire.NewConn(pair[0])}
	p.pid, err = syscall.ForkExec("/proc/self/exe", []string{wire.InitName}, &syscall.ProcAttr{
		Env:   guest.Environ(),
		Files: padDescriptors(uintptr(null), uintptr(null), uintptr(null), uintptr(pair[1])), // the last is wire.InitSocket
		Sys: &syscall.SysProcAttr{
			// Go would copy this whole process, so that the child can wait for its ids.
			// The guest needs none until it is spoken to, and gets them while it starts.
			Cloneflags:  namespaces | unix.CLONE_VM | unix.CLONE_VFORK,
			AmbientCaps: guestCapabilities,
			Setsid:      true, // away from the user's terminal
			PidFD:       &p.pidfd,
		},
	})
	if err != nil {
		p.conn.Close()
		errno, _ := errors.AsType[syscall.Errno](err)
		return nil, explain(stepNamespaces, errno)
	}
	if err := p.mapIDs(); err != nil {
		p.kill()
		errno, _ := errors.AsType[syscall.Errno](err)
		return nil, errors.Join(explain(stepNamespaces, errno), p.close())
	}
	return p, nil
}

// loosenTimers gives this thread [guest.TimerSlack], for a child to inherit, until restore is called.
func loosenTimers() (restore func()) {
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, guest.TimerSlack, 0, 0, 0) // the guest works without
	return func() {
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) // zero is what the thread began with
		runtime.UnlockOSThread()
	}
}

// padDescriptors pads a child's descriptors with closed ones, so that the kernel enlarges
// its table before it has threads. Afterwards that takes an RCU grace period,
// which is longer than a whole start, and the guest holds one descriptor a mount.
func padDescriptors(files ...uintptr) []uintptr {
	const room, closed = 130, ^uintptr(0) // the table doubles, to 256
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil || limit.Cur < 2*room {
		return files
	}
	return append(files, slices.Repeat([]uintptr{closed}, room)...)
}

// mapIDs gives the guest's namespace its one user and one group.
func (p *process) mapIDs() error {
	uid, gid := layout.InsideIDs()
	hostUID, hostGID := sandbox.Owner()
	setgroups := "deny"
	if leavesRoot() {
		setgroups = "allow" // so that root's groups can be dropped
	}
	for _, file := range [][2]string{
		{"uid_map", fmt.Sprintln(uid, hostUID, 1)}, {"setgroups", setgroups},
		{"gid_map", fmt.Sprintln(gid, hostGID, 1)},
	} {
		fd, err := unix.Open(fmt.Sprint("/proc/", p.pid, "/", file[0]), unix.O_WRONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		_, err = unix.Write(fd, []byte(file[1]))
		if unix.Close(fd); err != nil {
			return err
		}
	}
	return nil
}

// leavesRoot reports whether the guest starts as root and must become [sandbox.Owner].
func leavesRoot() bool {
	uid, _ := sandbox.Owner()
	return uid != unix.Geteuid()
}

func (p *process) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = unix.PidfdSendSignal(p.pidfd, unix.SIGKILL, nil, 0) // it may be gone already
}

// reap waits for the guest to end, and reports whether it has. The kernel lets
// a PID 1 be reaped only when its namespace is empty, so this is the proof,
// from outside, that nothing survived.
func (p *process) reap() bool {
	waiting := []unix.PollFd{{Fd: int32(p.pidfd), Events: unix.POLLIN}}
	for deadline := time.Now().Add(reapTime); !p.reaped && time.Now().Before(deadline); {
		if n, _ := unix.Poll(waiting, int(reapTime.Milliseconds())); n > 0 {
			_, err := unix.Wait4(p.pid, nil, 0, nil)
			p.reaped = !errors.Is(err, unix.EINTR)
		}
	}
	return p.reaped
}

func (p *process) close() error {
	var err error
	if !p.reap() {
		err = hint.Wrap(fmt.Errorf("process %d of the sandbox does not end", p.pid),
			"it may be stuck on a disk or a network file system")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	unix.Close(p.pidfd)
	p.pidfd = -1
	return errors.Join(err, p.conn.Close())
}
