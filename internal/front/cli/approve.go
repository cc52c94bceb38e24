package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/run"
)

func init() { register("approve", groupRuns, newApprove) }

func newApprove() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "List the requests that wait for you, or answer one",
		Long: `List the requests that grants hold in live runs, such as a forced push. With an
ID, let that one request through, once. No answer is a no.`,
		Example: "  airlock approve\n  airlock approve k3vq7m2a\n  airlock approve k3vq7m2a --refuse",
		Args:    cobra.MaximumNArgs(1),
	}
	refuse := cmd.Flags().Bool("refuse", false, "say no")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > 0:
			return answerHeld(cmd, args[0], !*refuse)
		case *refuse:
			return hint.New("--refuse needs a request's id", "airlock approve lists them")
		}
		return listHeld(cmd)
	}
	return cmd
}

func listHeld(cmd *cobra.Command) error {
	all, err := run.ListHeld(cmd.Context())
	if len(all) == 0 && err == nil && !wantsJSON(cmd) {
		fmt.Fprintln(cmd.ErrOrStderr(), "No request waits for approval.")
	}
	for _, held := range all {
		if wantsJSON(cmd) {
			err = errors.Join(err, printJSON(cmd.OutOrStdout(), held))
			continue
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%sTo send it once: airlock approve %s (%s left)\n",
			describeRequest("Run "+held.Run, held.Request, paletteFor(os.Stdout)), held.ShortID(),
			time.Until(held.Expires).Round(time.Second))
	}
	return err
}

func answerHeld(cmd *cobra.Command, id string, approve bool) error {
	held, err := run.FindHeld(cmd.Context(), id)
	if err != nil {
		return err
	}
	r, err := findRun([]string{held.Run})
	if err == nil {
		err = r.Answer(cmd.Context(), held.Approval(), approve)
	}
	if err != nil {
		return err
	}
	decision := approval.Refused
	if approve {
		decision = approval.Approved
	}
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), struct {
			run.Held
			Decision string `json:"decision"`
		}{held, decision})
	}
	fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", decision, visible.Line(held.Summary))
	return nil
}
