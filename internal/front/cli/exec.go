package cli

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/front/queue"
	"github.com/airlock/airlock/internal/gate"
)

func init() { register("exec", groupGate, newExec) }

func newExec() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec --lang bash|python (-c CODE | FILE | -)",
		Short: "Run code through the policy, a sandbox and the verifier, and sign a receipt",
		Long: "Run code that the policy allows in a sandbox with no network and an empty work\n" +
			"folder. Its output is shown once the receipt is on disk. Exits with the code's\n" +
			"status, 126 if it was blocked, and 124 if it ran out of time.",
		Example: "  airlock exec --lang bash --input sales.csv -c 'cut -d, -f2 sales.csv | sort | uniq -c'\n" +
			"  airlock exec analysis.py --input data/ --timeout 2m --json",
	}
	source := addCodeFlags(cmd)
	loadPolicy := addPolicyFlag(cmd, gate.Strict, gate.DefaultPolicy)
	choice := addSandboxFlags(cmd)
	remote := addRemoteFlags(cmd)
	inputs := cmd.Flags().StringArray("input", nil,
		"copy the file or folder at `PATH` into the work folder (repeatable)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := loadPolicy()
		if err != nil {
			return err
		}
		g, err := newGate(policy, choice)
		if err != nil {
			return err
		}
		var action gate.Action
		if action.Lang, action.Code, err = source.read(args); err != nil {
			return err
		}
		readInputs := gate.OpenInputs
		if remote.on { // a job carries its inputs
			readInputs = gate.ReadInputs
		}
		if action.Inputs, err = readInputs(*inputs); err != nil {
			return err
		}
		// An interrupted action still gets its receipt.
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		var outcome gate.Outcome
		if remote.on {
			err = remote.submit(ctx, choice, func(s *queue.Submitter) (err error) {
				outcome, g.Limits, err = s.Exec(ctx, policy, action)
				return err
			})
		} else {
			outcome, err = g.Exec(ctx, action)
		}
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			err = printJSON(cmd.OutOrStdout(), outcome)
		} else {
			err = printOutcome(cmd, g, outcome)
		}
		if err != nil || outcome.ExitCode == 0 {
			return err
		}
		return exitStatus(outcome.ExitCode)
	}
	return cmd
}

func newGate(policy *gate.Policy, choice *tiers.Choice) (*gate.Gate, error) {
	tier, limits, err := choice.Resolve()
	if err != nil {
		return nil, err
	}
	g := &gate.Gate{Policy: policy, Tier: tier, Limits: limits, Ledger: ledger.OpenUser}
	if tiers.ImageOf(tier) == "" { // an image brings its own
		g.Python = gate.PythonOnPath
	}
	return g, nil
}

func printOutcome(cmd *cobra.Command, g *gate.Gate, outcome gate.Outcome) error {
	stderr := cmd.ErrOrStderr()
	if outcome.Status == gate.Blocked {
		fmt.Fprintf(stderr, "airlock: blocked by the policy %s; nothing ran (receipt %d)\n",
			visible.Line(g.Policy.Name()), outcome.Receipt.Index)
		printReasons(stderr, "  ", outcome.Reasons)
		return nil
	}
	if err := passOn(cmd.OutOrStdout(), outcome.Stdout); err != nil {
		return err
	}
	if err := passOn(stderr, outcome.Stderr); err != nil {
		return err
	}
	if hit := outcome.Sandbox.Hit; hit != "" {
		fmt.Fprintf(stderr, "airlock: the code %s\n", g.Spec().Limits.Explain(hit))
	}
	for _, finding := range outcome.Verifier {
		if !finding.OK {
			fmt.Fprintf(stderr, "airlock: the verifier's %s check failed: %s\n", finding.Check,
				visible.Line(finding.Detail))
		}
	}
	if isTerminal(stderr) {
		fmt.Fprintln(stderr, paletteFor(stderr).dim(fmt.Sprintf("contained: %s, no network, exit %d, receipt %d",
			outcome.Sandbox.Tier, outcome.ExitCode, outcome.Receipt.Index)))
	}
	return nil
}

// passOn writes a sandbox's output: exactly into a pipe or a file, and made safe for a terminal.
func passOn(w io.Writer, output string) error {
	if output == "" {
		return nil
	}
	if isTerminal(w) {
		if output = visible.Text(output); output[len(output)-1] != '\n' {
			output += "\n"
		}
	}
	_, err := io.WriteString(w, output)
	return err
}
