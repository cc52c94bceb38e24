package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("allow", groupRuns, newAllow) }

func newAllow() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "allow RUN [HOST...]",
		Short: "Let a live run reach more hosts",
		Long: `Let a live run reach more hosts, at once and after a resume. A HOST is written as
for run --allow. What the project's .airlock.toml rules out stays out.`,
		Example: `  airlock allow fix-login docs.example.com
  airlock allow fix-login --host-port 5432`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeRuns,
	}
	ports := cmd.Flags().StringArray("host-port", nil,
		"open this `port` of the host's loopback, or host:port on its network")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := findRun(args[:1])
		if err != nil {
			return err
		}
		added, err := r.Allow(cmd.Context(), run.Allowance{Hosts: args[1:], HostPorts: *ports})
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return printJSON(cmd.OutOrStdout(), struct {
				Run string `json:"run"`
				run.Allowance
			}{r.ID, added})
		}
		if len(added.Hosts) < len(args[1:]) {
			fmt.Fprintf(cmd.OutOrStdout(), "run %s has no lock of yours, so it could reach those hosts already\n",
				r.Ref())
		}
		if all := slices.Concat(added.Hosts, added.HostPorts); len(all) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "run %s can now reach %s\n", r.Ref(), visible.Line(strings.Join(all, ", ")))
		}
		return nil
	}
	return cmd
}
