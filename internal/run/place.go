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
	also  []workspace.Project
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
	if !filepath.IsAbs(home) || slices.Contains([]string{
		"/", "/tmp", "/usr", "/bin", "/usr/sbin", "/etc", "/dev/null",
	}, home) {
		home = sandbox.Home
	}
	return place{Project: project, home: home, state: stateDir}, err
}

// place returns where the run was started. The real project may be gone by now.
func (r *Run) place(copied *workspace.Workspace) (place, error) {
	p, err := placeOf(workspace.Project{Root: r.Project, Dir: r.Dir, GitDirs: copied.GitDirs()})
	for _, root := range r.Options.Also {
		p.also = append(p.also, workspace.Project{Root: root, Dir: root})
	}
	return p, err
}

// addProjects takes in the projects that hold the given folders, and returns their roots.
func (p *place) addProjects(dirs []string) (roots []string, err error) {
	for _, dir := range dirs {
		if info, err := os.Stat(p.expandHome(dir)); err != nil || !info.IsDir() {
			return nil, hint.Wrap(fmt.Errorf("cannot bring in %q, which is no folder", dir),
				"write it like --also ../other")
		}
		other, err := findPlace(p.expandHome(dir))
		if err != nil {
			return nil, fmt.Errorf("cannot bring in %q: %w", dir, err)
		}
		if slices.Contains(roots, other.Root) {
			continue
		}
		for _, root := range append(roots, p.Root) {
			if fspath.Within(other.Root, root) || fspath.Within(root, other.Root) {
				return nil, hint.Wrap(fmt.Errorf("cannot bring in %q, because it overlaps with %q", other.Root, root),
					"name a folder beside the project, or start the run in the outer one")
			}
		}
		roots, p.also = append(roots, other.Root), append(p.also, other.Project)
	}
	return roots, nil
}

// copied returns the real folders, beside the project's root, of which the sandbox has a copy.
func (p place) copied() []string {
	dirs := slices.Clone(p.GitDirs)
	for _, other := range p.also {
		dirs = append(append(dirs, other.Root), other.GitDirs...)
	}
	return dirs
}
