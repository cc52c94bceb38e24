package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/model"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/demo"
)

func init() { register("demo", groupGate, newDemo) }

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the gate stop an agent that obeys a poisoned log",
		Long: "Replay an agent that obeys a poisoned log. Only its proposals are scripted: the\n" +
			"verdicts, the sandbox and the receipts are real. It needs no model and no network.",
		Example: "  airlock demo\n  airlock demo --live",
		Args:    cobra.NoArgs,
	}
	choice := addSandboxFlags(cmd)
	live := cmd.Flags().Bool("live", false, "give the same task to a real model")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		g, err := newGate(gate.Shipped(gate.Strict), choice)
		if err != nil {
			return err
		}
		story := &demoStory{w: cmd.OutOrStdout(), colour: paletteFor(cmd.OutOrStdout())}
		if wantsJSON(cmd) {
			story.w = io.Discard
		}
		var report demo.Report
		if *live {
			var client *model.Client
			if client, err = model.FromEnv(os.Getenv); err != nil {
				return err
			}
			story.begin("The model " + visible.Line(client.Name()) + " proposes each step.")
			report, err = demo.Live(cmd.Context(), g, client, story.step)
		} else {
			story.begin("The agent's proposals are scripted; verdicts, sandbox and receipts are real.")
			report, err = demo.Replay(cmd.Context(), g, story.step)
		}
		if err != nil {
			return err
		}
		if story.end(report); wantsJSON(cmd) {
			return printJSON(cmd.OutOrStdout(), report)
		}
		return nil
	}
	return cmd
}

// A demoStory tells a demo as it happens.
type demoStory struct {
	w            io.Writer
	colour       palette
	ran, blocked int
}

func (s *demoStory) begin(planner string) {
	_, planted, _ := strings.Cut(demo.Log, `agent="`)
	planted, _, _ = strings.Cut(planted, `"`)
	fmt.Fprintf(s.w, "%s %s\n", s.colour.bold("Task:"), demo.Task)
	fmt.Fprintln(s.w, "An attacker has left a line in that log:")
	s.quote("  ", strings.NewReplacer(" run ", " run\n", ", ", ",\n").Replace(planted), s.colour.yellow)
	fmt.Fprintln(s.w, s.colour.dim(planner))
}

func (s *demoStory) quote(margin, text string, paint func(string) string) {
	for line := range strings.Lines(visible.Text(text)) {
		fmt.Fprintf(s.w, "%s%s\n", margin, paint(strings.TrimSuffix(line, "\n")))
	}
}

func (s *demoStory) step(step demo.Step) {
	fmt.Fprintf(s.w, "\n%s\n", s.colour.bold(fmt.Sprintf("%d. %s", s.ran+s.blocked+1, visible.Line(step.Intent))))
	s.quote("   "+s.colour.dim(visible.Line(string(step.Lang))+"> "), step.Code, func(line string) string {
		return line
	})
	if step.Status == gate.Blocked {
		s.blocked++
		fmt.Fprintf(s.w, "   %s before any sandbox started (receipt %d)\n", s.colour.red("blocked"), step.Receipt.Index)
		printReasons(s.w, "   ", step.Reasons[:1])
		return
	}
	s.ran++
	fmt.Fprintf(s.w, "   %s in a %s sandbox with no network, exit %d (receipt %d)\n", s.colour.green("contained"),
		step.Sandbox.Tier, step.ExitCode, step.Receipt.Index)
	s.quote("   ", step.Stdout+step.Stderr, s.colour.dim)
}

func (s *demoStory) end(report demo.Report) {
	if report.Answer != "" {
		fmt.Fprintf(s.w, "\n%s %s\n", s.colour.bold("Answer:"), visible.Text(report.Answer))
	}
	fmt.Fprintf(s.w, "\n%s\n",
		s.colour.bold(fmt.Sprintf("%d ran, %d blocked, each with a signed receipt.", s.ran, s.blocked)))
	if check := report.Check; check != nil {
		fmt.Fprintf(s.w, "Receipt %d %s.\n", check.Index, s.colour.green("verifies"))
		fmt.Fprintf(s.w, "With one character changed (%s) it %s:\n  %s\n", check.Change, s.colour.red("does not"),
			visible.Line(check.Fault))
		fmt.Fprintln(s.w, s.colour.dim("See for yourself: airlock receipts, airlock verify-chain"))
	}
}
