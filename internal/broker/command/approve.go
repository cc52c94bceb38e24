package command

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/plainjson"
	"github.com/airlock/airlock/internal/broker"
	"github.com/airlock/airlock/internal/broker/api"
)

func newApprove() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "List the tool calls and changed tools that wait for a person, or answer one",
		Example: "  airlock-broker approve --token-file operator.token\n" +
			"  airlock-broker approve ID --refuse --token-file operator.token",
		Args: takes(0, 1),
	}
	var flags clientFlags
	cmd.Flags().StringVar(&flags.broker, "broker", "http://"+broker.DefaultListen, "the broker's `URL`")
	cmd.Flags().StringVar(&flags.tokenFile, "token-file", "operator.token", "a `FILE` with an operator's bearer token")
	cmd.Flags().StringVar(&flags.ca, "ca", "", "a PEM `FILE` with the authority of the broker's certificate")
	refuse := cmd.Flags().Bool("refuse", false, "answer no")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *refuse && len(args) == 0 {
			return withUsageHint(cmd, errors.New("--refuse needs an ID"))
		}
		client, err := flags.client()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return listApprovals(cmd, client)
		}
		verb, done := "allow", "allowed"
		if *refuse {
			verb, done = "refuse", "refused"
		}
		path := "/v1/approvals/" + url.PathEscape(args[0]) + "/" + verb
		if err := client.Do(cmd.Context(), http.MethodPost, path, nil, nil, nil); err != nil {
			return err
		}
		return show(cmd, map[string]any{"id": args[0], "allowed": !*refuse}, done+"\n")
	}
	return cmd
}

func listApprovals(cmd *cobra.Command, client *api.Client) error {
	var answer api.Approvals
	if err := client.Do(cmd.Context(), http.MethodGet, "/v1/approvals", nil, nil, &answer); err != nil {
		return err
	}
	if len(answer.Waiting) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "nothing waits")
	}
	for _, a := range answer.Waiting {
		if err := show(cmd, a, describeApproval(a)); err != nil {
			return err
		}
	}
	return nil
}

// describeApproval shows what was sent only as JSON, in which it cannot start a line of its own.
func describeApproval(a broker.Approval) string {
	if a.Agent == "" {
		return fmt.Sprintf("%s  %s has a new definition of %s\n%s", a.ID, a.Server, a.Tool,
			udiff.Unified("pinned", "listed", indented(a.Pinned), indented(a.Definition)))
	}
	agent := a.Agent
	if len(a.Labels) > 0 {
		agent += " (" + strings.Join(a.Labels, ", ") + ")"
	}
	return fmt.Sprintf("%s  %s calls %s on %s\n%s", a.ID, agent, a.Tool, a.Server, indented(a.Arguments))
}

func indented(v any) string {
	var text strings.Builder
	encoder := plainjson.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(v) // it came from JSON
	return text.String()
}
