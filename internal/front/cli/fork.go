package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func init() { register("fork", groupRuns, newFork) }

func newFork() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fork [RUN]",
		Short: "Make a new run from a run's copy, or from one of its snapshots",
		Long: `Make a new run with another's flags, private home and copy, and print its id.
Nothing runs in it until you resume it.`,
		Example:           "  airlock fork fix-login --name other-way\n  airlock fork fix-login --from prompt-2",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	from := cmd.Flags().String("from", "", "start from this `snapshot`, and not from how the copy is now")
	name := cmd.Flags().String("name", "", "`name` by which to refer to the new run")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := findRun(args)
		if err != nil {
			return err
		}
		ctx, stop := untilInterrupt(cmd)
		defer stop()
		fork, err := r.Fork(ctx, *from, *name)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return printJSON(os.Stdout, map[string]string{"id": fork.ID, "name": fork.Name, "fork_of": r.ID})
		}
		fmt.Println(fork.ID)
		fmt.Fprintf(os.Stderr, "airlock: forked %s; airlock resume %s goes on from there\n", r.Ref(), fork.Ref())
		return nil
	}
	return cmd
}
