package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("gc", groupRuns, newGC) }

func newGC() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Discard the runs that hold no unapplied work",
		Long: `Discard the runs that changed nothing or were applied in full, and the caches of
projects that have had no run for 30 days. A discarded run cannot be undone or
resumed. Runs in use always stay.`,
		Example: "  airlock gc\n  airlock gc --all --older-than 14d --dry-run",
		Args:    cobra.NoArgs,
	}
	var sweep run.Sweep
	cmd.Flags().BoolVar(&sweep.Unapplied, "all", false, "discard unapplied work too, and every cache that no run uses")
	cmd.Flags().BoolVar(&sweep.DryRun, "dry-run", false, "only say what would be discarded")
	age := cmd.Flags().String("older-than", "", "spare runs that were active within this `age`, such as 12h or 7d")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cmd.Flags().Changed("older-than") {
			if sweep.OlderThan, err = parseAge(*age); err != nil {
				return err
			}
		}
		verdicts, err := run.Collect(cmd.Context(), sweep)
		if !wantsJSON(cmd) {
			printSweep(verdicts, sweep)
			return err
		}
		for _, verdict := range verdicts {
			err = errors.Join(err, printJSON(os.Stdout, verdict))
		}
		return err
	}
	return cmd
}

// parseAge reads a length of time, in days too.
func parseAge(text string) (time.Duration, error) {
	age, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		age = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return 0, hint.Wrap(fmt.Errorf("%q is not an age", text), "write it like 12h or 7d")
	}
	return age, nil
}

func printSweep(verdicts []run.Verdict, sweep run.Sweep) {
	removed, verb, spared := 0, "removed", 0
	if sweep.DryRun {
		verb = "would remove"
	}
	for _, v := range verdicts {
		label := strings.TrimSpace(v.ID + " " + v.Name)
		if v.Removed {
			removed++
			fmt.Printf("%s %s (%s)\n", verb, label, v.Reason)
			continue
		}
		if v.Reason == run.Unapplied {
			spared++
		}
		fmt.Printf("kept %s (%s)\n", label, v.Reason)
	}
	fmt.Fprintf(os.Stderr, "airlock: %s %d of %d runs\n", verb, removed, len(verdicts))
	if spared > 0 {
		fmt.Fprintln(os.Stderr, "hint: airlock gc --all discards unapplied work too")
	}
}
