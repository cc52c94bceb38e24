package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/ledger/witness"
)

func init() { register("proof", groupLedger, newProof) }

func newProof() *cobra.Command {
	return &cobra.Command{
		Use:   "proof INDEX",
		Short: "Export one receipt with the proof that it is in the ledger",
		Long: "Print, as JSON, one receipt with its inclusion proof and a checkpoint, cosigned if the\n" +
			"witnesses have seen it. airlock verify checks it offline, without the other receipts.",
		Example: "  airlock proof 41 > proof.json\n  airlock verify proof.json --key airlock.pub --quorum 2",
		RunE:    runProof,
	}
}

func runProof(cmd *cobra.Command, args []string) error {
	usage := hint.New("proof takes the index of one receipt", "list them with: airlock receipts")
	if len(args) != 1 {
		return usage
	}
	index, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil {
		return usage
	}
	panel, err := witness.Load()
	if err != nil && !errors.Is(err, witness.ErrNone) {
		return err
	}
	l, err := ledger.OpenUser()
	if err != nil {
		return err
	}
	proof, witnessed, err := panel.Prove(l, index)
	if err != nil {
		return err
	}
	if !witnessed && panel.Policy.Quorum() > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(),
			"note: no quorum has witnessed receipt %d yet; for a cosigned proof, first: airlock witness sync\n", index)
	}
	return printJSON(cmd.OutOrStdout(), proof)
}
