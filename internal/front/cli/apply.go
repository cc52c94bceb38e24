package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/run"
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
is, or gets conflict markers with --merge; the others are applied, and the exit
status is 1.

Commits move your branch if they follow on from it. Otherwise they arrive on a
branch, your files are left alone, and apply prints the git command that takes them.`,
		Example: `  airlock apply
  airlock apply --file src/login.go --file docs
  airlock apply --file src/login.go --hunk 2
  airlock apply fix-login --flagged
  airlock apply --branch try/login`,
		ValidArgsFunction: completeRuns,
	}
	var selection workspace.Selection
	flags := cmd.Flags()
	flags.StringArrayVar(&selection.Paths, "file", nil, "only this file or folder; repeat it for more `path`s")
	flags.BoolVar(&selection.Flagged, "flagged", false, "also the changes that could run on your machine later")
	flags.BoolVar(&selection.Ignored, "ignored", false, "also the files that git ignores")
	flags.BoolVar(&selection.Commits, "commits", false, "bring the commits home even with --file")
	flags.BoolVar(&selection.NoCommits, "no-commits", false, "apply only files")
	flags.IntSliceVar(&selection.Hunks, "hunk", nil,
		"only hunk `N` of the one --file, counted from 1 as diff shows them; repeatable")
	flags.BoolVar(&selection.Merge, "merge", false, "write conflict markers where your edits and the run's overlap")
	flags.BoolVar(&selection.Here, "here", false,
		"go ahead although another branch or repository is now at the project's path")
	branch := &optionalWord{flags: flags}
	flags.VarPF(branch, "branch", "",
		"bring only the commits, as a branch with this `name` or the run's own").NoOptDefVal = noWord
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, pair := range [][2]string{
			{"commits", "no-commits"}, {"branch", "no-commits"}, {"branch", "file"}, {"branch", "hunk"},
			{"branch", "merge"}, {"branch", "ignored"},
		} {
			if flags.Changed(pair[0]) && flags.Changed(pair[1]) {
				return hint.New(fmt.Sprintf("--%s and --%s contradict each other", pair[0], pair[1]),
					"give one of them")
			}
		}
		if selection.OnlyBranches = flags.Changed("branch"); selection.OnlyBranches {
			selection.BranchName, args = branch.take(args, func(word string) bool {
				_, err := run.Find(word)
				return err == nil
			})
		}
		if err := cobra.MaximumNArgs(1)(cmd, args); err != nil {
			return withUsageHint(cmd, err)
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
