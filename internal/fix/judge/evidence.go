package judge

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/patch"
	"github.com/airlock/airlock/internal/fix/suite"
)

// A testTrial judges a patch by tests. The suite runs with those tests on both
// sides. Only what these two runs leave open costs a further one.
type testTrial struct {
	*Baseline
	result *Result
	change *testChange
	// source is the patch without its tests.
	source   patch.Patch
	settings *checks.Suite
	command  suite.Command
	canaries []*suite.Canaries

	beforeCopy, afterCopy *frozen.Copy
	before, after         sighted
	// hidden says that a test file which runs after the patch did not even load before it.
	hidden bool
	// original is the suite with neither tests nor patch. It is nil until it is needed.
	original *suiteRun
}

// sighted is a run, with what it reported of each file's canaries.
type sighted struct {
	suiteRun
	canaries []suite.Sighting
}

// hearTests adds to result whatever the tests have against a patch.
func (b *Baseline) hearTests(ctx context.Context, change *testChange, source patch.Patch, result *Result) error {
	t := &testTrial{Baseline: b, result: result, change: change, settings: b.Checks.Suite}
	if t.settings == nil {
		t.settings = &checks.Suite{Run: suite.Find(b.tree.Files.FS(), change.texts)}
	}
	if len(t.settings.Run) == 0 {
		return invalid("no suite was found to run the tests; name its command under [suite] in the checks")
	}
	t.command, t.source = b.instrument(t.settings), b.forSuite(source, t.settings, result)
	t.canaries = change.canaries(b.tree.Files.FS(), b.Guard(), t.command)
	result.Tests = &TestsResult{
		Files: change.paths(), Command: t.settings.Run, Runner: t.command.Runner(), Fixed: []string{},
		Changed: slices.Concat([]string{}, change.changed.names(), change.removed.names()),
	}
	if len(t.canaries) == 0 {
		return t.unproven("Airlock can slip no failing test into these files, so their runner's word counts for " +
			"nothing: " + Some(change.paths()) + "; write cases that print their results")
	}
	for _, stage := range []func(context.Context) error{t.runBothSides, t.checkFailures, t.checkCanaries,
		t.checkReported, t.findFixed, t.checkRegressions, t.checkOldTests} {
		if err := stage(ctx); err != nil || len(result.Reasons) > 0 {
			return err
		}
	}
	return nil
}

// unproven blames the patch if the tests are its own, and else the checks.
func (t *testTrial) unproven(why string) error {
	if !t.TestsFromPatch {
		return invalid("%s", why)
	}
	t.result.Reasons = append(t.result.Reasons, why)
	return nil
}

// withTests returns a built copy that has the tests, their canaries and a patch.
func (t *testTrial) withTests(ctx context.Context, source patch.Patch) (*frozen.Copy, string, error) {
	return t.patched(ctx, slices.Concat(t.change.files, source), func(dir string) error {
		err := setModules(dir, t.change.modules)
		for i := 0; err == nil && i < len(t.canaries); i++ {
			err = rewrite(dir, func(_, text string) string { return t.canaries[i].Plant(text) }, t.canaries[i].File)
		}
		return err
	})
}

func (t *testTrial) run(ctx context.Context, on *frozen.Copy) (run sighted, err error) {
	run.suiteRun, err = t.runSuite(ctx, t.command, on)
	for _, each := range t.canaries {
		run.canaries = append(run.canaries, each.Take(&run.Report))
	}
	return run, err
}

func (t *testTrial) runOriginal(ctx context.Context) error {
	if t.original != nil {
		return nil
	}
	t.onStep.Say(step.Judge, "running the old tests before the patch")
	on, _, err := t.patched(ctx, nil, nil)
	if err != nil {
		return err
	}
	run, err := t.runSuite(ctx, t.command, on)
	t.original = &run
	return err
}

func (t *testTrial) runBothSides(ctx context.Context) (err error) {
	var failure string
	if t.afterCopy, failure, err = t.withTests(ctx, t.source); err != nil || failure != "" {
		t.result.objectToBuild(failure)
		return err
	}
	// New tests may well not build without the patch.
	if t.beforeCopy, _, err = t.withTests(ctx, nil); err != nil {
		return err
	}
	t.onStep.Say(step.Judge, "running the tests before the patch")
	if t.before, err = t.run(ctx, t.beforeCopy); err != nil {
		return err
	}
	t.onStep.Say(step.Judge, "running the tests after the patch")
	if t.after, err = t.run(ctx, t.afterCopy); err != nil {
		return err
	}
	for i, seen := range t.after.canaries {
		t.hidden = t.hidden || seen.Named > 0 && t.before.canaries[i].Named == 0
	}
	if t.after.Any(suite.Passed) && !t.after.Stopped {
		return nil
	}
	if !t.before.Any(suite.Passed) && !t.before.Any(suite.Failed) {
		if err := t.runOriginal(ctx); err != nil {
			return err
		}
		if !t.original.Any(suite.Passed) && t.original.failure != "" {
			return invalid("%s%s; name a command that runs it under [suite] in the checks", idleSuite,
				t.original.failure)
		}
	}
	if t.after.Stopped || len(t.after.Tests) == 0 {
		t.result.Reasons = append(t.result.Reasons, "the tests did not run to their end after the patch: the suite "+
			cmp.Or(t.after.failure, "exited with 0 and named none"))
	}
	return nil
}

