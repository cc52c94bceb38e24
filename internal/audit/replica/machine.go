package replica

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// A Machine is what an artifact finds around itself. The zero Machine has the
// system's programs only.
type Machine struct {
	// Home is the path of the home folder, which is empty inside.
	Home   string
	Mounts []sandbox.Mount
	Env    []string
}

// UserMachine has the toolchains on the user's PATH, as a run has them. No
// version that an artifact asks for is read or installed.
func UserMachine(ctx context.Context) (Machine, error) {
	stateDir, err := state.Path()
	if err != nil || runtime.GOOS != "linux" {
		return Machine{}, err
	}
	host := toolchain.Machine{Home: session.Home(), State: stateDir, NoInstall: true}
	noProject := filepath.Join(stateDir, "no project")
	plan, err := session.Tools(ctx, nil, host, noProject, noProject)
	return Machine{host.Home, plan.Mounts, plan.Env}, err
}

func (m Machine) home() string { return cmp.Or(m.Home, sandbox.Home) }

func (m Machine) path() string {
	for _, entry := range m.Env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			return list
		}
	}
	return sandbox.SystemPath
}

// provides reports whether a path inside lies among the machine's read-only programs.
func (m Machine) provides(inside string) bool {
	return slices.ContainsFunc([]string{"/usr", "/bin", "/sbin",
		"/nix/store"}, func(dir string) bool { return layout.Within(inside, dir) }) ||
		slices.ContainsFunc(m.Mounts, func(mount sandbox.Mount) bool { return layout.Within(inside, mount.Target) })
}
