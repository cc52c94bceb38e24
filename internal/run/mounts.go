package run

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/share"
)

// pin makes the user's paths absolute, so that a resume finds them from any
// folder. A link in the project is replaced by its target: the copy has the
// link, and a run may change it.
func (p place) pin(paths []string) ([]string, error) {
	var pinned []string
	for _, given := range paths {
		if given == "" {
			return nil, hint.New("the path to mount is empty", "write --mount PATH")
		}
		path, err := filepath.Abs(p.expandHome(given))
		if err != nil {
			return nil, err
		}
		if target, err := filepath.EvalSymlinks(path); err == nil &&
			fspath.Within(fspath.Resolved(filepath.Dir(path)), p.Root) {
			path = target
		}
		pinned = append(pinned, path)
	}
	return pinned, nil
}

func (p place) expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(p.home, path[1:])
	}
	return path
}

// readOnly returns the mounts for the user's paths.
func (p place) readOnly(paths []string) ([]sandbox.Mount, error) {
	var mounts []sandbox.Mount
	for _, path := range paths {
		path = filepath.Clean(p.expandHome(path))
		if !filepath.IsAbs(path) { // only the settings can hold one
			return nil, hint.Wrap(fmt.Errorf("cannot mount %q: a project would decide what that means", path),
				"in the settings, start it with / or ~/")
		}
		source, err := p.checkSource(path)
		if err != nil {
			return nil, fmt.Errorf("cannot mount %q: %w", path, err)
		}
		channels := share.Channels(source)
		for _, target := range slices.Compact([]string{path, source}) {
			mounts = append(mounts, sandbox.Mount{Source: source, Target: target})
			for _, name := range channels {
				mounts = append(mounts, sandbox.Mount{Target: filepath.Join(target, name), Access: sandbox.Hidden})
			}
		}
	}
	return mounts, nil
}

func (p place) checkSource(path string) (string, error) {
	forbidden := []share.Forbidden{{Path: p.Root, What: "the real project",
		Hint: "the sandbox already has a copy of it; " + share.Beside}}
	for _, dir := range p.copied() {
		forbidden = append(forbidden, share.Forbidden{
			Path: dir, What: "a real folder of the project's", Hint: "the sandbox already has a copy of it",
		})
	}
	return share.Source(path, p.home, p.state, forbidden...)
}

// covers hides what must not be seen even where it lies among the system's
// programs, which every sandbox is shown.
func (p place) covers() []sandbox.Mount {
	if fspath.Within(p.state, "/usr") && !fspath.Within(p.state, p.Root) && !fspath.Within(p.state, p.home) {
		return []sandbox.Mount{{Target: p.state, Access: sandbox.Hidden}}
	}
	return nil
}
