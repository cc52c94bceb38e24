package frozen

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
	"github.com/airlock/airlock/internal/core/toolchain"
	"github.com/airlock/airlock/internal/fix/step"
)

// Home returns the user's home folder, where toolchains expect to be, unless
// the sandbox needs that path for itself.
func Home() string {
	home := filepath.Clean(os.Getenv("HOME"))
	if !filepath.IsAbs(home) || slices.Contains([]string{"/", "/tmp", "/usr", "/bin", "/usr/sbin", "/etc", "/dev/null"}, home) {
		return sandbox.Home
	}
	return home
}

// Tools returns what lets a sandbox run the user's programs on the project at
// root. Nothing of root or of Airlock's state is shown by it.
func Tools(ctx context.Context, tier sandbox.Tier, stateDir, root string, programs []string, onStep step.Listener) (toolchain.Plan, error) {
	machine := toolchain.Machine{Getenv: os.Getenv, Home: Home(), State: stateDir, Programs: programs, OnlyPrograms: tiers.ImageOf(tier) != ""}
	if path := settings.Path(); path != "" {
		machine.Private = []string{filepath.Dir(path)}
	}
	machine.Progress = func(p toolchain.Progress) {
		if p.Done == 0 {
			onStep.Say(step.Prepare, "installing %s", p.What)
		}
	}
	plan, err := machine.Plan(ctx, root, root)
	for _, note := range plan.Notes {
		onStep.Say(step.Note, "%s", note)
	}
	plan.Mounts = append(plan.Mounts, cover(stateDir, nil)...)
	return plan, err
}

// cover hides a path that lies in one of the mounts, or among the system's
// programs, which every sandbox is shown.
func cover(path string, mounts []sandbox.Mount) (covers []sandbox.Mount) {
	if path == "" {
		return nil
	}
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil
	}
	for _, shown := range append([]sandbox.Mount{{Source: "/usr", Target: "/usr"}}, mounts...) {
		if rest, ok := strings.CutPrefix(path, shown.Source+"/"); ok && shown.Source != "" {
			covers = append(covers, sandbox.Mount{Target: filepath.Join(shown.Target, rest), Access: sandbox.Hidden})
		}
	}
	return covers
}
