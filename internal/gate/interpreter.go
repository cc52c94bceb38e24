package gate

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/base/state"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/session"
	"github.com/airlock/airlock/internal/core/toolchain"
)

// PythonOnPath returns what lets a sandbox run the first python3 on the user's
// PATH, with its libraries and none of its settings. It never starts that
// Python, which would run whatever its libraries have put in a .pth file.
func PythonOnPath(ctx context.Context) (toolchain.Plan, error) {
	program, err := exec.LookPath("python3")
	if err != nil {
		return toolchain.Plan{}, nil //nolint:nilerr // the system's own may still be there
	}
	stateDir, err := state.Path()
	if err != nil {
		return toolchain.Plan{}, err
	}
	bin := filepath.Dir(program)
	host := toolchain.Machine{Home: session.Home(), State: stateDir, NoInstall: true}
	if path := settings.Path(); path != "" {
		host.Private = []string{filepath.Dir(path)}
	}
	host.Getenv = func(name string) string {
		switch value := os.Getenv(name); {
		case name == "PATH":
			return bin
		case name == "PYENV_VERSION" && value == "":
			return localPyenvVersion()
		default:
			return value
		}
	}
	var plan toolchain.Plan
	if bin != "/usr/bin" && bin != "/bin" {
		// No folder is the project here, so a virtual environment inside one is shown too.
		if plan, err = host.Plan(ctx, stateDir, stateDir); err != nil {
			return toolchain.Plan{}, err
		}
	}
	addUserSite(&plan, host.Home)
	return plan, nil
}

// localPyenvVersion returns the version that pyenv would choose in the current
// folder, which the sandbox does not have.
func localPyenvVersion() string {
	const longest = 4 << 10
	dir, _ := os.Getwd() // without it, pyenv's global version is right
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, err := textfile.Read(filepath.Join(dir, ".python-version"), longest); err == nil {
			return strings.Join(strings.Fields(string(text)), ":")
		}
	}
	return ""
}

// addUserSite shows what pip install --user has installed. Python itself
// decides whether to look there: in a virtual environment it does not.
func addUserSite(plan *toolchain.Plan, home string) {
	base := filepath.Join(home, ".local")
	versions, _ := os.ReadDir(filepath.Join(base, "lib")) // most users have none
	for _, version := range versions {
		site := filepath.Join(base, "lib", version.Name(), "site-packages")
		if source, err := filepath.EvalSymlinks(site); err == nil && !fspath.Within(fspath.Resolved(home), source) {
			plan.Mounts = append(plan.Mounts, sandbox.Mount{Source: source, Target: site})
		}
	}
	if len(versions) > 0 {
		plan.Env = append(plan.Env, "PYTHONUSERBASE="+base)
	}
}
