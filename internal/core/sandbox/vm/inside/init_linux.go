package inside

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/cgroup"
	"github.com/airlock/airlock/internal/core/sandbox/inside/capture"
	"github.com/airlock/airlock/internal/core/sandbox/inside/guest"
	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/core/sandbox/uplink"
	"github.com/airlock/airlock/internal/core/sandbox/vm/mux"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmwire"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

func init() {
	if os.Getenv("AIRLOCK_ROLE") == vmwire.InitRole && os.Getpid() == 1 {
		serve()
	}
}

// relay stands between the host and the guest.
type relay struct {
	session *mux.Session
	streams []*mux.Stream
	guest   *wire.Conn

	boot  vmwire.Boot
	pipes pipes
	pause atomic.Uint32 // the id of the last request to pause
	group *cgroup.Group

	link     *uplink.SocketLink // nil without a network
	linkFile *os.File           // the guest's end, until it has it

	outputs     sync.RWMutex // each is a reader; all must reach the host before the exit does
	connections sync.WaitGroup
}

// must stops the machine if a step failed. The host reads why from the console.
func must(step string, err error) {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s%s: %v\n", vmwire.FailurePrefix, step, err)
		_ = unix.IoctlSetInt(2, unix.TCSBRK, 1) // which is tcdrain(3)
		stop()
	}
}

// stop ends the hypervisor, which is told not to start the machine again.
func stop() {
	_ = unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART)
	os.Exit(1) // and the kernel panics
}

func serve() {
	must("mount the system", enterSystem())
	must("load the drivers", loadModules(vmwire.BootModules))
	port, err := openPort()
	must("open the port", err)
	r := &relay{pipes: pipes{byID: map[uint32][]*stdio.Pipe{}}}
	r.session, r.streams = mux.New(port, mux.Machine, vmwire.Streams)
	go func() {
		_ = r.session.Receive(port) // whatever the cause, the host has gone
		stop()
	}()
	go func() {
		for r.session.Beat() == nil {
			time.Sleep(beatPause)
		}
	}()
	r.tell(vmwire.KindHello, nil)
	for {
		frame, err := vmwire.Receive(r.streams[vmwire.Control], vmwire.MaxMessage)
		must("hear the host", err)
		must("obey the host", r.obey(frame))
	}
}

func (r *relay) tell(kind wire.Kind, m wire.Message) {
	must("answer the host", vmwire.Send(r.streams[vmwire.Control], kind, m))
}

// startGuest gives the guest its own mounts and processes. The machine's
// network, which is only a loopback device, is the sandbox's.
func (r *relay) startGuest() error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pair[1])
	r.guest = wire.NewConn(pair[0])
	_, err = syscall.ForkExec(vmwire.Init, []string{wire.InitName}, &syscall.ProcAttr{
		Env:   guest.Environ(),
		Files: []uintptr{0, 1, 2, wire.InitSocket: uintptr(pair[1])},
		Sys:   &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWPID, Setsid: true},
	})
	return err
}

func (r *relay) obey(frame wire.Frame) error {
	switch frame.Kind {
	case vmwire.KindBoot:
		return r.prepare(frame)
	case vmwire.KindClock:
		var clock vmwire.Clock
		return cmp.Or(frame.Decode(&clock), setClock(clock, clockSlack))
	case vmwire.KindPiped:
		return r.passPiped(frame)
	case vmwire.KindCapture:
		var captured vmwire.Captured
		err := frame.Decode(&captured)
		if m, ok := capture.Decode(captured.Encoded); ok {
			_ = r.link.Send(m) // the guest may have just ended
		}
		return err
	case wire.KindSetup:
		return r.setUp(frame)
	case wire.KindPause:
		var request wire.Ref
		if err := frame.Decode(&request); err != nil {
			return err
		}
		r.pause.Store(request.ID)
	}
	_ = r.guest.Send(frame.Kind, vmwire.Raw(frame.Body)) // if the guest has gone, follow says why
	return nil
}

// setUp gives the guest its link to the network, and the cgroup for its commands.
func (r *relay) setUp(frame wire.Frame) error {
	var setup wire.Setup
	if err := frame.Decode(&setup); err != nil {
		return err
	}
	files := r.group.Joins()
	if setup.Cgroups = len(files); r.linkFile != nil {
		defer r.linkFile.Close()
		files = append([]int{int(r.linkFile.Fd())}, files...)
	}
	return r.guest.Send(wire.KindSetup, &setup, files...)
}

func (r *relay) prepare(frame wire.Frame) (err error) {
	if err := frame.Decode(&r.boot); err != nil {
		return err
	}
	if err := errors.Join(setClock(r.boot.Clock, 0), settle(r.boot)); err != nil {
		return err
	}
	if err := r.startGuest(); err != nil {
		return err
	}
	limits := r.boot.Limits
	r.group, err = cgroup.New(sandbox.Limits{
		Memory: sandbox.Size(limits.Memory), PIDs: limits.Tasks, CPUs: float64(limits.MilliCPUs) / 1000,
	})
	if err == nil && r.boot.Network {
		if r.link, r.linkFile, err = uplink.Pair(); err == nil {
			r.connections.Go(r.forwardCaptured)
		}
	}
	go r.follow()
	return err
}

// follow passes on the guest's messages.
func (r *relay) follow() {
	for {
		frame, err := r.guest.Receive()
		must("hear the sandbox's first process", err)
		switch frame.Kind {
		case wire.KindDone:
			r.answer(frame)
			continue
		case wire.KindExit:
			r.finish(frame)
			return
		}
		if r.tell(frame.Kind, vmwire.Raw(frame.Body)); frame.Kind == wire.KindFailure {
			return
		}
	}
}

// answer passes on the answer to a request, and ends its streams.
func (r *relay) answer(frame wire.Frame) {
	var done wire.Done
	must("read an answer", frame.Decode(&done))
	r.pipes.finish(func(id uint32) bool { return id == done.ID })
	if done.ID == r.pause.Load() {
		unix.Sync()
	} else if done.Code != 0 {
		done.Hit = cmp.Or(done.Hit, string(r.group.RecentHit()))
	}
	r.tell(wire.KindDone, &done)
}

// finish reports the end, once the host has everything else.
func (r *relay) finish(frame wire.Frame) {
	var exit wire.Done
	must("read the exit", frame.Decode(&exit))
	exit.Hit = cmp.Or(exit.Hit, string(r.group.Hit()))
	unix.Sync() // files that were written through mmap
	r.pipes.finish(func(uint32) bool { return true })
	r.outputs.Lock()
	drained := make(chan struct{})
	go func() {
		r.connections.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(lingerTime):
	}
	r.tell(wire.KindExit, &exit)
}
