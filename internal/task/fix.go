package task

import (
	"context"
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/patch"
	"github.com/airlock/airlock/internal/run"
)

// Fix is [fix.Run], stored as a run: its timeline is kept, and a patch that
// passed can be reviewed, applied and undone. It sets the request's Run and Events.
func Fix(ctx context.Context, request fix.Request) (*fix.Result, error) {
	session := run.Session{Argv: []string{"fix"}, Tier: request.Tier.Name(), Network: "none", Limits: request.Limits.Or(frozen.DefaultLimits())}
	if request.Agent != "" {
		session.Argv = append(session.Argv, "--agent", request.Agent)
	}
	project, err := workspace.Find(request.Dir)
	if err != nil {
		return nil, err
	}
	record, err := run.BeginJob(project.Dir, session)
	if err != nil {
		return nil, err
	}
	request.Run, request.Events = record.ID, record.Events.Add
	result, err := fix.Run(ctx, request)
	if err != nil {
		return nil, breakOff(ctx, record, run.Ending{Failure: err})
	}
	ending := run.Ending{ExitCode: 1, Receipts: []int64{result.Receipt.Index}}
	if result.Outcome == fix.Fixed {
		ending.ExitCode, ending.Whole = 0, true
		ending.Deliver = func(dir string) error {
			p, err := patch.Parse([]byte(result.Patch))
			if err != nil {
				return err
			}
			if project.Dir != project.Root {
				p, _ = p.Within(project.Dir[len(project.Root)+1:] + "/") // as it was sealed
			}
			return p.Apply(dir)
		}
	}
	if err := record.End(ctx, ending); err != nil { // the verdict and the patch stand
		request.OnStep.Say(step.Note, "%v", fmt.Errorf("run %s does not hold the patch: %w", record.ID, err))
	}
	return result, nil
}

// breakOff ends a run whose work failed, and returns that failure. Nothing
// is kept of work that never began.
func breakOff(ctx context.Context, record *run.Job, ending run.Ending) error {
	if record.Events.Totals().Events == 0 {
		return errors.Join(ending.Failure, record.Discard())
	}
	return errors.Join(ending.Failure, record.End(ctx, ending))
}
