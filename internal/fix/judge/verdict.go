package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/patch"
	"github.com/airlock/airlock/internal/fix/suite"
)

// Judge gives the verdict on a patch, which the caller must not change
// meanwhile, and returns it only once its receipt is on disk.
func (b *Baseline) Judge(ctx context.Context, book *ledger.Ledger, sealed []byte) (*Result, error) {
	result := &Result{
		Verdict: Invalid, Evidence: b.Kind(), Reasons: append([]string{}, b.Faults...), Cases: slices.Clone(b.Cases),
		Notes: b.weaknesses(), Digests: Digests{Tree: b.tree.Digest, Checks: b.Digest, Patch: ledger.Digest(sealed)},
	}
	if b.TestPatch != nil {
		result.Digests.TestPatch = ledger.Digest(b.TestPatch)
	}
	if len(b.Faults) == 0 {
		b.onStep.Say(step.Judge, "sealed the patch as %s", result.Digests.Patch)
		err := b.try(ctx, sealed, result)
		if misfit, ok := errors.AsType[*patch.Misfit](err); ok {
			result.Reasons = append(result.Reasons, "the patch does not apply to "+misfit.Error())
		} else if err != nil && !isInvalid(err) {
			return nil, err
		}
		switch {
		case isInvalid(err):
			result.Reasons = append(result.Reasons, err.Error())
		case len(result.Reasons) == 0 && b.isProven(result):
			result.Verdict = Pass
		default:
			result.Verdict = Fail
		}
	}
	result.Tier = cmp.Or(b.held.Tier, b.tree.Tier())
	if more := len(result.Reasons) - maxReasons; more > 0 {
		result.Reasons = append(result.Reasons[:maxReasons], fmt.Sprintf("and %d more", more))
	}
	var err error
	if result.Receipt, err = book.Append(b.entry(result)); err != nil {
		return nil, fmt.Errorf("the verdict has no receipt, so it is withheld: %w", err)
	}
	return result, nil
}

// isProven asks for the evidence itself: the want of a reason against a patch is none.
func (b *Baseline) isProven(result *Result) bool {
	return !slices.ContainsFunc(result.Cases, func(c CaseResult) bool { return c.After != Pass }) &&
		(!b.HasTests() || result.Tests != nil && len(result.Tests.Fixed) > 0 && result.Suite != nil)
}

// try adds to result whatever speaks against a patch.
func (b *Baseline) try(ctx context.Context, sealed []byte, result *Result) error {
	guard := b.Guard()
	tests, err := b.givenTests()
	if err != nil {
		return err
	}
	guard.replaced = tests.paths()
	p, err := b.admit(sealed, &result.Notes)
	if err != nil {
		result.Reasons = append(result.Reasons, "the patch is unfit: "+err.Error())
		return nil
	}
	if result.Reasons = append(result.Reasons, guard.Objections(p)...); len(result.Reasons) > 0 {
		return nil
	}
	isTest := func(f patch.File) bool {
		return guard.touchesTests(f) || hooks.Match(f.New()) && slices.Contains(guard.replaced, f.New())
	}
	source := slices.DeleteFunc(slices.Clone(p), isTest)
	if b.TestsFromPatch {
		if tests, err = newTestChange(b.tree.Files, p, guard.touchesTests); err != nil {
			return err
		}
	} else if len(source) < len(p) {
		result.remark("tests run as they were frozen, so what the patch does to these was not judged",
			touched(p, isTest))
		// All of it must apply all the same, and leave no link out of the tree.
		if err := b.tree.Copy(p.Apply).Reset(ctx); err != nil {
			return err
		}
	}
	if err := b.addRequired(tests); err != nil {
		return err
	}
	if b.TestsFromPatch && len(tests.texts) == 0 {
		result.Reasons = append(result.Reasons, "the patch adds or changes no test, so nothing shows a fix")
		return nil
	}
	if len(b.Checks.Cases) > 0 {
		err = b.hearCases(ctx, source, result)
	}
	if err == nil && len(result.Reasons) == 0 && b.HasTests() {
		err = b.hearTests(ctx, tests, source, result)
	}
	if len(result.Reasons) > 0 && result.Suite == nil && b.Checks.Build == nil && suite.Builds(b.tree.Files.FS()) {
		result.Notes = append(result.Notes, "nothing was built: if what runs is the project's build output, "+
			`it is as it was before the patch, and the checks need a line such as build = [["make"]]`)
	}
	return err
}

// givenTests reads the test patch. Without one the change is empty.
func (b *Baseline) givenTests() (tests *testChange, err error) {
	var p patch.Patch
	if b.TestPatch != nil {
		if p, err = b.admit(b.TestPatch, new([]string)); err != nil {
			return nil, invalid("the test patch is unfit: %w", err)
		}
	}
	if tests, err = newTestChange(b.tree.Files, p, everything); err != nil {
		return nil, invalid("the test patch does not apply to %v", err.Error())
	}
	if b.TestPatch != nil && len(tests.texts) == 0 {
		return nil, invalid("the test patch only deletes files")
	}
	return tests, nil
}

