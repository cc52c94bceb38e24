package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/model/loop"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/fix/judge"
)

// projectFlags are the flags that judge and fix share.
type projectFlags struct {
	choice *tiers.Choice
	setup  judge.Setup
	quiet  bool
}

func addProjectFlags(cmd *cobra.Command) *projectFlags {
	f := &projectFlags{choice: addSandboxFlags(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&f.setup.NoPrepare, "no-prepare", false, "install no dependencies")
	flags.StringArrayVar(&f.setup.Allow, "allow", nil,
		"a `host` beside the package registries to install from; may be repeated")
	flags.StringArrayVar(&f.setup.HostPorts, "host-port", nil,
		"a `port` of the host, or host:port on its network, to install from")
	flags.BoolVar(&f.setup.KeepSecrets, "keep-secrets", false, "leave files such as .env in the tree")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "leave out progress")
	return f
}

func addBudgetFlags(cmd *cobra.Command, budget *loop.Budget) {
	*budget = loop.DefaultBudget()
	flags := cmd.Flags()
	flags.IntVar(&budget.Steps, "max-steps", budget.Steps, "`number` of steps that a conversation may take")
	flags.Int64Var(&budget.Tokens, "max-tokens", budget.Tokens, "`number` of tokens that a conversation may use")
	flags.Var(&budget.Time, "max-time", "how long a conversation may last")
}

func atMostOneFolder(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return hint.Wrap(fmt.Errorf("%q is one argument too many: only the project's folder goes without a flag",
			args[1]),
			"see %s --help", cmd.CommandPath())
	}
	return nil
}

func folderArg(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}

// readExact returns a file's bytes as they are, so that a receipt's digest is
// the file's. One byte beyond limit is read, for the caller to refuse.
func readExact(what, path string, limit int64) (data []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err == nil {
			defer file.Close()
		}
	}
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, limit+1))
	}
	if err != nil {
		return nil, hint.Wrap(fmt.Errorf("cannot read the %s: %w", what, err),
			"--%s takes a file, or - for standard input", what)
	}
	return data, nil
}

// untilSignal lets work clear up after Ctrl-C, and then ends as a shell would.
func untilSignal[Request, Result any](
	cmd *cobra.Command, request Request, work func(context.Context, Request) (*Result, error),
) (*Result, error) {
	ctx, cancel := context.WithCancelCause(cmd.Context())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	go func() {
		defer signal.Stop(signals) // a second one ends Airlock at once
		select {
		case sig := <-signals:
			cancel(exitStatus(128 + sig.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	result, err := work(ctx, request)
	if errors.Is(err, context.Canceled) {
		return nil, context.Cause(ctx)
	}
	return result, err
}
