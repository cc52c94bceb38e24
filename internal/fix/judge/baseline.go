package judge

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/suite"
)

// A Basis is what a patch is judged by.
type Basis struct {
	Checks *checks.Checks
	// Digest is that of the checks' file, if there is one.
	Digest string
	Evidence
}

// HasTests reports whether tests are among the evidence.
func (b Basis) HasTests() bool { return b.given() || len(b.Checks.MustPass) > 0 }

// Kind returns the strongest evidence that a pass needs: [ByOutputs] or [ByTests].
func (b Basis) Kind() string {
	if b.HasTests() && !b.HasFailingCase() {
		return ByTests
	}
	return ByOutputs
}

// HasFailingCase reports whether a case claims to fail before the patch.
func (b Basis) HasFailingCase() bool {
	return slices.ContainsFunc(b.Checks.Cases, func(c checks.Case) bool { return c.Before == Fail })
}

// A Baseline is what some checks did on the unpatched tree.
type Baseline struct {
	Basis
	Cases []CaseResult
	// Said holds the start and the end of each case's output, and any limit that it hit.
	Said []string
	// Faults says why the checks are invalid. It is empty if they are not.
	Faults []string

	tree      *frozen.Tree
	unpatched *frozen.Copy
	suite     suite.Report
	held      sandbox.Result // says what really held the sandboxes
	onStep    step.Listener
}

// Establish runs the checks on the unpatched tree. Tests that are evidence run only beside a patch.
func Establish(ctx context.Context, tree *frozen.Tree, basis Basis, onStep step.Listener) (_ *Baseline, err error) {
	b, c := &Baseline{Basis: basis, Cases: []CaseResult{}, tree: tree, onStep: onStep}, basis.Checks
	if len(c.Cases) == 0 {
		return b, nil
	}
	var failure string
	if b.unpatched, failure, err = b.patched(ctx, nil, nil); err != nil || failure != "" {
		b.Faults = []string{"the build fails before the patch: " + failure}
		return b, err
	}
	for _, each := range c.Cases {
		out, why, err := b.runCase(ctx, b.unpatched, each)
		if err != nil {
			return nil, err
		}
		result := CaseResult{Name: each.Name, Before: outcomeOf(why), After: NotRun, Why: why}
		b.Cases, b.held = append(b.Cases, result), out.Result
		said := capped.Ends(maxSaid)
		fmt.Fprint(said, out.Stdout, out.Stderr, out.Stopped())
		b.Said = append(b.Said, said.String())
		onStep.Say(step.Judge, "before the patch, %q: %s", each.Name, result.Before)
		switch {
		case result.Before == Pass && each.Before == Fail:
			b.Faults = append(b.Faults, fmt.Sprintf("case %q should fail before the patch, and passes", each.Name))
		case result.Before == Fail && each.Before == Pass:
			b.Faults = append(b.Faults,
				fmt.Sprintf("case %q should pass before the patch, and fails: %s", each.Name, why))
		}
	}
	if c.Suite == nil || len(b.Faults) > 0 || b.HasTests() {
		return b, nil
	}
	onStep.Say(step.Judge, "running the suite before the patch")
	run, err := b.runSuite(ctx, b.instrument(c.Suite), b.unpatched)
	if b.suite = run.Report; run.Stopped || !run.OK && len(run.Tests) == 0 {
		b.Faults = append(b.Faults, "the suite cannot run before the patch: it "+run.failure+suiteCure)
	}
	return b, err
}

// Guard returns what knows the files that a patch must leave alone.
func (b *Baseline) Guard() Guard {
	return Guard{Checks: b.Checks, Project: b.tree.Files, ownTests: b.TestsFromPatch}
}

// runCase says why a case failed, or returns "". Only c.Command goes inside.
func (b *Baseline) runCase(
	ctx context.Context, on *frozen.Copy, c checks.Case,
) (out frozen.Output, why string, err error) {
	if out, err = b.runCommand(ctx, on, c.Command); err != nil {
		return out, "", err
	}
	switch {
	case out.Hit != "":
		return out, "it " + out.Stopped(), nil
	case c.Stdout != nil && len(out.Stdout) > checks.MaxOutput, c.Stderr != nil && len(out.Stderr) > checks.MaxOutput:
		return out, fmt.Sprintf("it printed more than %d MiB", checks.MaxOutput>>20), nil
	}
	return out, c.Compare(out.ExitCode, out.Stdout, out.Stderr), nil
}

func (b *Baseline) runCommand(ctx context.Context, on *frozen.Copy, command checks.Command) (frozen.Output, error) {
	if err := on.Reset(ctx); err != nil {
		return frozen.Output{}, err
	}
	job := frozen.Job{Argv: command.Run, Stdin: command.Stdin, Keep: checks.MaxOutput}
	for name, content := range command.Files {
		job.Files = append(job.Files, sandbox.File{
			Path: path.Join(b.tree.Root, name), Mode: 0o755, Data: []byte(content),
		})
	}
	return on.Run(ctx, job)
}

func outcomeOf(why string) string {
	if why == "" {
		return Pass
	}
	return Fail
}
