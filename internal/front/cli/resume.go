package cli

import (
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
)

func init() { register("resume", groupRuns, newResume) }

func newResume() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume [RUN] [flags] [-- CMD [ARG...]]",
		Short: "Go on in a run's copy",
		Long: `Go on in a run's copy and private home. An agent continues its conversation; any
other command runs again, unless you give a new one after --.

The run keeps its flags. Those given here replace or add to them.`,
		Example: `  airlock resume
  airlock resume fix-login -- bash
  airlock resume -- claude -p "now add a test"
  airlock resume --memory 16G`,
		ValidArgsFunction: completeRuns,
	}
	flags := addSessionFlags(cmd)
	cmd.Flags().StringVar(&flags.options.Secrets, "secrets", "",
		"`keep` opens the network for a copy that has your real secrets")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var argv []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, argv = args[:dash], args[dash:]
		}
		if len(args) > 1 {
			return hint.New("resume takes one run", "put a command after --, as in airlock resume RUN -- make test")
		}
		r, err := findRun(args)
		if err != nil {
			return err
		}
		return attend(cmd, flags.quiet, flags.request(argv), r.Resume)
	}
	return cmd
}
