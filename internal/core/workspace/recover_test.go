package workspace

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

const victimVariable = "AIRLOCK_TEST_CRASH"

// dieAt is the process that crash starts.
func dieAt(t *testing.T, order string) {
	var verb, dir string
	var left atomic.Int32
	var point int32
	_, err := fmt.Sscanf(order, "%s %d %q", &verb, &point, &dir)
	must(t, err)
	left.Store(point)
	checkpoint = func() {
		if left.Add(-1) < 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	}
	r, w := &rig{TB: t, state: filepath.Dir(dir)}, &Workspace{dir: dir}
	if verb == "apply" {
		r.apply(w, Selection{Flagged: true})
	} else {
		r.undo(r.diff(w).workspace)
	}
}

// crash kills an apply or undo at its nth checkpoint, and reports whether it has one.
func (r *rig) crash(w *Workspace, verb string, point int) bool {
	cmd := exec.Command(os.Args[0], "-test.run=^TestCrashAtAnyPointLosesNothing$")
	cmd.Env = []string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0", fmt.Sprintf("%s=%s %d %q", victimVariable, verb, point, w.dir)}
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.ProcessState.Exited() {
		r.Fatalf("%v\n%s", err, out)
	}
	return err != nil
}

func TestCrashAtAnyPointLosesNothing(t *testing.T) {
	if order := os.Getenv(victimVariable); order != "" {
		dieAt(t, order)
		return
	}
	for name, prepare := range map[string]func(*rig) *Workspace{"files": withFileChanges, "commit": withCommit} {
		for _, crashed := range []string{"apply", "undo"} {
			t.Run(name+" "+crashed, func(t *testing.T) {
				t.Parallel()
				r := newRigIn(t, tempDir(t, fastFolder()), "")
				if points := r.crashEverywhere(prepare(r), crashed); points < 4 {
					t.Errorf("only %d points were tried", points)
				}
			})
		}
	}
}

func withFileChanges(r *rig) *Workspace {
	r.sh(r.project, "seq 9 > merged; put mode; put old/in; put swap; ln -s mode link")
	w := r.run("sed -i s/2/two/ merged; chmod 600 mode; rm -r old swap; put swap/deep/in; ln -sf merged link")
	r.sh(r.project, "sed -i s/8/eight/ merged")
	return w
}

func withCommit(r *rig) *Workspace {
	r.sh(r.project, "put a; git init -q; git add .; git commit -qm one")
	w := r.run("put b; git add b; git commit -qm two; rm b")
	// With the objects at home already, no sandbox has to bundle them.
	r.sh(r.project, "rm -r .git/objects; cp -r "+w.CopyDir()+"/.git/objects .git")
	return w
}

// crashEverywhere crashes at each point in turn, goes on both ways from there,
// and returns the number of points.
func (r *rig) crashEverywhere(w *Workspace, crashed string) int {
	state := func() map[string]string {
		all := snapshot(r, r.project)
		if exists(r.project + "/.git") {
			all[".git"] = r.sh(r.project, "git write-tree; git show-ref")
		}
		return all
	}
	ends := map[string]map[string]string{"undo": state()}
	r.wantConflicts(r.apply(w, Selection{Flagged: true}))
	ends["apply"] = state()
	goTo := func(end string) {
		if end == "apply" {
			r.wantConflicts(r.apply(w, Selection{Flagged: true}))
		} else {
			r.wantConflicts(r.undo(w))
		}
		equal(r, ends[end], state())
	}
	for point := 0; ; point++ {
		for _, next := range []string{"apply", "undo"} {
			goTo(map[string]string{"apply": "undo", "undo": "apply"}[crashed])
			if !r.crash(w, crashed, point) {
				return point
			}
			for name, version := range snapshot(r, r.project) {
				if !strings.Contains(name, ".airlock-") && version != ends["undo"][name] && version != ends["apply"][name] {
					r.Errorf("after point %d, %s is neither old nor new: %q", point, name, version)
				}
			}
			if !r.diff(w).Unapplied() && !maps.Equal(state(), ends["apply"]) {
				r.Errorf("after point %d, gc would discard the run", point)
			}
			goTo(next)
		}
	}
}
