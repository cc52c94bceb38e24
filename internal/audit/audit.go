// Package audit decides whether a skill, a plugin or an MCP server may be
// installed.
//
// Recon reads the artifact. The scan, the judge and the trial then get its bill
// of materials at the same time, and never see each other's results. The trust
// policy turns their findings into a verdict, which is signed before it is
// returned.
package audit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/llm"
	"github.com/airlock/airlock/internal/audit/pin"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model"
)

var errEmpty = hint.New("it holds no files", "name the folder that holds the skill, plugin or server")

// A Stage examines an artifact. It may be used for several audits at once. An
// error means that the stage itself failed; findings that come with it count.
type Stage interface {
	Examine(ctx context.Context, sbom *recon.SBOM) (finding.Outcome, error)
}

// Skip is a stage that does not run. Its text is the reason on the scorecard.
type Skip string

// Examine implements [Stage].
func (s Skip) Examine(context.Context, *recon.SBOM) (finding.Outcome, error) {
	return finding.Outcome{Status: finding.Skipped, Detail: string(s)}, nil
}

// JudgeFromEnv returns the judge for the model that the environment names, or
// a stage that says there is none.
func JudgeFromEnv(getenv func(string) string) (Stage, error) {
	client, err := model.FromEnv(getenv)
	if errors.Is(err, model.ErrNotConfigured) {
		return Skip("no model is set: set GOOGLE_API_KEY or AIRLOCK_MODEL_URL"), nil
	}
	if err != nil {
		return nil, err
	}
	return llm.Stage{Model: client}, nil
}

// An Auditor audits artifacts. The zero Auditor scans them and records nothing.
type Auditor struct {
	// Judge and Trial are skipped if they are nil.
	Judge, Trial Stage
	// Ledger gets a receipt for each verdict.
	Ledger *ledger.Ledger
	// History keeps each report that has a receipt.
	History *History
	// Accepted holds the findings that the user has accepted.
	Accepted *Acceptances
	// Baseline holds those that the user's team has.
	Baseline *Baseline
	// Accept and Revoke name findings, by digest or its start, that the user
	// now accepts or no longer accepts. Each must be among the audit's findings.
	Accept, Revoke []string
	// Pins holds what the user has pinned. A pinned target's changes are findings,
	// unless Pin asks for it to be pinned anew.
	Pins *pin.Store
	Pin  bool
	// Follow lets the audit fetch or connect to the servers that an artifact only names.
	Follow bool
	// Options go with the targets that are opened by name.
	Options target.Options
	// Progress is told when a stage ends, one call at a time for each audit.
	Progress func(StageReport)

	pinWhatFits bool // Pin passes over a target that has no place of its own
}

// Audit fetches and audits a folder, a file, an archive, a git URL, npm:NAME,
// pypi:NAME, oci:IMAGE, mcp:URL, or SETTINGS#NAME for a server that an agent's settings file declares.
func (a *Auditor) Audit(ctx context.Context, name string) (*Report, error) {
	t, err := open(ctx, name, a.Options)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	return a.AuditTarget(ctx, t)
}

// Open returns the target that [Auditor.Audit] takes name for.
func Open(ctx context.Context, name string) (*target.Target, error) {
	return open(ctx, name, target.Options{})
}

func open(ctx context.Context, name string, options target.Options) (*target.Target, error) {
	if declared, ok := target.FindDeclared(name); ok {
		return declared.Open(ctx)
	}
	return options.Open(ctx, name)
}

