package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/visible"
)

// A scorecard stays on one screen: it shows one finding of each of so many
// rules, and repeats a rule only while it has fewer findings than the second number.
const scorecardRules, scorecardFindings = 6, 4

func (p palette) verdict(v trust.Verdict, text string) string {
	return p.bold([...]func(string) string{p.green, p.yellow, p.red}[v.ExitCode()](text))
}

func printScorecard(w io.Writer, report *audit.Report, verbose bool) {
	p := paletteFor(w)
	name := report.Target.Name
	if resolved := report.Target.Resolved; resolved != "" {
		name += fmt.Sprintf(" (%.12s)", resolved)
	}
	headline := fmt.Sprintf("%s  grade %s", strings.ToUpper(string(report.Verdict)), report.Grade)
	fmt.Fprintf(w, "%s  %s\n", p.verdict(report.Verdict, headline), visible.Line(name))
	fmt.Fprintf(w, "Tier %s: %s.\n\n", report.Tier, report.Reason)

	shown := report.Findings
	if !verbose {
		shown = headlineFindings(shown)
	}
	for _, f := range shown {
		printFinding(w, p, f)
	}
	if hidden := len(report.Findings) - len(shown); hidden > 0 {
		fmt.Fprintf(w, "  %s\n", p.dim(fmt.Sprintf("%d more; --verbose shows all findings", hidden)))
	}
	if len(report.Findings) > 0 {
		fmt.Fprintln(w)
	}
	if verbose && len(report.SBOM.Entries) > 0 {
		printEntryPoints(w, report.SBOM.Entries)
	}
	for _, stage := range report.Stages {
		if stage.Name != finding.Trust {
			printStage(w, p, stage)
		}
	}
	fmt.Fprintf(w, "\n%s\n",
		p.dim(fmt.Sprintf("Receipt %d, for artifact sha256:%.12s", report.Receipt.Index, report.SBOM.Digest)))
	open := slices.IndexFunc(report.Findings, func(f finding.Finding) bool {
		return !f.Accepted && f.Severity >= finding.Medium
	})
	if report.Verdict == trust.Quarantine && open >= 0 {
		fmt.Fprintf(w, "If you have read a finding and it is harmless, audit again with --accept %s\n",
			report.Findings[open].Digest[:audit.ShortDigest])
	}
}

// headlineFindings picks what to show: one of each rule before a second of any,
// and nothing that is only for information.
func headlineFindings(findings []finding.Finding) []finding.Finding {
	var firsts, repeats []finding.Finding
	for _, f := range findings {
		switch {
		case f.Severity == finding.Info:
		case f.Accepted ||
			slices.ContainsFunc(firsts, func(first finding.Finding) bool { return first.Rule == f.Rule }):
			repeats = append(repeats, f)
		default:
			firsts = append(firsts, f)
		}
	}
	shown := append(firsts, repeats...)
	shown = shown[:min(len(shown), max(min(len(firsts), scorecardRules), scorecardFindings))]
	finding.Sort(shown)
	return shown
}

func printFinding(w io.Writer, p palette, f finding.Finding) {
	label := fmt.Sprintf("%-8s", f.Severity)
	switch {
	case f.Accepted:
		label = p.dim("accepted")
	case f.Severity >= finding.High:
		label = p.red(label)
	case f.Severity == finding.Medium:
		label = p.yellow(label)
	}
	message := f.Message
	if f.Source != nil {
		message += " (from " + f.Source.String() + ")"
	}
	fmt.Fprintf(w, "  %s  %s  %s\n", label, p.bold(visible.Line(f.Place().String())),
		p.dim(string(f.Rule)+" "+f.Digest[:audit.ShortDigest]))
	fmt.Fprintf(w, "            %s\n", visible.Line(message))
	if f.Excerpt != "" {
		fmt.Fprintf(w, "            %s\n", p.dim("> "+recon.Shorten(visible.Line(f.Excerpt))))
	}
}

func printEntryPoints(w io.Writer, entries []recon.Entry) {
	for _, entry := range entries {
		command := cmp.Or(strings.TrimSpace(entry.Command), strings.Join(entry.Argv, " "))
		place := finding.Place{Path: entry.Path, Line: entry.Line}
		fmt.Fprintf(w, "  %-9s %s  %s\n", entry.Kind, visible.Line(place.String()),
			recon.Shorten(visible.Line(command)))
	}
	fmt.Fprintln(w)
}

func printStage(w io.Writer, p palette, stage audit.StageReport) {
	status := fmt.Sprintf("%-7s", stage.Status)
	switch stage.Status {
	case finding.Failed:
		status = p.red(status)
	case finding.Skipped, finding.Partial:
		status = p.yellow(status)
	}
	detail := strings.ReplaceAll(visible.Text(stage.Detail), "\n", "\n                  ")
	fmt.Fprintf(w, "  %-5s  %s  %s\n", stage.Name, status, detail)
}

// printVerdictLine is the scorecard in a list: the verdict, and why if it is not allow.
func printVerdictLine(w io.Writer, report *audit.Report) {
	p := paletteFor(w)
	fmt.Fprintf(w, "%s  %s\n", p.verdict(report.Verdict, fmt.Sprintf("%-10s %s", report.Verdict, report.Grade)),
		visible.Line(report.Target.Name))
	if report.Verdict == trust.Allow {
		return
	}
	why := report.Reason
	if i := slices.IndexFunc(report.Findings, func(f finding.Finding) bool {
		return !f.Accepted &&
			f.Severity >= finding.Medium
	}); i >= 0 {
		why = report.Findings[i].Place().String() + " " + report.Findings[i].Message
	}
	fmt.Fprintf(w, "              %s\n", p.dim(visible.Line(why)))
}
