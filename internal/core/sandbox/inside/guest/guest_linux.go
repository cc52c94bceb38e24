package guest

import (
	"errors"
	"sync"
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
	host   *wire.Conn
	setup  wire.Setup
	events eventQueue

	scratch  int   // the scratch file system's root
	writable []int // the roots of the writable mounts
	cgroups  []int // see [wire.Setup.Cgroups]
	console  int   // under gVisor, the host's terminal, if it was given one

	capture  *capture.Capture // nil without a network
	hints    hints
	keys     keys // under gVisor
	launcher *launcher
	runner   runner
	files    files
	watchdog *watchdog
	commands commands
	resume   func() // during a pause

	ending sync.Mutex // held from the first fatal error or the end, for ever
}

// serve answers the host until it hangs up, which takes every process in the
// PID namespace with it. That is also how a sandbox follows a killed Airlock.
func serve() {
	g := &guest{host: wire.NewConn(wire.InitSocket)}
	g.events.host = g.host
	// Whatever Airlock inherited by mistake must not reach the command.
	g.must("close inherited descriptors", unix.CloseRange(wire.InitSocket, ^uint(0)>>32, unix.CLOSE_RANGE_CLOEXEC))
	resetSignals()
	g.obey()
}

// obey handles the host's messages. None of them waits for the workload.
func (g *guest) obey() {
	for {
		frame, err := g.host.Receive()
		if err != nil {
			unix.Exit(1)
		}
		g.handle(frame)
	}
}

// decode returns a frame's message.
func decode[M any, P interface {
	*M
	wire.Message
}](g *guest, frame wire.Frame) (m M) {
	g.must("read the host's message", frame.Decode(P(&m)))
	return m
}

func (g *guest) handle(frame wire.Frame) {
	switch frame.Kind {
	case wire.KindSetup:
		g.setup = decode[wire.Setup](g, frame)
		g.build(frame.Files)
	case wire.KindFile:
		file := decode[wire.File](g, frame)
		g.must("write "+file.Path, writeFile(file.Path, file.Mode, file.Offset, file.Data))
	case wire.KindStart:
		g.start(decode[wire.Start](g, frame), frame.Files)
	case wire.KindSignal:
		signal := decode[wire.Signal](g, frame)
		g.commands.with(signal.ID, func(c *command) { c.signal(unix.Signal(signal.Number)) })
	case wire.KindResize:
		resize := decode[wire.Resize](g, frame)
		g.commands.with(resize.ID, func(c *command) { c.terminal.resize(resize.Size) })
	case wire.KindCancel:
		g.commands.with(decode[wire.Ref](g, frame).ID, (*command).kill)
	case wire.KindFileOp:
		go g.serveFile(decode[wire.FileOp](g, frame), frame.Files[0])
	case wire.KindPause:
		g.pause(decode[wire.Ref](g, frame))
	case wire.KindResume:
		g.unpause()
	case wire.KindKill:
		g.commands.close(&wire.Done{Code: 128 + int(unix.SIGKILL)})
		killAll()
		g.unpause()
		g.runner.wake()
	case wire.KindMeterDisk:
		g.watchdog.meterDisk()
	case wire.KindKey:
		if group, err := unix.IoctlGetUint32(g.console, unix.TIOCGPGRP); err == nil {
			g.keys.press(int(group), unix.Signal(decode[wire.Signal](g, frame).Number))
		}
	default:
		g.must("read the host's message", wire.ErrMalformed)
	}
}

// build raises the walls.
func (g *guest) build(descriptors []int) {
	g.launcher, g.watchdog = g.newLauncher(), newWatchdog(g)
	g.runner, g.files = g.launcher, files{do: g.launcher.do, open: openWithoutMagic}
	g.cgroups = descriptors[len(descriptors)-g.setup.Cgroups:]
	trees := g.takeSources()
	if id := g.setup.BecomeID; id != 0 {
		g.must("give up root", errors.Join(syscall.Setgroups(nil), syscall.Setresgid(id, id, id),
			syscall.Setresuid(id, id, id)))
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
		g.startCapture(descriptors[0])
	}
	if g.setup.Network && g.setup.Runtime {
		g.hints.socket = descriptors[1]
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
	g.tell(wire.KindFailure, new(failure(step, err)))
	unix.Exit(1)
}

// failure describes a step's error, and is zero for nil.
func failure(step string, err error) wire.Failure {
	if err == nil {
		return wire.Failure{}
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		step += ": " + err.Error()
	}
	return wire.Failure{Step: step, Errno: int(errno)}
}

// tell sends a message. If the host is gone, [guest.obey] is about to end the sandbox.
func (g *guest) tell(kind wire.Kind, m wire.Message) { _ = g.host.Send(kind, m) }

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
