package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/rules/risk"
)

// A rig is a project and a state folder. Tests edit the copy directly, as a
// sandbox would.
type rig struct {
	testing.TB
	project, state string
	options        Options
	runs           int
}

func newRig(t testing.TB, script string) *rig {
	t.Helper()
	return newRigIn(t, tempDir(t, ""), script)
}

func tempDir(t testing.TB, under string) string {
	t.Helper()
	dir, err := os.MkdirTemp(under, "airlock-workspace")
	must(t, err)
	t.Cleanup(func() { must(t, Remove(dir)) })
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

func newRigIn(t testing.TB, dir, script string) *rig {
	t.Helper()
	r := &rig{TB: t, project: filepath.Join(dir, "project"), state: filepath.Join(dir, "state")}
	r.options.Cache = filepath.Join(r.state, "cache")
	must(t, os.Mkdir(r.project, 0o755))
	if script != "" {
		r.sh(r.project, script)
	}
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sh runs a script in which `put NAME TEXT` writes a file with its folders.
func (r *rig) sh(dir, script string) string {
	r.Helper()
	const prelude = `umask 022; put() { mkdir -p "$(dirname -- "$1")"; printf "${2-x\n}" > "$1"; }; `
	cmd := exec.Command("/bin/sh", "-ec", prelude+script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + r.state, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=3", "GIT_CONFIG_KEY_2=safe.directory", "GIT_CONFIG_VALUE_2=*",
		"GIT_CONFIG_KEY_0=init.defaultBranch", "GIT_CONFIG_VALUE_0=main", "GIT_CONFIG_KEY_1=protocol.file.allow", "GIT_CONFIG_VALUE_1=always",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.invalid", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.invalid",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// run makes a workspace and edits its copy.
func (r *rig) run(script string) *Workspace {
	r.Helper()
	project, err := Find(r.project)
	must(r, err)
	r.runs++
	w, err := Create(r.Context(), filepath.Join(r.state, fmt.Sprint("run", r.runs)), project, r.options)
	must(r, err)
	if script != "" {
		r.sh(w.CopyDir(), script)
	}
	return w
}

// diff compares through a freshly opened workspace, as a later command does.
func (r *rig) diff(w *Workspace) *Diff {
	r.Helper()
	reopened, err := Open(w.dir)
	must(r, err)
	reopened.Sandbox = nativeSandbox
	d, err := reopened.Diff(r.Context())
	must(r, err)
	return d
}

// lines returns a diff as lines like "added a.txt [flag]" and "ignored out/ 3".
func lines(d *Diff) []string {
	var all []string
	for _, c := range d.Files {
		line := string(c.Kind) + " " + c.Path
		if c.Flagged() {
			line += fmt.Sprint(" ", risk.Names(c.Flags))
		}
		all = append(all, line)
	}
	for _, g := range d.Ignored {
		all = append(all, fmt.Sprint("ignored ", g.Path, " ", g.Count))
	}
	return all
}

func (r *rig) wantChanges(w *Workspace, want ...string) {
	r.Helper()
	equal(r, want, lines(r.diff(w)))
}

func equal[T any](t interface {
	Helper()
	Fatalf(string, ...any)
}, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// snapshot returns the mode and content of everything below dir but .git.
func snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		if e.Name() == ".git" && e.IsDir() {
			return fs.SkipDir
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		} else if target, linkErr := os.Readlink(path); linkErr == nil {
			content = []byte(target)
		}
		all[strings.TrimPrefix(path, dir+"/")] = info.Mode().String() + " " + string(content)
		return err
	}))
	return all
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

// fastFolder is where syncs are free, for tests that make thousands.
func fastFolder() string {
	if exists("/dev/shm") {
		return "/dev/shm"
	}
	return ""
}

func (r *rig) setting() Setting {
	r.Helper()
	receipts, err := ledger.Open(r.state)
	must(r, err)
	return Setting{Run: "test", Ledger: receipts}
}

func (r *rig) tryApply(w *Workspace, s Selection) (*Outcome, error) {
	r.Helper()
	d := r.diff(w)
	choice, err := d.Select(s)
	must(r, err)
	return d.Apply(r.Context(), choice, r.setting())
}

func (r *rig) apply(w *Workspace, s Selection) *Outcome {
	r.Helper()
	outcome, err := r.tryApply(w, s)
	must(r, err)
	return outcome
}

func (r *rig) undo(w *Workspace, paths ...string) *Outcome {
	r.Helper()
	outcome, err := w.Undo(r.Context(), "", paths, r.setting())
	must(r, err)
	return outcome
}

// wantConflicts takes, for each conflict, the start of "PATH: REASON".
func (r *rig) wantConflicts(o *Outcome, want ...string) {
	r.Helper()
	var got []string
	for i, c := range o.Conflicts {
		line := c.Path + ": " + c.Reason
		if i < len(want) && strings.HasPrefix(line, want[i]) {
			line = want[i]
		}
		got = append(got, line)
	}
	equal(r, want, got)
}

// park releases a copy however small the project is.
func (r *rig) park(w *Workspace) {
	r.Helper()
	d := r.diff(w)
	t := d.workspace.trees[0]
	must(r, Remove(filepath.Join(string(t.Cache), slotSpare)))
	must(r, t.park(r.Context()))
	t.giveToCache(true)
	equal(r, true, t.released())
}

func prune(t testing.TB, cache string, unusedFor time.Duration) {
	t.Helper()
	_, err := Prune(cache, unusedFor, false)
	must(t, err)
}

func nativeSandbox(ctx context.Context, spec sandbox.Spec, cmd sandbox.Command) (sandbox.Result, error) {
	cmd.Env = sandbox.Environ("", append(cmd.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*")...)
	return sandbox.Run(ctx, native.Tier{}, spec, cmd)
}
