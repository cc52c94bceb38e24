package cli

import (
	"os"
	"os/signal"
	"syscall"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/release"
	"github.com/airlock/airlock/internal/core/mcp"
	"github.com/airlock/airlock/internal/gate"
)

func init() { register("mcp", groupAudit, newMCP) }

func newMCP() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the audit and the gate to an agent, as an MCP server on stdio",
		Long: "Serve the tools audit_extension, check_code and run_code over standard input and\n" +
			"output. The policy and the sandbox are set here, and no call can change them.",
		Example: "  airlock mcp\n  airlock mcp --policy dev --timeout 2m",
		Args:    cobra.NoArgs,
	}
	loadPolicy := addPolicyFlag(cmd, gate.Strict, gate.DefaultPolicy)
	tools := &mcpTools{choice: addSandboxFlags(cmd)}
	cmd.Flags().BoolVar(&tools.fetch, "allow-fetch", false,
		"let audit_extension take a URL or npm:NAME, which this machine then fetches")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		policy, err := loadPolicy()
		if err != nil {
			return err
		}
		if tools.gate, err = newGate(policy, tools.choice); err != nil {
			return err
		}
		// An interrupted call still gets its receipt.
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		server := sdk.NewServer(&sdk.Implementation{
			Name: "airlock", Version: release.Current().String(),
		}, &sdk.ServerOptions{
			Instructions: "Audit a skill, plugin or MCP server before installing it, and run code that you do not " +
				"trust through run_code.",
			Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		})
		tools.addTo(ctx, server)
		if err := server.Run(ctx, mcp.Stdio(cmd.InOrStdin(), cmd.OutOrStdout())); ctx.Err() == nil {
			return err
		}
		return nil
	}
	return cmd
}
