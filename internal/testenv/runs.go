package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// StopAtEnd has a run stopped when the test ends, since a detached one would outlive it.
func (u *User) StopAtEnd(run string) {
	prepared := u.Command("airlock") // now, because one made during clean-up would be cancelled already
	u.t.Cleanup(func() {
		stop := exec.Command(prepared.Path, "stop", run)
		stop.Env, stop.SysProcAttr = prepared.Env, prepared.SysProcAttr
		_ = stop.Run() // it may never have started
	})
}

// OwnerOf returns the id of the process that holds one of the user's runs, or zero.
func (u *User) OwnerOf(id string) int {
	timeline := filepath.Join(u.State, "runs", id, "timeline.jsonl")
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if arguments, _ := os.ReadFile(process + "/cmdline"); string(arguments) != Program(u.t,
			"airlock")+"\x00owner\x00" {
			continue
		}
		descriptors, _ := filepath.Glob(process + "/fd/*")
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); target == timeline {
				pid, _ := strconv.Atoi(filepath.Base(process))
				return pid
			}
		}
	}
	return 0
}
