package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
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
	applying = direction{
		"apply", "applied", "airlock diff %s --file PATH shows the run's change; make it by hand, or set your own " +
			"edit aside and apply again",
	}
	undoing = direction{"undo", "put back", "set your own edit aside, then airlock undo %s again"}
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
		if c := r.Last().Changes; way == applying && c != nil && c.Ignored > 0 {
			printUnappliedGroups(cmd.Context(), os.Stderr, r)
		}
	}
	if len(o.Conflicts) > 0 {
		return exitStatus(exitConflict)
	}
	return nil
}

func printOutcomeRows(w io.Writer, colours palette, o *workspace.Outcome) {
	for _, file := range o.Files {
		switch {
		case file.MovedTo != "":
		case file.MovedFrom != "":
			printChangeRow(w, colours, "moved", file.MovedFrom+" -> "+file.Path)
		case file.Merged:
			printChangeRow(w, colours, "merged", file.Path)
		default:
			printChangeRow(w, colours, string(file.Kind), file.Path)
		}
	}
	for _, d := range o.Commits {
		printChangeRow(w, colours, d.Kind(), strings.TrimPrefix(d.Branch, "tags/"), visible.Line(d.Describe()))
	}
	for _, c := range rows(o.Held) {
		printChangeRow(w, colours, "held", c.Title(), describeFlags(c.Flags, colours))
	}
	for _, c := range o.HeldCommits {
		printChangeRow(w, colours, "held", "commits on "+c.Path, visible.Line(c.Reason))
	}
	for _, c := range rows(o.Waiting) {
		printChangeRow(w, colours, "waiting", c.Title(), "in no commit, and made on top of them")
	}
	for _, skip := range o.Skipped {
		printChangeRow(w, colours, "skipped", skip.Path, visible.Line(skip.Reason))
	}
	for _, c := range o.Conflicts {
		printChangeRow(w, colours, "conflict", c.Path, visible.Line(c.Reason))
	}
}

func printOutcomeSummary(w io.Writer, ref string, way direction, o *workspace.Outcome) {
	var done []string
	if n := len(slices.DeleteFunc(slices.Clone(o.Files), func(f workspace.Result) bool {
		return f.MovedTo != ""
	})); n > 0 {
		done = append(done, plural.Count(n, "file", "files"))
	}
	if n := len(o.Commits); slices.ContainsFunc(o.Commits, func(d workspace.Delivery) bool {
		return d.Kind() != "branch"
	}) {
		done = append(done, plural.Count(n, "ref", "refs"))
	} else if n > 0 {
		done = append(done, plural.Count(n, "branch", "branches"))
	}
	switch {
	case len(done) > 0 && way == applying:
		fmt.Fprintf(w, "airlock: %s %s; airlock undo %s takes that back\n", way.done, strings.Join(done, " and "), ref)
	case len(done) > 0:
		fmt.Fprintf(w, "airlock: %s %s\n", way.done, strings.Join(done, " and "))
	case len(o.Conflicts)+len(o.Held)+len(o.HeldCommits)+len(o.Waiting)+len(o.Skipped) == 0:
		fmt.Fprintf(w, "airlock: there is nothing to %s in run %s\n", way.verb, ref)
	}
	for _, d := range o.Commits {
		if d.Command != "" {
			printHint(w, "to take the commits into your work tree: %s", visible.Line(d.Command))
		}
		if strings.Contains(d.Command, " stash ") {
			printHint(w, "that sets aside files of yours that are in the way; git stash pop brings them back")
		}
	}
	if n := len(rows(o.Waiting)); n > 0 {
		fmt.Fprintf(w, "airlock: the run keeps %s\n", plural.Count(n, "uncommitted change", "uncommitted changes"))
		printHint(w, "once you have the commits, airlock apply %s brings the rest; --no-commits takes it all as "+
			"edits instead", ref)
	}
	if n := len(rows(o.Held)); n > 0 {
		fmt.Fprintf(w, "airlock: held back %s\n", plural.Count(n, "flagged change", "flagged changes"))
		printHint(w, "look with airlock review %s, or take one with --file PATH or all with --flagged", ref)
	}
	if n := len(o.HeldCommits); n > 0 {
		fmt.Fprintf(w, "airlock: the run keeps the commits of %s; they come with the apply that takes what "+
			"holds them back\n",
			plural.Count(n, "branch", "branches"))
	}
	printConflictSummary(w, ref, way, o.Conflicts)
}

func printConflictSummary(w io.Writer, ref string, way direction, conflicts []workspace.Conflict) {
	left := slices.DeleteFunc(slices.Clone(conflicts), func(c workspace.Conflict) bool { return c.Marked })
	if n := len(conflicts) - len(left); n > 0 {
		fmt.Fprintf(w, "airlock: wrote conflict markers into %s\n", plural.Count(n, "file", "files"))
		printHint(w, "edit the lines between <<<<<<< and >>>>>>>, or go back with airlock undo %s", ref)
	}
	if len(left) == 0 {
		return
	}
	fmt.Fprintf(w, "airlock: %s, left as you had it\n", plural.Count(len(left), "conflict", "conflicts"))
	if slices.ContainsFunc(left, func(c workspace.Conflict) bool { return c.Overlaps }) {
		printHint(w, "airlock apply %s --merge writes both versions into the file, between conflict markers", ref)
	} else {
		printHint(w, way.afterConflict, ref)
	}
}

// printUnappliedGroups says that a run still holds files which git ignores.
func printUnappliedGroups(ctx context.Context, w io.Writer, r *run.Run) {
	diff, err := r.Diff(ctx)
	if err != nil {
		return // airlock diff will say why
	}
	if i := slices.IndexFunc(diff.Ignored, (*workspace.Group).HoldsWork); i >= 0 {
		fmt.Fprintf(w, "airlock: the run still holds files that are not listed one by one, such as %s\n",
			visible.Line(diff.Ignored[i].Path))
	}
	if slices.ContainsFunc(diff.Ignored, func(g *workspace.Group) bool { return !g.Applied() }) {
		printHint(w, "files that git ignores are applied only by name, or with --ignored")
	}
}

func printHint(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, "hint:", fmt.Sprintf(format, args...))
}
