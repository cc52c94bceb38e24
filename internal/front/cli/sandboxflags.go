package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/core/image"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// addSandboxFlags adds the flags that every command with a sandbox takes.
func addSandboxFlags(cmd *cobra.Command) *tiers.Choice {
	choice := &tiers.Choice{Progress: os.Stderr}
	flags := cmd.Flags()
	flags.Func("isolation", "`tier` of isolation: native, gvisor or vm (default native)", func(name string) error {
		choice.Isolation = name
		_, err := tiers.Named(name)
		return err
	})
	flags.Func("image",
		"OCI image to have as the root: a `name` in a registry, or an archive's path", func(text string) error {
			ref, err := image.ParseReference(text)
			if choice.Image = ref.String(); text == tiers.NoImage {
				choice.Image = text
			}
			return err
		})
	flags.Var(&choice.Memory, "memory", "limit on memory, such as 2G")
	flags.Float64Var(&choice.CPUs, "cpus", 0, "limit on CPU time, in `cores`")
	flags.IntVar(&choice.PIDs, "pids", 0, "limit on the `number` of processes and threads")
	flags.Var(&choice.Disk, "disk", "limit on what may be written, such as 10G")
	flags.Var(&choice.Timeout, "timeout", "limit on time, such as 30s")
	for _, name := range []string{"memory", "disk", "timeout"} {
		flags.Lookup(name).DefValue = "0" // which help leaves out
	}
	return choice
}
