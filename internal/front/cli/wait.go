package cli

import (
	"github.com/spf13/cobra"
)

func init() { register("wait", groupRuns, newWait) }

func newWait() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait [RUN]",
		Short: "Wait for a run's end, and exit as it did",
		Long: `Wait for a run's end. If it was detached, print what its terminal showed.

The exit status is the run's: the command's, 124 after a time-out, 125 if Airlock
failed, and 137 if Airlock was killed.`,
		Example:           `  id=$(airlock run --detach -- make test); airlock wait "$id"`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	quiet := cmd.Flags().BoolP("quiet", "q", false, "leave out the closing summary")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := findLiveRun(args)
		if err != nil {
			return err
		}
		outcome, err := r.Wait(cmd.Context())
		return conclude(cmd, *quiet, outcome, err)
	}
	return cmd
}
