package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/broker/api"
	"github.com/airlock/airlock/internal/broker/diode"
	"github.com/airlock/airlock/internal/broker/seal"
)

func newDiodeKey() *cobra.Command {
	return &cobra.Command{
		Use:     "key FILE",
		Short:   "Write a new key, of which both ends of one link need a copy",
		Example: "  airlock-broker diode key link.key",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			key := seal.NewKey()
			if err := create(args[0], key.Text(), 0o600); err != nil {
				return err
			}
			return show(cmd, map[string]string{"file": args[0], "fingerprint": key.Fingerprint()}, args[0]+"\n")
		},
	}
}

// diodeFlags are what both ends take.
type diodeFlags struct {
	clientFlags
	key string
}

func addDiodeFlags(cmd *cobra.Command, brokerUsage string) *diodeFlags {
	f := new(diodeFlags)
	cmd.Flags().StringVar(&f.key, "key", "", "the link's key `FILE`")
	cmd.Flags().StringVar(&f.broker, "broker", "", brokerUsage)
	cmd.Flags().StringVar(&f.tokenFile, "token-file", "", "a `FILE` with the diode's bearer token for that broker")
	cmd.Flags().StringVar(&f.ca, "ca", "", "a PEM `FILE` with the authority of that broker's certificate")
	return f
}

// load returns the link's key, and a client unless no broker is named.
func (f *diodeFlags) load() (*seal.Key, *api.Client, error) {
	const newKey = "airlock-broker diode key FILE writes one, for --key at both ends"
	if f.key == "" {
		return nil, nil, hint.New("the link needs a key", newKey)
	}
	key, err := seal.Load(f.key)
	if err != nil {
		return nil, nil, hint.Wrap(err, newKey)
	}
	if f.broker+f.tokenFile+f.ca == "" {
		return key, nil, nil
	}
	client, err := f.client()
	return key, client, err
}

func showTotals(cmd *cobra.Command, totals diode.Totals, verb string) error {
	text := fmt.Sprintf("%s %d messages and %d receipts", verb, totals.Messages, totals.Receipts)
	if totals.Gaps+totals.Rejected > 0 {
		text += fmt.Sprintf(", with %d gaps and %d rejected packets", totals.Gaps, totals.Rejected)
	}
	return show(cmd, totals, text+"\n")
}
