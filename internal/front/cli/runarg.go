package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/run"
)

// findRun looks up a command's optional RUN argument.
func findRun(args []string) (*run.Run, error) {
	if len(args) == 0 {
		return run.Find("")
	}
	if args[0] == "" { // an unset shell variable must not mean the newest run
		return nil, hint.New("the run's id is empty", "airlock ls lists the runs")
	}
	return run.Find(args[0])
}

// findLiveRun is findRun for a command that works on a live run.
func findLiveRun(args []string) (*run.Run, error) {
	if len(args) == 0 {
		return run.FindLive("")
	}
	return findRun(args)
}

// completeRuns is the ValidArgsFunction of a command that takes RUN.
func completeRuns(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	runs, _, _ := run.List() // a shell has no place to show an error
	var refs []cobra.Completion
	for _, r := range runs {
		if strings.HasPrefix(r.Ref(), typed) {
			refs = append(refs, cobra.CompletionWithDesc(r.Ref(), timeline.Shorten(timeline.CommandLine(r.Argv), 60)))
		}
	}
	return refs, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
