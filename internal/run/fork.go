package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/core/workspace"
)

// Fork makes a new run that has this one's flags, private home and copy: as it
// is now, or as it was in a snapshot. Nothing runs in it until it is resumed.
func (r *Run) Fork(ctx context.Context, snapshot, name string) (fork *Run, err error) {
	if r.Kind != "" {
		return nil, hint.Wrap(fmt.Errorf("run %s is a %s, which cannot be forked", r.Ref(), r.Kind),
			"name a run from airlock ls")
	}
	stateDir, err := state.Dir()
	if err != nil {
		return nil, err
	}
	record, now := r.Record, time.Now().UTC()
	last := r.Last()
	record.Version, record.Name, record.Created, record.ForkOf = recordVersion, name, now, r.ID
	record.Sessions = []Session{{Started: now, Ended: now, Argv: last.Argv, Tier: last.Tier, Network: last.Network,
		Limits: last.Limits}}
	fork, release, err := create(stateDir, record)
	if err != nil {
		return nil, err
	}
	defer release()
	err = r.whileStill(ctx, func(copied *workspace.Workspace) error {
		if err := r.sign("fork", map[string]any{"fork": fork.ID, "snapshot": snapshot}); err != nil {
			return err
		}
		if err := errors.Join(os.Remove(fork.home()), workspace.CopyFolder(ctx, r.home(), fork.home())); err != nil {
			return fmt.Errorf("cannot copy the run's home folder: %w", err)
		}
		return copied.Duplicate(ctx, fork.WorkspaceDir(), snapshot, r.home(), fork.home())
	})
	var events *timeline.Writer
	if err == nil {
		events, err = timeline.Append(fork.TimelinePath())
	}
	if err != nil {
		return nil, errors.Join(err, discard(fork.folder))
	}
	events.Add(timeline.Event{Kind: timeline.Step, Reason: "forked from " + r.Ref()})
	return fork, events.Close()
}
