package cli

import (
	"os"

	"github.com/spf13/cobra"
)

func init() { register("undo", groupRuns, newUndo) }

func newUndo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Put back what was there before apply",
		Long: `Put back what was there before apply: the named files, or else all files and the
branches. The run keeps its changes, so they can be applied again.

Your own edits since the apply are kept. Where they cannot be, the file stays as
it is, the others are put back, and the exit status is 1.`,
		Example:           "  airlock undo\n  airlock undo fix-login --file src/login.go",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	paths := cmd.Flags().StringArray("file", nil, "only this file or folder; repeat it for more `path`s")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := findRun(args)
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupt(cmd)
		defer stop()
		dir, _ := os.Getwd() // without one, paths count from the root
		outcome, err := r.Undo(ctx, dir, *paths)
		return reportOutcome(cmd, r, undoing, outcome, err)
	}
	return cmd
}
