package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/core/workspace"
)

func init() { register("sync", groupRuns, newSync) }

func newSync() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [RUN]",
		Short: "Merge your later edits and commits into a run's copy",
		Long: `Merge what you have edited and committed since a run began into its copy, whether
it is live or not. Those edits are then no change of the run's.

A file that both have changed in the same lines stays as the run has it, the
others are synced, and the exit status is 1.`,
		Example:           "  airlock sync\n  airlock sync fix-login --file src/login.go",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	paths := cmd.Flags().StringArray("file", nil,
		"only this file or folder, and no commits; repeat it for more `path`s")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := findRun(args)
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupt(cmd)
		defer stop()
		dir, _ := os.Getwd() // without one, paths count from the root
		synced, err := r.Sync(ctx, dir, *paths)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			err = printJSON(os.Stdout, map[string]any{
				"run": r.ID, "files": append([]workspace.Result{}, synced.Files...),
				"commits":   append([]string{}, synced.Commits...),
				"conflicts": append([]workspace.Conflict{}, synced.Conflicts...),
			})
		} else {
			printSynced(r.Ref(), synced)
		}
		if err == nil && len(synced.Conflicts) > 0 {
			return exitStatus(exitConflict)
		}
		return err
	}
	return cmd
}

func printSynced(ref string, synced workspace.Synced) {
	colours := paletteFor(os.Stdout)
	printOutcomeRows(os.Stdout, colours, &workspace.Outcome{Files: synced.Files})
	for _, repository := range synced.Commits {
		printChangeRow(os.Stdout, colours, "commits", strings.TrimSuffix("your branches in "+repository, " in ."))
	}
	printOutcomeRows(os.Stdout, colours, &workspace.Outcome{Conflicts: synced.Conflicts})
	switch n := len(synced.Conflicts); {
	case n > 0:
		fmt.Fprintf(os.Stderr, "airlock: %s, left as run %s has it\n", plural.Count(n, "conflict", "conflicts"), ref)
		if slices.ContainsFunc(synced.Conflicts, func(c workspace.Conflict) bool { return c.Overlaps }) {
			printHint(os.Stderr, "settle it here with airlock apply %s --merge, and sync again", ref)
		} else {
			printHint(os.Stderr, "take back or move the run's change inside, with airlock shell or resume, "+
				"and sync again")
		}
	case len(synced.Files)+len(synced.Commits) == 0:
		fmt.Fprintf(os.Stderr, "airlock: run %s has all of your work already\n", ref)
	}
}
