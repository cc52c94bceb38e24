package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/run"
)

// exitConflict means that apply or undo left a file or a branch as it was.
const exitConflict = 1

// A direction holds the words for an apply or an undo.
type direction struct{ verb, done, afterConflict string }

var (
	applying = direction{"apply", "applied", "airlock diff %s --file PATH shows the run's change; make it by hand, or set your own edit aside and apply again"}
	undoing  = direction{"undo", "put back", "set your own edit aside, then airlock undo %s again"}
)

// untilInterrupt lets an apply or undo tidy up after Ctrl-C.
func untilInterrupt(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// reportOutcome says what was done, also before a failure.
func reportOutcome(cmd *cobra.Command, r *run.Run, way direction, o *workspace.Outcome, failure error) error {
	if failure != nil && o.Receipt == nil {
		return failure
	}
	out := bufio.NewWriter(os.Stdout)
	if wantsJSON(cmd) {
		failure = errors.Join(failure, printJSON(out, struct {
			Run string `json:"run"`
			*workspace.Outcome
		}{r.ID, o}))
	} else {
		printOutcomeRows(out, paletteFor(os.Stdout), o)
	}
	if err := errors.Join(failure, out.Flush()); err != nil {
		return err
	}
	if !wantsJSON(cmd) {
		printOutcomeSummary(os.Stderr, r.Ref(), way, o)
		if c := r.Last().Changes; way == applying && o.Receipt == nil && c != nil && c.Ignored > 0 {
			fmt.Fprintln(os.Stderr, "hint: files that git ignores are applied only by name, or with --ignored")
		}
	}
	if len(o.Conflicts) > 0 {
		return exitStatus(exitConflict)
	}
	return nil
}

func printOutcomeRows(w io.Writer, colours palette, o *workspace.Outcome) {
	for _, file := range o.Files {
		label := string(file.Kind)
		if file.Merged {
			label = "merged"
		}
		printChangeRow(w, colours, label, file.Path)
	}
	for _, d := range o.Commits {
		printChangeRow(w, colours, "branch", d.Branch, visible.Line(d.Describe()))
	}
	for _, c := range o.Held {
		printChangeRow(w, colours, "held", c.Path, describeFlags(c.Flags, colours))
	}
	for _, c := range o.Conflicts {
		printChangeRow(w, colours, "conflict", c.Path, visible.Line(c.Reason))
	}
}

func printOutcomeSummary(w io.Writer, ref string, way direction, o *workspace.Outcome) {
	var done []string
	if n := len(o.Files); n > 0 {
		done = append(done, plural.Count(n, "file", "files"))
	}
	if n := len(o.Commits); n > 0 {
		done = append(done, plural.Count(n, "branch", "branches"))
	}
	switch {
	case len(done) > 0 && way == applying:
		fmt.Fprintf(w, "airlock: %s %s; airlock undo %s takes that back\n", way.done, strings.Join(done, " and "), ref)
	case len(done) > 0:
		fmt.Fprintf(w, "airlock: %s %s\n", way.done, strings.Join(done, " and "))
	case len(o.Conflicts)+len(o.Held) == 0:
		fmt.Fprintf(w, "airlock: there is nothing to %s in run %s\n", way.verb, ref)
	}
	if n := len(o.Held); n > 0 {
		fmt.Fprintf(w, "airlock: held back %s\nhint: look with airlock review %s, or take one with --file PATH or all with --flagged\n",
			plural.Count(n, "flagged change", "flagged changes"), ref)
	}
	if n := len(o.Conflicts); n > 0 {
		fmt.Fprintf(w, "airlock: %s, left as you had it\nhint: %s\n", plural.Count(n, "conflict", "conflicts"), fmt.Sprintf(way.afterConflict, ref))
	}
}
