package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/report"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("timeline", groupRuns, newTimeline) }

func newTimeline() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "timeline [RUN]",
		Short: "Show what a run did: processes, files and connections",
		Long: `Show what a run did, as a tree of processes with the files that they changed and
the hosts that they called. In a large tree, repeats of one program share a line.
An agent's work stands under each prompt and tool call, and its housekeeping is folded.

With --follow, --json or a filter, each event gets a line of its own.`,
		Example: `  airlock timeline
  airlock timeline --follow
  airlock timeline --kind connect,dns
  airlock timeline --grep package.json --json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	var filter timeline.Filter
	flags := cmd.Flags()
	follow := flags.BoolP("follow", "f", false, "go on showing events until the run ends")
	all := flags.Bool("all", false, "show every process, file and argument in the tree")
	kinds := flags.StringSlice("kind", nil,
		"only events of these `kinds`: exec, write, delete, rename, read, dns, connect, listen, prompt, call")
	flags.BoolVar(&filter.Flagged, "flagged", false, "only flagged and refused events")
	flags.StringVar(&filter.Text, "grep", "", "only events that hold this `text`, in any case")
	flags.IntVar(&filter.PID, "pid", 0, "only events of this `process`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, kind := range *kinds {
			if !slices.Contains(timeline.Kinds(), timeline.Kind(kind)) {
				return hint.Wrap(fmt.Errorf("there are no events of kind %q", kind),
					"the kinds are %v", timeline.Kinds())
			}
			filter.Kinds = append(filter.Kinds, timeline.Kind(kind))
		}
		r, err := findRun(args)
		if err != nil {
			return err
		}
		colours := paletteFor(os.Stdout)
		view := timeline.View{Root: r.Project, All: *all, Dim: colours.dim, Alarm: colours.yellow}
		if view.Width, _, err = term.GetSize(int(os.Stdout.Fd())); err != nil {
			view.Width = 200 // a file or a pipe has room
		}
		if *follow || wantsJSON(cmd) || len(filter.Kinds) > 0 || filter.Flagged || filter.Text != "" ||
			filter.PID != 0 {
			return listEvents(cmd.Context(), r, view, filter, *follow, wantsJSON(cmd))
		}
		tree, examiner := new(timeline.Tree), report.NewExaminer(r)
		err = timeline.Events(r.TimelinePath(), func(e timeline.Event) error {
			tree.Add(examiner.Observe(e))
			return nil
		})
		if err != nil {
			return err
		}
		return view.Print(os.Stdout, tree)
	}
	return cmd
}

func listEvents(
	ctx context.Context, r *run.Run, view timeline.View, filter timeline.Filter, follow, asJSON bool,
) error {
	out := bufio.NewWriter(os.Stdout)
	live := func() bool { return follow && out.Flush() == nil && r.Live() }
	var census timeline.Census
	examiner := report.NewExaminer(r)
	err := timeline.Follow(ctx, r.TimelinePath(), live, func(e timeline.Event) error {
		e = examiner.Observe(e)
		by := census.Observe(e)
		switch {
		case !filter.Match(e) && e.Kind != timeline.Dropped: // what was dropped may have matched
			return nil
		case asJSON:
			return printJSON(out, e)
		}
		_, err := fmt.Fprintln(out, view.Line(e, by))
		return err
	})
	if err != nil {
		return err
	}
	return out.Flush()
}
