package run

import (
	"context"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/workspace"
)

// follow brings the run up to date if its project has been moved: to a folder
// at or above here, or beside where it was. It reports whether it has.
func (r *Run) follow(here string, named bool) bool {
	copied, err := workspace.Open(r.WorkspaceDir())
	if err != nil || r.Kind != "" && r.Project != copied.Root {
		return false
	}
	root, moved := copied.MovedTo(context.Background(), here, named)
	if !moved && copied.Root == r.Project || r.Live() {
		return false
	}
	release, err := r.Lock()
	if err != nil {
		return false
	}
	defer release()
	if moved && copied.Relocate(root) != nil {
		return false
	}
	below, _ := filepath.Rel(r.Project, r.Dir)
	r.Project, r.Dir = copied.Root, filepath.Join(copied.Root, below)
	return r.save() == nil
}
