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
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("gc", groupRuns, newGC) }

func newGC() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Discard the runs whose work is at home, and old caches",
		Long: `Discard the runs whose work is provably in the project or can be built again, and
the caches of projects that have had no run for 30 days. A discarded run cannot be
undone or resumed, so an applied run stays for 7 days and an agent's run for 30,
unless --older-than says otherwise. Runs in use always stay.`,
		Example: "  airlock gc\n  airlock gc --caches\n  airlock gc --all --older-than 14d --dry-run",
		Args:    cobra.NoArgs,
	}
	var sweep run.Sweep
	cmd.Flags().BoolVar(&sweep.Unapplied, "all", false, "discard unapplied work too, and every cache that no run uses")
	cmd.Flags().BoolVar(&sweep.Caches, "caches", false, "free all caches, and keep every run")
	cmd.Flags().BoolVar(&sweep.DryRun, "dry-run", false, "only say what would be discarded")
	age := cmd.Flags().String("older-than", "", "spare runs that were active within this `age`, such as 12h or 7d")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if sweep.Caches && sweep.Unapplied {
			return hint.New("--caches keeps every run, and --all discards them", "give one of them")
		}
		if cmd.Flags().Changed("older-than") {
			sweep.OlderThan = new(time.Duration)
			if *sweep.OlderThan, err = parseAge(*age); err != nil {
				return err
			}
		}
		verdicts, cacheBytes, err := run.Collect(cmd.Context(), sweep)
		if !wantsJSON(cmd) {
			printSweep(verdicts, cacheBytes, sweep)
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

func printSweep(verdicts []run.Verdict, cacheBytes int64, sweep run.Sweep) {
	verb := "removed"
	if sweep.DryRun {
		verb = "would remove"
	}
	var removed, work, recent int
	var freed, kept sandbox.Size
	for _, v := range verdicts {
		label, size := strings.TrimSpace(v.ID+" "+v.Name), sandbox.Size(v.Bytes)
		if v.Removed {
			removed, freed = removed+1, freed+size
			fmt.Printf("%s %s (%s)  %s\n", verb, label, v.Reason, size)
			continue
		}
		until := ""
		if kept += size; v.Reason.HoldsWork() {
			work++
		} else if !v.Until.IsZero() {
			recent, until = recent+1, ", until "+v.Until.Local().Format(time.DateOnly)
		}
		fmt.Printf("kept %s (%s)  %s%s\n", label, v.Reason, size, until)
	}
	if sweep.Caches {
		fmt.Fprintf(os.Stderr, "airlock: %s %s of caches, and no run\n", verb, sandbox.Size(cacheBytes))
		return
	}
	fmt.Fprintf(os.Stderr, "airlock: %s %d of %d runs (%s) and %s of caches; the others take %s\n",
		verb, removed, len(verdicts), freed, sandbox.Size(cacheBytes), kept)
	if work > 0 {
		printHint(os.Stderr, "airlock rm RUN discards one with its work, and airlock gc --all discards them all")
	}
	if recent > 0 && sweep.OlderThan == nil {
		printHint(os.Stderr, "airlock gc --older-than 0s gives up undo data and conversations now")
	}
}
