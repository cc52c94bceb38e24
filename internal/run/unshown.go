package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// hostsOwn are the folders that a sandbox has of its own, or should not be given.
var hostsOwn = []string{"/etc", "/var", "/run", "/boot"}

// unshown returns the host's paths that the project or the run's commands name,
// that the sandbox lacked, and that --mount would show.
func (s *session) unshown(spec sandbox.Spec) []string {
	references := toolchain.References{Root: s.Root, Home: s.home}
	references.AddCommand(s.Dir, s.argv)
	references.AddProject()
	if s.agentName == "" { // what an agent went looking for is no reason to show it
		started := s.run.Last().Started
		_ = timeline.Events(s.run.TimelinePath(), func(e timeline.Event) error { // a courtesy, from what can be read
			if e.Kind == timeline.Exec && !e.Time.Before(started) {
				references.AddCommand(s.Dir, e.Argv)
			}
			return nil
		})
	}
	entries, err := layout.Plan(spec)
	if err != nil {
		return nil
	}
	var paths []string
	for _, path := range references.Paths() {
		holds := func(dir string) bool { return fspath.Within(path, dir) }
		named := slices.ContainsFunc(paths, holds)
		if named || layout.Shows(entries, path) || slices.ContainsFunc(hostsOwn, holds) || s.isPrivate(path) {
			continue
		}
		if _, err := s.checkSource(path); err == nil && len(paths) < maxNamed {
			paths = append(slices.DeleteFunc(paths, func(old string) bool { return fspath.Within(old, path) }), path)
		}
	}
	return paths
}

// isPrivate reports whether a path is never to be suggested: one that is or lies
// in a dot file, as logins do, or one that the run has made for itself.
func (s *session) isPrivate(path string) bool {
	for _, name := range []string{path, fspath.Resolved(path)} {
		if strings.Contains(strings.TrimPrefix(name, filepath.Dir(s.Root)), "/.") {
			return true
		}
	}
	below, inHome := strings.CutPrefix(path, s.home+"/")
	home, err := os.OpenRoot(s.run.home())
	if err != nil {
		return false
	}
	defer home.Close()
	info, err := home.Lstat(below)
	return inHome && err == nil && !info.IsDir()
}
