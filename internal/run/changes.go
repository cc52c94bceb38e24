package run

import (
	"context"
	"errors"

	"github.com/airlock/airlock/internal/core/workspace"
)

// Changes sums up what a run did to its copy.
type Changes struct {
	Added    int `json:"added"`
	Modified int `json:"modified"`
	Deleted  int `json:"deleted"`
	// Moved counts the pairs among Added and Deleted that are moves.
	Moved int `json:"moved,omitempty"`
	// Flagged counts those of the above that are applied only on request.
	Flagged int `json:"flagged"`
	// Ignored counts the changed files that git ignores.
	Ignored int `json:"ignored"`
	// Branches counts the branches that have moved.
	Branches int `json:"branches"`
	// Skipped counts what could not be compared.
	Skipped int `json:"skipped"`
	// Waiting counts the listed changes and the branches that are not applied.
	Waiting int `json:"waiting,omitempty"`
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
		if change.MovedFrom != nil {
			c.Moved++
		}
		if change.Flagged() && change.MovedTo == nil {
			c.Flagged++
		}
		if !change.Applied && change.MovedTo == nil {
			c.Waiting++
		}
	}
	for _, branch := range diff.Branches {
		if !branch.Applied {
			c.Waiting++
		}
	}
	for _, group := range diff.Ignored {
		c.Ignored += group.Count
	}
	return c
}

// Changes sums up the copy as it is now, with what has been applied since.
func (r *Run) Changes(ctx context.Context) (Changes, error) {
	diff, err := r.diffIfAny(ctx)
	if diff == nil {
		return Changes{}, err
	}
	return *changesOf(diff), nil
}

// diffIfAny returns nil for a run that is known to have changed nothing.
func (r *Run) diffIfAny(ctx context.Context) (*workspace.Diff, error) {
	copied, err := r.Workspace()
	if errors.Is(err, workspace.ErrIncomplete) && len(r.Sessions) <= 1 && r.Last().Ended.IsZero() {
		return nil, nil // nothing has run yet
	}
	if err != nil {
		return nil, err
	}
	// A sum of version 1 left out some of git's state and all that is outside the project.
	if stored := r.Last().Changes; stored != nil && stored.Empty() && len(r.Sessions) == 1 && r.Version > 1 {
		return nil, nil
	}
	return copied.Diff(ctx)
}

// Bytes returns the disk space that removing the run would free.
func (r *Run) Bytes() int64 { return workspace.DiskUse(r.folder) }
