package run

import (
	"context"
	"errors"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace"
)

// Changes sums up what a run did to its copy.
type Changes struct {
	Added    int `json:"added"`
	Modified int `json:"modified"`
	Deleted  int `json:"deleted"`
	// Flagged counts those of the above that could run on the user's machine.
	Flagged int `json:"flagged"`
	// Ignored counts the changed files that git ignores.
	Ignored int `json:"ignored"`
	// Branches counts the branches that have moved.
	Branches int `json:"branches"`
	// Skipped counts what could not be compared.
	Skipped int `json:"skipped"`
	// Unapplied says that removing the run would lose work.
	Unapplied bool `json:"unapplied"`
}

// Files counts the changes that review lists one by one.
func (c Changes) Files() int { return c.Added + c.Modified + c.Deleted }

// Empty reports whether there is nothing to review.
func (c Changes) Empty() bool { return c.Files()+c.Ignored+c.Branches+c.Skipped == 0 }

func changesOf(diff *workspace.Diff) *Changes {
	c := &Changes{Branches: len(diff.Branches), Skipped: len(diff.Skipped), Unapplied: diff.Unapplied()}
	for _, change := range diff.Files {
		switch change.Kind {
		case workspace.Added:
			c.Added++
		case workspace.Modified:
			c.Modified++
		case workspace.Deleted:
			c.Deleted++
		}
		if change.Flagged() {
			c.Flagged++
		}
	}
	for _, group := range diff.Ignored {
		c.Ignored += group.Count
	}
	return c
}

// Workspace opens the run's copy.
func (r *Run) Workspace() (*workspace.Workspace, error) {
	copied, err := workspace.Open(r.WorkspaceDir())
	if errors.Is(err, workspace.ErrIncomplete) && !r.Live() {
		return nil, hint.Wrap(err, "nothing ran in it; airlock rm %s discards it", r.Ref())
	}
	return copied, err
}

// Changes sums up the copy as it is now, with what has been applied since.
func (r *Run) Changes(ctx context.Context) (Changes, error) {
	if stored := r.Last().Changes; stored != nil && stored.Empty() {
		return *stored, nil // and nothing can have been applied
	}
	copied, err := workspace.Open(r.WorkspaceDir())
	if errors.Is(err, workspace.ErrIncomplete) && len(r.Sessions) <= 1 && r.Last().Ended.IsZero() {
		return Changes{}, nil // nothing has run yet
	}
	if err != nil {
		return Changes{}, err
	}
	diff, err := copied.Diff(ctx)
	if err != nil {
		return Changes{}, err
	}
	return *changesOf(diff), nil
}
