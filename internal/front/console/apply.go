package console

import (
	"net/http"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/run"
)

// A pathList names changes. Leaving both members out is not the same as naming none.
type pathList struct {
	Files []string `json:"files"`
	// Raw holds the paths that are not UTF-8.
	Raw [][]byte `json:"files_base64"`
}

func (p pathList) given() bool { return p.Files != nil || p.Raw != nil }

func (p pathList) paths() []string {
	paths := slices.Clone(p.Files)
	for _, raw := range p.Raw {
		paths = append(paths, string(raw))
	}
	return paths
}

type applyRequest struct {
	pathList
	Flagged bool `json:"flagged"`
	// Commits defaults to true only if no files are named.
	Commits *bool  `json:"commits"`
	Digest  string `json:"digest"`
}

// choose returns exactly what is named: a name that is listed by itself does
// not bring along the listed changes below it, which have ticks of their own.
func (a applyRequest) choose(diff *workspace.Diff) (workspace.Choice, error) {
	paths, commits := a.paths(), !a.given()
	if a.Commits != nil {
		commits = *a.Commits
	}
	choice, err := diff.Select(workspace.Selection{
		Paths: paths, Flagged: a.Flagged, Commits: commits, NoCommits: !commits,
	})
	if err != nil || !a.given() {
		return choice, err
	}
	named, listed := map[string]bool{}, map[string]bool{}
	for _, change := range diff.Files {
		listed[change.Path] = true
	}
	for _, group := range diff.Ignored {
		listed[group.Path] = false
	}
	for _, path := range paths {
		if _, known := listed[path]; !known {
			return choice, hint.Wrap(refuse(http.StatusBadRequest, "%.200q is %w", path, workspace.ErrNotChanged),
				"name each path as the diff lists it")
		}
		named[path] = true
	}
	choice.Changes = slices.DeleteFunc(choice.Changes, func(c *workspace.Change) bool {
		return len(paths) == 0 || listed[c.Path] && !named[c.Path]
	})
	return choice, nil
}

func (s *server) apply(r *http.Request, body applyRequest) (any, error) {
	return s.deliver(r, func(found *run.Run, v *view) (*workspace.Outcome, error) {
		defer func() { v.diff, v.digest = nil, "" }() // an apply changes it
		return found.ApplyChosen(r.Context(), func() (*workspace.Diff, workspace.Choice, error) {
			if err := v.compare(r.Context(), found.Review, body.Digest); err != nil {
				return nil, workspace.Choice{}, err
			}
			choice, err := body.choose(v.diff)
			return v.diff, choice, err
		})
	})
}

func (s *server) undo(r *http.Request, body pathList) (any, error) {
	if body.given() && len(body.paths()) == 0 {
		return nil, hint.Wrap(refuse(http.StatusBadRequest, "the list of files to undo is empty"),
			"leave it out to undo everything")
	}
	return s.deliver(r, func(found *run.Run, _ *view) (*workspace.Outcome, error) {
		return found.Undo(r.Context(), "", body.paths())
	})
}

// deliver changes the user's project, and answers with what came of it.
func (s *server) deliver(r *http.Request, change func(*run.Run, *view) (*workspace.Outcome, error)) (any, error) {
	return s.withView(r, func(found *run.Run, v *view) (any, error) {
		outcome, err := change(found, v)
		if err != nil {
			return nil, err
		}
		outcome.Files, outcome.Commits, outcome.Conflicts = orEmpty(outcome.Files), orEmpty(outcome.Commits), orEmpty(outcome.Conflicts)
		return outcome, nil
	})
}
