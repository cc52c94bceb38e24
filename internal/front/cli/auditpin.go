package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/audit"
	"github.com/airlock/airlock/internal/base/visible"
)

func printPin(w io.Writer, report *audit.Report) {
	switch p := report.Pin; {
	case p == nil:
		fmt.Fprintln(w, "Not pinned, because it is blocked.")
	case report.Target.Kind == "mcp":
		fmt.Fprintf(w, "Pinned what %s says. A later audit reports each change.\n", visible.Line(p.Path))
	case p.Behaviour != nil:
		fmt.Fprintf(w, "Pinned %s (files: %d, tools: %d, hosts: %d, programs: %d). Start it with airlock "+
			"watch -- COMMAND\n",
			visible.Line(p.Path), p.Files, len(p.Behaviour.Tools), len(p.Behaviour.Hosts), len(p.Behaviour.Programs))
	default:
		fmt.Fprintf(w, "Pinned %s (files: %d). No MCP server answered, so watch cannot start it; if it is one, "+
			"add -- COMMAND\n", visible.Line(p.Path), p.Files)
	}
}

func unpin(cmd *cobra.Command, auditor *audit.Auditor, name string) error {
	path, err := auditor.Unpin(name)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd.OutOrStdout(), map[string]string{"unpinned": path})
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Unpinned %s\n", visible.Line(path))
	return nil
}
