// Package cgroup holds a sandbox's limits with control groups, v1 or v2, where
// Airlock is allowed to make them. It makes them only below its own.
package cgroup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/filelock"
	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	prefix = "airlock-"
	// cpuPeriod is the kernel's default, in microseconds.
	cpuPeriod = 100_000
)

// A Group is the cgroups of one sandbox: one on v2, one a controller on v1.
type Group struct {
	unified bool
	held    map[sandbox.Limit]string // limit → its cgroup's folder
	dirs    []*filelock.Lock         // locked while in use, so that a sweep leaves them
	joins   []*os.File

	counting sync.Mutex
	counts   map[sandbox.Limit]string // of breaches, at the last [Group.RecentHit]
}

// setting is a value for one of a cgroup's files.
type setting struct {
	file, value string
	optional    bool // absent when the kernel does not account for swap
}

// controller describes how one limit is held and how a breach shows.
type controller struct {
	limit    sandbox.Limit
	name     string
	settings []setting
	// The line that starts with counter, in the file events, counts breaches.
	events, counter string
}

func controllers(limits sandbox.Limits, unified bool) []controller {
	memory, quota := strconv.FormatInt(int64(limits.Memory), 10), strconv.Itoa(int(limits.CPUs*cpuPeriod))
	all := []controller{
		{sandbox.Memory, "memory", []setting{
			{"memory.limit_in_bytes", memory, false}, {"memory.memsw.limit_in_bytes", memory, true},
		}, "memory.oom_control", "oom_kill "},
		{sandbox.CPUs, "cpu", []setting{{"cpu.cfs_quota_us", quota, false}}, "", ""},
		{sandbox.PIDs, "pids", []setting{{"pids.max", strconv.Itoa(limits.PIDs), false}}, "pids.events", "max "},
	}
	if unified {
		all[0].settings, all[0].events = []setting{
			{"memory.max", memory, false}, {"memory.swap.max", "0", true},
		}, "memory.events"
		all[1].settings = []setting{{"cpu.max", quota + " " + strconv.Itoa(cpuPeriod), false}}
	}
	return all
}

// New makes cgroups for as many of the limits as it may. The others are the
// caller's to hold; see [Group.Holds].
func New(limits sandbox.Limits) (*Group, error) {
	own := findOwn()
	g := &Group{unified: own.unified, held: map[sandbox.Limit]string{}, counts: map[sandbox.Limit]string{}}
	wanted := map[sandbox.Limit]bool{
		sandbox.Memory: limits.Memory > 0, sandbox.CPUs: limits.CPUs > 0, sandbox.PIDs: limits.PIDs > 0,
	}
	made := map[string]string{}
	for _, c := range controllers(limits, own.unified) {
		parent := own.parents[c.name]
		if parent == "" || !wanted[c.limit] {
			continue
		}
		if made[parent] == "" {
			dir, err := g.make(parent)
			if err != nil {
				return nil, errors.Join(fmt.Errorf("cannot make a cgroup: %w", err), g.Close())
			}
			made[parent] = dir
		}
		for _, s := range c.settings {
			err := write(made[parent], s.file, s.value)
			if err != nil && (!s.optional || !errors.Is(err, os.ErrNotExist)) {
				return nil, errors.Join(fmt.Errorf("cannot set the limit on %s: %w", c.limit, err), g.Close())
			}
		}
		g.held[c.limit] = made[parent]
	}
	return g, nil
}

func (g *Group) make(parent string) (string, error) {
	// A sweep takes this lock alone, so it never finds a cgroup made and not yet locked.
	guard, err := filelock.Folder(parent).Wait(context.Background(), filelock.Shared)
	if err != nil {
		return "", err
	}
	defer guard.Close()
	path := filepath.Join(parent, prefix+strconv.FormatUint(rand.Uint64(), 36))
	if err := os.Mkdir(path, 0o755); err != nil {
		return "", err
	}
	dir, err := filelock.Folder(path).Wait(context.Background(), filelock.Exclusive)
	if err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	g.dirs = append(g.dirs, dir)
	name := "tasks"
	if g.unified {
		name = "cgroup.procs"
	}
	join, err := open(filepath.Join(path, name), syscall.O_WRONLY)
	if err == nil {
		g.joins = append(g.joins, join)
	}
	return path, err
}

// Holds returns the name of the mechanism that holds a limit, or "".
func (g *Group) Holds(limit sandbox.Limit) string {
	switch {
	case g.held[limit] == "":
		return ""
	case g.unified:
		return "cgroup2"
	}
	return "cgroup1"
}

// Joins returns the files to which a newcomer writes "0". They stay the group's.
func (g *Group) Joins() (fds []int) {
	for _, join := range g.joins {
		fds = append(fds, int(join.Fd()))
	}
	return fds
}

// Hit returns the limit that the kernel had to enforce, if any.
func (g *Group) Hit() sandbox.Limit { return g.hitSince(map[sandbox.Limit]string{}) }

// RecentHit is [Group.Hit] for the time since its own last call.
func (g *Group) RecentHit() sandbox.Limit {
	g.counting.Lock()
	defer g.counting.Unlock()
	return g.hitSince(g.counts)
}

func (g *Group) hitSince(counts map[sandbox.Limit]string) (hit sandbox.Limit) {
	for _, c := range controllers(sandbox.Limits{}, g.unified) {
		if g.held[c.limit] == "" || c.events == "" {
			continue
		}
		for line := range strings.Lines(read(g.held[c.limit], c.events)) {
			count, ok := strings.CutPrefix(strings.TrimSpace(line), c.counter)
			if ok && count != cmp.Or(counts[c.limit], "0") {
				counts[c.limit], hit = count, cmp.Or(hit, c.limit)
			}
		}
	}
	return hit
}

// Close removes the cgroups, whose processes must have ended, and any that a
// killed Airlock left beside them.
func (g *Group) Close() error {
	var errs []error
	for _, join := range g.joins {
		join.Close()
	}
	for _, dir := range g.dirs {
		errs = append(errs, remove(dir.Name()))
		dir.Close()
		sweep(filepath.Dir(dir.Name()))
	}
	g.joins, g.dirs = nil, nil
	return errors.Join(errs...)
}

// remove waits out the moment in which a dead task still counts.
func remove(path string) error {
	for pause := 50 * time.Microsecond; ; pause *= 2 {
		err := syscall.Rmdir(path)
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EBUSY) || pause > time.Second {
			return fmt.Errorf("cannot remove the cgroup %s: %w", path, err)
		}
		time.Sleep(pause)
	}
}

func sweep(parent string) {
	guard, err := filelock.Folder(parent).Try(filelock.Exclusive)
	if err != nil {
		return // a later sandbox will sweep
	}
	defer guard.Close()
	names, _ := guard.Readdirnames(-1)
	for _, name := range names {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if dir, err := filelock.Folder(filepath.Join(parent, name)).Try(filelock.Exclusive); err == nil {
			_ = syscall.Rmdir(dir.Name()) // the kernel refuses while it has processes
			dir.Close()
		}
	}
}