// AuditTarget audits a target that is already open.
func (a *Auditor) AuditTarget(ctx context.Context, t *target.Target) (*Report, error) {
	start := time.Now()
	origin := t.Origin()
	if t.Kind == "oci" && origin.Launch == nil {
		return nil, hint.New("an image is audited where it was pulled", "leave out --remote")
	}
	sbom, found, err := recon.ReadFrom(ctx, t.Dir, origin)
	if err != nil {
		return nil, fmt.Errorf("cannot audit %q: %w", t.Name, err)
	}
	found = append(found, t.Findings...)
	if len(sbom.Files) == 0 && len(found) == 0 {
		return nil, fmt.Errorf("cannot audit %q: %w", t.Name, errEmpty)
	}
	changed, err := a.sincePin(t, sbom)
	if err != nil {
		return nil, err
	}
	found = append(found, changed...)
	report := &Report{Version: reportVersion, Target: t, SBOM: sbom, Findings: []finding.Finding{}}
	var mutex sync.Mutex
	stages := make([]StageReport, 4, 5)
	record := func(i int, name finding.Stage, start time.Time, outcome finding.Outcome) {
		mutex.Lock()
		defer mutex.Unlock()
		stages[i] = report.add(name, outcome, time.Since(start))
		if a.Progress != nil {
			a.Progress(stages[i])
		}
	}
	outcome := finding.Outcome{Status: finding.Ran, Detail: inventory(sbom), Findings: found}
	if err := a.followServers(ctx, report, &outcome); err != nil {
		return nil, err
	}
	record(0, finding.Recon, start, outcome)

	var running sync.WaitGroup
	for i, step := range []struct {
		name  finding.Stage
		stage Stage
	}{{finding.Scan, scan.Stage{}}, {finding.Judge, a.Judge}, {finding.Trial, a.Trial}} {
		running.Go(func() {
			start := time.Now()
			record(i+1, step.name, start, examine(ctx, step.stage, sbom))
		})
	}
	running.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	report.Stages = stages
	if err := a.decide(ctx, report); err != nil {
		return nil, err
	}
	if err := a.pin(report); err != nil {
		return nil, err
	}
	return report, nil
}

func examine(ctx context.Context, stage Stage, sbom *recon.SBOM) (outcome finding.Outcome) {
	defer func() {
		// An artifact that crashes a stage must neither pass nor take a server down.
		if fault := recover(); fault != nil {
			outcome = finding.Outcome{Status: finding.Failed, Detail: fmt.Sprintf("a fault in Airlock: %v", fault),
				Findings: []finding.Finding{{
					Rule: finding.Unreadable, Severity: finding.High, Path: ".",
					Message: "made a stage of the audit crash, so it was not read in full",
				}}}
		}
	}()
	if stage == nil {
		stage = Skip("not asked for")
	}
	outcome, err := stage.Examine(ctx, sbom)
	if err != nil {
		outcome.Status, outcome.Detail = finding.Failed, err.Error()
		outcome.Findings = append(outcome.Findings, finding.Finding{
			Rule: finding.NotExamined, Severity: finding.High, Path: ".",
			Message: "a stage failed; mend what its line says and audit again, or switch it off with --no-llm " +
				"or --no-sandbox",
		})
	}
	return outcome
}

// decide applies the user's acceptances and the policy, and writes the receipt
// before a new acceptance takes effect.
func (a *Auditor) decide(ctx context.Context, report *Report) error {
	finding.Sort(report.Findings)
	changes, err := a.markAccepted(report.Findings)
	if err != nil {
		return err
	}
	report.Decision = trust.Decide(trust.Signals{Findings: report.Findings, Trial: report.Stage(finding.Trial).Status})
	report.Stages = append(report.Stages, StageReport{Name: finding.Trust, Status: finding.Ran, Detail: report.Reason})
	if a.Ledger != nil {
		if report.Receipt, err = a.Ledger.Append(report.entry()); err != nil {
			return fmt.Errorf("cannot write the audit's receipt, so there is no verdict: %w", err)
		}
		if a.History != nil {
			if err := a.History.add(context.WithoutCancel(ctx), report); err != nil {
				return err
			}
		}
	}
	for _, f := range changes {
		if err := a.storeAcceptance(context.WithoutCancel(ctx), f); err != nil {
			return err
		}
	}
	return nil
}

func inventory(sbom *recon.SBOM) string {
	automatic := 0
	for _, entry := range sbom.Entries {
		if entry.Kind.Automatic() {
			automatic++
		}
	}
	parts := []string{
		plural.Count(len(sbom.Files), "file", "files"), plural.Count(len(sbom.Entries), "entry point", "entry points"),
	}
	if automatic > 0 {
		parts[1] += fmt.Sprintf(" (%d automatic)", automatic)
	}
	if n := len(sbom.Servers); n > 0 {
		parts = append(parts, plural.Count(n, "MCP server", "MCP servers"))
	}
	if n := len(sbom.Dependencies); n > 0 {
		parts = append(parts, plural.Count(n, "dependency", "dependencies")+" (only install scripts are read)")
	}
	return strings.Join(parts, ", ")
}