// addRequired adds the files that must_pass names.
func (b *Baseline) addRequired(tests *testChange) error {
	project := b.tree.Files.FS()
	for _, pattern := range b.Checks.MustPass {
		names := keep(slices.AppendSeq(tests.paths(), suite.Files(project)), checks.Globs{pattern}.Match)
		if len(names) == 0 {
			return invalid("must_pass names %q, and the project has no such file", pattern)
		}
		for _, name := range names {
			tests.require(name, suite.Read(project, name))
		}
	}
	return nil
}

// hearCases runs the cases after the patch and, unless tests are evidence too, the suite.
func (b *Baseline) hearCases(ctx context.Context, source patch.Patch, result *Result) error {
	patched, failure, err := b.patched(ctx, source, nil)
	if result.objectToBuild(failure); err != nil || failure != "" {
		return err
	}
	for i, each := range b.Checks.Cases {
		_, why, err := b.runCase(ctx, patched, each)
		if err != nil {
			return err
		}
		result.Cases[i].After, result.Cases[i].Why = outcomeOf(why), why
		b.onStep.Say(step.Judge, "after the patch, %q: %s", each.Name, outcomeOf(why))
		if why != "" {
			result.Reasons = append(result.Reasons, fmt.Sprintf("case %q fails: %s", each.Name, why))
		}
	}
	if b.Checks.Suite == nil || len(result.Reasons) > 0 || b.HasTests() {
		return nil
	}
	if rest := b.forSuite(source, b.Checks.Suite, result); len(rest) < len(source) {
		if patched, _, err = b.patched(ctx, rest, nil); err != nil {
			return err
		}
	}
	return b.hearSuite(ctx, patched, result)
}

// forSuite returns the part of a patch that the suite runs with.
func (b *Baseline) forSuite(source patch.Patch, s *checks.Suite, result *Result) patch.Patch {
	rest, settings := withoutRunner(source, s.Run)
	result.remark("the suite ran with these as they were frozen", settings)
	return rest
}

// admit reads a patch, and adds to notes what its user should know of its paths.
func (b *Baseline) admit(sealed []byte, notes *[]string) (patch.Patch, error) {
	p, err := b.read(patch.Parse, sealed)
	missing := p.Missing(b.tree.Has)
	// Only what plain git apply cannot take is read in the other way, so no patch has two meanings.
	if err != nil || len(missing) > 0 {
		changes := func(f patch.File) bool { return f.Old() != "" }
		bare, _ := b.read(patch.ParseBare, sealed)
		if slices.ContainsFunc(bare, changes) && len(bare.Missing(b.tree.Has)) == 0 {
			*notes = append(*notes, "the patch's paths have no a/ and b/, so apply it with git apply -p0")
			return bare, nil
		}
	}
	if len(missing) > 0 {
		*notes = append(*notes, "the frozen tree lacks "+Some(missing)+
			"; both sides of a patch must name a file as the project does")
	}
	return p, err
}

// read parses a patch whose paths start at the tree, or at the repository above it.
func (b *Baseline) read(parse func([]byte) (patch.Patch, error), sealed []byte) (patch.Patch, error) {
	p, err := parse(sealed)
	if err != nil {
		return nil, err
	}
	if within, ok := p.Within(b.tree.Prefix); ok && len(within.Missing(b.tree.Has)) == 0 {
		return within, nil
	}
	return p, nil
}

func touched(p patch.Patch, by func(patch.File) bool) (names []string) {
	for _, f := range p {
		if by(f) {
			names = append(names, f.Touched()...)
		}
	}
	return names
}

func everything(patch.File) bool { return true }

// patched returns a built copy of the tree with p applied, and how its build failed, if it did.
// If then is set, it changes the copy before the build.
func (b *Baseline) patched(ctx context.Context, p patch.Patch, then func(dir string) error,
) (*frozen.Copy, string, error) {
	if len(b.Checks.Build) > 0 {
		b.onStep.Say(step.Judge, "building")
	}
	return b.tree.Copy(func(dir string) error {
		if err := p.Apply(dir); err != nil {
			return err
		}
		if then != nil {
			if err := then(dir); err != nil {
				return err
			}
		}
		return frozen.UpdateInstalled(dir, touched(p, everything))
	}).Build(ctx, b.Checks.Build)
}

// weaknesses says how valid checks could still be met without a fix.
func (b *Baseline) weaknesses() []string {
	notes := []string{}
	var forgeable []string
	for _, c := range b.Checks.Cases {
		if c.Before == Fail && c.Forgeable() {
			forgeable = append(forgeable, c.Name)
		}
	}
	if len(forgeable) > 0 {
		notes = append(notes, "code that exits early with 0 would pass these cases, which expect no output: "+
			Some(forgeable))
	}
	if !b.HasFailingCase() && !b.HasTests() {
		notes = append(notes, "no case fails before the patch, so a pass shows no fix")
	}
	return notes
}
