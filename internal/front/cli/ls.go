package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("ls", groupRuns, newLs) }

// A listedRun is one line of ls.
type listedRun struct {
	ID       string        `json:"id"`
	Name     string        `json:"name,omitempty"`
	Status   run.Status    `json:"status"`
	ExitCode *int          `json:"exit_code,omitempty"`
	LimitHit sandbox.Limit `json:"limit_hit,omitempty"`
	Started  time.Time     `json:"started"`
	Ended    time.Time     `json:"ended,omitzero"`
	Project  string        `json:"project"`
	Dir      string        `json:"dir"`
	Argv     []string      `json:"argv"`
	Agent    string        `json:"agent,omitempty"`
	Tier     string        `json:"tier"`
	Bytes    int64         `json:"bytes"`
	Changes  *run.Changes  `json:"changes,omitempty"`
}

func newLs() *cobra.Command {
	return &cobra.Command{
		Use:     "ls",
		Short:   "List the runs of all projects, newest first",
		Example: "  airlock ls\n  airlock ls --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			runs, damaged, err := run.List()
			if err != nil {
				return err
			}
			for _, d := range damaged {
				printError(d)
			}
			listed := make([]listedRun, len(runs))
			for i, r := range runs {
				listed[i] = listRun(cmd, r)
			}
			out := bufio.NewWriter(os.Stdout)
			switch {
			case wantsJSON(cmd):
				for _, line := range listed {
					if err := printJSON(out, line); err != nil {
						return err
					}
				}
			case len(runs) == 0:
				fmt.Fprintln(os.Stderr, "There are no runs. Start one with airlock run claude, or airlock run -- CMD.")
			default:
				printRunTable(out, listed)
			}
			return out.Flush()
		},
	}
}

func listRun(cmd *cobra.Command, r *run.Run) listedRun {
	status := r.Status()
	last := r.Last()
	line := listedRun{
		ID: r.ID, Name: r.Name, Status: status, Started: r.Started(), Ended: last.Ended,
		Project: r.Project, Dir: r.Dir, Argv: r.Argv, Agent: r.Agent, Tier: last.Tier, Bytes: r.Bytes(),
	}
	if status == run.Finished && last.Result != nil {
		line.ExitCode, line.LimitHit = &last.Result.ExitCode, last.Result.Hit
	}
	if status != run.Running {
		if changes, err := r.Changes(cmd.Context()); err == nil { // else diff will say what is wrong
			line.Changes = &changes
		}
	}
	return line
}

func printRunTable(w io.Writer, runs []listedRun) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tNAME\tSTARTED\tSTATUS\tCHANGES\tSIZE\tFOLDER\tCOMMAND")
	for _, r := range runs {
		status := string(r.Status)
		switch {
		case r.LimitHit != "":
			status = "hit " + string(r.LimitHit)
		case r.ExitCode != nil:
			status = "exit " + strconv.Itoa(*r.ExitCode)
		}
		folder := r.Dir
		if below, ok := strings.CutPrefix(folder, os.Getenv("HOME")+"/"); ok && os.Getenv("HOME") != "" {
			folder = "~/" + below
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", r.ID, visible.Line(r.Name),
			timeAgo(time.Since(r.Started)), status,
			briefChanges(r.Changes), sandbox.Size(r.Bytes), visible.Line(folder),
			timeline.Shorten(timeline.CommandLine(r.Argv), 48))
	}
	table.Flush()
}

func briefChanges(c *run.Changes) string {
	switch {
	case c == nil:
		return "-"
	case c.Empty():
		return "none"
	case c.Waiting > 0:
		return fmt.Sprintf("%d to review", c.Waiting)
	case c.Unapplied && c.Skipped == 0:
		return "ignored files to review"
	case c.Unapplied:
		return "to review"
	case c.Files()+c.Branches == 0:
		return "ignored only"
	}
	return "applied"
}

func timeAgo(d time.Duration) string {
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", int(d.Minutes()))
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(d.Hours()))
	}
	return fmt.Sprintf("%dd ago", int(d.Hours()/24))
}
