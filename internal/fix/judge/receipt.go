package judge

import (
	"maps"

	"github.com/airlock/airlock/internal/core/ledger"
)

// entry binds the tree, the checks, the patch and the verdict. Reasons quote
// output and expected values, and are left out.
func (b *Baseline) entry(result *Result) ledger.Entry {
	subject := map[string]string{"tree": result.Digests.Tree, "checks": result.Digests.Checks, "patch": result.Digests.Patch}
	maps.Copy(subject, b.held.Digests)
	cases := make([]CaseResult, len(result.Cases))
	for i, c := range result.Cases {
		cases[i] = CaseResult{Name: c.Name, Before: c.Before, After: c.After}
	}
	facts := map[string]any{"cases": cases, "tier": result.Tier, "limits": b.tree.Limits, "mechanisms": b.held.Mechanisms, "network": "none"}
	if s := result.Suite; s != nil {
		facts["suite"] = map[string]int{
			"tests": s.Tests, "runs": s.Runs, "regressions": len(s.Regressions), "flaky": len(s.Flaky), "already_failing": len(s.AlreadyFailing),
		}
	}
	if len(b.tree.Languages) > 0 {
		facts["languages"] = b.tree.Languages
	}
	return ledger.Entry{Kind: "judge", Decision: result.Verdict, Subject: subject, Context: facts}
}
