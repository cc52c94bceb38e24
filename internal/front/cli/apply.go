package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace"
)

func init() { register("apply", groupRuns, newApply) }

func newApply() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply [RUN]",
		Short: "Carry a run's changes and commits to the project",
		Long: `Carry a run's changes to the project: the named files, or else all that are neither
flagged nor ignored by git, and the commits. A flagged file is applied only by its
own name, or with --flagged.

A file that you have edited meanwhile is merged. If it cannot be, it stays as it
is, the others are applied, and the exit status is 1.`,
		Example: `  airlock apply
  airlock apply --file src/login.go --file docs
  airlock apply fix-login --flagged`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	var selection workspace.Selection
	flags := cmd.Flags()
	flags.StringArrayVar(&selection.Paths, "file", nil, "only this file or folder; repeat it for more `path`s")
	flags.BoolVar(&selection.Flagged, "flagged", false, "also the changes that could run on your machine later")
	flags.BoolVar(&selection.Ignored, "ignored", false, "also the files that git ignores")
	flags.BoolVar(&selection.Commits, "commits", false, "bring the commits home even with --file")
	flags.BoolVar(&selection.NoCommits, "no-commits", false, "apply only files")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if selection.Commits && selection.NoCommits {
			return hint.New("--commits and --no-commits contradict each other", "give one of them")
		}
		r, err := findRun(args)
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupt(cmd)
		defer stop()
		selection.Dir, _ = os.Getwd() // without one, paths count from the root
		outcome, err := r.Apply(ctx, selection)
		return reportOutcome(cmd, r, applying, outcome, err)
	}
	return cmd
}
