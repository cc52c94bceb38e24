package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/fix/judge"
)

// stepWidth keeps a step to a line or two.
const stepWidth = 160

// maxTestRows keeps a verdict on one screen. The JSON names every test.
const maxTestRows = 20

// stepPrinter shows progress. Notes are shown even when quiet.
func stepPrinter(w io.Writer, quiet bool) step.Listener {
	colours := paletteFor(os.Stderr)
	return func(s step.Step) {
		if s.Stage == step.Note {
			fmt.Fprintf(w, "airlock: %s\n", indented(s.Summary))
		} else if !quiet {
			fmt.Fprintln(w, colours.dim(fmt.Sprintf("%s: %s", s.Stage,
				timeline.Shorten(visible.Line(s.Summary), stepWidth))))
		}
	}
}

// indented keeps hostile text from starting a line, where it could pass for Airlock's.
func indented(text string) string { return strings.ReplaceAll(visible.Text(text), "\n", "\n  ") }

// printJudgement ends with the headline, so that nothing hostile comes after it.
func printJudgement(w io.Writer, result *judge.Result, headline string) {
	colours := paletteFor(w)
	var fixed []string
	if result.Tests != nil {
		fixed = result.Tests.Fixed
	}
	if len(result.Cases)+len(fixed) > 0 {
		fmt.Fprintln(w, colours.dim("BEFORE   AFTER    CASE"))
	}
	for _, c := range result.Cases {
		fmt.Fprintf(w, "%-8s %-8s %s\n", c.Before, c.After, visible.Line(c.Name))
	}
	for _, name := range fixed[:min(len(fixed), maxTestRows)] {
		fmt.Fprintf(w, "%-8s %-8s %s\n", judge.Fail, judge.Pass, timeline.Shorten(visible.Line(name), stepWidth))
	}
	if more := len(fixed) - maxTestRows; more > 0 {
		fmt.Fprintf(w, "%-8s %-8s and %d more\n", judge.Fail, judge.Pass, more)
	}
	if t := result.Tests; t != nil && t.Canaries > 0 && result.Evidence == judge.ByTests {
		fmt.Fprintf(w, "evidence: tests, as reported inside (%s); %d that Airlock slipped in failed as they must\n",
			t.Runner, t.Canaries)
	} else if len(result.Cases) > 0 {
		fmt.Fprintln(w, "evidence: outputs, compared outside")
	}
	if s := result.Suite; s != nil {
		fmt.Fprintf(w, "suite: %d tests; %d regressed, %d flaky, %d already failing\n", s.Tests, len(s.Regressions),
			len(s.Flaky), len(s.AlreadyFailing))
	}
	for _, note := range result.Notes {
		fmt.Fprintf(w, "note: %s\n", indented(note))
	}
	for _, reason := range result.Reasons {
		fmt.Fprintf(w, "reason: %s\n", indented(reason))
	}
	paint := colours.red
	if result.Verdict == judge.Pass {
		paint = colours.green
	}
	fmt.Fprintf(w, "%s (%s tier, receipt %d)\n", paint(headline), result.Tier, result.Receipt.Index)
}
