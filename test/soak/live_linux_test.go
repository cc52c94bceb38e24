package soak_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// detached works with a run in the background, whose owner is killed one time in
// three. Whatever a command in it was seen to write must be in the copy afterwards.
func (l *lane) detached() {
	l.room.RLock() // a write that met a full disk would prove nothing
	defer l.room.RUnlock()
	name := fmt.Sprint("live", l.random.Uint64())
	defer l.must("rm", name)
	out, ok := l.try(0, "run", "--detach", "--name", name, "--", "sh", "-c", "setsid sleep 900 & exec sleep 900")
	if !ok { // it may be live all the same, or be about to find its launcher gone
		l.settle(name)
		return
	}
	id := strings.TrimSpace(out)
	l.detachedRuns.Add(1)
	_, wrote := l.try(0, "shell", name, "--", "sh", "-c", "sleep 900 & echo work >made")
	if l.random.IntN(3) > 0 {
		l.try(0, "allow", name, "--host-port", "1")
		l.try(0, "stop", name)
	} else if owner := l.OwnerOf(id); owner == 0 {
		l.t.Errorf("run %s has no owner", id)
	} else {
		busy := l.Command("airlock", "shell", name, "--", "sleep", "900")
		if err := busy.Start(); err != nil {
			l.t.Error(err)
		}
		time.Sleep(time.Duration(l.random.Float64() * float64(l.took["shell"])))
		_ = syscall.Kill(owner, syscall.SIGKILL)
		l.ownersKilled.Add(1)
		if busy.Wait() == nil {
			l.t.Error("a command outlived its run's owner")
		}
	}
	l.must("stop", name)
	if diff := l.must("diff", name); wrote && !strings.Contains(diff, "+work") {
		l.t.Errorf("run %s has lost its work:\n%s", id, diff)
	}
}

// settle leaves a run of that name that has ended, whatever a killed launcher had got to.
func (l *lane) settle(name string) {
	for l.ownerIsStarting() {
		time.Sleep(10 * time.Millisecond)
		if l.Run("airlock", "stop", name).Code == 0 {
			return
		}
	}
	if l.Run("airlock", "stop", name).Code != 0 {
		l.must("run", "--name", name, "true")
	}
}

// ownerIsStarting reports whether an owner is at work in the lane's project.
func (l *lane) ownerIsStarting() bool {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		arguments, _ := os.ReadFile(process + "/cmdline")
		if dir, _ := os.Readlink(process + "/cwd"); dir == l.dir && strings.HasSuffix(string(arguments), "\x00owner\x00") {
			return true
		}
	}
	return false
}

func (l *lane) must(args ...string) string {
	cmd := l.Command("airlock", args...)
	cmd.Dir = l.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		l.t.Errorf("%q: %v\n%s", args, err, out)
	}
	return string(out)
}
