package guest

import (
	"errors"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// Exit codes for a command that did not start, as shells have them.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// openTerminal makes a pseudo-terminal and sends its master side to the host.
// The guest leads the terminal's session, so that the command's process group
// is not an orphan and Ctrl-Z can stop it.
func (g *guest) openTerminal() error {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Open("/dev/pts/ptmx", flags, 0)
	if err != nil {
		return err
	}
	defer unix.Close(master)
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return err
	}
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, flags)
	if errno != 0 {
		return errno
	}
	g.terminal = int(peer)
	if err := unix.IoctlSetInt(g.terminal, unix.TIOCSCTTY, 0); err != nil {
		return err
	}
	return g.host.Send(wire.KindTerminal, nil, master)
}

// start runs the command, and leaves a goroutine to see it to its end.
func (g *guest) start(start wire.Start, files []int) {
	g.must("enter "+start.Dir, unix.Chdir(start.Dir))
	attributes := &syscall.ProcAttr{Env: start.Env, Sys: &syscall.SysProcAttr{Setpgid: true}}
	cgroups := files
	for _, stream := range start.Streams {
		fd := g.terminal
		switch stream {
		case wire.Pipe:
			fd, cgroups = cgroups[0], cgroups[1:]
		case wire.Null:
			var err error
			fd, err = unix.Open("/dev/null", unix.O_RDWR|unix.O_CLOEXEC, 0)
			g.must("open /dev/null", err)
		case wire.Terminal:
			attributes.Sys.Foreground, attributes.Sys.Ctty = true, g.terminal
		}
		attributes.Files = append(attributes.Files, uintptr(fd))
	}
	if g.setup.Runtime {
		g.asRuntime(attributes)
	}
	var threads []int
	if start.JoinByThread {
		threads, cgroups = cgroups, nil
	}

	g.watchdog = newWatchdog(g, start.MeterLater)
	g.launcher.admit <- func(pid int) {
		ignoreSignals()
		g.must("set resource limits", g.watchdog.setRlimits(pid))
		for _, file := range cgroups {
			_, err := unix.Write(file, []byte(strconv.Itoa(pid)))
			g.must("join the cgroup", err)
		}
	}
	pid, err := g.launcher.launch(start, attributes, threads)
	if err != nil {
		g.end(reportFailedStart(int(attributes.Files[2]), start.Argv[0], err))
	}
	for _, fd := range files {
		unix.Close(fd) // or a reader of the command's output would never see its end
	}
	g.command.Store(int64(pid))
	g.watchdog.start()
	go func() { g.end(g.await(pid)) }()
}

func reportFailedStart(stderr int, name string, err error) int {
	code, cause := exitCannotRun, err.Error()
	switch {
	case errors.Is(err, unix.ENOENT):
		code, cause = exitNotFound, "not found inside the sandbox"
	case errors.Is(err, unix.ENOEXEC):
		cause = "not a program\nhint: a script needs a first line such as #!/bin/sh"
	}
	_, _ = unix.Write(stderr, []byte("airlock: cannot run "+strconv.Quote(name)+": "+cause+"\n")) // the code says it too
	return code
}

// await reaps orphans until the command has ended, and returns its exit code.
func (g *guest) await(command int) int {
	for {
		// Look before reaping: the watchdog's last count must include the command.
		var info struct {
			_   [4]int32
			pid int32
			_   [27]int32
		}
		err := unix.Waitid(unix.P_ALL, 0, (*unix.Siginfo)(unsafe.Pointer(&info)), unix.WEXITED|unix.WSTOPPED|unix.WNOWAIT|unix.WALL, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		g.must("wait for the command", err)
		if int(info.pid) == command {
			g.watchdog.checkTasks()
		}

		var status unix.WaitStatus
		var usage unix.Rusage
		pid, _ := unix.Wait4(int(info.pid), &status, unix.WUNTRACED|unix.WNOHANG|unix.WALL, &usage)
		switch {
		case pid != command:
		case status.Exited():
			return status.ExitStatus()
		case status.Signaled():
			return 128 + int(status.Signal())
		case g.terminal != 0 && !g.watchdog.throttling.Load():
			g.must("answer the host", g.host.Send(wire.KindStopped, nil))
		}
	}
}

// end kills what is left, reports, and exits.
func (g *guest) end(code int) {
	killAll()
	for {
		if _, err := unix.Wait4(-1, nil, unix.WALL, nil); errors.Is(err, unix.ECHILD) {
			break
		}
	}
	if g.capture != nil {
		g.capture.Flush()
	}
	hit := g.watchdog.finish()
	g.ending.Lock()
	g.journal.close()
	_ = g.host.Send(wire.KindExit, &wire.Exit{Code: code, Hit: hit}) // nobody else to tell
	unix.Exit(0)
}

// killAll kills every process in the namespace but the guest. A fork cannot
// outrun it: the kernel signals them all under one lock.
func killAll() {
	_ = unix.Kill(-1, unix.SIGKILL) // fails only when there is none
}
