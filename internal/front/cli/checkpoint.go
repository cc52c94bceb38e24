package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/ledger/witness"
)

func init() { register("checkpoint", groupLedger, newCheckpoint) }

func newCheckpoint() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "checkpoint",
		Short: "Print a signed checkpoint of every receipt so far",
		Long: "Print the ledger's size and Merkle root, signed. Whoever keeps it can tell later\n" +
			"whether any of those receipts was cut off or rewritten, even with the signing key.",
		Example: "  airlock checkpoint > checkpoint.txt\n  airlock verify-chain --checkpoint checkpoint.txt",
		Args:    cobra.NoArgs,
	}
	witnessed := cmd.Flags().Bool("witnessed", false,
		"print the newest checkpoint that a quorum of witnesses has cosigned")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		l, err := ledger.OpenUser()
		if err != nil {
			return err
		}
		newest := currentCheckpoint
		if *witnessed {
			newest = witnessedCheckpoint
		}
		checkpoint, err := newest(l)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return printJSON(cmd.OutOrStdout(), checkpoint)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), checkpoint.Note)
		return err
	}
	return cmd
}

func currentCheckpoint(l *ledger.Ledger) (ledger.Checkpoint, error) {
	checkpoint, err := l.Checkpoint()
	if err != nil {
		return checkpoint, err
	}
	return l.WithCosignatures(checkpoint)
}

func witnessedCheckpoint(l *ledger.Ledger) (ledger.Checkpoint, error) {
	panel, err := witness.Load()
	if err != nil {
		return ledger.Checkpoint{}, err
	}
	checkpoint, ok, err := l.Witnessed(panel.Policy)
	if err == nil && !ok {
		err = hint.New("no checkpoint has a quorum of cosignatures yet", "airlock witness sync")
	}
	return checkpoint, err
}
