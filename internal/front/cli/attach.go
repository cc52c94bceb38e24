package cli

import (
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/core/sandbox/stdio"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("attach", groupRuns, newAttach) }

func newAttach() *cobra.Command {
	return &cobra.Command{
		Use:   "attach [RUN]",
		Short: "Join a live run's terminal",
		Long: `Join a live run's terminal, with its screen drawn again. Any other terminal that
shows the run is detached. The run goes on when you press ` + stdio.DetachKeys + ` or close the window.

The exit status is 0 after a detach, and otherwise as for wait.`,
		Example:           "  airlock attach\n  airlock attach fix-login",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := findLiveRun(args)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			screen := newSessionScreen(false)
			request := withStreams(cmd, run.Request{Observer: screen.observer()})
			request.Observer.Started = screen.started
			outcome, err := r.Attach(ctx, request)
			screen.ended()
			return conclude(cmd, false, outcome, err)
		},
	}
}
