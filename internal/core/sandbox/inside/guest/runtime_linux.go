package guest

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

// What differs when the command is a runtime; see [wire.Setup].

// runtimeRules widens the allow-list by what it takes to build a sandbox.
func (g *guest) runtimeRules() (rules []seccomp.Rule) {
	if !g.setup.Runtime {
		return nil
	}
	for _, call := range []uintptr{
		unix.SYS_CLONE, unix.SYS_UNSHARE, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT,
	} {
		rules = append(rules, seccomp.Rule{Call: call, Verdict: seccomp.Allow()})
	}
	return rules
}

// refuseLinks ends a runtime's sandbox if a link lies on the way to one of the
// host's files. An image or an earlier run could have left it, to get files of
// its own mounted over the runtime's.
func (g *guest) refuseLinks(entry wire.Entry) {
	if !g.setup.Runtime || entry.Kind != wire.ReadOnly && entry.Kind != wire.Writable {
		return
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, entry.Target, &unix.OpenHow{
		Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
	if err == nil {
		unix.Close(fd)
	} else if errors.Is(err, unix.ELOOP) {
		g.must("place "+entry.Target,
			errors.New("a link lies on the way there\nhint: use the path that the link leads to, or start a new run"))
	}
}

// runtimeNamespaces make the command root of a user namespace below the guest's.
// There the kernel locks the guest's mounts, so what is read-only or covered stays so.
const runtimeNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS

func admitRuntime(pid int) error {
	return errors.Join(writeProc(pid, "setgroups", []byte("deny")), mapID(pid, 0, 0, unix.Geteuid(), unix.Getegid()))
}

// growDescriptors leaves a high descriptor open, so that the runtime and its
// children start with room. A process with threads waits for an RCU grace period
// whenever its table of descriptors doubles.
func (c *child) growDescriptors() {
	c.add("open a high descriptor", unix.SYS_DUP3, 0, highDescriptor) // the guest's own input is /dev/null
}

// hideMemory keeps the workload out of the guest. A runtime is kept out by its
// namespace, and its ids can be mapped only while the guest is dumpable.
func (g *guest) hideMemory() error {
	var dumpable uintptr
	if g.setup.Runtime {
		dumpable = 1
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, dumpable, 0, 0, 0)
}
