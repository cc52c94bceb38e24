package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/front/review/highlight"
	"github.com/airlock/airlock/internal/rules/risk"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("diff", groupRuns, newDiff) }

func newDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff [RUN]",
		Short: "Show what a run changed, as a patch",
		Long: `Show what a run changed in its copy. Into a file or a pipe, this is a patch that
git apply takes at the project's root, flagged changes included. Files that git
ignores are summed up by folder, and shown only when they are named.`,
		Example: `  airlock diff
  airlock diff --stat
  airlock diff --file src --file README.md
  airlock diff fix-login --since prompt-2
  airlock diff fix-login > fix.patch`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	selection := workspace.Selection{Flagged: true}
	cmd.Flags().StringArrayVar(&selection.Paths, "file", nil, "only this file or folder; repeat it for more `path`s")
	cmd.Flags().BoolVar(&selection.Ignored, "ignored", false, "also list the files that git ignores, one by one")
	stat := cmd.Flags().Bool("stat", false, "list the changes and their flags, without content")
	since := cmd.Flags().String("since", "", "compare with this `snapshot`, and not with the start")
	against := cmd.Flags().String("against", "", "compare with this other `run`'s copy")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := findRun(args)
		if err != nil {
			return err
		}
		var diff *workspace.Diff
		switch changed := cmd.Flags().Changed; {
		case changed("since") && changed("against"):
			err = hint.New("--since and --against contradict each other", "give one of them")
		case changed("since"):
			diff, err = r.DiffSince(cmd.Context(), *since)
		case changed("against"):
			var other *run.Run
			if other, err = findRun([]string{*against}); err == nil {
				diff, err = r.DiffAgainst(cmd.Context(), other)
			}
		default:
			diff, err = r.Diff(cmd.Context())
		}
		if err != nil {
			return err
		}
		selection.Dir, _ = os.Getwd() // without one, paths count from the root
		listing, err := diff.Listing(selection)
		if err != nil {
			return err
		}
		out, colours := bufio.NewWriter(os.Stdout), paletteFor(os.Stdout)
		switch {
		case wantsJSON(cmd):
			err = printJSON(out, diffDocument(r, listing))
		case *stat:
			printStat(out, colours, listing)
		case isTerminal(os.Stdout):
			err = printForPerson(out, colours, listing)
		default:
			err = diff.WritePatch(out, listing.Files)
			printBesidePatch(os.Stderr, listing)
		}
		if err != nil {
			return err
		}
		if diff.Empty() && !wantsJSON(cmd) {
			if *since+*against != "" {
				fmt.Fprintln(os.Stderr, "airlock: nothing differs")
			} else {
				fmt.Fprintf(os.Stderr, "airlock: run %s has changed nothing\n", r.Ref())
			}
		}
		return out.Flush()
	}
	return cmd
}

func diffDocument(r *run.Run, listing workspace.Listing) any {
	return struct {
		Run string `json:"run"`
		workspace.Listing
	}{r.ID, listing}
}

// rows returns the changes that get a row of their own: of a move, the destination.
func rows(changes []*workspace.Change) []*workspace.Change {
	listed := map[*workspace.Change]bool{}
	for _, c := range changes {
		listed[c] = true
	}
	return slices.DeleteFunc(slices.Clone(changes), func(c *workspace.Change) bool { return listed[c.MovedTo] })
}

func printStat(w io.Writer, colours palette, listing workspace.Listing) {
	for _, c := range rows(listing.Files) {
		printChangeRow(w, colours, c.Label(), c.Title(), appliedMark(c.Applied), describeFlags(c.Flags, colours))
	}
	printUnlisted(w, colours, listing)
}

func printForPerson(w io.Writer, colours palette, listing workspace.Listing) error {
	var code highlight.Highlighter
	for _, c := range rows(listing.Files) {
		lines, err := c.Lines()
		if err != nil {
			return err
		}
		fmt.Fprintln(w, colours.bold(fmt.Sprintf("diff --git %s %s",
			gitfile.Quote("a/"+cmp.Or(c.MovedFrom, c).Path), gitfile.Quote("b/"+c.Path))))
		if c.Flagged() {
			fmt.Fprintln(w, describeFlags(c.Flags, colours))
		}
		for i, line := range lines {
			if line.Kind == workspace.LineHunk && c.Splits() {
				lines[i].Text += fmt.Sprint(" hunk ", line.Hunk)
			}
			if !colours {
				fmt.Fprintln(w, visible.Text(lines[i].Text))
			}
		}
		if colours {
			if err := code.Write(w, c.Path, lines); err != nil {
				return err
			}
		}
	}
	printUnlisted(w, colours, listing)
	return nil
}

// printBesidePatch says what a patch does not.
func printBesidePatch(w io.Writer, listing workspace.Listing) {
	listing.Files = slices.DeleteFunc(slices.Clone(listing.Files), func(c *workspace.Change) bool {
		return !c.Flagged()
	})
	printStat(w, paletteFor(w), listing)
}

// printUnlisted gives a row to all that is not listed file by file.
func printUnlisted(w io.Writer, colours palette, listing workspace.Listing) {
	for _, g := range listing.Ignored {
		printChangeRow(w, colours, "unlisted", g.Path, g.Describe(), appliedMark(g.Applied()),
			describeFlags(g.Flags, colours))
	}
	for _, b := range listing.Branches {
		printChangeRow(w, colours, "commits", "on "+b.Name(), b.Span(), appliedMark(b.Applied),
			describeFlags(b.Flags, colours))
		for _, line := range b.Contents() {
			printChangeRow(w, colours, "", "  "+line)
		}
	}
	for _, skip := range listing.Skipped {
		printChangeRow(w, colours, "skipped", skip.Path, visible.Line(skip.Reason))
	}
}

// printChangeRow writes one path with notes, which must be safe on a terminal.
func printChangeRow(w io.Writer, colours palette, label, path string, notes ...string) {
	paint := colours.dim
	switch label {
	case string(workspace.Added):
		paint = colours.green
	case string(workspace.Deleted), "conflict":
		paint = colours.red
	case "held", "skipped", "waiting":
		paint = colours.yellow
	}
	cells := append([]string{visible.Line(path)},
		slices.DeleteFunc(notes, func(note string) bool { return note == "" })...)
	fmt.Fprintf(w, "%s %s\n", paint(fmt.Sprintf("%-8s", label)), strings.Join(cells, "  "))
}

func appliedMark(applied bool) string {
	if applied {
		return "(applied)"
	}
	return ""
}

func describeFlags(flags []risk.Flag, colours palette) string {
	texts := make([]string, len(flags))
	for i, flag := range flags {
		texts[i] = colours.yellow("[" + flag.Name + ": " + flag.Reason + "]")
	}
	return strings.Join(texts, " ")
}
