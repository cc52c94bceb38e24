package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/atomicfile"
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
	session := run.Session{
		Argv: []string{"fix"}, Tier: request.Tier.Name(), Network: "none",
		Limits: request.Limits.Or(frozen.DefaultLimits()),
	}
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
	var soFar fix.Result
	onProgress := request.OnProgress
	request.OnProgress = func(r fix.Result) {
		if soFar = r; onProgress != nil {
			onProgress(r)
		}
		keepFix(record, request, r)
	}
	result, err := fix.Run(ctx, request)
	if err != nil {
		if record.Events.Totals().Events > 0 && keepFix(record, request, soFar) {
			request.OnStep.Say(step.Note, "the work so far is kept in %s", fixFolder(record))
		}
		return nil, breakOff(ctx, record, run.Ending{Failure: err})
	}
	keepFix(record, request, *result)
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

func fixFolder(record *run.Job) string {
	return filepath.Join(filepath.Dir(record.TimelinePath()), "fix")
}

// keepFix stores with a run what is needed to judge its patch again, or to try again.
func keepFix(record *run.Job, request fix.Request, r fix.Result) (kept bool) {
	err := os.MkdirAll(fixFolder(record), 0o700)
	files := map[string]string{
		"report.md": string(request.Report), "checks.toml": cmp.Or(r.Checks, string(request.Checks)),
		"fix.patch": r.Patch,
	}
	for name, content := range files {
		if content != "" && err == nil {
			err = atomicfile.Write(filepath.Join(fixFolder(record), name), []byte(content), 0o600)
		}
	}
	if err != nil {
		request.OnStep.Say(step.Note, "cannot keep the fix with run %s: %v", record.ID, err)
	}
	return err == nil
}

// breakOff ends a run whose work failed, and returns that failure. Nothing
// is kept of work that never began.
func breakOff(ctx context.Context, record *run.Job, ending run.Ending) error {
	if record.Events.Totals().Events == 0 {
		return errors.Join(ending.Failure, record.Discard())
	}
	return errors.Join(ending.Failure, record.End(ctx, ending))
}
