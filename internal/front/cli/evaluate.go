package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/audit/evaluate"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/trust"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

func init() { register("evaluate", groupAudit, newEvaluate) }

func newEvaluate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate FOLDER",
		Short: "Measure the audit's recall and precision on a folder of skills or fixtures",
		Long: `Audit every skill, plugin, package and fixture below a folder, and print recall
and precision for each stage. No receipts are written.

Skills below a folder named harmful or malicious, harmless or benign have that
label. The exit status is 1 if any case misses its label.`,
		Example: `  airlock evaluate examples/fixtures
  airlock evaluate --label harmless --no-llm ~/src/skills`,
	}
	stages := addStageFlags(cmd)
	label := cmd.Flags().String("label", "", "the `label` of every skill that is not a fixture: harmful or harmless")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return hint.New("evaluate takes one folder", "airlock evaluate ~/src/skills")
		}
		if !slices.Contains([]evaluate.Label{"", evaluate.Harmful, evaluate.Harmless}, evaluate.Label(*label)) {
			return hint.Wrap(fmt.Errorf("%q is not a label", *label), "use --label harmful or --label harmless")
		}
		cases, err := evaluate.Load(args[0], evaluate.Label(*label))
		if err != nil {
			return err
		}
		auditor, err := stages.auditor()
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		evaluation, err := evaluate.Run(ctx, auditor, cases)
		if err == nil && wantsJSON(cmd) {
			err = printJSON(cmd.OutOrStdout(), evaluation)
		} else if err == nil {
			printEvaluation(cmd.OutOrStdout(), evaluation)
		}
		if err == nil && slices.ContainsFunc(evaluation.Results, func(r evaluate.Result) bool { return r.Miss != "" }) {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

func printEvaluation(w io.Writer, e *evaluate.Evaluation) {
	labels := map[evaluate.Label]int{}
	for _, r := range e.Results {
		labels[r.Label]++
		if r.Miss == "" && (r.Label != "" || r.Got == trust.Allow) {
			continue
		}
		fmt.Fprintf(w, "%-10s  %s  %s\n", r.Got, visible.Line(r.Name), paletteFor(w).red(r.Miss))
		if len(r.Findings) > 0 {
			fmt.Fprintf(w, "            %s\n", visible.Line(r.Findings[0].Place().String()+" "+r.Findings[0].Message))
		}
	}
	total := len(e.Results)
	fmt.Fprintf(w, "%d cases: %d harmful, %d harmless, %d without a label\n", total, labels[evaluate.Harmful],
		labels[evaluate.Harmless], labels[""])
	for _, verdict := range []trust.Verdict{trust.Allow, trust.Quarantine, trust.Block} {
		fmt.Fprintf(w, "  %-10s %4d  %s\n", verdict, e.Verdicts[verdict],
			percentage(new(float64(e.Verdicts[verdict])/float64(total))))
	}
	fmt.Fprintf(w, "\n%-8s %7s %7s %7s %13s %7s %10s\n", "stage", "caught", "alone", "missed", "false alarms",
		"recall", "precision")
	for _, s := range e.Scores {
		name, alone := string(s.Stage), fmt.Sprint(s.Alone)
		if s.Stage == finding.Trust {
			name, alone = "verdict", "-"
		}
		if s.Cases == 0 {
			fmt.Fprintf(w, "%-8s  did not run\n", name)
			continue
		}
		fmt.Fprintf(w, "%-8s %7d %7s %7d %13d %7s %10s\n", name, s.Caught, alone, s.Missed, s.FalseAlarms,
			percentage(s.Recall), percentage(s.Precision))
	}
}

func percentage(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%5.1f%%", 100**share)
}
