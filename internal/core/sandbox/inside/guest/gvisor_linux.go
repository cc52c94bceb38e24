package guest

import (
	"errors"
	"path"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// Under gVisor the file system is already built, by a guest outside. This one
// starts the commands and watches them. It has an id of its own, which keeps the
// workload from signalling it.

func init() {
	if role, _ := syscall.Getenv("AIRLOCK_ROLE"); role == wire.GVisorRole && unix.Getpid() == 1 {
		serveOnGVisor()
	}
}

// GVisorEnviron is [Environ] for a guest under gVisor.
func GVisorEnviron() []string {
	return []string{
		"AIRLOCK_ROLE=" + wire.GVisorRole, "GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=24MiB",
		// Each of these costs system calls, which are dear here.
		"GODEBUG=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0,decoratemappings=0",
	}
}

func serveOnGVisor() {
	g := &guest{}
	socket, err := 0, actAsOwner()
	if address, ok := syscall.Getenv(wire.SocketVariable); ok && err == nil {
		if g.console, err = unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 3); err == nil {
			socket, err = awaitHost(address)
		}
	}
	if err != nil {
		_, _ = unix.Write(2, []byte("the guest cannot start: "+err.Error()+"\n")) // nobody else to tell
		unix.Exit(1)
	}
	g.host = wire.NewConn(socket)
	g.events.host = g.host
	g.must("wait on the socket", unix.SetNonblock(socket, false))
	resetSignals()
	g.must("keep /dev from the command", unix.Chown("/dev", unix.Getuid(), -1))
	inspect, readPage = g.inspectOnGVisor, readPageOnGVisor
	g.setUpOnGVisor().trace()
}

// sameID tells setresuid(2) to leave an id as it is.
const sameID = ^uintptr(0)

// actAsOwner has this thread, which is locked while packages initialise, make
// files as the user. To gVisor, the user's files are root's.
func actAsOwner() error {
	_, _, group := unix.RawSyscall(unix.SYS_SETRESGID, sameID, 0, sameID)
	_, _, user := unix.RawSyscall(unix.SYS_SETRESUID, sameID, 0, sameID)
	return errors.Join(asError(group), asError(user))
}

// awaitHost returns the host's connection to a socket at address.
func awaitHost(address string) (int, error) {
	listener, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(listener)
	if err := errors.Join(unix.Bind(listener, &unix.SockaddrUnix{Name: address}),
		unix.Listen(listener, 1)); err != nil {
		return -1, err
	}
	if _, err := unix.Write(1, []byte{0}); err != nil {
		return -1, err
	}
	for {
		socket, _, errno := unix.Syscall6(unix.SYS_ACCEPT4, uintptr(listener), 0, 0, unix.SOCK_CLOEXEC, 0, 0)
		if errno != unix.EINTR {
			return int(socket), errors.Join(asError(errno), unix.Unlink(address))
		}
	}
}

// setUpOnGVisor takes the host's first message.
func (g *guest) setUpOnGVisor() *tracer {
	frame, err := g.host.Receive()
	if err != nil {
		unix.Exit(1)
	}
	if g.setup = decode[wire.Setup](g, frame); g.setup.Network {
		g.hints.socket = frame.Files[0]
	}
	t := newTracer(g)
	// The links of /proc lead to nothing here that the workload could not reach itself.
	owner := sync.OnceValue(func() thread {
		owner := newThread()
		owner.do(func() { g.must("take the workload's rights", errors.Join(actAsOwner(), clearCapabilities())) })
		return owner
	})
	g.runner, g.watchdog, g.files = t, newWatchdog(g), files{do: func(job func()) { owner().do(job) }, open: unix.Open}
	g.tell(wire.KindReady, nil)
	// Files that come before the first command are written by this thread, as the user.
	for frame, err = g.host.Receive(); err == nil && frame.Kind == wire.KindFile; frame, err = g.host.Receive() {
		g.handle(frame)
	}
	if err != nil {
		unix.Exit(1)
	}
	go func() {
		g.handle(frame)
		g.obey()
	}()
	return t
}

// inspectOnGVisor does without openat2, and without statfs's flags.
func (g *guest) inspectOnGVisor(name string, follow bool) (location, bool) {
	if strings.HasPrefix(path.Clean(name), "/proc/") { // which would lead to the guest's own files
		return location{}, false
	}
	flags := unix.O_PATH | unix.O_CLOEXEC
	if !follow {
		flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Open(name, flags, 0)
	if err != nil {
		return location{}, false
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return location{}, false
	}
	found := location{path: pathOf(fd), kind: stat.Mode & unix.S_IFMT, readOnly: true}
	for _, entry := range g.setup.Entries { // each comes after those above it
		if rest, ok := strings.CutPrefix(found.path, entry.Target); ok && (rest == "" || rest[0] == '/') {
			found.readOnly = entry.Kind != wire.Writable && entry.Kind != wire.Scratch
		}
	}
	return found, true
}

// readPageOnGVisor does without process_vm_readv.
func readPageOnGVisor(thread int, start uint64, page *[pageSize]byte) bool {
	fd, err := unix.Open(procPath(thread, "mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	n, _ := unix.Pread(fd, page[:], int64(start))
	return n == pageSize
}
