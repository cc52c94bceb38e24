package cgroup

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const mountPoint = "/sys/fs/cgroup"

// own says where this process may make cgroups.
type own struct {
	unified bool
	parents map[string]string // by controller
}

// Claim takes over a delegated cgroup, which it can only while this process is
// alone there. Call it before starting a child that will outlast [New].
func Claim() { findOwn() }

var findOwn = sync.OnceValue(func() own {
	found := own{parents: map[string]string{}}
	var unified string
	for line := range strings.Lines(read("/proc/self", "cgroup")) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) != 3 {
			continue
		}
		if fields[1] == "" {
			unified = filepath.Join(mountPoint, fields[2])
		}
		for name := range strings.SplitSeq(fields[1], ",") {
			if dir := filepath.Join(mountPoint, fields[1], fields[2]); isUsed(name) && unix.Access(dir, unix.W_OK) == nil {
				found.parents[name] = dir
			}
		}
	}
	if len(found.parents) > 0 || unified == "" || unix.Access(filepath.Join(unified, "cgroup.procs"), unix.W_OK) != nil {
		return found
	}

	found.unified = true
	if isDelegated(unified) {
		takeOver(unified)
	}
	for name := range strings.FieldsSeq(read(unified, "cgroup.subtree_control")) {
		found.parents[name] = unified
	}
	return found
})

func isUsed(controller string) bool {
	return controller == "memory" || controller == "cpu" || controller == "pids"
}

// isDelegated reports whether systemd handed the cgroup to this process alone,
// as `systemd-run --scope -p Delegate=yes` does.
func isDelegated(dir string) bool {
	var mark [1]byte
	n, _ := unix.Getxattr(dir, "user.delegate", mark[:])
	return n == 1 && mark[0] == '1' && strings.TrimSpace(read(dir, "cgroup.procs")) == strconv.Itoa(os.Getpid())
}

// takeOver turns on controllers below a delegated cgroup. On v2 that needs
// the cgroup to be empty, so Airlock first moves into a leaf. Whatever fails
// here is simply not turned on, and the result says how that limit was held.
func takeOver(dir string) {
	leaf := filepath.Join(dir, "supervisor")
	if os.Mkdir(leaf, 0o755) != nil || write(leaf, "cgroup.procs", "0") != nil {
		return
	}
	for name := range strings.FieldsSeq(read(dir, "cgroup.controllers")) {
		if isUsed(name) {
			_ = write(dir, "cgroup.subtree_control", "+"+name)
		}
	}
}
