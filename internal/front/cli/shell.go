package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("shell", groupRuns, newShell) }

func newShell() *cobra.Command {
	return &cobra.Command{
		Use:   "shell [RUN] [-- CMD [ARG...]]",
		Short: "Open a shell or run a command in a live run's sandbox",
		Long: `Open a shell, or run a command, in a live run's sandbox. It shares the run's files,
processes, loopback, limits and timeline, and ends with the run at the latest.

The exit status is the command's, and 125 if Airlock failed.`,
		Example: `  airlock shell
  airlock shell fix-login -- go test ./...`,
		ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			var argv []string
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args, argv = args[:dash], args[dash:]
			}
			if len(args) > 1 {
				return hint.New("shell takes one run", "put a command after --, as in airlock shell RUN -- make test")
			}
			r, err := findLiveRun(args)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			relay := newSignalRelay(cancel)
			relay.started.Store(true)
			result, err := r.Shell(ctx, withStreams(cmd, run.Request{Argv: argv, Signals: relay.out}))
			if number := relay.stoppedBy.Load(); number != 0 && errors.Is(err, context.Canceled) {
				return exitStatus(128 + number)
			} else if err != nil {
				return err
			}
			if len(argv) == 0 && term.IsTerminal(int(os.Stdin.Fd())) { // both prompts may look the same
				fmt.Fprintf(os.Stderr, "\nairlock: you have left run %s, and are outside the sandbox again\n", r.Ref())
			}
			return endShell(cmd, r, result)
		},
	}
}

func endShell(cmd *cobra.Command, r *run.Run, result sandbox.Result) error {
	if result.Hit != "" {
		fmt.Fprintf(os.Stderr, "airlock: the run %s\n", r.Last().Limits.Explain(result.Hit))
	}
	if wantsJSON(cmd) {
		if err := printJSON(os.Stdout, struct {
			Run string `json:"run"`
			sandbox.Result
		}{r.ID, result}); err != nil {
			return err
		}
	}
	if result.ExitCode != 0 {
		return exitStatus(result.ExitCode)
	}
	return nil
}
