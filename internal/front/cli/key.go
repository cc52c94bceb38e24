package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/core/ledger"
)

func init() { register("key", groupLedger, newKey) }

func newKey() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "key",
		Short:   "Print the public key that verifies this ledger's receipts",
		Long:    "Print the public key. After a rotation there is a line for each key, oldest first.",
		Example: "  airlock key > airlock.pub\n  airlock verify receipt.json --key airlock.pub",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := ledger.OpenUser()
			if err != nil {
				return err
			}
			return printLedgerKeys(cmd, l)
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "rotate",
		Short: "Replace the signing key, keeping old receipts valid",
		Long: "Make a new signing key. The old key signs a receipt that names it, and is then discarded.\n" +
			"Prints the new key file, which verifies old and new receipts.",
		Example: "  airlock key rotate > airlock.pub",
		Args:    cobra.NoArgs,
		RunE:    rotateLedgerKey,
	})
	return cmd
}

func rotateLedgerKey(cmd *cobra.Command, _ []string) error {
	l, err := ledger.OpenUser()
	if err != nil {
		return err
	}
	rotation, err := l.Rotate()
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "receipt %d hands over to a new key; publish it, and give it to any witnesses\n",
		rotation.Index)
	return printLedgerKeys(cmd, l)
}

func printLedgerKeys(cmd *cobra.Command, l *ledger.Ledger) error {
	keys, err := l.Keys()
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), keys)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), keys)
	return err
}
