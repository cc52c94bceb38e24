package cli

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/ledger/witness"
)

func init() { register("witness", groupLedger, newWitness) }

func newWitness() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "witness",
		Short: "Show how many receipts independent witnesses have cosigned",
		Long: `A witness cosigns a checkpoint only if it extends the last one that it cosigned, so that
not even the holder of the signing key can rewrite history. Name witnesses in
~/.config/airlock/config.toml, and give their operators the output of airlock key:

  [ledger]
  quorum = 2

  [[ledger.witness]]    # one table for each
  url = "https://witness.example"
  key = "witness.example+1a2b3c4d+BCD…"

New receipts are then sent in the background. No action waits for a witness.`,
		Example: "  airlock witness\n  airlock witness sync",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return showWitnesses(cmd, false) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "sync",
		Short:   "Ask the witnesses to cosign now, and wait for them",
		Long:    "Ask the witnesses to cosign now. Exits 0 if a quorum vouches for every receipt, and 1 if not.",
		Example: "  airlock witness sync && airlock checkpoint --witnessed > checkpoint.txt",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return showWitnesses(cmd, true) },
	}, &cobra.Command{
		Use:    "courier",
		Hidden: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := ledger.OpenUser()
			if err != nil {
				return err
			}
			return witness.SyncUntilIdle(cmd.Context(), l)
		},
	})
	return cmd
}

// attendWitnesses has this process's receipts sent to any witnesses. The program
// calls the returned function on its way out.
func attendWitnesses() func() {
	finish := witness.SyncInBackground(ledger.OpenUser, "witness", "courier")
	return func() {
		if err := finish(); err != nil {
			printError(err)
		}
	}
}

// witnessStatus says how far the witnesses have got, after asking them if sync is set.
func witnessStatus(cmd *cobra.Command, sync bool) (witness.Status, error) {
	group, err := witness.Load()
	if err != nil && (sync || !errors.Is(err, witness.ErrNone)) {
		return witness.Status{}, err
	}
	l, err := ledger.OpenUser()
	if err != nil {
		return witness.Status{}, err
	}
	if sync {
		return group.Sync(cmd.Context(), l)
	}
	return group.Status(l)
}

func showWitnesses(cmd *cobra.Command, sync bool) error {
	status, err := witnessStatus(cmd, sync)
	if err != nil {
		return err
	}
	if !wantsJSON(cmd) {
		printWitnessStatus(cmd.OutOrStdout(), status)
	} else if err := printJSON(cmd.OutOrStdout(), status); err != nil {
		return err
	}
	if sync && !status.Settled() {
		return exitStatus(1)
	}
	return nil
}

func printWitnessStatus(w io.Writer, status witness.Status) {
	fmt.Fprintln(w, describeWitnessed(status))
	if len(status.Witnesses) == 0 {
		fmt.Fprintln(w, witness.ErrNone)
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nWITNESS\tCOSIGNED\tSTATE")
	for _, standing := range status.Witnesses {
		state := "up to date"
		if standing.Problem != "" {
			state = paletteFor(w).yellow(visible.Line(standing.Problem))
		} else if standing.Cosigned < status.Receipts {
			state = "behind"
		}
		fmt.Fprintf(table, "%s\t%d\t%s\n", visible.Line(standing.Name), standing.Cosigned, state)
	}
	table.Flush()
}

func describeWitnessed(status witness.Status) string {
	if status.Rewritten {
		return "the ledger contradicts a checkpoint that witnesses cosigned; see: airlock verify-chain"
	}
	text := fmt.Sprintf("%s, %d not yet witnessed", countReceipts(status.Receipts), status.Unwitnessed)
	if status.Quorum > 0 {
		text += fmt.Sprintf(" (a quorum is %d of %d witnesses)", status.Quorum, len(status.Witnesses))
	}
	return text
}

// noteWitnessed says how far behind the witnesses are, if there are any. It is
// an aside, so its own failure does not change the command's result.
func noteWitnessed(cmd *cobra.Command) {
	status, err := witnessStatus(cmd, false)
	if err != nil {
		printError(err)
	} else if status.Quorum > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), describeWitnessed(status))
	}
}
