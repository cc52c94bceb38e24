package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/front/review"
)

func init() { register("review", groupRuns, newReview) }

func newReview() *cobra.Command {
	return &cobra.Command{
		Use:   "review [RUN]",
		Short: "Read a run's changes on a terminal screen, and tick those to apply",
		Long: `Read a run's changes, with the reasons for their flags and the process that wrote
each file. What airlock apply would take starts out ticked. Space ticks, and →
opens a file's hunks. Enter and then y applies, q quits, and ? lists the other keys.`,
		Example:           "  airlock review\n  airlock review fix-login",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
		RunE:              reviewRun,
	}
}

func reviewRun(cmd *cobra.Command, args []string) error {
	r, err := findRun(args)
	if err != nil {
		return err
	}
	out := os.Stdout
	if !isTerminal(out) { // the outcome is being kept
		out = os.Stderr
	}
	if !isTerminal(os.Stdin) || !isTerminal(out) || os.Getenv("TERM") == "dumb" {
		return hint.New("review needs a terminal", "use airlock diff --stat, then airlock apply --file PATH")
	}
	ctx, stop := untilInterrupt(cmd)
	defer stop()
	diff, err := r.Review(ctx)
	if err != nil {
		return err
	}
	if diff.Empty() {
		fmt.Fprintf(os.Stderr, "airlock: run %s has changed nothing\n", r.Ref())
		return nil
	}
	diff.Remaining()
	choice, err := review.Show(ctx,
		review.Subject{Run: r.Ref(), Command: timeline.CommandLine(r.Argv), Diff: diff, Writers: r.Writers()},
		review.Terminal{In: os.Stdin, Out: out, Colour: bool(paletteFor(out))})
	if err != nil {
		return err
	}
	if choice == nil {
		fmt.Fprintf(os.Stderr, "airlock: nothing was applied; run %s keeps its changes\n", r.Ref())
		return nil
	}
	outcome, err := r.ApplyReviewed(ctx, diff, *choice)
	return reportOutcome(cmd, r, applying, outcome, err)
}
