package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/audit"
)

// An auditOutput prints reports as they come, and remembers the strictest verdict.
type auditOutput struct {
	*auditFlags
	cmd     *cobra.Command
	list    bool // there are several, so each gets a line and not a scorecard
	reports []*audit.Report
	counts  [3]int // by exit status
}

func (o *auditOutput) add(report *audit.Report) error {
	o.counts[report.Verdict.ExitCode()]++
	if o.pin && !o.installed {
		defer printPin(o.cmd.ErrOrStderr(), report)
	}
	switch out := o.cmd.OutOrStdout(); {
	case o.sarif:
		report.SBOM = nil // SARIF does not need the files, and there may be many
		o.reports = append(o.reports, report)
	case wantsJSON(o.cmd):
		return printJSON(out, report)
	case !o.list:
		printScorecard(out, report, o.verbose)
	case o.verbose:
		printScorecard(out, report, true)
		fmt.Fprintln(out)
	default:
		printVerdictLine(out, report)
	}
	return nil
}

// finish exits with the strictest verdict, unless one is missing. SARIF is then
// withheld, since code scanning would take what it lacks for fixed.
func (o *auditOutput) finish(err error) error {
	if err == nil && o.sarif {
		err = printJSON(o.cmd.OutOrStdout(), audit.SARIF(o.reports...))
	}
	if err != nil {
		return err
	}
	allowed, quarantined, blocked := o.counts[0], o.counts[1], o.counts[2]
	if what := "audited"; o.list {
		if o.installed {
			what = "installed"
		}
		fmt.Fprintf(o.cmd.ErrOrStderr(), "%d %s: %d allowed, %d quarantined, %d blocked\n",
			allowed+quarantined+blocked, what, allowed, quarantined, blocked)
	}
	return exitStatus(max(min(quarantined, 1), 2*min(blocked, 1)))
}
