package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/ledger/witness"
)

// trustFlags say what a verifier trusts.
type trustFlags struct {
	cmd       *cobra.Command
	keyFile   string
	witnesses []string
	quorum    int
}

func addTrustFlags(cmd *cobra.Command) *trustFlags {
	t := &trustFlags{cmd: cmd}
	cmd.Flags().StringVar(&t.keyFile, "key", "", "trust the keys in `FILE`, from airlock key (default: this ledger's)")
	cmd.Flags().StringArrayVar(&t.witnesses, "witness", nil,
		"count cosignatures by the witness with this verifier `KEY` (repeatable)")
	cmd.Flags().IntVar(&t.quorum, "quorum", 0,
		"require `K` witnesses (default: most of those named); alone, K of those in the settings")
	return t
}

// keys returns the keys of --key, else the user's own. An empty --key, as an
// unset shell variable gives, is an error and not the default.
func (t *trustFlags) keys() (ledger.Keys, error) {
	if !t.cmd.Flags().Changed("key") {
		l, err := ledger.OpenUser()
		if err != nil {
			return ledger.Keys{}, err
		}
		return l.Keys()
	}
	var keys ledger.Keys
	text, err := textfile.Read(t.keyFile, ledger.MaxKeys)
	if err == nil {
		keys, err = ledger.ParseKeys(text)
	}
	if err != nil {
		return keys, hint.Wrap(fmt.Errorf("cannot use the key file %q: %w", t.keyFile, err),
			"the ledger's owner makes one with: airlock key > airlock.pub")
	}
	return keys, nil
}

func (t *trustFlags) policy() (ledger.Policy, error) {
	hasQuorum := t.cmd.Flags().Changed("quorum")
	switch {
	case hasQuorum && t.quorum < 1:
		return ledger.Policy{}, errors.New("--quorum must be at least 1")
	case !hasQuorum && len(t.witnesses) == 0:
		return ledger.Policy{}, nil
	case len(t.witnesses) > 0:
		return ledger.NewPolicy(t.witnesses, t.quorum)
	}
	panel, err := witness.Load()
	if err != nil {
		return ledger.Policy{}, fmt.Errorf("--quorum has no --witness to count, and %w", err)
	}
	return panel.Policy.WithQuorum(t.quorum)
}

// reportFault prints the verdict that a record is not intact, if that is what
// err is, and returns the command's error.
func reportFault(cmd *cobra.Command, err error) error {
	fault, ok := errors.AsType[*ledger.Fault](err)
	if !ok {
		return err
	}
	out := cmd.OutOrStdout()
	if !wantsJSON(cmd) {
		fmt.Fprintf(out, "%s %s\n", paletteFor(out).red("NOT INTACT:"), visible.Text(fault.Error()))
		return exitStatus(1)
	}
	verdict := struct {
		Intact bool `json:"intact"`
		*ledger.Fault
	}{Fault: fault}
	if err := printJSON(out, verdict); err != nil {
		return err
	}
	return exitStatus(1)
}

func countReceipts(n int64) string { return plural.Count(n, "receipt", "receipts") }
