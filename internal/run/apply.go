package run

import (
	"context"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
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

// Apply carries the selected changes to the project, after their receipt. It
// fails while the run is live. Conflicts are no error: they are in the Outcome,
// which is never nil and says how far a failed apply came.
func (r *Run) Apply(ctx context.Context, selection workspace.Selection) (*workspace.Outcome, error) {
	return r.transact(func(setting workspace.Setting) (*workspace.Outcome, error) {
		diff, err := r.Diff(ctx)
		if err != nil {
			return nil, err
		}
		choice, err := diff.Select(selection)
		if err != nil {
			return nil, err
		}
		return diff.Apply(ctx, choice, setting)
	})
}

// ApplyReviewed is [Run.Apply] for a part of a diff that a person has looked
// at. It fails, and changes nothing, if a resume has touched a chosen file since.
func (r *Run) ApplyReviewed(ctx context.Context, diff *workspace.Diff, choice workspace.Choice) (*workspace.Outcome, error) {
	return r.transact(func(setting workspace.Setting) (*workspace.Outcome, error) {
		return diff.Apply(ctx, choice, setting)
	})
}

// Undo puts back what was there before the run's applies: at the given paths,
// or with none everywhere. dir and paths are as in a [workspace.Selection]. It
// returns as [Run.Apply] does.
func (r *Run) Undo(ctx context.Context, dir string, paths []string) (*workspace.Outcome, error) {
	return r.transact(func(setting workspace.Setting) (*workspace.Outcome, error) {
		copied, err := r.Workspace()
		if err != nil {
			return nil, err
		}
		return copied.Undo(ctx, dir, paths, setting)
	})
}

func (r *Run) transact(do func(workspace.Setting) (*workspace.Outcome, error)) (outcome *workspace.Outcome, err error) {
	defer func() {
		if outcome == nil {
			outcome = &workspace.Outcome{}
		}
	}()
	release, err := r.Lock()
	if err != nil {
		return nil, err
	}
	defer release()
	receipts, err := ledger.OpenUser()
	if err != nil {
		return nil, err
	}
	return do(workspace.Setting{Run: r.ID, Ledger: receipts, Tier: r.tier})
}

// tier returns the isolation that the run last had, whatever the default is by
// now: its repository is as hostile as its command was.
func (r *Run) tier() (sandbox.Tier, error) {
	choice := r.Options.Sandbox
	choice.Isolation, choice.Image = r.Last().Tier, tiers.NoImage // git is the host's
	tier, _, err := choice.Resolve()
	return tier, err
}
