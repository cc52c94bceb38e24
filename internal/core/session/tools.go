package session

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// Home returns the user's home folder, where toolchains expect to be, unless
// the sandbox needs that path for itself.
func Home() string {
	home := filepath.Clean(os.Getenv("HOME"))
	taken := []string{"/", "/tmp", "/usr", "/bin", "/usr/sbin", "/etc", "/dev/null"}
	if !filepath.IsAbs(home) || slices.Contains(taken, home) {
		return sandbox.Home
	}
	return home
}

// Tools returns what lets a sandbox of the tier run the user's programs in dir,
// a folder of the project at root. It completes the host: Airlock's settings
// are never shown, and an image brings its own toolchains.
func Tools(ctx context.Context, tier sandbox.Tier, host toolchain.Machine, root, dir string) (toolchain.Plan, error) {
	host.Getenv, host.OnlyPrograms = os.Getenv, tiers.ImageOf(tier) != ""
	if path := settings.Path(); path != "" {
		host.Private = append([]string{filepath.Dir(path)}, host.Private...)
	}
	return host.Plan(ctx, root, dir)
}
