package trial

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/scratch"
)

// missingPackages returns the ranges that the artifact's package.json asks the
// registry for, by name, unless it brings its own node_modules.
func missingPackages(sbom *recon.SBOM) map[string]string {
	if slices.ContainsFunc(sbom.Files, func(f *recon.File) bool { return layout.Within(f.Path, "node_modules") }) {
		return nil
	}
	wanted := map[string]string{}
	for _, d := range sbom.Dependencies {
		if d.Ecosystem == "npm" && d.Path == "package.json" && !strings.ContainsAny(d.Version, ":/") { // not a URL or a path
			wanted[d.Name] = d.Version
		}
	}
	return wanted
}

// install fetches packages. npm runs in a sandbox that reaches the registry
// alone, and runs nothing of the artifact's or of theirs.
func (s *testbed) install(ctx context.Context, wanted map[string]string) error {
	const inside = "/srv/packages"
	registry, err := url.Parse(target.Registry())
	if err != nil {
		return errors.New("npm's registry is not a URL: check npm config get registry")
	}
	registry.User = nil
	port := cmp.Or(registry.Port(), map[string]string{"http": "80"}[registry.Scheme], "443")
	if s.installed, err = scratch.Temp(); err != nil {
		return err
	}
	// The folder is a mount of its own, so that npm cannot leave a link in its place.
	packages := filepath.Join(s.installed.Dir, "node_modules")
	if err := errors.Join(os.Mkdir(packages, 0o755), sandbox.Give(s.installed.Dir)); err != nil {
		return err
	}
	spec := s.Spec(s.Tier, sandbox.Limits{
		Memory: 2 * sandbox.GiB, PIDs: 256, Disk: 2 * sandbox.GiB, Timeout: sandbox.Duration(maxInstallTime),
	})
	only := net.JoinHostPort(registry.Hostname(), port)
	spec.Egress = &egress.Config{Policy: egress.Policy{Locked: true, NoForward: true, HostPorts: []string{only}}}
	spec.Walls.Mounts = append(slices.Clip(spec.Walls.Mounts),
		sandbox.Mount{Target: inside, Access: sandbox.Scratch},
		sandbox.Mount{Source: packages, Target: inside + "/node_modules", Access: sandbox.Writable})
	manifest, _ := json.Marshal(map[string]any{"private": true, "dependencies": wanted}) // plain data
	output := capped.Buffer{MaxHead: maxOutput}
	result, err := spec.Run(ctx, sandbox.Command{
		Argv: []string{"npm", "install", "--ignore-scripts", "--git=false", "--no-audit", "--no-fund", "--no-package-lock", "--no-update-notifier",
			"--fetch-retries=0", "--loglevel=error", "--registry=" + registry.String()},
		Env: s.Environ(inside, nil), Dir: inside, Stdout: &output, Stderr: &output,
		Files: []sandbox.File{{Path: inside + "/package.json", Mode: 0o644, Data: manifest}},
	})
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("npm ended with status %d: %s", result.ExitCode, recon.Shorten(strings.Join(strings.Fields(string(output.Head())), " ")))
	}
	if err == nil {
		s.Mount(sandbox.Mount{Source: packages, Target: path.Join(s.Root, "node_modules")})
	}
	return err
}
