package guest

import (
	"errors"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

func init() {
	// The arguments belong to package os, which is not initialised yet.
	if role, _ := syscall.Getenv("AIRLOCK_ROLE"); role == wire.InitName && unix.Getpid() == 1 {
		serve()
	}
}

// guest is the state of the one sandbox that this process serves.
type guest struct {
	host    *wire.Conn
	setup   wire.Setup
	journal journal

	scratch  int   // the scratch file system's root
	writable []int // the roots of the writable mounts
	terminal int   // the command's side of the pseudo-terminal, if any

	capture  *capture.Capture // nil without a network
	hints    hints
	keys     keys // under gVisor
	launcher *launcher
	watchdog *watchdog
	command  atomic.Int64 // its pid, once it runs

	ending sync.Mutex // held from the first fatal error or the end, for ever
}

// serve answers the host until it hangs up, which takes every process in the
// PID namespace with it. That is also how a sandbox follows a killed Airlock.
func serve() {
	g := &guest{host: wire.NewConn(wire.InitSocket)}
	g.journal.host = g.host
	// Whatever Airlock inherited by mistake must not reach the command.
	g.must("close inherited descriptors", unix.CloseRange(wire.InitSocket, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC))
	resetSignals()
	for {
		frame, err := g.host.Receive()
		if err != nil {
			unix.Exit(1)
		}
		g.handle(frame)
	}
}

func (g *guest) handle(frame wire.Frame) {
	const step = "read the host's message"
	switch frame.Kind {
	case wire.KindSetup:
		g.must(step, frame.Decode(&g.setup))
		g.build(frame.Files)
	case wire.KindFile:
		var file wire.File
		g.must(step, frame.Decode(&file))
		g.must("write "+file.Path, writeFile(file.Path, file.Mode, file.Offset, file.Data))
	case wire.KindOpenTerminal:
		g.must("open a pseudo-terminal", g.openTerminal())
	case wire.KindStart:
		var start wire.Start
		g.must(step, frame.Decode(&start))
		g.start(start, frame.Files)
	case wire.KindSignal:
		var signal wire.Signal
		g.must(step, frame.Decode(&signal))
		if pid := g.command.Load(); pid != 0 {
			_ = unix.Kill(-int(pid), unix.Signal(signal.Number)) // it may have just ended
		}
	case wire.KindKill:
		killAll()
	case wire.KindMeterDisk:
		g.watchdog.meterDisk()
		patrol(g.watchdog.checkDisk)
	default:
		g.must(step, wire.ErrMalformed)
	}
}

// build raises the walls.
func (g *guest) build(files []int) {
	g.launcher = g.newLauncher()
	trees := g.takeSources()
	if id := g.setup.BecomeID; id != 0 {
		g.must("give up root", errors.Join(syscall.Setgroups(nil), syscall.Setresgid(id, id, id), syscall.Setresuid(id, id, id)))
	}
	if g.setup.UID != 0 {
		// Only this thread makes files, and it is locked while packages initialise.
		g.must("make files as the command's user", errors.Join(unix.Setfsgid(g.setup.GID), unix.Setfsuid(g.setup.UID)))
	}
	// The kernel takes as long to compile the filter as to mount everything.
	g.launcher.beginFiltering()
	g.buildFileSystem(trees)
	g.must("set the host name", unix.Sethostname([]byte("airlock")))
	g.must("bring up the loopback device", loopbackUp())
	if g.setup.Network {
		g.startCapture(files[0])
	}
	if g.setup.Network && g.setup.Runtime {
		g.hints.socket = files[1]
	}
	g.must("hide the guest's memory", g.hideMemory())
	g.launcher.confine()
	g.must("answer the host", g.host.Send(wire.KindReady, nil))
}

// must ends the sandbox if a step failed, and tells the host which.
func (g *guest) must(step string, err error) {
	if err == nil {
		return
	}
	g.ending.Lock()
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		step += ": " + err.Error()
	}
	_ = g.host.Send(wire.KindFailure, &wire.Failure{Step: step, Errno: int(errno)}) // nobody else to tell
	unix.Exit(1)
}

func loopbackUp() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}
