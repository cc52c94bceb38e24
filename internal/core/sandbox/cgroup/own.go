package cgroup

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	mountPoint = "/sys/fs/cgroup"
	// leafName is where Airlock itself stays in a delegated cgroup.
	leafName = "supervisor"
)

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
			if dir := filepath.Join(mountPoint, fields[1], fields[2]); isUsed(name) && unix.Access(dir,
				unix.W_OK) == nil {
				found.parents[name] = dir
			}
		}
	}
	if len(found.parents) > 0 || unified == "" ||
		unix.Access(filepath.Join(unified, "cgroup.procs"), unix.W_OK) != nil {
		return found
	}

	found.unified = true
	if above := filepath.Dir(unified); isDelegated(unified, unified, os.Getpid()) {
		takeOver(unified)
	} else if filepath.Base(unified) == leafName && isDelegated(above, unified, os.Getpid(), os.Getppid()) {
		unified = above // which the Airlock that started this one has taken over
	}
	for name := range strings.FieldsSeq(read(unified, "cgroup.subtree_control")) {
		found.parents[name] = unified
	}
	return found
})

func isUsed(controller string) bool {
	return controller == "memory" || controller == "cpu" || controller == "pids"
}

// isDelegated reports whether systemd handed a cgroup over, as `systemd-run
// --scope -p Delegate=yes` does, and those processes are alone in its leaf.
func isDelegated(dir, leaf string, pids ...int) bool {
	members := strings.Fields(read(leaf, "cgroup.procs"))
	absent := func(pid int) bool { return !slices.Contains(members, strconv.Itoa(pid)) }
	var mark [1]byte
	n, _ := unix.Getxattr(dir, "user.delegate", mark[:])
	return n == 1 && mark[0] == '1' && len(members) == len(pids) && !slices.ContainsFunc(pids, absent)
}

// takeOver turns on controllers below a delegated cgroup. On v2 that needs
// the cgroup to be empty, so Airlock first moves into a leaf. Whatever fails
// here is simply not turned on, and the result says how that limit was held.
func takeOver(dir string) {
	leaf := filepath.Join(dir, leafName)
	if os.Mkdir(leaf, 0o755) != nil || write(leaf, "cgroup.procs", "0") != nil {
		return
	}
	for name := range strings.FieldsSeq(read(dir, "cgroup.controllers")) {
		if isUsed(name) {
			_ = write(dir, "cgroup.subtree_control", "+"+name)
		}
	}
}
