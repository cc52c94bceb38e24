package judge

import (
	"maps"

	"github.com/airlock/airlock/internal/core/ledger"
)

// entry binds the tree, the checks, the patch and the verdict. Reasons quote
// output and expected values, and are left out.
func (b *Baseline) entry(result *Result) ledger.Entry {
	d := result.Digests
	subject := map[string]string{"tree": d.Tree, "checks": d.Checks, "patch": d.Patch, "test_patch": d.TestPatch}
	maps.DeleteFunc(subject, func(_, digest string) bool { return digest == "" })
	maps.Copy(subject, b.held.Digests)
	cases := make([]CaseResult, len(result.Cases))
	for i, c := range result.Cases {
		cases[i] = CaseResult{Name: c.Name, Before: c.Before, After: c.After}
	}
	facts := map[string]any{
		"evidence": result.Evidence, "cases": cases,
		"tier": result.Tier, "limits": b.tree.Limits, "mechanisms": b.held.Mechanisms, "network": "none",
	}
	if t := result.Tests; t != nil {
		facts["tests"] = map[string]any{
			"from_patch": b.TestsFromPatch, "runner": t.Runner,
			"fixed": len(t.Fixed), "changed": len(t.Changed), "canaries": t.Canaries,
		}
	}
	if s := result.Suite; s != nil {
		facts["suite"] = map[string]int{
			"tests": s.Tests, "runs": s.Runs, "regressions": len(s.Regressions), "flaky": len(s.Flaky),
			"already_failing": len(s.AlreadyFailing),
		}
	}
	if len(b.tree.Languages) > 0 {
		facts["languages"] = b.tree.Languages
	}
	return ledger.Entry{Kind: "judge", Decision: result.Verdict, Subject: subject, Context: facts}
}
