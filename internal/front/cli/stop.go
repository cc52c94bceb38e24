package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/report"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("stop", groupRuns, newStop) }

func newStop() *cobra.Command {
	return &cobra.Command{
		Use:   "stop [RUN]",
		Short: "End a live run, and keep its work",
		Long: `End a live run, and keep its work. Its command gets SIGTERM, and is killed five
seconds later. The exit status is 0 once the run has ended, also if it had already.`,
		Example:           "  airlock stop\n  airlock stop fix-login",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := findLiveRun(args)
			if err != nil {
				return err
			}
			outcome, err := r.Stop(cmd.Context())
			switch {
			case errors.Is(err, run.ErrKilled):
				printError(err)
				return nil
			case outcome == nil:
				return err
			case wantsJSON(cmd):
				return printJSON(os.Stdout, outcomeDocument(outcome, report.Of(cmd.Context(), outcome.Run)))
			}
			printSummary(os.Stderr, outcome, report.Of(cmd.Context(), outcome.Run), false)
			return nil
		},
	}
}
