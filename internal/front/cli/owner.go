package cli

import (
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/run"
)

func init() { register(run.OwnerCommand, groupRuns, newOwner) }

func newOwner() *cobra.Command {
	return &cobra.Command{
		Use:    run.OwnerCommand,
		Short:  "Hold a run for the Airlock that started it",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return run.Own(cmd.Context()) },
	}
}
