package frozen

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/core/model/step"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// Tools returns what lets a sandbox run the user's programs on the project at
// root. Nothing of root or of Airlock's state is shown by it.
func Tools(
	ctx context.Context, tier sandbox.Tier, stateDir, root string, programs []string, onStep step.Listener,
) (toolchain.Plan, error) {
	machine := toolchain.Machine{Home: session.Home(), State: stateDir, Programs: programs}
	machine.Progress = func(p toolchain.Progress) {
		if p.Done == 0 {
			onStep.Say(step.Prepare, "installing %s", p.What)
		}
	}
	plan, err := session.Tools(ctx, tier, machine, root, root)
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
