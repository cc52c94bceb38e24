package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
)

func init() { register("verify", groupLedger, newVerify) }

func newVerify() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check one receipt, or one proof",
		Long: "Check that a receipt is intact and signed, which does not say that the action was safe.\n" +
			"FILE holds a receipt, or a proof from airlock proof; - is standard input.\n" +
			"Exits 0 if it is intact and 1 if it is not.",
		Example: "  airlock receipts --json | tail -n 1 > receipt.json\n" +
			"  airlock verify receipt.json --key airlock.pub",
	}
	trust := addTrustFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return hint.New("verify takes one file",
				"airlock verify receipt.json, or for a whole ledger: airlock verify-chain")
		}
		keys, keysErr := trust.keys()
		policy, policyErr := trust.policy()
		if err := errors.Join(keysErr, policyErr); err != nil {
			return err
		}
		file, err := openOrStdin(cmd, args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		proven, err := ledger.VerifyFile(file, keys, policy)
		if err != nil {
			return reportFault(cmd, err)
		}
		if wantsJSON(cmd) {
			return printJSON(cmd.OutOrStdout(), struct {
				Intact bool `json:"intact"`
				ledger.Proven
			}{true, proven})
		}
		printProven(cmd.OutOrStdout(), proven)
		return nil
	}
	return cmd
}

func printProven(w io.Writer, p ledger.Proven) {
	r := p.Receipt
	fmt.Fprintf(w, "%s receipt %d of %s (%s, %s, %s)\n", paletteFor(w).green("intact:"),
		r.Index, visible.Line(r.Log), visible.Line(r.Kind), visible.Line(r.Decision), r.Time.Format(time.RFC3339))
	if p.Checkpoint != nil {
		fmt.Fprintf(w, "it is in a signed checkpoint of %s, %s\n", countReceipts(p.Checkpoint.Size),
			describeCosigners(p.Cosigners))
	}
}

func describeCosigners(names []string) string {
	if len(names) == 0 {
		return "with no witness checked"
	}
	return "cosigned by " + visible.Line(strings.Join(names, ", "))
}