// checkFailures objects to what fails on both sides, unless it did so without the tests too.
func (t *testTrial) checkFailures(ctx context.Context) error {
	mayChange := t.mayChange()
	failing := keep(t.after.With(suite.Failed), func(name string) bool {
		wanted := t.change.wanted.has(name)
		return t.before.Tests[name] != suite.Passed &&
			(wanted || !mayChange(name) && (t.change.beyondTests || t.hidden))
	})
	// Another file may have a test of the same name.
	passing := t.change.wanted.among(t.after.With(suite.Passed))
	certain := func(name string) bool { return len(t.change.wanted.among([]string{name}).without(passing)) > 0 }
	if len(failing) > 0 && !slices.ContainsFunc(failing, certain) {
		if err := t.runOriginal(ctx); err != nil {
			return err
		}
		// An old test that passed there is a regression, which may yet prove flaky.
		failing = keep(failing, func(name string) bool {
			was := t.original.Tests[name]
			return was == 0 || t.change.wanted.has(name) && (was != suite.Failed || len(t.Checks.MustPass) > 0)
		})
	} else {
		failing = keep(failing, t.change.wanted.has)
	}
	t.result.object("these tests fail after the patch", failing)
	return nil
}

func (t *testTrial) checkCanaries(context.Context) error {
	var idle []string
	for i, seen := range t.after.canaries {
		file, was := t.canaries[i].File, t.before.canaries[i]
		switch {
		case len(seen.Passed) > 0:
			t.result.object("tests that Airlock slipped into "+Some([]string{file})+
				" must fail, and were reported as passed", seen.Passed)
		case len(seen.Missing) == 0:
			t.result.Tests.Canaries += seen.Named
		case len(was.Missing) == 0 || t.hidden || t.passesOnlyAfter(file):
			t.result.object("tests that Airlock slipped into "+Some([]string{file})+
				" must fail, and were skipped or not reported", seen.Missing)
		default:
			idle = append(idle, file)
		}
	}
	if len(idle) == len(t.canaries) {
		return t.unproven("the suite does not run " + Some(idle) + ", before the patch or after: it " +
			cmp.Or(t.after.failure, "exited with 0"))
	}
	t.result.remark("the suite does not run these, before the patch or after", idle)
	return nil
}

// passesOnlyAfter reports whether a file's test is said to pass that did not before.
func (t *testTrial) passesOnlyAfter(file string) bool {
	own := declarations{}
	own.addAll(file, suite.Outline(file, t.change.texts[file]))
	return slices.ContainsFunc(t.after.With(suite.Passed), func(name string) bool {
		return t.before.Tests[name] != suite.Passed && own.has(name)
	})
}

// checkReported wants every new or changed test to be named, as passed.
func (t *testTrial) checkReported(ctx context.Context) error {
	wanted := t.change.wanted
	silenced := keep(t.before.With(suite.Failed), func(name string) bool {
		return wanted.has(name) && t.after.Tests[name] != suite.Passed && t.after.Tests[name] != suite.Failed
	})
	unrun := wanted.without(wanted.among(t.after.With(suite.Passed)))
	maps.DeleteFunc(unrun, func(_ declaration, test suite.Declared) bool { return test.Unsure })
	if t.hidden { // so nothing but the patch can account for them
		if err := t.runOriginal(ctx); err != nil {
			return err
		}
		unknown := unrun.without(wanted.among(slices.Concat(t.original.With(suite.Skipped),
			t.before.With(suite.Skipped))))
		silenced = append(silenced, unknown.names()...)
	}
	if t.result.object("these tests were skipped or not reported after the patch", silenced); len(silenced) == 0 {
		t.result.remark("these new or changed tests did not run, before the patch or after", unrun.names())
	}
	return nil
}

// findFixed looks for the tests that pass only with the patch.
func (t *testTrial) findFixed(ctx context.Context) error {
	notYet := func(before sighted) func(string) bool {
		return func(name string) bool {
			return before.Tests[name] == suite.Failed || t.hidden && before.Tests[name] == 0
		}
	}
	fixed := keep(t.after.With(suite.Passed), notYet(t.before))
	own := keep(fixed, func(name string) bool {
		return t.change.wanted.has(name) || t.before.Tests[name] == suite.Failed
	})
	// Any other test may have failed by chance, or for a reason that is older than these tests.
	if doubt := !slices.ContainsFunc(own, t.change.wanted.has); len(fixed) > 0 && (doubt || t.before.Stopped) {
		if err := t.runOriginal(ctx); err != nil {
			return err
		}
		t.onStep.Say(step.Judge, "running the tests before the patch again")
		again, err := t.run(ctx, t.beforeCopy)
		if err != nil {
			return err
		}
		own = keep(keep(fixed, notYet(again)), func(name string) bool {
			was := t.original.Tests[name]
			return t.change.wanted.has(name) || was == 0 || was == suite.Passed && t.change.beyondTests
		})
	}
	if len(own) == 0 {
		return t.unproven("no new or changed test fails before the patch, so none shows a fix")
	}
	t.result.Tests.Fixed = own
	return nil
}

