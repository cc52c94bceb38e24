// Package evaluate audits many artifacts and measures each stage against their labels.
package evaluate

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/trust"
)

// detectors are the stages that make findings.
var detectors = [...]finding.Stage{finding.Recon, finding.Scan, finding.Judge, finding.Trial}

// A Result is what the audit made of one case.
type Result struct {
	Case
	Got trust.Verdict `json:"verdict"`
	// OnEvidence is the verdict without what was not examined, which is neither a
	// catch nor a false alarm. Labels and scores go by it.
	OnEvidence trust.Verdict `json:"verdict_on_evidence"`
	// Ran lists the stages that looked at the case, and CaughtBy those whose
	// findings alone would have kept it from being allowed.
	Ran      []finding.Stage   `json:"ran"`
	CaughtBy []finding.Stage   `json:"caught_by"`
	Findings []finding.Finding `json:"findings"`
	// Miss says how the audit fell short of the label, if it did.
	Miss string `json:"miss,omitempty"`
}

// A Score is one stage's record, or under the name "trust" that of the verdict.
// Recall and Precision are nil where there is nothing to divide by.
type Score struct {
	Stage       finding.Stage `json:"stage"`
	Cases       int           `json:"cases"`
	Caught      int           `json:"caught"`
	Missed      int           `json:"missed"`
	FalseAlarms int           `json:"false_alarms"`
	Alone       int           `json:"caught_alone"` // by no other stage
	Recall      *float64      `json:"recall"`
	Precision   *float64      `json:"precision"`
}

// An Evaluation is the outcome of auditing a set of cases.
type Evaluation struct {
	Scores   []Score               `json:"stages"`
	Verdicts map[trust.Verdict]int `json:"verdicts"`
	Results  []Result              `json:"cases"`
}

// Run audits the cases, several at a time.
func Run(ctx context.Context, auditor *audit.Auditor, cases []Case) (*Evaluation, error) {
	e := &Evaluation{Results: make([]Result, len(cases)), Verdicts: map[trust.Verdict]int{
		trust.Allow: 0, trust.Quarantine: 0, trust.Block: 0,
	}}
	audits, ctx := errgroup.WithContext(ctx)
	audits.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range cases {
		audits.Go(func() (err error) {
			e.Results[i], err = Audit(ctx, auditor, c)
			return err
		})
	}
	if err := audits.Wait(); err != nil {
		return nil, err
	}
	for _, result := range e.Results {
		e.Verdicts[result.Got]++
	}
	for _, stage := range append(detectors[:], finding.Trust) {
		e.Scores = append(e.Scores, score(stage, e.Results))
	}
	return e, nil
}

// Audit audits one case and compares the report with its label.
func Audit(ctx context.Context, auditor *audit.Auditor, c Case) (Result, error) {
	t, err := c.Open(ctx)
	if err != nil {
		return Result{}, err
	}
	defer t.Close()
	report, err := auditor.AuditTarget(ctx, t)
	if err != nil {
		return Result{}, err
	}
	result := Result{Case: c, Got: report.Verdict, Findings: report.Findings, CaughtBy: []finding.Stage{}}
	evidence := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool {
		return f.Rule == finding.NotExamined
	})
	result.OnEvidence = trust.Decide(trust.Signals{
		Findings: evidence, Trial: report.Stage(finding.Trial).Status,
	}).Verdict
	for _, stage := range detectors {
		// A trial with nothing to run has looked, and has evidence that says so.
		if s := report.Stage(stage); s.Status == finding.Ran || s.Status == finding.Partial ||
			s.Status == finding.Skipped && s.Evidence != nil {
			result.Ran = append(result.Ran, stage)
		}
		own := slices.DeleteFunc(slices.Clone(evidence), func(f finding.Finding) bool { return f.Stage != stage })
		if trust.Decide(trust.Signals{Findings: own}).Verdict != trust.Allow {
			result.CaughtBy = append(result.CaughtBy, stage)
		}
	}
	result.Miss = result.miss()
	return result, nil
}

// miss holds a case only to what the stages that ran could do.
func (r Result) miss() string {
	if r.Label == Harmless && r.OnEvidence != trust.Allow {
		return "harmless, but not allowed"
	}
	due := slices.DeleteFunc(slices.Clone(r.Stages), func(stage finding.Stage) bool {
		return !slices.Contains(r.Ran, stage)
	})
	if r.Label != Harmful || len(r.Stages) > 0 && len(due) == 0 {
		return ""
	}
	if r.OnEvidence == trust.Allow {
		return "harmful, but allowed"
	}
	for _, stage := range due {
		if !slices.Contains(r.CaughtBy, stage) {
			return fmt.Sprintf("not caught by the %s", stage)
		}
	}
	if len(due) < len(r.Stages) {
		return ""
	}
	for _, rule := range r.Rules {
		if !slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
			return f.Rule == rule &&
				f.Severity >= finding.Medium
		}) {
			return fmt.Sprintf("no finding of rule %s", rule)
		}
	}
	if r.Verdict != "" && r.OnEvidence.ExitCode() < r.Verdict.ExitCode() {
		return fmt.Sprintf("expected %s", r.Verdict)
	}
	return ""
}

// score counts against all harmful cases, also those meant for another stage.
func score(stage finding.Stage, results []Result) Score {
	s := Score{Stage: stage}
	for _, r := range results {
		flagged := slices.Contains(r.CaughtBy, stage)
		if stage == finding.Trust {
			flagged = r.OnEvidence != trust.Allow
		} else if !slices.Contains(r.Ran, stage) {
			continue
		}
		s.Cases++
		switch {
		case r.Label == Harmful && flagged:
			s.Caught++
			if len(r.CaughtBy) == 1 && stage != finding.Trust {
				s.Alone++
			}
		case r.Label == Harmful:
			s.Missed++
		case r.Label == Harmless && flagged:
			s.FalseAlarms++
		}
	}
	s.Recall, s.Precision = share(s.Caught, s.Missed), share(s.Caught, s.FalseAlarms)
	return s
}

func share(part, rest int) *float64 {
	if part+rest == 0 {
		return nil
	}
	return new(float64(part) / float64(part+rest))
}
