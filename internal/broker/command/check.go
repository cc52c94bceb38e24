package command

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/broker"
)

func newCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Load a config with its schemas, filters and certificates, and start nothing",
		Example: "  airlock-broker check --config broker.toml",
		Args:    takes(0, 0),
	}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := broker.Check(cmd.Context(), *path)
		if err != nil {
			return err
		}
		warnings := append([]string{}, config.Warnings()...)
		text := fmt.Sprintf("%s is sound (agents: %d, channels: %d, servers: %d)\n",
			*path, len(config.Agents), len(config.Channels), len(config.Servers))
		for _, warning := range warnings {
			text += "warning: " + warning + "\n"
		}
		return show(cmd, map[string]any{
			"agents": len(config.Agents), "channels": len(config.Channels), "servers": len(config.Servers),
			"warnings": warnings,
		}, text)
	}
	return cmd
}
