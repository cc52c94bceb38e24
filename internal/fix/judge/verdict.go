package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix/checks"
	"github.com/airlock/airlock/internal/fix/frozen"
	"github.com/airlock/airlock/internal/fix/patch"
)

// Judge gives the verdict on a patch, which the caller must not change
// meanwhile, and returns it only once its receipt is on disk.
func (b *Baseline) Judge(ctx context.Context, book *ledger.Ledger, sealed []byte) (*Result, error) {
	result := &Result{
		Verdict: Invalid, Reasons: append([]string{}, b.Faults...), Cases: slices.Clone(b.Cases), Notes: b.weaknesses(), Tier: b.held.Tier,
		Digests: Digests{Tree: b.tree.Digest, Checks: b.digest, Patch: ledger.Digest(sealed)},
	}
	if len(b.Faults) == 0 {
		b.onStep.Say(step.Judge, "sealed the patch as %s", result.Digests.Patch)
		err := b.try(ctx, sealed, result)
		if misfit, ok := errors.AsType[*patch.Misfit](err); ok {
			result.Reasons = append(result.Reasons, "the patch does not apply to "+misfit.Error())
		} else if err != nil && !errors.Is(err, errIdleSuite) {
			return nil, err
		}
		switch {
		case errors.Is(err, errIdleSuite):
			result.Verdict, result.Reasons = Invalid, append(result.Reasons, err.Error())
		case len(result.Reasons) == 0 && !slices.ContainsFunc(result.Cases, func(c CaseResult) bool { return c.After != Pass }):
			result.Verdict = Pass
		default:
			result.Verdict = Fail
		}
	}
	if more := len(result.Reasons) - maxReasons; more > 0 {
		result.Reasons = append(result.Reasons[:maxReasons], fmt.Sprintf("and %d more", more))
	}
	var err error
	if result.Receipt, err = book.Append(b.entry(result)); err != nil {
		return nil, fmt.Errorf("the verdict has no receipt, so it is withheld: %w", err)
	}
	return result, nil
}

// try adds to result whatever speaks against a patch.
func (b *Baseline) try(ctx context.Context, sealed []byte, result *Result) error {
	guard := Guard{b.Checks}
	p := b.admit(sealed, guard, result)
	if len(result.Reasons) > 0 {
		return nil
	}
	if tests := touched(p, guard.touchesTests); len(tests) > 0 {
		result.Notes = append(result.Notes, "tests run as they were frozen, so what the patch adds to these was not judged: "+Some(tests))
		// All of it must apply all the same, and leave no link out of the tree.
		if err := b.tree.Copy(p.Apply).Reset(ctx); err != nil {
			return err
		}
		p = slices.DeleteFunc(slices.Clone(p), guard.touchesTests)
	}
	patched := b.patched(p)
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
	if b.Checks.Suite == nil || len(result.Reasons) > 0 {
		return nil
	}
	if settings := touched(p, guard.touchesRunner); len(settings) > 0 {
		result.Notes = append(result.Notes, "the suite ran with these as they were frozen: "+Some(settings))
		patched = b.patched(slices.DeleteFunc(slices.Clone(p), guard.touchesRunner))
	}
	return b.hearSuite(ctx, patched, result)
}

// admit reads a patch, and adds to result what fails it unseen.
func (b *Baseline) admit(sealed []byte, guard Guard, result *Result) patch.Patch {
	p, err := b.read(patch.Parse, sealed)
	missing := p.Missing(b.tree.Has)
	// Only what plain git apply cannot take is read in the other way, so no patch has two meanings.
	if err != nil || len(missing) > 0 {
		changes := func(f patch.File) bool { return f.Old() != "" }
		if bare, _ := b.read(patch.ParseBare, sealed); slices.ContainsFunc(bare, changes) && len(bare.Missing(b.tree.Has)) == 0 {
			p, missing, err = bare, nil, nil
			result.Notes = append(result.Notes, "the patch's paths have no a/ and b/, so apply it with git apply -p0")
		}
	}
	if err != nil {
		result.Reasons = append(result.Reasons, "the patch is unfit: "+err.Error())
		return nil
	}
	if len(missing) > 0 {
		result.Notes = append(result.Notes, "the frozen tree lacks "+Some(missing)+"; both sides of a patch must name a file as the project does")
	}
	result.Reasons = append(result.Reasons, guard.Objections(p)...)
	return p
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

// patched returns a copy of the tree with p applied.
func (b *Baseline) patched(p patch.Patch) *frozen.Copy {
	return b.tree.Copy(func(dir string) error {
		if err := p.Apply(dir); err != nil {
			return err
		}
		return frozen.UpdateInstalled(dir, touched(p, func(patch.File) bool { return true }))
	})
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
		notes = append(notes, "code that exits early with 0 would pass these cases, which expect no output: "+Some(forgeable))
	}
	if !slices.ContainsFunc(b.Checks.Cases, func(c checks.Case) bool { return c.Before == Fail }) {
		notes = append(notes, "no case fails before the patch, so a pass shows no fix")
	}
	return notes
}
