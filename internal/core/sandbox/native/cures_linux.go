package native

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox/wire"
)

const stepNamespaces = "make a user namespace"

// switches lists the kernel settings that take user namespaces away.
var switches = []struct{ file, off, cure string }{
	{
		"kernel/apparmor_restrict_unprivileged_userns", "1",
		"AppArmor restricts user namespaces here, as on Ubuntu 24.04: install Airlock's .deb, which has a profile " +
			"that allows them, " +
			"or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
	},
	{"kernel/unprivileged_userns_clone", "0",
		"user namespaces are turned off; run: sudo sysctl kernel.unprivileged_userns_clone=1"},
	{"user/max_user_namespaces", "0",
		"user namespaces are turned off; run: sudo sysctl user.max_user_namespaces=16384"},
}

// explain turns a refused step into an error with its cure.
func explain(step string, errno unix.Errno) error {
	if errno == 0 {
		return errors.New("the sandbox cannot " + step)
	}
	err := fmt.Errorf("the sandbox cannot %s: %w", step, errno)
	if cure := cureFor(step, errno); cure != "" {
		return hint.Wrap(err, "%s", cure)
	}
	return err
}

func cureFor(step string, errno unix.Errno) string {
	switch step {
	case stepNamespaces, wire.StepMount:
		for _, s := range switches {
			if value, _ := os.ReadFile("/proc/sys/" + s.file); strings.TrimSpace(string(value)) == s.off {
				return s.cure
			}
		}
		if idMap, _ := os.ReadFile("/proc/self/uid_map"); leavesRoot() &&
			strings.HasSuffix(strings.Join(strings.Fields(string(idMap)), " "), "0 0 1") {
			return "this user namespace has no id but the real root's, which a sandbox never runs as; start Airlock " +
				"outside it, or as an ordinary user"
		}
		switch errno {
		case unix.ENOSPC:
			return "a limit on namespaces is used up; see sysctl -a -r 'user.max_.*_namespaces', and raise it as in: " +
				"sudo sysctl user.max_user_namespaces=16384"
		case unix.EAGAIN, unix.ENOMEM:
			return "the machine is out of processes or memory; see ulimit -u"
		}
		return "user namespaces are refused here. Docker does that unless the container is started with " +
			"--security-opt seccomp=unconfined --security-opt apparmor=unconfined; so do a chroot and another sandbox"
	case wire.StepProc:
		return "a fresh procfs is refused while parts of /proc are covered, as in a container; start it with " +
			"--security-opt systempaths=unconfined (Docker) or --security-opt unmask=ALL (Podman)"
	case wire.StepLandlock:
		return "Airlock needs Linux 5.19 or later with Landlock turned on; add landlock to the lsm= list on the " +
			"kernel's command line"
	case wire.StepSeccomp:
		if errno == unix.EBUSY {
			return "another supervisor already watches this process's system calls, as in some containers and in " +
				"WSL's mirrored networking; run Airlock outside it"
		}
		return "Airlock needs Linux 5.19 or later, built with CONFIG_SECCOMP_FILTER"
	}
	return ""
}
