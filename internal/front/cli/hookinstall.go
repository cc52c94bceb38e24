package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/gate"
	"github.com/airlock/airlock/internal/gate/hook"
)

func newHookInstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "install [claude|codex]",
		Short:   "Add the hook to an agent's settings, or to both agents'",
		Example: "  airlock hook install claude\n  airlock hook install codex --strict --policy team.toml",
	}
	loadPolicy := addPolicyFlag(cmd, gate.Dev, gate.DefaultHookPolicy)
	strict := cmd.Flags().Bool("strict", false, "block what is unknown too")
	editSettings(cmd, "installed in", "already in", func(agent hook.Agent, settings string) (bool, error) {
		// A policy that does not load would block every command.
		if _, err := loadPolicy(); err != nil {
			return false, err
		}
		var flags []string
		if *strict {
			flags = append(flags, "--strict")
		}
		program, err := os.Executable()
		if policy := cmd.Flag("policy").Value.String(); policy != "" && err == nil {
			if gate.Shipped(policy) == nil {
				policy, err = filepath.Abs(policy)
			}
			flags = append(flags, "--policy", policy)
		}
		if err != nil {
			return false, err
		}
		return agent.Install(settings, program, flags...)
	})
	return cmd
}

func newHookUninstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall [claude|codex]",
		Short:   "Take the hook out of an agent's settings, or out of both agents'",
		Example: "  airlock hook uninstall claude",
	}
	editSettings(cmd, "removed from", "not in", hook.Agent.Uninstall)
	return cmd
}

// editSettings makes cmd apply edit to the settings of each agent that it is given.
func editSettings(cmd *cobra.Command, done, notNeeded string, edit func(hook.Agent, string) (bool, error)) {
	inProject := cmd.Flags().Bool("project", false, "edit the settings in the current folder, not those in your home")
	cmd.ValidArgs = []string{"claude", "codex"}
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 {
			names = cmd.ValidArgs
		}
		project := ""
		if *inProject {
			project = "."
		}
		for _, name := range names {
			agent, err := hook.AgentNamed(name)
			if err != nil {
				return err
			}
			settings, err := agent.Settings(project)
			if err != nil {
				return err
			}
			changed, err := edit(agent, settings)
			if err != nil {
				return err
			}
			what := notNeeded
			if changed {
				what = done
			}
			if !wantsJSON(cmd) {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: the hook is %s %s\n", agent.Title, what, visible.Line(settings))
			} else if err := printJSON(cmd.OutOrStdout(), map[string]any{
				"agent": agent.Name, "settings": settings, "changed": changed,
			}); err != nil {
				return err
			}
			if changed && cmd.Name() == "install" {
				fmt.Fprintf(cmd.ErrOrStderr(), "note: %s\n", agent.Note)
			}
		}
		return nil
	}
}
