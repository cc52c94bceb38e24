package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// projectFileName holds a project's own settings, at its root or in the working
// folder. It is read from the real project, never from a copy.
const projectFileName = ".airlock.toml"

// A projectFile has the form of the user's settings, so that a key which only
// the user may set gets a better answer than "unknown key".
type projectFile struct {
	Sandbox    tiers.Choice   `toml:"sandbox"`
	Run        runSettings    `toml:"run"`
	Network    egress.Policy  `toml:"network"`
	Agent      map[string]any `toml:"agent"`
	Credential map[string]any `toml:"credential"`
	Gate       map[string]any `toml:"gate"` // the gate's to judge
}

// tightenBy applies the project's files to w, and returns a note for each
// setting that it ignored because it would loosen them.
func (w *walls) tightenBy(root, dir string) (notes []string, err error) {
	project, err := os.OpenRoot(root)
	if err != nil {
		return nil, fmt.Errorf("cannot open the project: %w", err)
	}
	defer project.Close()
	below, _ := filepath.Rel(root, dir)
	for _, folder := range slices.Compact([]string{".", below}) {
		name := filepath.Join(folder, projectFileName)
		data, err := readProjectFile(project, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, hint.Wrap(fmt.Errorf("cannot read the project's settings: %w", err),
				"mend or remove %s", name)
		}
		var file projectFile
		if err := textfile.DecodeTOML(name, data, &file); err != nil {
			return nil, err
		}
		ignored, err := w.tighten(file, folder)
		if err != nil {
			return nil, fmt.Errorf("in %s: %w", name, err)
		}
		if len(ignored) > 0 {
			notes = append(notes, fmt.Sprintf("%s may only tighten the sandbox, so these are ignored: %s", name,
				joinSome(ignored, len(ignored))))
		}
	}
	return notes, nil
}

func readProjectFile(project *os.Root, name string) ([]byte, error) {
	file, err := project.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, fmt.Errorf("%s is not a plain file", name))
	}
	return textfile.ReadFrom(file, name, maxSettings)
}

// tighten takes from file whatever is stricter than w, and names the rest.
func (w *walls) tighten(file projectFile, folder string) (ignored []string, err error) {
	run, wanted := file.Run, file.Sandbox
	if err := cmp.Or(checkWords(run.Net, run.Secrets), w.exclude.add(folder, run.Exclude), wanted.Check(),
		file.Network.Check()); err != nil {
		return nil, err
	}
	strength := tiers.Strength(wanted.Isolation) - tiers.Strength(w.tier.Name())
	if wanted.Isolation != "" && (strength > 0 || tiers.Strength(wanted.Isolation) < 0) { // Instead refuses an unknown name
		if w.tier, err = tiers.Instead(w.tier, wanted.Isolation); err != nil {
			return nil, err
		}
	}
	w.limits = w.limits.Lower(wanted.Limits)
	for _, setting := range []struct {
		key     string
		loosens bool
	}{
		{"sandbox.isolation", wanted.Isolation != "" && strength < 0},
		{"sandbox.image", wanted.Image != ""},
		{"sandbox.memory", wanted.Memory > w.limits.Memory},
		{"sandbox.cpus", wanted.CPUs > w.limits.CPUs},
		{"sandbox.pids", wanted.PIDs > w.limits.PIDs},
		{"sandbox.disk", wanted.Disk > w.limits.Disk},
		{"sandbox.timeout", wanted.Timeout > w.limits.Timeout},
		{"run.net", run.Net == netPublic && w.offline},
		{"run.env", len(run.Env) > 0},
		{"run.mounts", len(run.Mounts) > 0},
		{"run.secrets", run.Secrets != "" && run.Secrets != secretsExclude && run.Secrets != secretsMask &&
			run.Secrets != w.secrets},
		{"run.install", run.Install != nil && *run.Install && !w.install},
		{"network.expected", len(file.Network.Expected) > 0},
		{"network.host_ports", len(file.Network.HostPorts) > 0},
		{"agent", len(file.Agent) > 0},
		{"credential", len(file.Credential) > 0},
	} {
		if setting.loosens {
			ignored = append(ignored, setting.key)
		}
	}

	if allow := file.Network.Allow; len(allow) > 0 {
		if w.policy.Within != nil { // the root's lock stands, and this one can only shorten it
			allow = slices.DeleteFunc(allow, func(host string) bool { return !slices.Contains(w.policy.Within, host) })
		}
		w.policy.Within, w.projectOffline = allow, w.projectOffline || len(allow) == 0
	}
	closed := run.Net == netNone || file.Network.Allow != nil && len(file.Network.Allow) == 0
	w.projectOffline = w.projectOffline || closed
	w.offline = w.offline || w.projectOffline
	w.policy.NoForward = w.policy.NoForward || file.Network.NoForward
	w.reads = w.reads || run.Reads
	w.share = w.share && (run.Share == nil || *run.Share)
	w.install = w.install && (run.Install == nil || *run.Install)
	if run.Secrets == secretsExclude || run.Secrets == secretsMask && w.secrets != secretsExclude {
		w.secrets = run.Secrets
	}
	return ignored, nil
}
