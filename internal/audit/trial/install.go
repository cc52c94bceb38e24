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

	"github.com/airlock/airlock/internal/audit/deps"
	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/base/capped"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/layout"
	"github.com/airlock/airlock/internal/core/scratch"
)

const (
	installFolder = "/srv/packages"
	fetchFailure  = "its dependencies could not be fetched: "
)

// An installation fetches one ecosystem's packages into a folder, and runs nothing of theirs.
type installation struct {
	folder, registry string
	// otherHosts serve the registry's files.
	otherHosts []string
	argv       []string
	manifest   sandbox.File
}

// Wheels have no scripts. uv is used where it is, since a machine that has it need not have pip.
const pythonInstall = `if command -v uv >/dev/null; then
  uv venv -q --no-config --allow-existing --python python3 .venv &&
  uv pip install -q --no-config --no-cache --no-build --python .venv --default-index "$1" -r requirements.txt
else
  case $1 in http://*) host=${1#http://}; export PIP_TRUSTED_HOST="${host%%/*}";; esac # as the user's own pip has to
  python3 -m venv --without-pip .venv &&
  python3 -m pip --python .venv install -q --no-cache-dir --no-compile --only-binary :all: --retries 0 -i "$1" -r requirements.txt
fi`

// missing returns what the artifact asks a registry for, unless it brings its own.
func missing(sbom *recon.SBOM) []installation {
	ranges, optional, requirements := map[string]string{}, map[string]string{}, ""
	for _, d := range sbom.Dependencies {
		version, marker, _ := strings.Cut(d.Version, ";")
		switch atTop := path.Dir(d.Path) == "." || strings.HasSuffix(path.Dir(d.Path), ".dist-info"); {
		case !atTop || strings.ContainsAny(version, ":/") && !strings.HasPrefix(version, "npm:"): // a URL or a path
		case d.Optional:
			optional[d.Name] = d.Version
		case d.Ecosystem == "npm":
			ranges[d.Name] = d.Version
		case !strings.HasPrefix(d.Name, "-") && !strings.Contains(d.Version, "\n") && !strings.Contains(marker,
			"extra"):
			requirements += d.Name + d.Version + "\n"
		}
	}
	var wanted []installation
	if registry := withoutLogin(target.Registry()); len(ranges)+len(optional) > 0 {
		manifest, _ := json.Marshal(map[string]any{"dependencies": ranges, "optionalDependencies": optional}) // plain data
		// At the top of a tree, npm refuses conflicts among peers that it only warns of under npx.
		wanted = append(wanted, installation{"node_modules", registry, nil, []string{
			"npm", "install", "--ignore-scripts", "--git=false", "--no-audit", "--no-fund", "--no-package-lock",
			"--force", "--no-update-notifier", "--fetch-retries=0", "--loglevel=error", "--registry=" + registry,
		}, sandbox.File{Path: installFolder + "/package.json", Mode: 0o644, Data: manifest}})
	}
	if index := withoutLogin(target.Index()); requirements != "" {
		wanted = append(wanted, installation{
			".venv", index, []string{"files.pythonhosted.org:443"}, []string{"sh", "-c", pythonInstall, "sh", index},
			sandbox.File{Path: installFolder + "/requirements.txt", Mode: 0o644, Data: []byte(requirements)},
		})
	}
	return slices.DeleteFunc(wanted, func(i installation) bool {
		return slices.ContainsFunc(sbom.Files, func(f *recon.File) bool { return layout.Within(f.Path, i.folder) })
	})
}

func withoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	parsed.User = nil
	return parsed.String()
}

// fetchDependencies gets what is missing if it may, and else notes why it is.
func (s *testbed) fetchDependencies(ctx context.Context) {
	for _, wanted := range missing(s.sbom) {
		switch {
		case s.inImage():
		case s.Install || s.sbom.Fetched:
			if err := s.install(ctx, wanted); err != nil {
				s.note, s.fetchFailed = fetchFailure+err.Error(), true
			}
		case s.packages == nil:
			s.note = "its dependencies are not installed; --fetch-deps gets them for the trial"
		}
	}
}

