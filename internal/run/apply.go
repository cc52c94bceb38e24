package run

import (
	"context"
	"errors"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/workspace"
)

// Diff lists what the run has changed. It may be called while the run is live.
func (r *Run) Diff(ctx context.Context) (*workspace.Diff, error) {
	copied, err := r.Workspace()
	if err != nil {
		return nil, err
	}
	return copied.Diff(ctx)
}

// Review is [Run.Diff] for a diff that is to be applied. A live run's is of one
// instant, and keeps the files as they were then.
func (r *Run) Review(ctx context.Context) (*workspace.Diff, error) {
	if !r.Live() || r.Kind != "" {
		return r.Diff(ctx)
	}
	release, err := r.Pause(ctx)
	if errors.Is(err, ErrNotLive) {
		return r.Diff(ctx)
	}
	if err != nil {
		return nil, err
	}
	defer release()
	copied, err := r.Workspace()
	if err != nil {
		return nil, err
	}
	return copied.Freeze(ctx)
}

// Apply carries the selected changes to the project, after their receipt.
// Conflicts are no error: they are in the Outcome,
// which is never nil and says how far a failed apply came.
func (r *Run) Apply(ctx context.Context, selection workspace.Selection) (*workspace.Outcome, error) {
	return r.ApplyChosen(ctx, func() (*workspace.Diff, workspace.Choice, error) {
		diff, err := r.Review(ctx)
		if err != nil {
			return nil, workspace.Choice{}, err
		}
		choice, err := diff.Select(selection)
		return diff, choice, err
	})
}

// ApplyReviewed is [Run.Apply] for a part of a diff that a person has looked
// at. It applies what they saw, or fails and changes nothing.
func (r *Run) ApplyReviewed(
	ctx context.Context, diff *workspace.Diff, choice workspace.Choice,
) (*workspace.Outcome, error) {
	choice.Ticked = true
	return r.ApplyChosen(ctx, func() (*workspace.Diff, workspace.Choice, error) { return diff, choice, nil })
}

// ApplyChosen is [Run.Apply] for what choose returns, which is called once no one can remove the run.
func (r *Run) ApplyChosen(
	ctx context.Context, choose func() (*workspace.Diff, workspace.Choice, error),
) (*workspace.Outcome, error) {
	return r.transact(ctx, func(setting workspace.Setting) (*workspace.Outcome, error) {
		diff, choice, err := choose()
		if err != nil {
			return nil, err
		}
		outcome, err := diff.Apply(ctx, choice, setting)
		// A live run is still writing to its caches.
		if err == nil && !r.Live() &&
			len(outcome.Conflicts)+len(outcome.Held)+len(outcome.HeldCommits)+len(outcome.Waiting) == 0 {
			if changes, diffErr := r.Changes(ctx); diffErr == nil && changes.Waiting == 0 {
				err = r.acceptCaches()
			}
		}
		return outcome, err
	})
}

// Undo puts back what was there before the run's applies: at the given paths,
// or with none everywhere. dir and paths are as in a [workspace.Selection]. It
// returns as [Run.Apply] does.
func (r *Run) Undo(ctx context.Context, dir string, paths []string) (*workspace.Outcome, error) {
	return r.transact(ctx, func(setting workspace.Setting) (*workspace.Outcome, error) {
		copied, err := r.Workspace()
		if err != nil {
			return nil, err
		}
		outcome, err := copied.Undo(ctx, dir, paths, setting)
		if len(outcome.Files)+len(outcome.Commits) > 0 {
			err = errors.Join(err, r.withdrawCaches())
		}
		return outcome, err
	})
}

func (r *Run) transact(
	ctx context.Context, do func(workspace.Setting) (*workspace.Outcome, error),
) (outcome *workspace.Outcome, err error) {
	defer func() {
		if outcome == nil {
			outcome = &workspace.Outcome{}
		}
	}()
	release, err := r.hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	receipts, err := ledger.OpenUser()
	if err != nil {
		return nil, err
	}
	return do(workspace.Setting{Run: r.ID, Ledger: receipts})
}
