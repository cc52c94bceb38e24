package audit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/rules/secrets"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// reportVersion changes only if a field of the JSON changes its meaning.
const reportVersion = 1

// A Report is the result of an audit. Much of its text is the artifact's, and hostile.
type Report struct {
	Version int `json:"version"`
	trust.Decision
	Target   *target.Target    `json:"target"`
	Findings []finding.Finding `json:"findings"` // gravest first
	Stages   []StageReport     `json:"stages"`   // all five, in order
	SBOM     *recon.SBOM       `json:"artifact"`
	Receipt  ledger.Receipt    `json:"receipt"`
	// ID names the report in a [History], if one keeps it.
	ID *int64 `json:"id,omitempty"`
	// Pin is set if this audit pinned the target.
	Pin *Pinned `json:"pin,omitempty"`
}

// A StageReport says what one stage did.
type StageReport struct {
	Name         finding.Stage  `json:"name"`
	Status       finding.Status `json:"status"`
	Detail       string         `json:"detail"`
	Findings     int            `json:"findings"`
	Milliseconds int64          `json:"duration_ms"`
	// Evidence and Facts are those of [finding.Outcome].
	Evidence any               `json:"evidence,omitempty"`
	Facts    map[string]string `json:"facts,omitempty"`
}

// Stage returns the report of one stage.
func (r *Report) Stage(name finding.Stage) StageReport {
	for _, stage := range r.Stages {
		if stage.Name == name {
			return stage
		}
	}
	return StageReport{Name: name}
}

// add takes over a stage's findings, with the fields that no stage may set.
func (r *Report) add(stage finding.Stage, outcome finding.Outcome, took time.Duration) StageReport {
	for _, f := range outcome.Findings {
		file := r.SBOM.File(f.Path)
		if f.Excerpt == "" && file != nil {
			f.Excerpt = file.Excerpt(f.Line, 0)
		}
		// A report goes to logs, code scanning and agents.
		if file != nil && f.Excerpt != "" {
			f.Excerpt = secrets.Redact(f.Excerpt, file.Language.IsProgram())
			if row := sensitive.InProject(file.Path); row != nil && row.If == sensitive.Always {
				f.Excerpt = ""
			}
		}
		f.Stage, f.Accepted = stage, false
		f.Digest = r.digest(f)
		r.Findings = append(r.Findings, f)
	}
	return StageReport{
		stage, outcome.Status, outcome.Detail, len(outcome.Findings), took.Milliseconds(), outcome.Evidence,
		outcome.Facts,
	}
}

// digest names a finding in the files that it is about, as they are now. If any
// of them changes, so does the digest, and an acceptance no longer applies. A
// finding about something unread is tied to the whole artifact and its name.
func (r *Report) digest(f finding.Finding) string {
	content := func(path string) string {
		if file := r.SBOM.File(path); file != nil && file.SHA256 != "" {
			return file.SHA256
		}
		return r.Target.Name + " " + r.SBOM.Digest
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "airlock finding 1\n%q %s %q %d %q\n", f.Rule, f.Severity, f.Path, f.Line, content(f.Path))
	// A model words its reason anew each time, and a release may reword the scan's.
	// The other stages can say several things about one place.
	if f.Stage != finding.Judge && f.Stage != finding.Scan {
		fmt.Fprintf(hash, "%q\n", f.Message)
	}
	if f.Content != "" {
		fmt.Fprintf(hash, "%q\n", f.Content)
	}
	if f.Source != nil {
		fmt.Fprintf(hash, "%q %q\n", f.Source.Path, content(f.Source.Path))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// entry is the receipt. It holds digests and counts, and none of the artifact's text.
func (r *Report) entry() ledger.Entry {
	const mostAccepted = 500 // keeps the receipt within the ledger's limit
	subject := map[string]string{
		"artifact": "sha256:" + r.SBOM.Digest, "findings": digestOfJSON(r.Findings),
		"stages": digestOfJSON(r.Stages), "bill": digestOfJSON(r.SBOM),
	}
	counts := map[string]int{}
	accepted := []string{}
	for _, f := range r.Findings {
		counts[f.Severity.String()]++
		if f.Accepted && len(accepted) < mostAccepted {
			accepted = append(accepted, f.Digest)
		}
	}
	stages := map[string]any{}
	for _, stage := range r.Stages {
		facts := map[string]string{"status": string(stage.Status)}
		maps.Copy(facts, stage.Facts)
		stages[string(stage.Name)] = facts
		if stage.Evidence != nil {
			subject[string(stage.Name)] = digestOfJSON(stage.Evidence)
		}
	}
	facts := map[string]any{
		"target": r.Target.Name, "resolved": r.Target.Resolved, "grade": r.Grade, "tier": r.Tier,
		"coverage": r.Coverage,
		"findings": counts, "accepted": accepted, "stages": stages,
	}
	return ledger.Entry{Kind: "audit", Decision: string(r.Verdict), Subject: subject, Context: facts}
}

func digestOfJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		data = []byte(err.Error())
	}
	return ledger.Digest(data)
}