// install runs an installer in a sandbox that reaches the registry alone.
func (s *testbed) install(ctx context.Context, wanted installation) error {
	registry, err := url.Parse(wanted.registry)
	if err != nil || registry.Host == "" {
		return errors.New("the registry in your settings for npm or pip is not a URL")
	}
	port := cmp.Or(registry.Port(), map[string]string{"http": "80"}[registry.Scheme], "443")
	if s.installed == nil {
		if s.installed, err = scratch.Temp(); err != nil {
			return err
		}
	}
	// The folder is a mount of its own, so that the installer cannot leave a link in its place.
	packages := filepath.Join(s.installed.Dir, wanted.folder)
	if err := errors.Join(os.Mkdir(packages, 0o755), sandbox.Give(s.installed.Dir)); err != nil {
		return err
	}
	spec := s.Spec(s.Tier, sandbox.Limits{
		Memory: 2 * sandbox.GiB, PIDs: 256, Disk: 2 * sandbox.GiB, Timeout: sandbox.Duration(maxInstallTime),
	})
	spec.Egress = &egress.Config{Policy: egress.Policy{
		Locked: true, NoForward: true, HostPorts: []string{net.JoinHostPort(registry.Hostname(), port)},
		Allow: wanted.otherHosts,
	}}
	spec.Walls.Mounts = append(slices.Clip(spec.Walls.Mounts),
		sandbox.Mount{Target: installFolder, Access: sandbox.Scratch},
		sandbox.Mount{Source: packages, Target: path.Join(installFolder, wanted.folder), Access: sandbox.Writable})
	output := capped.Buffer{MaxHead: maxOutput}
	result, err := spec.Run(ctx, sandbox.Command{
		Argv: wanted.argv, Env: s.Environ(installFolder, nil), Dir: installFolder, Stdout: &output, Stderr: &output,
		Files: []sandbox.File{wanted.manifest},
	})
	if err == nil && result.ExitCode != 0 {
		said := recon.Shorten(strings.Join(strings.Fields(string(output.Head())), " "))
		err = fmt.Errorf("the installer ended with status %d: %s", result.ExitCode, said)
	}
	if err == nil {
		s.Mount(sandbox.Mount{Source: packages, Target: path.Join(s.Root, wanted.folder)})
	}
	return err
}

// dependencyJobs returns the install scripts of the artifact's dependencies, each
// in a writable copy of its package. It scans those that it has fetched, which
// the scan has not seen.
func (s *testbed) dependencyJobs(ctx context.Context) (jobs []job, found []finding.Finding, _ error) {
	if s.inImage() {
		return nil, nil, nil
	}
	packages, fetched := deps.Installed(ctx, s.sbom), ""
	if s.installed != nil {
		if _, err := os.Stat(filepath.Join(s.installed.Dir, "node_modules")); err == nil {
			fetched = filepath.Join(s.installed.Dir, "node_modules")
			packages = append(packages, deps.Below(ctx, fetched, ".", s.sbom)...)
		}
		found = scan.StartupFiles(ctx, deps.StartupFiles(filepath.Join(s.installed.Dir, ".venv")))
	}
	for _, p := range packages {
		inside := p.Folder
		if p.Folder == fetched {
			inside, found = path.Join(s.Root, "node_modules"), append(found, scan.InstallScripts(ctx, p)...)
		}
		if p.Unread = nil; len(p.Scripts()) == 0 { // the scan has reported what is unread
			continue
		}
		inner, err := s.Inner(path.Join(inside, p.Dir), p.SBOM.Files)
		if err != nil {
			return nil, nil, err
		}
		s.inner = append(s.inner, inner)
		bed := *s
		bed.Replica, bed.sbom, bed.dependency, bed.programs = inner, p.SBOM, &p, []string{shimFolder, inside + "/.bin"}
		for _, entry := range p.Scripts() {
			jobs = append(jobs, job{&bed, entry})
		}
	}
	return jobs, found, nil
}
