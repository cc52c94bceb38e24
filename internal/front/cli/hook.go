package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/hook"
)

func init() { register("hook", groupGate, newHook) }

// exitBlock is the only status that makes an agent hold a command back.
const exitBlock exitStatus = 2

func newHook() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook claude|codex",
		Short: "Put the gate in front of an agent that runs outside Airlock",
		Long: "Decide on the command or file tool in an agent's PreToolUse event, and sign a receipt.\n" +
			"What is harmful is blocked, and what is unknown is left to the agent's own prompts.\n" +
			"Exits 0, or 2 to block; any failure of its own blocks too.",
		Example:   "  airlock hook install claude\n  airlock hook claude --strict < event.json",
		Args:      cobra.ArbitraryArgs,
		ValidArgs: []string{"claude", "codex"},
	}
	loadPolicy := addPolicyFlag(cmd, gate.Dev, gate.DefaultHookPolicy)
	strict := cmd.Flags().Bool("strict", false, "block what is unknown too")
	cmd.SetFlagErrorFunc(func(called *cobra.Command, err error) error {
		if err = cmd.Root().FlagErrorFunc()(called, err); called != cmd {
			return err
		}
		return blockFor(err)
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		late := time.AfterFunc(hook.Deadline, func() {
			_ = blockFor(hint.Wrap(fmt.Errorf("the hook reached no decision in %s", hook.Deadline),
				"airlock doctor checks this machine"))
			os.Exit(int(exitBlock))
		})
		defer late.Stop()
		decision, err := decideEvent(cmd, args, loadPolicy, *strict)
		if err != nil {
			return blockFor(err)
		}
		return printDecision(cmd, decision)
	}
	cmd.AddCommand(newHookInstall(), newHookUninstall())
	return cmd
}

func blockFor(err error) error {
	printError(fmt.Errorf("the command is blocked because the hook failed: %w", err))
	return exitBlock
}

func decideEvent(
	cmd *cobra.Command, args []string, loadPolicy func() (*gate.Policy, error), strict bool,
) (hook.Decision, error) {
	if len(args) != 1 || isTerminal(os.Stdin) {
		return hook.Decision{}, hint.New("it takes an agent's name, and that agent's event on standard input",
			"airlock hook install claude")
	}
	agent, err := hook.AgentNamed(args[0])
	if err != nil {
		return hook.Decision{}, err
	}
	policy, err := loadPolicy()
	if err != nil {
		return hook.Decision{}, err
	}
	event, err := hook.ReadEvent(cmd.InOrStdin())
	if err != nil || !event.IsShell && !event.IsFileTool {
		return hook.Decision{Verdict: gate.Refusal("tool", "only shell commands and file tools are judged")}, err
	}
	return hook.Hook{
		Agent: agent, Policy: policy, Strict: strict, Ledger: ledger.OpenUser,
		Home: os.Getenv("HOME"), Project: os.Getenv("CLAUDE_PROJECT_DIR"),
	}.Decide(event)
}

// printDecision says nothing of a command that may go on, because agents read
// a hook's standard output as an answer.
func printDecision(cmd *cobra.Command, decision hook.Decision) error {
	if wantsJSON(cmd) {
		if err := printJSON(cmd.OutOrStdout(), decision); err != nil {
			return blockFor(err)
		}
	}
	if !decision.Blocked {
		return nil
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Airlock blocked this command (receipt %d):\n", decision.Receipt.Index)
	printReasons(cmd.ErrOrStderr(), "  ", decision.Reasons)
	return exitBlock
}
