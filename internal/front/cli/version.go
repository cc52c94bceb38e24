package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/release"
)

func init() { register("version", groupMore, newVersion) }

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and the commit that it was built from",
		Example: "  airlock version --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if wantsJSON(cmd) {
				return printJSON(cmd.OutOrStdout(), release.Current())
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "airlock", release.Current())
			return err
		},
	}
}
