package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("rm", groupRuns, newRm) }

func newRm() *cobra.Command {
	return &cobra.Command{
		Use:   "rm RUN...",
		Short: "Discard runs, with any work that was not applied",
		Long: `Discard runs: their copies, private homes and timelines. What was applied stays in
the project, but can no longer be undone. Receipts stay in the ledger.`,
		Example:           "  airlock rm 3fa8\n  airlock rm fix-login first-try",
		ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return hint.New("rm needs the run to discard",
					"airlock ls lists the runs, and airlock gc discards those that are done with")
			}
			var failures []error
			for i := range args {
				id, err := removeRun(args[i : i+1])
				switch {
				case err != nil:
				case wantsJSON(cmd):
					err = printJSON(os.Stdout, map[string]any{"id": id, "removed": true})
				default:
					fmt.Println("removed", id)
				}
				failures = append(failures, err)
			}
			return errors.Join(failures...)
		},
	}
}

func removeRun(ref []string) (id string, err error) {
	r, err := findRun(ref)
	if damaged, ok := errors.AsType[*run.Damaged](err); ok {
		return damaged.ID, damaged.Remove()
	}
	if err != nil {
		return "", err
	}
	return r.ID, r.Remove()
}
