package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
)

func init() { register("verify-chain", groupLedger, newVerifyChain) }

func newVerifyChain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify-chain [FILE]",
		Short: "Check every receipt of an export, or of this ledger",
		Long: "Check that no receipt was changed, dropped, added or moved, and name the first that was.\n" +
			"FILE is an export from airlock receipts --json; - is standard input. Only a checkpoint\n" +
			"shows receipts cut off the end. Exits 0 if the chain is intact and 1 if it is not.",
		Example: "  airlock verify-chain\n" +
			"  airlock verify-chain receipts.jsonl --key airlock.pub --checkpoint checkpoint.txt",
		Args: cobra.MaximumNArgs(1),
	}
	flags := addTrustFlags(cmd)
	cmd.Flags().String("checkpoint", "", "require the chain to start with the receipts of the checkpoint in `FILE`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		report, err := runVerifyChain(cmd, args, flags)
		if err != nil {
			return reportFault(cmd, err)
		}
		if wantsJSON(cmd) {
			return printJSON(cmd.OutOrStdout(), struct {
				Intact bool `json:"intact"`
				ledger.Report
			}{true, report})
		}
		printChainReport(cmd.OutOrStdout(), report)
		if len(args) == 0 {
			noteWitnessed(cmd)
		} else if !cmd.Flags().Changed("checkpoint") {
			fmt.Fprintln(cmd.ErrOrStderr(), "note: without --checkpoint, receipts cut off the end cannot be noticed")
		}
		return nil
	}
	return cmd
}

func runVerifyChain(cmd *cobra.Command, args []string, flags *trustFlags) (ledger.Report, error) {
	keys, keysErr := flags.keys()
	policy, policyErr := flags.policy()
	if err := errors.Join(keysErr, policyErr); err != nil {
		return ledger.Report{}, err
	}
	trust := ledger.Trust{Keys: keys, Policy: policy}
	if flag := cmd.Flags().Lookup("checkpoint"); flag.Changed {
		text, err := textfile.Read(flag.Value.String(), ledger.MaxCheckpoint)
		if err != nil {
			return ledger.Report{}, fmt.Errorf("cannot read the checkpoint: %w", err)
		}
		checkpoint, err := ledger.ParseCheckpoint(text)
		if err != nil {
			return ledger.Report{}, err
		}
		trust.Checkpoint = &checkpoint
	}
	if stderr := cmd.ErrOrStderr(); isTerminal(stderr) {
		trust.Progress = func(n int64) { fmt.Fprintf(stderr, "\rchecked %s", countReceipts(n)) }
		defer fmt.Fprint(stderr, "\r\x1b[K")
	}

	if len(args) == 0 {
		l, err := ledger.OpenUser()
		if err != nil {
			return ledger.Report{}, err
		}
		return l.Verify(cmd.Context(), trust)
	}
	export, err := openOrStdin(cmd, args[0])
	if err != nil {
		return ledger.Report{}, err
	}
	defer export.Close()
	return ledger.VerifyChain(cmd.Context(), export, trust)
}

func printChainReport(w io.Writer, r ledger.Report) {
	fmt.Fprintf(w, "%s %s of %s\n", paletteFor(w).green("intact:"), countReceipts(r.Receipts), visible.Line(r.Log))
	if r.Checkpointed > 0 {
		fmt.Fprintf(w, "the checkpoint covers %d of them, %s\n", r.Checkpointed, describeCosigners(r.Cosigners))
	}
}
