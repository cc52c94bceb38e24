package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/agent"
	"github.com/airlock/airlock/internal/core/ledger/witness"
	"github.com/airlock/airlock/internal/front/doctor"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("doctor", groupMore, newDoctor) }

func newDoctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what this machine can enforce, and how to get the rest",
		Long: "Doctor tries each isolation tier with a real sandbox. It exits 1 if the settings have a fault, or " +
			"the default tier cannot run a command.",
		Example: "  airlock doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := doctor.Examine(cmd.Context(), settingsFault())
			if !wantsJSON(cmd) {
				printChecks(cmd.OutOrStdout(), report.Checks)
			} else if err := printJSON(cmd.OutOrStdout(), report); err != nil {
				return err
			}
			if !report.Ready {
				return exitStatus(1)
			}
			return nil
		},
	}
}

// settingsFault reads each section of the settings as the commands that use it do.
func settingsFault() error {
	_, policy := gate.DefaultPolicy()
	_, hookPolicy := gate.DefaultHookPolicy()
	_, workers := workerSettings("")
	_, baseline := savedBaseline()
	_, witnesses := witness.Load()
	if errors.Is(witnesses, witness.ErrNone) {
		witnesses = nil
	}
	return cmp.Or(run.CheckSettings(), agent.CheckSettings(), policy, hookPolicy, workers, baseline, witnesses)
}

func printChecks(w io.Writer, checks []doctor.Check) {
	p := paletteFor(w)
	paint := map[doctor.Status]func(string) string{doctor.OK: p.green, doctor.Limited: p.yellow, doctor.Failed: p.red}
	var said []string // the tiers often share a cure
	for _, check := range checks {
		fmt.Fprintf(w, "%s %-14s %s\n", paint[check.Status](fmt.Sprintf("%-8s", check.Status)), check.Name,
			visible.Line(check.Detail))
		if check.Cure != "" && !slices.Contains(said, check.Cure) {
			said = append(said, check.Cure)
			fmt.Fprintf(w, "%24s%s\n", "", p.dim("hint: "+visible.Line(check.Cure)))
		}
	}
}
