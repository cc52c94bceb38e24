package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/front/queue"
)

func init() { register("worker", groupMore, newWorker) }

func newWorker() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker --nats URL",
		Short: "Take exec, audit and judge jobs from NATS JetStream",
		Long: `Take the jobs that exec, audit and judge submit with --remote, and sign each result
with this machine's key. A job gets at least the tier, and at most the limits, given here.

The first interrupt lets running jobs finish. The second hands them to other workers.`,
		Example: `  airlock key > worker1.pub    # for the submitters' --trust
  airlock worker --nats nats://queue.internal:4222 --isolation gvisor --timeout 10m`,
		Args: cobra.NoArgs,
	}
	worker := &queue.Worker{Report: eventPrinter(cmd),
		Auditor: func(stages queue.Stages, choice tiers.Choice) (*audit.Auditor, error) {
			return (&stageFlags{noModel: stages.NoModel, noSandbox: stages.NoSandbox, choice: &choice}).auditor()
		}}
	nats := cmd.Flags().String("nats", "", "`URL` of a NATS server with JetStream; several are comma-separated")
	cmd.Flags().IntVar(&worker.Slots, "jobs", runtime.NumCPU(), "`number` of jobs to run at once")
	choice := addSandboxFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		saved, err := workerSettings(*nats)
		if err != nil {
			return err
		}
		if worker.Sandbox, err = settle(choice); err != nil {
			return err
		}
		worker.Sandbox.Image = cmp.Or(worker.Sandbox.Image, tiers.NoImage)
		if worker.Ledger, err = ledger.OpenUser(); err != nil {
			return err
		}
		if worker.Cluster, err = queue.Connect(cmd.Context(), saved); err != nil {
			return err
		}
		defer worker.Cluster.Close()

		ctx, abort := context.WithCancel(cmd.Context())
		defer abort()
		signals, stop := make(chan os.Signal, 2), make(chan struct{})
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		go func() {
			<-signals
			close(stop)
			<-signals
			abort()
		}()
		return worker.Serve(ctx, stop)
	}
	return cmd
}

// eventPrinter goes on if nobody reads: the ledger is the record.
func eventPrinter(cmd *cobra.Command) func(queue.Event) {
	var mutex sync.Mutex
	return func(e queue.Event) {
		mutex.Lock()
		defer mutex.Unlock()
		if wantsJSON(cmd) {
			_ = printJSON(cmd.OutOrStdout(), e)
			return
		}
		cause, _, _ := strings.Cut(e.Detail, "\n")
		line := fmt.Sprintf("%s %-8s %s %s", e.Time.Format(time.TimeOnly), e.Event, e.Job, cause)
		fmt.Fprintln(cmd.ErrOrStderr(), visible.Line(strings.TrimSpace(line)))
	}
}
