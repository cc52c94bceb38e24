package run

import (
	"context"
	"strings"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/workspace"
)

type syncRequest struct {
	Dir   string
	Paths []string
}

var syncEdit = registerEdit("sync", edit[syncRequest, workspace.Synced]{
	details: func(q syncRequest) map[string]any { return map[string]any{"paths": len(q.Paths)} },
	change: func(ctx context.Context, e editor, resume func(), q syncRequest) (workspace.Synced, error) {
		leaveOut, _ := e.leaveOut(ctx, e.place)
		synced, commits, err := e.copy.Sync(ctx, e.sandbox, workspace.Options{LeaveOut: leaveOut}, q.Dir, q.Paths)
		if err != nil {
			return workspace.Synced{}, err
		}
		resume()
		err = commits(func(cmd sandbox.Command) (sandbox.Result, error) { return e.sandbox.Exec(ctx, cmd) })
		return *synced, err
	},
})

// Sync merges the user's later edits and commits into the run's copy, or only
// the edits at some paths. dir and paths are as in a [workspace.Selection].
// Conflicts are no error.
func (r *Run) Sync(ctx context.Context, dir string, paths []string) (workspace.Synced, error) {
	return syncEdit.perform(ctx, r, syncRequest{dir, paths})
}

// noteLaterWork says that a resumed run lacks some of what the user has done since.
func (s *session) noteLaterWork(ctx context.Context) {
	leaveOut, _ := s.leaveOut(ctx, s.place)
	files, commits, _ := s.copy.Behind(ctx, workspace.Options{LeaveOut: leaveOut}) // a courtesy
	var later []string
	if files > 0 {
		later = append(later, "changed "+plural.Count(files, "file", "files"))
	}
	if commits {
		later = append(later, "made commits")
	}
	if len(later) > 0 {
		s.note("you have %s since this run began; airlock sync %s brings that in, also while it runs",
			strings.Join(later, " and "), s.run.Ref())
	}
}
