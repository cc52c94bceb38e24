package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/suite"
)

// A suiteRun is one run of the project's tests.
type suiteRun struct {
	suite.Report
	// failure says how the command failed, if it did.
	failure string
}

func (b *Baseline) runSuite(ctx context.Context, command suite.Command, on *frozen.Copy) (run suiteRun, err error) {
	if err := on.Reset(ctx); err != nil {
		return run, err
	}
	if err := on.Discard(command.Reports); err != nil {
		return run, fmt.Errorf("cannot remove an old report of the suite: %w", err)
	}
	out, err := on.Run(ctx, frozen.Job{Argv: command.Argv, Env: command.Env, Keep: suite.MaxOutput})
	if err != nil {
		return run, err
	}
	b.held = out.Result
	run = suiteRun{suite.Report{OK: out.ExitCode == 0, Stopped: out.Hit != ""}, out.Failure()}
	command.Read(&run.Report, out.Stdout, out.Stderr, on.Collect(command.Reports, suite.MaxOutput))
	return run, nil
}

func (b *Baseline) instrument(s *checks.Suite) suite.Command {
	return suite.Instrument(b.tree.Files.FS(), b.tree.Root, s.Run, s.Report)
}

// An invalidError says that the checks can give no verdict on any patch.
type invalidError struct{ error }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

func isInvalid(err error) bool {
	_, is := errors.AsType[invalidError](err)
	return is
}

const (
	idleSuite = "no test of the suite passes, before the patch or after: it "
	// suiteCure ends what is said of a suite that would let any patch through.
	suiteCure = "; mend its command, or leave [suite] out of the checks"
)

// Suite returns what the suite reported before the patch.
func (b *Baseline) Suite() *suite.Report { return &b.suite }

// hearSuite lets the suite veto.
func (b *Baseline) hearSuite(ctx context.Context, patched *frozen.Copy, result *Result) error {
	command := b.instrument(b.Checks.Suite)
	b.onStep.Say(step.Judge, "running the suite after the patch")
	after, err := b.runSuite(ctx, command, patched)
	if err != nil {
		return err
	}
	// A runner that cannot build or import the tests names them, or their files, as failures.
	if !b.suite.AnyPassed() && !after.AnyPassed() {
		return invalid("%s%s%s", idleSuite, after.failure, suiteCure)
	}
	if len(b.suite.Tests) == 0 {
		result.Notes = append(result.Notes, "the suite names no test, so only its exit status was compared")
	}
	return b.findRegressions(b.suite, after.Report, b.Checks.Suite, result, func() (before, after suiteRun, err error) {
		if before, err = b.runSuite(ctx, command, b.unpatched); err == nil {
			after, err = b.runSuite(ctx, command, patched)
		}
		return before, after, err
	})
}

// findRegressions has both sides run again for as long as something looks like
// a regression and could still prove flaky.
func (b *Baseline) findRegressions(firstBefore, firstAfter suite.Report, s *checks.Suite, result *Result,
	again func() (before, after suiteRun, err error),
) error {
	before, after, mayChange := []suite.Report{firstBefore}, []suite.Report{firstAfter}, b.mayChange()
	for {
		found := &SuiteResult{Comparison: suite.Compare(before, after), Tests: len(firstBefore.Tests), Runs: len(after)}
		found.Changed = keep(found.Regressions, mayChange)
		found.Regressions = slices.DeleteFunc(found.Regressions, mayChange)
		if result.Suite = found; len(found.Regressions) == 0 || len(after) > s.RerunLimit() {
			break
		}
		b.onStep.Say(step.Judge, "running the suite on both sides again (run %d)", len(after)+1)
		nextBefore, nextAfter, err := again()
		if err != nil {
			return err
		}
		before, after = append(before, nextBefore.Report), append(after, nextAfter.Report)
	}
	result.object("the suite vetoes, since these no longer pass", result.Suite.Regressions)
	result.remark("these no longer pass, as may_change allows", result.Suite.Changed)
	return nil
}

// mayChange returns a test for the reported names that the checks let change,
// by name or by their file.
func (b *Baseline) mayChange() func(test string) bool {
	guard, inFiles := b.Guard(), declarations{}
	if files := checks.Globs(b.Checks.MayChange); len(files) > 0 {
		for name := range suite.Files(b.tree.Files.FS()) {
			if files.Match(name) {
				inFiles.addAll(name, suite.Outline(name, suite.Read(b.tree.Files.FS(), name)))
			}
		}
	}
	return func(test string) bool { return test != suite.Whole && (guard.mayChange(test) || inFiles.has(test)) }
}

// keep returns the names for which is holds.
func keep(names []string, is func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !is(name) })
}

// Some names the first few of a list.
func Some(names []string) string {
	text := fmt.Sprintf("%.*q", maxName, names[0])
	for _, name := range names[1:min(len(names), maxNamed)] {
		text += fmt.Sprintf(", %.*q", maxName, name)
	}
	if len(names) > maxNamed {
		text += fmt.Sprintf(" and %d more", len(names)-maxNamed)
	}
	return text
}
