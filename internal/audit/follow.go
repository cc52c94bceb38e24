package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/visible"
)

// Followed is the audit of a server that the artifact only names. It has a
// receipt of its own, and its findings are the artifact's too.
type Followed struct {
	Server  string         `json:"server"`
	Target  *target.Target `json:"target"`
	Digest  string         `json:"digest"`
	Verdict trust.Verdict  `json:"verdict"`
	Receipt int64          `json:"receipt"`
	Stages  []StageReport  `json:"stages"`
}

// followServers audits each server whose code is elsewhere, and adds what came of
// it to recon's outcome. One that cannot be had stays not examined.
func (a *Auditor) followServers(ctx context.Context, report *Report, outcome *finding.Outcome) error {
	var followed []Followed
	tried := 0
	for _, server := range report.SBOM.Servers {
		if a.Follow && server.Source != "" && tried < maxFollowed {
			tried++
			inner, err := a.follow(ctx, server)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if server.Followed = err == nil; server.Followed {
				followed = append(
					followed,
					Followed{
						server.Name, inner.Target, inner.SBOM.Digest, inner.Verdict, inner.Receipt.Index, inner.Stages,
					},
				)
				report.adopt(server, inner)
				outcome.Detail += "\n" + visible.Line(followedLine(inner))
				continue
			}
			outcome.Detail += "\n" + visible.Line(err.Error())
		}
		if server.Elsewhere != "" {
			outcome.Findings = append(outcome.Findings, server.NotExamined())
		}
	}
	if followed != nil {
		outcome.Evidence = map[string]any{"followed": followed}
	}
	return nil
}

func (a *Auditor) follow(ctx context.Context, server *recon.Server) (*Report, error) {
	t, err := target.Follow(ctx, server)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	inner := *a
	inner.Follow, inner.Accept, inner.Revoke, inner.Progress, inner.pinWhatFits = false, nil, nil, nil, true
	return inner.AuditTarget(ctx, t)
}

func followedLine(inner *Report) string {
	line := strings.TrimSpace(
		fmt.Sprintf("followed %s %.12s", inner.Target.Name, inner.Target.Resolved),
	) + ": " + string(
		inner.Verdict,
	)
	if trial := inner.Stage(finding.Trial); trial.Status != finding.Skipped {
		line += "; " + strings.ReplaceAll(trial.Detail, "\n", "; ")
	}
	return line
}

// adopt cites a followed server's findings at its declaration. They keep their
// digests, so that one acceptance holds wherever the package is named.
func (r *Report) adopt(server *recon.Server, inner *Report) {
	for _, f := range inner.Findings {
		f.Source = &finding.Place{Path: inner.Target.Name + "!/" + f.Path, Line: f.Line}
		f.Path, f.Line = server.Path, server.Line
		r.Findings = append(r.Findings, f)
	}
}
