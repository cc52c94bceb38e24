package cli

import (
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/run"
)

func init() { register("run", groupRuns, newRun) }

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] [--] CMD [ARG...]",
		Short: "Run an agent or a command on a copy of the project",
		Long: `Run an agent or a command in a sandbox, on a copy of the project. Nothing reaches
the real project until you apply it.

An agent (claude, codex, or one from your settings) starts with its prompts off
and without your keys. Airlock's flags come before the command.
In a terminal, Ctrl-] d leaves the run to go on in the background.

The exit status is the command's, 124 after a time-out, and 125 if Airlock failed.`,
		Example: `  airlock run claude
  airlock run codex exec "fix the failing test"
  airlock run --allow registries -- npm install
  airlock run --net none --timeout 5m -- sh -c 'go test ./... && gofmt -w .'`,
		ValidArgsFunction: cobra.FixedCompletions([]cobra.Completion{"claude", "codex"},
			cobra.ShellCompDirectiveDefault),
	}
	cmd.Flags().SetInterspersed(false) // the rest belongs to the command
	flags := addSessionFlags(cmd)
	name := cmd.Flags().String("name", "", "`name` by which to refer to the run")
	cmd.Flags().StringVar(&flags.options.Secrets, "secrets", "",
		"`what` to do about files such as .env: mask, exclude, warn or keep (default mask, if anything can leave)")
	cmd.Flags().StringArrayVar(&flags.options.Also, "also", nil,
		"a second `folder`, copied and reviewed like the project; repeatable")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request := flags.request(args)
		request.Name = *name
		return attend(cmd, flags.quiet, request, run.Start)
	}
	return cmd
}
