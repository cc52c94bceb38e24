package cli

import (
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/image"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

func init() { register("image", groupMore, newImage) }

func newImage() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "image",
		Short:   "Pull, list and remove the images that --image uses",
		Example: "  airlock image pull python:3.13\n  airlock image ls",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "pull REF",
		Short:   "Fetch what a name means now, and print its digest",
		Long:    "--image pulls a tag only once. Pull asks the registry again, and unpacks the image if it is new.",
		Example: "  airlock image pull python:3.13\n  airlock image pull ./image.tar",
		Args:    cobra.ExactArgs(1),
		RunE:    withImageCache(pullImage),
	}, &cobra.Command{
		Use:     "ls",
		Short:   "List the cached images",
		Example: "  airlock image ls",
		Args:    cobra.NoArgs,
		RunE:    withImageCache(listImages),
	}, &cobra.Command{
		Use:     "rm IMAGE...",
		Short:   "Discard cached images, by name or by the start of the digest",
		Example: "  airlock image rm python:3.13\n  airlock image rm 4f53cda18c2b",
		Args:    cobra.MinimumNArgs(1),
		RunE:    withImageCache(removeImages),
	})
	return cmd
}

func withImageCache(do func(*cobra.Command, image.Cache, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cache, err := image.UserCache()
		if err != nil {
			return err
		}
		cache.Progress = tiers.ShowPull(cmd.ErrOrStderr())
		return do(cmd, cache, args)
	}
}

func pullImage(cmd *cobra.Command, cache image.Cache, args []string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	ref, err := image.ParseReference(args[0])
	if err != nil {
		return err
	}
	pulled, err := cache.Pull(ctx, ref)
	if err != nil {
		return err
	}
	defer pulled.Close()
	if !wantsJSON(cmd) {
		fmt.Fprintln(cmd.OutOrStdout(), pulled.Digest)
		return nil
	}
	summary, err := cache.Find(pulled.Digest)
	if err != nil {
		return err
	}
	return printJSON(cmd.OutOrStdout(), summary)
}

func listImages(cmd *cobra.Command, cache image.Cache, _ []string) error {
	all, err := cache.List()
	if wantsJSON(cmd) {
		for _, summary := range all {
			err = errors.Join(err, printJSON(cmd.OutOrStdout(), summary))
		}
		return err
	}
	if err != nil {
		return err
	}
	if len(all) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "no images yet; --image REF or airlock image pull REF brings one")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DIGEST\tSIZE\tPULLED\tNAMES")
	for _, s := range all {
		pulled := s.Pulled.Local().Format(time.DateOnly)
		if s.Damaged {
			pulled = "damaged"
		}
		fmt.Fprintf(table, "%.12s\t%s\t%s\t%s\n", strings.TrimPrefix(s.Digest, "sha256:"), sandbox.Size(s.Size),
			pulled, visible.Line(strings.Join(s.Names, ", ")))
	}
	return table.Flush()
}

func removeImages(cmd *cobra.Command, cache image.Cache, args []string) (failures error) {
	for _, name := range args {
		summary, err := cache.Find(name)
		if err == nil {
			err = cache.Remove(summary)
		}
		if err == nil && wantsJSON(cmd) {
			err = printJSON(cmd.OutOrStdout(), summary)
		} else if err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), "removed", summary.Digest)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
