package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A place is where a session happens.
type place struct {
	workspace.Project
	home  string // the user's, which the private home stands in for
	state string
}

func findPlace(dir string) (place, error) {
	dir, err := workingDir(dir)
	if err != nil {
		return place{}, err
	}
	project, err := workspace.Find(dir)
	if err != nil {
		return place{}, err
	}
	p, err := placeOf(project)
	if err == nil && fspath.Within(dir, p.state) {
		err = hint.Wrap(fmt.Errorf("will not run in %q, because it is Airlock's own state", dir),
			"cd into a project, or point AIRLOCK_HOME elsewhere")
	}
	return p, err
}

func placeOf(project workspace.Project) (place, error) {
	stateDir, err := state.Dir()
	home := filepath.Clean(os.Getenv("HOME"))
	// Some services have / or /tmp for a home, which the sandbox needs for itself.
	if !filepath.IsAbs(home) || slices.Contains([]string{"/", "/tmp", "/usr", "/bin", "/usr/sbin", "/etc", "/dev/null"}, home) {
		home = sandbox.Home
	}
	return place{project, home, stateDir}, err
}

// place returns where the run was started. The real project may be gone by now.
func (r *Run) place(copied *workspace.Workspace) (place, error) {
	return placeOf(workspace.Project{Root: r.Project, Dir: r.Dir, GitDirs: copied.GitDirs()})
}
