package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// Outside is a folder around the project that starts empty inside, such as the
// home folder. The files that a sandbox writes there are listed, flagged, unless
// they are its tools' own.
type Outside struct {
	// Source is the user's folder, of which nothing is copied.
	Source string
	// Copy is a folder of the caller's, who mounts it. If it is empty, the workspace has one.
	Copy string
	// Label stands for Source in the paths of changes that are not beside the project.
	Label string
}

// toolFolders lists what tools keep in a home folder under a name without a dot.
var toolFolders = []string{
	"go/pkg", "go/bin", "sdk", "snap", "Library", "perl5", "R", "nltk_data", "scikit_learn_data", "seaborn-data",
}

// isToolState reports whether a name in an outside tree is where tools keep their state.
func (t *tree) isToolState(name string) bool {
	hostPath, around := filepath.Join(string(t.Source), name), filepath.Dir(string(t.project.Source))
	if rest, ok := below(around, hostPath); ok && around != string(t.Source) && within(string(t.Source), around) {
		name = rest // the project may itself lie in such a folder
	} else if within(hostPath, around) {
		return false
	}
	return strings.HasPrefix(name, ".") || t.Label != "" && slices.ContainsFunc(toolFolders, func(dir string) bool {
		return within(dir, name)
	})
}

// Watch adds an outside folder to a workspace that lacks it. exclude is as in [Options].
func (w *Workspace) Watch(outside Outside, exclude ...string) {
	if slices.ContainsFunc(w.trees, func(t *tree) bool {
		return t.Role == roleOutside &&
			string(t.Copy) == outside.Copy
	}) {
		return
	}
	t := &tree{
		Role: roleOutside, Source: rawPath(fspath.Resolved(outside.Source)), Copy: rawPath(outside.Copy),
		Label: outside.Label,
	}
	t.Target = rawPath(outside.Source)
	for _, other := range w.trees {
		if other.Role != roleExtra {
			exclude = append(exclude, string(other.Source))
		}
		for _, only := range other.Only {
			exclude = append(exclude, filepath.Join(string(other.Source), string(only)))
		}
	}
	t.exclude(resolveAll(exclude))
	w.add(t)
	w.outdated = true
}
