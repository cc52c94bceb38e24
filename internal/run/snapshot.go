package run

import (
	"context"
	"strings"

	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
)

var restoreEdit = registerEdit("restore", edit[string, workspace.Snapshot]{
	details: func(name string) map[string]any { return map[string]any{"snapshot": name} },
	change: func(ctx context.Context, e editor, _ func(), name string) (workspace.Snapshot, error) {
		return e.copy.Revert(ctx, e.sandbox, name)
	},
})

// Snapshots lists the points in the history of the run's copy, oldest first.
func (r *Run) Snapshots() ([]workspace.Snapshot, error) {
	copied, err := r.Workspace()
	if err != nil {
		return nil, err
	}
	return copied.Snapshots()
}

// Snapshot saves the copy's state under a name, after a receipt.
func (r *Run) Snapshot(ctx context.Context, name string) (s workspace.Snapshot, err error) {
	if err := checkName("snapshot", name); err != nil {
		return s, err
	}
	err = r.whileStill(ctx, func(copied *workspace.Workspace) (err error) {
		if err = r.sign("snapshot", map[string]any{"snapshot": name}); err == nil {
			s, err = copied.Save(ctx, name, "")
		}
		return err
	})
	return s, err
}

// Restore makes the copy what it was in a snapshot, and returns a new one of how it was until then.
func (r *Run) Restore(ctx context.Context, name string) (workspace.Snapshot, error) {
	return restoreEdit.perform(ctx, r, name)
}

// DiffSince lists what has changed since a snapshot. The diff cannot be applied.
func (r *Run) DiffSince(ctx context.Context, snapshot string) (*workspace.Diff, error) {
	copied, err := r.Workspace()
	if err != nil {
		return nil, err
	}
	return copied.Since(ctx, snapshot)
}

// DiffAgainst lists what would turn another run's copy into this one's. The diff cannot be applied.
func (r *Run) DiffAgainst(ctx context.Context, other *Run) (diff *workspace.Diff, err error) {
	copied, err := r.Workspace()
	if err != nil {
		return nil, err
	}
	err = other.whileStill(ctx, func(theirs *workspace.Workspace) (err error) {
		diff, err = copied.Against(ctx, theirs)
		return err
	})
	return diff, err
}

// whileStill calls use with the run's copy while nothing writes to it.
func (r *Run) whileStill(ctx context.Context, use func(*workspace.Workspace) error) error {
	release, err := r.still(ctx)
	if err != nil {
		return err
	}
	defer release()
	copied, err := r.Workspace()
	if err != nil {
		return err
	}
	return use(copied)
}

// snapshotBeforePrompt lets the user go back to before what an agent does next.
func (s *session) snapshotBeforePrompt(ctx context.Context, prompt string) (name string, err error) {
	resume, err := s.sandbox.Pause(ctx)
	if err != nil {
		return "", err
	}
	defer resume()
	copied, err := workspace.Open(s.run.WorkspaceDir())
	if err != nil {
		return "", err
	}
	note := timeline.Shorten(strings.Join(strings.Fields(s.redactor().String(prompt)), " "), maxNote)
	snapshot, err := copied.Save(ctx, "prompt", "before: "+note)
	return snapshot.Name, err
}
