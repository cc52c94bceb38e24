package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/audit/watch"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/ledger"
)

func init() { register("watch", groupAudit, newWatch) }

const exitChanged exitStatus = 2

func newWatch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch -- CMD…",
		Short: "Run a pinned MCP server contained, and stop it when it changes",
		Long: "Stand in front of a stdio MCP server that was pinned with audit --pin. It runs in\n" +
			"a sandbox, and is stopped at a changed file or tool, a new host or a new program.\n" +
			"Exits with the server's status, or 2 if it was stopped. Standard output belongs\n" +
			"to the protocol, so the report, also with --json, goes to standard error.",
		Example: "  airlock watch -- node ./server/index.js\n" +
			"  airlock watch --write ~/notes -- mcp-server-filesystem ~/notes",
	}
	var request watch.Request
	choice := addSandboxFlags(cmd)
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&request.Pin, "pin", "", "the pinned `path`, if the command names no file in it")
	flags.StringArrayVar(&request.Env, "env", nil, "pass on a variable, as `NAME[=VALUE]`; may be repeated")
	flags.StringArrayVar(&request.Mounts, "mount", nil, "show this `path` of the host, read-only; may be repeated")
	flags.StringArrayVar(&request.Writes, "write", nil,
		"let the server change this `folder` of the host; may be repeated")
	flags.StringArrayVar(&request.Allow, "allow", nil,
		"also allow this `host`, *.domain, host:port or preset; may be repeated")
	flags.StringArrayVar(&request.HostPorts, "host-port", nil,
		"open this `port` of the host's loopback, or host:port on its network")
	flags.StringArrayVar(&request.Programs, "program", nil, "also allow the program of this `name`; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 0 {
			return hint.New("watch takes the server's command", "airlock watch -- node ./server/index.js")
		}
		request.Command, request.Stdin, request.Stdout, request.Stderr = args, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		if request.Tier, request.Limits, err = choice.Resolve(); err != nil {
			return err
		}
		request.Limits.Timeout = choice.Timeout // a server lives as long as its client
		if request.State, err = state.Dir(); err != nil {
			return err
		}
		if request.Ledger, err = ledger.OpenUser(); err != nil {
			return err
		}
		// With SIGPIPE caught, a client that dies still leaves a receipt.
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
		defer stop()
		outcome, err := watch.Run(ctx, request)
		if outcome != nil && wantsJSON(cmd) {
			err = errors.Join(err, printJSON(request.Stderr, outcome))
		} else if outcome != nil {
			printWatch(request.Stderr, request, outcome)
		}
		switch {
		case err != nil:
			return err
		case len(outcome.Changes) > 0:
			return exitChanged
		}
		return exitStatus(outcome.Sandbox.ExitCode)
	}
	return cmd
}

func printWatch(w io.Writer, request watch.Request, outcome *watch.Outcome) {
	if result := outcome.Sandbox; result != nil && result.Hit != "" {
		fmt.Fprintf(w, "airlock: the server %s\n", request.Limits.Or(watch.DefaultLimits()).Explain(result.Hit))
	}
	if len(outcome.Changes) == 0 {
		return
	}
	did := "stopped"
	if outcome.Sandbox == nil {
		did = "did not start"
	}
	fmt.Fprintf(w, "airlock: %s %s, which differs from its pin (receipt %d)\n", did, visible.Line(outcome.Pin),
		outcome.Receipt.Index)
	for _, change := range outcome.Changes {
		how := change.How
		if how == "added" {
			how = "new"
		}
		fmt.Fprintf(w, "  %s %s: %s\n", how, change.Kind, visible.Line(change.Name))
	}
	cure := "if you expect this, audit and pin it again: airlock audit --pin PATH"
	switch outcome.Changes[0].Kind {
	case watch.Host:
		cure = "if you expect this host, add --allow HOST"
	case watch.Program:
		cure = "if you expect this program, add --program NAME"
	default:
	}
	fmt.Fprintf(w, "hint: %s\n", cure)
}
