package command

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/broker/diode"
	"github.com/airlock/airlock/internal/core/ledger"
)

func newDiodeSend() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send",
		Short: "Send a broker's messages, and the ledger of $AIRLOCK_HOME, over one-way UDP",
		Example: "  airlock-broker diode send --to 192.0.2.2:7401 --key link.key --broker http://127.0.0.1:7400 " +
			"--token-file diode.token",
		Args: takes(0, 0),
	}
	var options diode.SendOptions
	var sources diode.Sources
	shared, flags := addDiodeFlags(cmd,
		"the `URL` of the broker whose messages to take; without it, only the ledger goes"), cmd.Flags()
	to := flags.String("to", "", "the receiver's UDP `ADDRESS`")
	noLedger := flags.Bool("no-ledger", false, "send no receipts")
	ledgerFrom := flags.Int64("ledger-from", 0, "send the receipts again from `INDEX` on")
	flags.StringArrayVar(&sources.Channels, "channel", nil,
		"take only the channel `NAME`, and not all that the token may receive from")
	flags.BoolVar(&sources.Once, "once", false, "stop when all that is there has been sent")
	flags.IntVar(&options.Rate, "rate", diode.DefaultRate, "the link's speed in `BYTES` a second")
	flags.IntVar(&options.Repeat, "repeat", 1, "send each block `N` times, against bursts of loss")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Key, sources.Broker, err = shared.load(); err != nil {
			return err
		}
		switch {
		case sources.Broker == nil && (*noLedger || len(sources.Channels) > 0):
			return withUsageHint(cmd, errors.New("--no-ledger and --channel need --broker"))
		case options.Rate < 1 || options.Repeat < 1 || *ledgerFrom < 0:
			return withUsageHint(cmd, errors.New("--rate and --repeat start at 1, and --ledger-from at 0"))
		case options.Repeat > diode.MaxRepeat:
			return withUsageHint(cmd, fmt.Errorf("--repeat is at most %d", diode.MaxRepeat))
		case *noLedger && flags.Changed("ledger-from"):
			return withUsageHint(cmd, errors.New("give --no-ledger or --ledger-from, not both"))
		}
		link, err := dialOneWay(*to)
		if err != nil {
			return err
		}
		defer link.Close()
		dir, err := state.Dir()
		if err != nil {
			return err
		}
		if !*noLedger {
			if sources.Ledger, err = ledger.Open(dir); err != nil {
				return err
			}
		}
		options.Link, options.Dir, sources.Log = link, filepath.Join(dir, "diode"), newLog(cmd)
		sender, err := diode.NewSender(options)
		if err != nil {
			return err
		}
		defer sender.Close()
		if flags.Changed("ledger-from") {
			if err := sender.RewindLedger(sources.Ledger, *ledgerFrom); err != nil {
				return err
			}
		}
		totals, err := sender.Pump(cmd.Context(), sources)
		return errors.Join(err, showTotals(cmd, totals, "sent"))
	}
	return cmd
}

// oneWay is a socket that is not connected, so that not even an ICMP error from
// the far end reaches the sender.
type oneWay struct {
	*net.UDPConn
	to *net.UDPAddr
}

func dialOneWay(address string) (oneWay, error) {
	to, err := net.ResolveUDPAddr("udp", address)
	if err != nil || to.Port == 0 {
		return oneWay{}, hint.Wrap(fmt.Errorf("--to %q is not an address and a port", address),
			"--to 192.0.2.2:7401")
	}
	conn, err := net.ListenUDP("udp", nil)
	return oneWay{conn, to}, err
}

func (o oneWay) Write(datagram []byte) (int, error) { return o.WriteToUDP(datagram, o.to) }
