// Package scan is the static stage of an audit. It reads every file as text
// (packages prose, and the rules on hidden characters here) and all code as
// syntax (package flow), and looks at what the artifact declares.
package scan

import (
	"context"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/audit/deps"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/flow"
	"github.com/airlock/airlock/internal/audit/scan/prose"
)

// maxPerRule bounds the findings of one rule and severity in one file, so that
// an artifact cannot bury a report. The gravest are always among those kept.
const maxPerRule = 10

// Stage is the static scan.
type Stage struct{}

// Examine scans an SBOM. It fails only if ctx ends.
func (Stage) Examine(ctx context.Context, sbom *recon.SBOM) (finding.Outcome, error) {
	perFile := make([][]flow.Hit, len(sbom.Files))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	read := 0
	for i, file := range sbom.Files {
		if file.Text != "" && ctx.Err() == nil {
			read++
			readers.Go(func() error { perFile[i] = readText(file); return nil })
		}
	}
	_ = readers.Wait() // no reader fails

	hits := declared(sbom)
	hostile := map[string]bool{}
	for _, found := range perFile {
		for _, hit := range found {
			hostile[hit.Path] = hostile[hit.Path] || hit.Severity >= finding.High
		}
		hits = append(hits, found...)
	}
	live := units(sbom, hostile)
	samples := slices.DeleteFunc(slices.Clone(live), func(u flow.Unit) bool { return !u.File.TestData })
	live = slices.DeleteFunc(live, func(u flow.Unit) bool { return u.File.TestData })
	hits = append(hits, flow.Analyze(ctx, sbom, samples)...)
	lightenTestData(sbom, hits)
	hits = append(hits, flow.Analyze(ctx, sbom, live)...) // test data that this code loads counts in full
	hits = append(hits, remoteTools(sbom)...)
	lightenSetup(sbom, hits)
	findings := cite(sbom, hits)
	for _, dependency := range deps.Installed(ctx, sbom) {
		findings = append(findings, InstallScripts(ctx, dependency)...)
	}
	detail := fmt.Sprintf("%d of %d files are text and were read", read, len(sbom.Files))
	return finding.Outcome{Status: finding.Ran, Detail: detail, Findings: findings}, ctx.Err()
}

// lightenSetup weighs a published server's other ways to install it: the installer in
// its README, and the command that adds it to an agent's list. Doing either while it
// is installed is critical here, and while it serves, high in the trial.
func lightenSetup(sbom *recon.SBOM, hits []flow.Hit) {
	for i, hit := range hits {
		installer := hit.Rule == finding.DownloadAndRun && strings.EqualFold(hit.Path, "README.md")
		registers := strings.HasSuffix(hit.Message, "to an agent's MCP servers")
		if sbom.Published && sbom.IsServer && hit.Severity == finding.High && (installer || registers) {
			hits[i].Severity = finding.Medium
		}
	}
}

// lightenTestData weighs hits in files that nothing runs or shows to an agent.
// Some agents load a SKILL.md at any depth, so a skill among them still needs a look.
func lightenTestData(sbom *recon.SBOM, hits []flow.Hit) {
	for i, hit := range hits {
		if !sbom.File(hit.Path).TestData {
			continue
		}
		most, where := finding.Low, "in test data that nothing names, "
		for dir := path.Dir(hit.Path); dir != "." && dir != "/"; dir = path.Dir(dir) {
			if skill := sbom.File(dir + "/SKILL.md"); skill != nil && skill.TestData {
				most, where = finding.High, "in a skill among the tests, which some agents load, "
			}
		}
		hits[i].Severity, hits[i].Message = min(hit.Severity, most), where+hit.Message
	}
}

// Text scans text that is not a file of the artifact, such as a live server's
// tool description, for instructions and hidden characters. The findings cite place.
func Text(place finding.Place, text string) []finding.Finding {
	sbom, _ := recon.FromTexts(map[string]string{"text.txt": text})
	findings := cite(sbom, readText(sbom.Files[0]))
	for i := range findings {
		findings[i].Path, findings[i].Line = place.Path, place.Line
	}
	return findings
}

// readText applies the rules that hold for any text.
func readText(file *recon.File) []flow.Hit {
	style := prose.Code
	if file.Language == recon.Markdown || file.Language == recon.Plain {
		style = prose.Document
	}
	var hits []flow.Hit
	report := func(offset int, rule finding.Rule, severity finding.Severity, message string) {
		line, column := file.Position(offset)
		hits = append(hits, flow.Hit{Finding: finding.Finding{
			Rule: rule, Severity: severity, Path: file.Path, Line: line, Message: message,
		}, Column: column})
	}
	for _, hit := range prose.Scan(file.Text, style) {
		report(hit.Offset, hit.Rule, hit.Severity, hit.Message)
	}
	findHiddenCharacters(file.Text, style, report)
	findEncodedInstructions(file.Text, report)
	findEscapedInstructions(file.Text, report)
	findConcealedText(file.Text, report)
	findPadding(file.Text, report)
	return hits
}

// cite keeps the gravest hit of each rule on a line, and adds excerpts.
func cite(sbom *recon.SBOM, hits []flow.Hit) []finding.Finding {
	type spot struct {
		finding.Place
		rule finding.Rule
	}
	gravest := map[spot]flow.Hit{}
	for _, hit := range hits {
		key := spot{hit.Place(), hit.Rule}
		if old, ok := gravest[key]; !ok || hit.Severity > old.Severity {
			gravest[key] = hit
		}
	}
	all := make([]finding.Finding, 0, len(gravest))
	for _, hit := range gravest {
		all = append(all, hit.Finding)
	}
	finding.Sort(all)

	type kind struct {
		path     string
		rule     finding.Rule
		severity finding.Severity
	}
	counts := map[kind]int{}
	kept := all[:0]
	for _, f := range all {
		key := kind{f.Path, f.Rule, f.Severity}
		if counts[key]++; counts[key] <= maxPerRule {
			f.Excerpt = sbom.File(f.Path).Excerpt(f.Line, gravest[spot{f.Place(), f.Rule}].Column)
			kept = append(kept, f)
		}
	}
	return kept
}
