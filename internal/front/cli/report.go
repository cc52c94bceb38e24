package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/report"
)

func init() { register("report", groupRuns, newReport) }

// screenConcerns fit one screen, and summaryConcerns the end of a run.
const screenConcerns, summaryConcerns = 18, 3

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [RUN]",
		Short: "Say what in a run deserves a look",
		Long: `Say what in a run deserves a look, by plain rules: tries at secrets, harmful
commands, unusual hosts, tests deleted or skipped, new dependencies and files that
run later. After ordinary work it prints nothing.`,
		Example:           "  airlock report\n  airlock report fix-login --json",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	all := cmd.Flags().Bool("all", false, "show every concern, and not one screen of them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := findRun(args)
		if err != nil {
			return err
		}
		found := report.Of(cmd.Context(), r)
		if wantsJSON(cmd) {
			return printJSON(os.Stdout, found)
		}
		shown, colours := found.Concerns, paletteFor(os.Stdout)
		if !*all {
			shown = found.First(screenConcerns)
		}
		for _, c := range shown {
			fmt.Printf("%s %s\n", colours.yellow(fmt.Sprintf("%-11s", c.Kind)), c.Message)
		}
		if more := len(found.Concerns) - len(shown); more > 0 {
			fmt.Printf("and %d more: airlock report %s --all\n", more, r.Ref())
		}
		if len(shown) == 0 && isTerminal(os.Stderr) {
			fmt.Fprintf(os.Stderr, "airlock: no rule found anything in run %s\n", r.Ref())
		}
		return nil
	}
	return cmd
}
