package console

import (
	"context"
	"net/http"
	"strings"

	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/fix/report"
	"github.com/airlock/airlock/internal/task"
)

type fixRequest struct {
	// Report is its text, or the address of a GitHub issue and nothing else.
	Report string `json:"report"`
	Dir    string `json:"dir"`
	Checks string `json:"checks"`
	Agent  string `json:"agent"`
}

func (s *server) startFix(_ *http.Request, body fixRequest) (any, error) {
	text, err := report.Clean([]byte(body.Report))
	if err != nil {
		return nil, invalid(err)
	}
	request := fix.Request{
		Dir: expandHome(body.Dir), Report: []byte(text), Agent: body.Agent, Tier: s.Tier, Limits: s.Limits,
	}
	if strings.TrimSpace(body.Checks) != "" {
		request.Checks, request.ChecksName = []byte(body.Checks), "checks"
	}
	if request.Checks == nil || request.Agent == "" {
		if request.Model, err = s.Model(); err != nil {
			return nil, err
		}
	}
	return s.jobs.start("fix", text, func(ctx context.Context, j *job) (_ any, err error) {
		if report.IsURL(text) && len(strings.Fields(text)) == 1 {
			if request.Report, err = report.Fetch(ctx, text); err != nil {
				return nil, err
			}
		}
		request.OnStep = func(done step.Step) { j.step(done) }
		result, err := task.Fix(ctx, request)
		if err != nil {
			return nil, err
		}
		for name, content := range map[string]string{"fix.patch": result.Patch, "checks.toml": result.Checks} {
			if content != "" {
				j.keep(name, []byte(content))
			}
		}
		return result, nil
	})
}