func (t *testTrial) checkRegressions(ctx context.Context) error {
	for name := range maps.Keys(t.before.Tests) {
		if t.change.beyondTests && t.before.Tests[name] == suite.Failed && t.after.Tests[name] != suite.Passed {
			if err := t.runOriginal(ctx); err != nil {
				return err
			}
		}
	}
	// A test that crashes its process hides those that follow it.
	cutShort := t.hidden || slices.ContainsFunc(t.after.With(suite.Passed), func(name string) bool {
		return t.before.Tests[name] == 0 && !t.change.wanted.has(name)
	})
	if cutShort {
		if err := t.runOriginal(ctx); err != nil {
			return err
		}
	}
	expected := t.expectedFromOriginal(cutShort)
	complete := func(run suiteRun) suiteRun {
		run.Tests = maps.Collect(maps.All(run.Tests))
		maps.Copy(run.Tests, expected)
		return run
	}
	return t.findRegressions(complete(t.before.suiteRun).Report, t.after.Report, t.settings, t.result,
		func() (_, _ suiteRun, err error) {
			before, err := t.run(ctx, t.beforeCopy)
			if err != nil {
				return before.suiteRun, before.suiteRun, err
			}
			after, err := t.run(ctx, t.afterCopy)
			for _, seen := range after.canaries {
				t.result.object("tests that Airlock slipped in must fail, and were reported as passed", seen.Passed)
			}
			return complete(before.suiteRun), after.suiteRun, err
		})
}

// expectedFromOriginal returns what the old tests did, for those of which the
// run before the patch tells nothing good.
func (t *testTrial) expectedFromOriginal(cutShort bool) map[string]suite.Status {
	expected := map[string]suite.Status{}
	if t.original == nil {
		return expected
	}
	named := slices.Collect(maps.Keys(t.after.Tests))
	stems, stillThere := stemsOf(named), t.change.present.among(named)
	for name, status := range t.original.Tests {
		// The tests' change may have removed it, or given it other parameters or another group.
		replaced := t.after.Tests[name] == 0 &&
			(stems[suite.Stem(name)] || t.change.removed.has(name) || stillThere.has(name))
		switch was := t.before.Tests[name]; {
		case was == suite.Failed && !replaced, was == 0 && cutShort && !replaced && !t.change.wanted.has(name):
			expected[name] = status
		}
	}
	return expected
}

func stemsOf(names []string) map[string]bool {
	stems := map[string]bool{}
	for _, name := range names {
		stems[suite.Stem(name)] = true
	}
	return stems
}

// checkOldTests runs the tests that a patch's own tests replace. One that fails
// with the patch must have been corrected: its new form fails without it.
func (t *testTrial) checkOldTests(ctx context.Context) error {
	if !t.TestsFromPatch {
		return nil
	}
	c, fixed := t.change, t.result.Tests.Fixed
	t.result.remark("the patch changes or removes these old tests, so see that they were wrong", t.result.Tests.Changed)
	if !c.weakens && len(c.changed.without(c.changed.among(fixed))) == 0 {
		return nil
	}
	t.onStep.Say(step.Judge, "running the old tests after the patch")
	on, _, err := t.patched(ctx, t.source, func(dir string) error { return setModules(dir, c.oldModules) })
	if err != nil {
		return err
	}
	corrected, renamed, mayChange := stemsOf(fixed), c.renamed(c.wanted.among(fixed)), t.mayChange()
	var overruled []string
	for attempt := 0; attempt <= min(t.settings.RerunLimit(), 1); attempt++ {
		run, err := t.runSuite(ctx, t.command, on)
		if err != nil {
			return err
		}
		overruled = keep(run.With(suite.Failed), func(name string) bool {
			return !corrected[suite.Stem(name)] && !renamed.has(name) && !mayChange(name) &&
				(attempt == 0 || slices.Contains(overruled, name))
		})
		if len(overruled) > 0 {
			if err := t.runOriginal(ctx); err != nil {
				return err
			}
		}
		overruled = keep(overruled, func(name string) bool { return t.original.Tests[name] == suite.Passed })
		if len(overruled) == 0 {
			return nil
		}
	}
	t.result.object("the patch breaks these old tests, and removes, skips or weakens them without correcting them "+
		"(may_change in the checks allows that)", overruled)
	return nil
}
