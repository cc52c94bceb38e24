package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("snapshot", groupRuns, newSnapshot) }

func newSnapshot() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Save, list and restore points in the history of a run's copy",
		Long: `Save, list and restore points in the history of a run's copy, whether it is live
or not. A snapshot has the files and all of git's state, and costs what has changed.
One is taken by itself before each prompt of an agent, and before each restore.`,
		Example: "  airlock snapshot save fix-login green\n  airlock snapshot ls\n  airlock snapshot restore " +
			"fix-login prompt-2",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		snapshotCommand("save", "Save the copy's state under a name",
			(*run.Run).Snapshot, func(ref, _ string, s workspace.Snapshot) string {
				return fmt.Sprintf("saved %s; airlock snapshot restore %s %[1]s goes back to it", s.Name, ref)
			}),
		snapshotCommand("restore", "Make the copy what it was in a snapshot",
			(*run.Run).Restore, func(ref, name string, s workspace.Snapshot) string {
				return fmt.Sprintf("restored %s in run %s; the snapshot %s has what was there until now", name, ref,
					s.Name)
			}),
		&cobra.Command{
			Use: "ls [RUN]", Short: "List a run's snapshots, oldest first", Example: "  airlock snapshot ls fix-login",
			Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeRuns, RunE: listSnapshots,
		})
	return cmd
}

func snapshotCommand(
	verb, short string, do func(*run.Run, context.Context, string) (workspace.Snapshot, error),
	says func(ref, name string, s workspace.Snapshot) string,
) *cobra.Command {
	return &cobra.Command{
		Use: verb + " [RUN] NAME", Short: short, Example: "  airlock snapshot " + verb + " fix-login green",
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			if other, err := run.Find(args[0]); len(args) == 1 && err == nil && (other.Name == args[0] ||
				other.ID == args[0]) {
				return hint.Wrap(fmt.Errorf("%q is a run, and no snapshot is named", args[0]),
					"write airlock snapshot %s %s NAME", verb, other.Ref())
			}
			r, err := findRun(args[:len(args)-1])
			if err != nil {
				return err
			}
			ctx, stop := untilInterrupt(cmd)
			defer stop()
			s, err := do(r, ctx, args[len(args)-1])
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return printJSON(os.Stdout, s)
			}
			fmt.Fprintln(os.Stderr, "airlock:", says(r.Ref(), args[len(args)-1], s))
			return nil
		},
	}
}

func listSnapshots(cmd *cobra.Command, args []string) error {
	r, err := findRun(args)
	if err != nil {
		return err
	}
	snapshots, err := r.Snapshots()
	if wantsJSON(cmd) || err != nil {
		for _, s := range snapshots {
			err = errors.Join(err, printJSON(os.Stdout, s))
		}
		return err
	}
	if len(snapshots) == 0 {
		fmt.Fprintf(os.Stderr, "Run %s has no snapshots. Take one with airlock snapshot save %[1]s NAME.\n", r.Ref())
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SNAPSHOT\tTAKEN\tCHANGED FILES\tNOTE")
	for _, s := range snapshots {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", visible.Line(s.Name), timeAgo(time.Since(s.Time)), s.Files,
			visible.Line(s.Note))
	}
	return table.Flush()
}
