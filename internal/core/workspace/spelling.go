package workspace

import (
	"iter"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// spell turns the paths that a user typed in the folder dir into those that
// changes have. A path counts from the project's root, as the list of changes
// has it. It counts from dir if it starts with a dot folder, or if it fits
// none of the known paths otherwise.
func (w *Workspace) spell(dir string, typed []string, known iter.Seq[string]) ([]string, error) {
	if len(typed) == 0 {
		return nil, nil
	}
	fromRoot := newNameSet(typed)
	for path := range known {
		fromRoot.match(path)
	}
	here := w.Root
	if hostPath := resolveAll([]string{dir}); len(hostPath) > 0 && within(w.Root, hostPath[0]) {
		here = hostPath[0]
	}
	paths := make([]string, len(typed))
	for i, path := range typed {
		first, _, _ := strings.Cut(path, "/")
		switch {
		case path == "": // an unset shell variable must not mean everything
			return nil, hint.New("a path is empty", "airlock diff --stat lists the changes")
		case fromRoot[plainPath(path)] && first != ".":
			paths[i] = path
		default:
			paths[i] = w.pathOfReal(absoluteFrom(here, path), path)
		}
	}
	return paths, nil
}

// pathOfReal returns the path under which changes know a real one, or otherwise.
func (w *Workspace) pathOfReal(hostPath, otherwise string) string {
	// The folders may be spelled through links; a link that is named is itself meant.
	resolved := resolveAll([]string{hostPath})
	for _, path := range []string{hostPath, resolved[len(resolved)-1]} {
		for _, t := range w.trees {
			if name, ok := below(string(t.Source), path); ok && (t.Role != roleExtra && t.Role != roleOutside ||
				t.covers(name)) {
				if name == "" && t.index == 0 {
					return "."
				}
				return t.display(name)
			}
		}
	}
	if filepath.IsAbs(otherwise) {
		return hostPath
	}
	return otherwise
}
