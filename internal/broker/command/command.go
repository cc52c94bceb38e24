// Package command is the airlock-broker command: flags in, text or JSON out,
// and no decisions of its own. It is apart from package cli so that neither
// program links the other's libraries.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/release"
	"github.com/airlock/airlock/internal/base/usage"
	"github.com/airlock/airlock/internal/base/visible"
)

// exitFailure means that the program failed or was called wrongly. No verdict uses it.
const exitFailure = 125

// errVerdict ends a command that has said no, and why, with status 1.
var errVerdict = errors.New("the verdict is no")

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := Commands()
	root.SetArgs(args)

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errVerdict):
		return 1
	default:
		printError(usage.HintAtUnknown(root, err))
		return exitFailure
	}
}

// Commands returns every command.
func Commands() *cobra.Command {
	root := &cobra.Command{
		Use:           "airlock-broker",
		Short:         "Carry checked and signed messages between agents that do not trust each other",
		Example:       "  airlock-broker init\n  airlock-broker serve --config broker.toml",
		Version:       release.Current().String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(withUsageHint)
	root.PersistentFlags().Bool("json", false, "print the result as JSON")
	root.AddCommand(newInit(), newServe(), newCheck(), newToken(), newApprove(),
		group("schema", "Check and compare schemas", newSchemaCheck(), newSchemaCompat()),
		group("filter", "Try a filter", newFilterRun()),
		group("diode", "Carry messages and the ledger over a one-way link", newDiodeKey(), newDiodeSend(),
			newDiodeReceive()))
	usage.AddStockCommands(root)
	return root
}

// group makes a command that only holds others. Cobra would answer a wrong
// name below it with help and status 0.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error {
			return cmd.Help()
		},
	}
	cmd.Example = commands[0].Example
	cmd.AddCommand(commands...)
	return cmd
}

// takes checks the number of arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > most:
			return withUsageHint(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		case len(args) < least:
			return withUsageHint(cmd, fmt.Errorf("an argument is missing: %s", cmd.UseLine()))
		}
		return nil
	}
}

func withUsageHint(cmd *cobra.Command, err error) error {
	return hint.Wrap(err, "see %s --help", cmd.CommandPath())
}

func printError(err error) {
	fmt.Fprintf(os.Stderr, "airlock-broker: %s\n", visible.Text(hint.Text(err)))
}

func wantsJSON(cmd *cobra.Command) bool {
	on, _ := cmd.Flags().GetBool("json") // every command inherits the flag
	return on
}

// show prints a result: v with --json, else text.
func show(cmd *cobra.Command, v any, text string) error {
	if wantsJSON(cmd) {
		document, err := json.Marshal(v)
		if err != nil {
			return err
		}
		text = string(visible.JSON(document)) + "\n"
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), visible.Text(text))
	return err
}

// newLog returns the log of a command that keeps running.
func newLog(cmd *cobra.Command) *slog.Logger {
	if wantsJSON(cmd) {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("config", configName, "the broker's config `FILE`")
}
