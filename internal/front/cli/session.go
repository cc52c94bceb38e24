package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/report"
	"github.com/airlock/airlock/internal/run"
)

// withStreams connects a request to this process's streams.
func withStreams(cmd *cobra.Command, request run.Request) run.Request {
	request.Stdin, request.Stdout, request.Stderr, request.Interactive = os.Stdin, os.Stdout, os.Stderr, true
	if wantsJSON(cmd) { // standard output is for the one document
		request.Stdout = os.Stderr
	}
	return request
}

// attend connects a session to this process's streams and signals, and ends
// with its summary and exit status.
func attend(
	cmd *cobra.Command, quiet bool, request run.Request, session func(context.Context, run.Request) (*run.Outcome, error),
) error {
	request = withStreams(cmd, request)
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	relay := newSignalRelay(cancel)
	request.Signals = relay.out
	screen := newSessionScreen(quiet)
	request.Observer = screen.observer()
	request.Observer.Started = func(r *run.Run) {
		relay.started.Store(true)
		if !request.Detach {
			screen.started(r)
		}
	}

	outcome, err := session(ctx, request)
	screen.ended()
	if number := relay.stoppedBy.Load(); number != 0 && errors.Is(err, context.Canceled) {
		err = exitStatus(128 + number)
	}
	if request.Detach && outcome != nil && !wantsJSON(cmd) {
		fmt.Println(outcome.Run.ID)
	}
	return conclude(cmd, quiet, outcome, err)
}

// conclude prints how a session ended, or that it goes on, and returns its exit status.
func conclude(cmd *cobra.Command, quiet bool, outcome *run.Outcome, err error) error {
	if errors.Is(err, run.ErrKilled) {
		printError(err)
		return exitStatus(run.ExitKilled)
	}
	if outcome == nil {
		return err
	}
	if outcome.Detached {
		return printDetached(cmd, quiet, outcome.Run)
	}
	fmt.Fprint(withStreams(cmd, run.Request{}).Stdout, visible.Text(outcome.Output))
	var found report.Report
	if wantsJSON(cmd) || !quiet {
		found = report.Of(cmd.Context(), outcome.Run)
	}
	if wantsJSON(cmd) {
		if err := printJSON(os.Stdout, outcomeDocument(outcome, found)); err != nil {
			return err
		}
	}
	printSummary(os.Stderr, outcome, found, quiet)
	if err == nil && outcome.ExitCode != 0 {
		return exitStatus(outcome.ExitCode)
	}
	return err
}

func printDetached(cmd *cobra.Command, quiet bool, r *run.Run) error {
	if !quiet {
		fmt.Fprintf(os.Stderr, "airlock: run %s goes on in the background; airlock attach %[1]s joins it (or "+
			"wait, stop)\n",
			r.Ref())
	}
	if !wantsJSON(cmd) {
		return nil
	}
	return printJSON(os.Stdout, struct {
		Run    string     `json:"run"`
		ID     string     `json:"id"`
		Name   string     `json:"name,omitempty"`
		Status run.Status `json:"status"`
	}{r.ID, r.ID, r.Name, r.Status()})
}

// A signalRelay passes signals on to the command, and stops the session when
// there is no command yet or it does not listen.
type signalRelay struct {
	out       chan os.Signal
	started   atomic.Bool
	stoppedBy atomic.Int32
}

func newSignalRelay(cancel func()) *signalRelay {
	relay := &signalRelay{out: make(chan os.Signal, 8)}
	in := make(chan os.Signal, 8)
	// A signal that Airlock was told to ignore, as under nohup, stays ignored.
	for _, sig := range []os.Signal{
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2,
	} {
		if !signal.Ignored(sig) {
			signal.Notify(in, sig)
		}
	}
	// With the reader gone, writes must fail rather than kill Airlock before the receipt.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		var lastInterrupt time.Time
		interrupts := 0
		for sig := range in {
			stop := func() {
				relay.stoppedBy.CompareAndSwap(0, int32(sig.(syscall.Signal)))
				cancel()
			}
			select {
			case relay.out <- sig:
			default:
			}
			switch {
			case !relay.started.Load():
				stop()
			case sig == syscall.SIGTERM || sig == syscall.SIGHUP:
				time.AfterFunc(run.StopGrace, stop)
			case sig == syscall.SIGINT:
				if time.Since(lastInterrupt) > run.StopGrace {
					interrupts = 0
				}
				if lastInterrupt, interrupts = time.Now(), interrupts+1; interrupts == 3 {
					stop()
				}
			}
		}
	}()
	return relay
}
