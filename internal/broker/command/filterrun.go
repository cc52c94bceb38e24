package command

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/broker/filter"
)

func newFilterRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run FILE.wasm",
		Short:   "Run a filter on standard input as the broker would, and show its digest and its cost",
		Example: `  echo '{"note":"hello"}' | airlock-broker filter run redactor.wasm`,
		Args:    takes(1, 1),
	}
	limits := filter.Limits{Output: broker.MaxMessageBytes}
	cmd.Flags().Int64Var(&limits.Fuel, "fuel", filter.DefaultFuel, "the budget of `INSTRUCTIONS`")
	cmd.Flags().Int64Var(&limits.Memory, "max-memory", filter.DefaultMemory, "the cap on memory, in `BYTES`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if limits.Fuel < 1 || limits.Memory < 1 || limits.Memory > filter.MaxMemory {
			return fmt.Errorf("--fuel must be above 0, and --max-memory from 1 to %d", filter.MaxMemory)
		}
		module, err := filter.ReadModule(args[0])
		if err != nil {
			return err
		}
		digest := filter.Digest(module)
		f, err := filter.Load(cmd.Context(), module, digest, limits)
		if err != nil {
			return fmt.Errorf("cannot use the filter %s: %w", args[0], err)
		}
		defer f.Close()
		message, err := textfile.ReadFrom(cmd.InOrStdin(), "standard input", broker.MaxMessageBytes)
		if err != nil {
			return err
		}

		output, used, err := f.Run(cmd.Context(), bytes.TrimSpace(message))
		result, text := map[string]any{"sha256": digest, "fuel": used, "output": string(output)}, string(output)+"\n"
		if refusal, ok := errors.AsType[*filter.Refusal](err); ok {
			result["rule"], result["message"], text = refusal.Rule, refusal.Detail, ""
			fmt.Fprintf(cmd.ErrOrStderr(), "%s (%s)\n", refusal.Detail, refusal.Rule)
			err = errVerdict
		} else if err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "sha256 = %q\nit used %d of %d instructions\n", digest, used, limits.Fuel)
		return errors.Join(show(cmd, result, text), err)
	}
	return cmd
}
