package cli

import (
	"fmt"
	"io"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/sandbox/vm/kit"
)

func init() { register("vm", groupMore, newVM) }

func newVM() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "vm",
		Short:   "Prepare the kernel that --isolation vm boots",
		Example: "  airlock vm setup",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newVMSetup())
	return cmd
}

func newVMSetup() *cobra.Command {
	var options kit.Options
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Make a kernel and an initramfs from the distribution's packages",
		Long: "Setup downloads the distribution's kernel with apt, or takes the installed one where " +
			"there is no apt.\n" +
			"It needs no root. If a sound kernel is ready already, it only prints its digests.",
		Example: "  airlock vm setup\n  airlock vm setup --from linux-image-6.1.0-59-amd64_6.1.195-1_amd64.deb",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
			defer stop()
			dir, err := kit.Dir()
			if err != nil {
				return err
			}
			options.Progress = func(step string) { fmt.Fprintf(cmd.ErrOrStderr(), "airlock: %s\n", visible.Text(step)) }
			ready, made, err := kit.Setup(ctx, dir, options)
			if err != nil {
				return err
			}
			if !made {
				options.Progress("a kernel is ready already; --force takes the distribution's newest")
			}
			if wantsJSON(cmd) {
				return printJSON(cmd.OutOrStdout(), ready)
			}
			printKit(cmd.OutOrStdout(), ready)
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&options.From, "from", nil,
		"take the kernel from this .deb, or this folder with boot and lib/modules in it; give each `path` "+
			"that holds a part")
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace the kernel that is ready")
	return cmd
}

func printKit(w io.Writer, k *kit.Kit) {
	fmt.Fprintf(w, "release    %s\nkernel     %s\ninitramfs  %s\n", visible.Line(k.Release), k.Kernel, k.Initramfs)
	for _, source := range k.Sources {
		if source.Digest != "" {
			source.Name += " " + source.Digest
		}
		fmt.Fprintf(w, "from       %s\n", visible.Line(source.Name))
	}
}
