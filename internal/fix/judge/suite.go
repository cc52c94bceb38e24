package judge

import (
	"context"
	"errors"
	"fmt"

	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/suite"
)

func (b *Baseline) runSuite(ctx context.Context, on *frozen.Copy) (out frozen.Output, report suite.Report, err error) {
	if err := on.Reset(ctx); err != nil {
		return out, report, err
	}
	argv, env := suite.Verbose(b.Checks.Suite.Run)
	if out, err = on.Run(ctx, frozen.Job{Argv: argv, Env: env, Keep: suite.MaxOutput}); err != nil {
		return out, report, err
	}
	report = suite.Report{OK: out.ExitCode == 0, Stopped: out.Hit != ""}
	if name := b.Checks.Suite.Report; name != "" {
		report.ReadJUnit(on.ReadFile(name, suite.MaxOutput)) // without it, all its tests have vanished
	} else {
		report.ReadOutput(out.Stdout + "\n" + out.Stderr)
	}
	return out, report, nil
}

var errIdleSuite = errors.New("no test of the suite passes, before the patch or after")

// suiteCure ends what is said of a suite that would let any patch through.
const suiteCure = "; mend its command, or leave [suite] out of the checks"

// SuiteCanVeto reports whether the suite or one of its tests passed before the patch.
func (b *Baseline) SuiteCanVeto() bool { return b.suite.AnyPassed() }

// SuiteNamesTests reports whether the suite named a test before the patch.
func (b *Baseline) SuiteNamesTests() bool { return len(b.suite.Tests) > 0 }

// hearSuite lets the suite veto. It runs both sides again for as long as
// something looks like a regression and could still prove flaky.
func (b *Baseline) hearSuite(ctx context.Context, patched *frozen.Copy, result *Result) error {
	before, after := []suite.Report{b.suite}, []suite.Report(nil)
	for {
		b.onStep.Say(step.Judge, "running the suite after the patch (run %d)", len(after)+1)
		out, report, err := b.runSuite(ctx, patched)
		if err != nil {
			return err
		}
		// A runner that cannot build or import the tests names them, or their files, as failures.
		if !b.suite.AnyPassed() && !report.AnyPassed() {
			return fmt.Errorf("%w: it %s%s", errIdleSuite, out.Failure(), suiteCure)
		}
		after = append(after, report)
		result.Suite = &SuiteResult{Comparison: suite.Compare(before, after), Tests: len(b.suite.Tests), Runs: len(after)}
		if len(result.Suite.Regressions) == 0 || len(after) > b.Checks.Suite.RerunLimit() {
			break
		}
		if _, report, err = b.runSuite(ctx, b.unpatched); err != nil {
			return err
		}
		before = append(before, report)
	}
	if broken := result.Suite.Regressions; len(broken) > 0 {
		result.Reasons = append(result.Reasons, "the suite vetoes, since these no longer pass: "+Some(broken))
	}
	if len(b.suite.Tests) == 0 {
		result.Notes = append(result.Notes, "the suite names no test, so only its exit status was compared")
	}
	return nil
}

// Some names the first few of a list.
func Some(names []string) string {
	text := fmt.Sprintf("%q", names[0])
	for _, name := range names[1:min(len(names), maxNamed)] {
		text += fmt.Sprintf(", %q", name)
	}
	if len(names) > maxNamed {
		text += fmt.Sprintf(" and %d more", len(names)-maxNamed)
	}
	return text
}
