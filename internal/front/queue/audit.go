package queue

import (
	"context"
	"errors"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// Stages says which stages of an audit are left out.
type Stages struct {
	NoModel   bool `json:"no_llm,omitempty"`
	NoSandbox bool `json:"no_sandbox,omitempty"`
}

// An AuditorFunc returns an auditor with those stages, and with no ledger.
type AuditorFunc func(Stages, tiers.Choice) (*audit.Auditor, error)

// An auditJob's tree is the artifact. The submitter fetches it, so that no job
// can make a worker dial out.
type auditJob struct {
	Stages
	Target *target.Target `json:"target"`
	// Findings are those that fetching gave.
	Findings []finding.Finding `json:"findings,omitempty"`
}

// Audit is [audit.Auditor.Audit] on a worker.
func (s *Submitter) Audit(ctx context.Context, name string, stages Stages) (_ *audit.Report, err error) {
	t, err := audit.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.Close()) }()
	report, err := submit[audit.Report](ctx, s, job{Audit: &auditJob{stages, t, t.Findings}},
		payload{tree: t.Dir}, true)
	return &report, err
}

func (j *auditJob) run(ctx context.Context, w *Worker, s jobEnv) (*audit.Report, error) {
	if j.Target == nil {
		return nil, errors.New("the job names no target")
	}
	auditor, err := w.Auditor(j.Stages, s.choice)
	if err != nil {
		return nil, err
	}
	auditor.Ledger, j.Target.Dir, j.Target.Findings = w.Ledger, s.dir, j.Findings
	return auditor.AuditTarget(ctx, j.Target)
}
