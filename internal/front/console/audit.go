package console

import (
	"context"
	"net/http"
	"strings"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/base/hint"
)

type auditRequest struct {
	Target    string `json:"target"`
	NoModel   bool   `json:"no_llm"`
	NoSandbox bool   `json:"no_sandbox"`
}

func (s *server) startAudit(_ *http.Request, body auditRequest) (any, error) {
	if strings.TrimSpace(body.Target) == "" {
		return nil, hint.Wrap(refuse(http.StatusBadRequest, "there is no target"),
			"name a folder, a file, an archive, a git URL or npm:NAME")
	}
	auditor, err := s.Auditor(!body.NoModel, !body.NoSandbox)
	if err != nil {
		return nil, err
	}
	return s.jobs.start("audit", body.Target, func(ctx context.Context, j *job) (any, error) {
		auditor.Progress = func(stage audit.StageReport) { j.step(stage) }
		report, err := auditor.Audit(ctx, expandHome(body.Target))
		if err != nil {
			return nil, err
		}
		return auditor.History.Get(*report.ID) // which does not hold the files' contents
	})
}

func (s *server) listAudits(r *http.Request) (any, error) {
	audits, damage := audit.HistoryIn(s.State).List()
	return struct {
		Audits []audit.Summary `json:"audits"`
		Total  int             `json:"total"`
		Damage *problem        `json:"damage,omitempty"`
	}{window(audits, number(r, "offset"), pageOfList), len(audits), problemOf(damage)}, nil
}

func (s *server) getAudit(r *http.Request) (any, error) {
	index, err := receiptIndex(r)
	if err != nil {
		return nil, err
	}
	return audit.HistoryIn(s.State).Get(index)
}
