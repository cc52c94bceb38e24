package timeline

import (
	"path"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
)

// Writers says which process last changed each file. Its keys are paths
// relative to the folder given to [ReadWriters]; [Writers.Of] also finds the
// files that came or went with a whole folder.
type Writers map[string]Process

// ReadWriters reads the timeline at file for the changes below the folder
// root, as seen inside the sandbox.
func ReadWriters(file, root string) (Writers, error) {
	writers, prefix := make(Writers), strings.TrimSuffix(visible.UTF8(root), "/")+"/"
	var census Census
	err := Events(file, func(e Event) error {
		by := census.Observe(e)
		if e.Refused || e.Kind != Write && e.Kind != Delete && e.Kind != Rename {
			return nil
		}
		if e.Kind != Rename {
			e.From = "" // a new link leaves its source as it was
		}
		for _, changed := range []string{e.From, e.Path} {
			if name, inside := strings.CutPrefix(changed, prefix); inside {
				writers[name] = by
			}
		}
		return nil
	})
	return writers, err
}

// Of returns the process that last changed the named file, or else the
// nearest folder above it.
func (w Writers) Of(name string) (Process, bool) {
	for name = visible.UTF8(name); name != "." && name != "/"; name = path.Dir(name) {
		if by, ok := w[name]; ok {
			return by, true
		}
	}
	return Process{}, false
}
