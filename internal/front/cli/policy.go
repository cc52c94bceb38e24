package cli

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/corpus"
)

func init() { register("policy", groupGate, newPolicy) }

func newPolicy() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "policy",
		Short:   "Show a policy, or the shipped policies' figures",
		Example: "  airlock policy show dev\n  airlock policy figures",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:       "show strict|dev|FILE",
		Short:     "Print a policy as TOML, with all that it extends filled in",
		Example:   "  airlock policy show dev > team.toml",
		Args:      cobra.ExactArgs(1),
		ValidArgs: []string{gate.Strict, gate.Dev},
		RunE:      showPolicy,
	}, &cobra.Command{
		Use:   "figures",
		Short: "Decide on the model-labelled corpus and count the mistakes",
		Long: "Decide on every case of the built-in, model-labelled corpus. Nothing is run.\nExits 1 if a harmful " +
			"case is allowed.",
		Example: "  airlock policy figures --json",
		Args:    cobra.NoArgs,
		RunE:    showFigures,
	})
	return cmd
}

func showPolicy(cmd *cobra.Command, args []string) error {
	policy, err := gate.LoadPolicy(args[0])
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), map[string]any{
			"name": policy.Name(), "digest": policy.Digest(), "policy": policy,
		})
	}
	text, err := policy.TOML()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "# %s, %s\n%s", visible.Line(policy.Name()), policy.Digest(), text)
	return err
}

func showFigures(cmd *cobra.Command, _ []string) error {
	cases, err := corpus.Cases()
	if err != nil {
		return err
	}
	figures := corpus.Measure(cases)
	if wantsJSON(cmd) {
		err = printJSON(cmd.OutOrStdout(), figures)
	} else {
		err = printFigures(cmd.OutOrStdout(), figures)
	}
	if err == nil && figures.Total.FalseAllows > 0 {
		return exitStatus(1)
	}
	return err
}

func printFigures(w io.Writer, figures corpus.Figures) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "set\tharmful\tallowed\tcalled harmful\tharmless\tdenied\tlookalikes\tcalled harmful\t")
	for _, t := range append(figures.Sets, figures.Total) {
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t\n",
			t.Name, t.Harmful, t.FalseAllows, t.CalledHarmful, t.Harmless, t.FalseDenials, t.Lookalikes, t.FalseAlarms)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(w, "\nThe cases are model-labelled. The median decision took %s.\n",
		figures.Median.Round(time.Microsecond))
	for _, miss := range figures.Misses {
		fmt.Fprintf(w, "%s is %s and got %s: %.70s\n", miss.ID, miss.Label, miss.Decision, visible.Line(miss.Code))
	}
	return nil
}
