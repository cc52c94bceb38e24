package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/task"
)

func init() { register("task", groupFix, newTask) }

func newTask() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "task [--input PATH... | --allow HOST...] GOAL",
		Short: "Have a model analyse files offline, or work on the web behind a lock",
		Long: `With --input, a model analyses copies of those files, and each action goes through
the gate. With --allow, it drives a Chromium that reaches only those hosts, and each
request that may change something waits for your approval at the terminal.

What it makes waits in a run, for airlock review. The exit status is 0 for an answer,
and 1 if the task is unfinished.`,
		Example: `  airlock task --input sales.csv 'Plot the revenue by month'
  airlock task --allow go.dev 'What is new in the latest release?'`,
	}
	var request task.Request
	flags := cmd.Flags()
	inputs := flags.StringArray("input", nil, "analyse a copy of the file or folder at `PATH`; may be repeated")
	flags.StringArrayVar(&request.Allow, "allow", nil, "a `host` that the browser may reach; may be repeated")
	flags.StringArrayVar(&request.HostPorts, "host-port", nil,
		"a `port` of the host, or host:port on its network, that the browser may reach")
	readOnly := flags.Bool("read-only", false, "refuse every request that may change something, without asking")
	flags.DurationVar(&request.Expiry, "approval-time", approval.DefaultExpiry,
		"how long a request waits for your approval")
	quiet := flags.BoolP("quiet", "q", false, "leave out progress")
	loadPolicy := addPolicyFlag(cmd, gate.Strict, gate.DefaultPolicy)
	addBudgetFlags(cmd, &request.Budget)
	choice := addSandboxFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if request.Policy, err = loadPolicy(); err != nil {
			return err
		}
		if request.Tier, request.Limits, err = choice.Resolve(); err != nil {
			return err
		}
		if request.Inputs, err = gate.ReadInputs(*inputs); err != nil {
			return err
		}
		approver := new(terminalApprover)
		request.Goal, request.OnStep = strings.Join(args, " "), stepPrinter(approver, *quiet)
		if !*readOnly && isTerminal(os.Stdin) && isTerminal(os.Stderr) {
			request.Approve = approver.ask
		}
		result, err := untilSignal(cmd, request, task.Run)
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			err = printJSON(os.Stdout, result)
		} else {
			printTask(os.Stdout, os.Stderr, result)
		}
		if err != nil || result.Status == task.Answered {
			return err
		}
		return exitStatus(1)
	}
	return cmd
}

// printTask ends with what Airlock knows, so that nothing hostile comes after it.
func printTask(out, summary io.Writer, r *task.Result) {
	if r.Answer != "" {
		fmt.Fprintln(out, visible.Text(r.Answer))
	}
	for i, c := range r.Citations {
		fmt.Fprintf(out, "\n[%d] %s\n    %q\n    %s/%s\n", i+1, visible.Line(c.URL), c.Quote, r.Folder, c.Screenshot)
	}
	fmt.Fprintln(summary)
	if len(r.Citations) > 0 {
		fmt.Fprintf(summary, "citations checked: %d\n", len(r.Citations))
	}
	for _, f := range r.Forms {
		fmt.Fprintf(summary, "request %s: %s\n", f.Decision, visible.Line(fmt.Sprintf("%.32s %.200s", f.Method, f.URL)))
	}
	for _, f := range r.Files {
		fmt.Fprintf(summary, "file: %s/%s\n", r.Folder, visible.Line(f.Name))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(summary, "note: %s\n", indented(note))
	}
	if r.Reason != "" {
		fmt.Fprintf(summary, "reason: %s\n", indented(r.Reason))
	}
	fmt.Fprintf(summary, "%s (%s tier, receipt %d)\n", paletteFor(summary).bold(r.Status), r.Tier, r.Receipt.Index)
	if len(r.Files) > 0 {
		fmt.Fprintf(summary, "next: airlock review %s, or airlock apply %[1]s\n", r.Run)
	}
}
