package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/share"
	"github.com/airlock/airlock/internal/core/sandbox/tiers"
)

// Errors that are the fault of a [SandboxRequest].
var (
	ErrNoTemplate = errors.New("there is no template")
	ErrRefused    = errors.New("cannot make this sandbox")
)

// A SandboxRequest is what a program asks for. Like a project, it can only tighten its walls.
type SandboxRequest struct {
	// Template names a section [template.NAME] of the user's settings.
	// If Optional, it may be missing, and the other settings apply.
	Template string
	Optional bool
	// Flags are the user's, and are laid over the template.
	Flags tiers.Choice

	Env    map[string]string
	Limits sandbox.Limits
	// Allow, unless it is nil, locks the sandbox to these hosts, which may be none.
	Allow []string
}

// A template is a section [template.NAME] of the user's settings.
type template struct {
	tiers.Choice
	Net       string   `toml:"net"`
	Allow     []string `toml:"allow"`
	HostPorts []string `toml:"host_ports"`
	Env       []string `toml:"env"`
	Mounts    []string `toml:"mounts"`
}

// options returns the template's, with the request's variables.
func (q SandboxRequest) options() (Options, error) {
	var all map[string]template
	if err := settings.Section("template", &all); err != nil {
		return Options{}, err
	}
	t, found := all[q.Template]
	if !found && !q.Optional {
		return Options{}, hint.Wrap(fmt.Errorf("%w %.80q", ErrNoTemplate, q.Template),
			"add [template.%.80q] to %s", q.Template, settings.Path())
	}
	o := Options{Sandbox: t.Choice}.over(Options{Sandbox: q.Flags})
	o.Net, o.Allow, o.HostPorts, o.Env, o.Mounts, o.Secrets = t.Net, t.Allow, t.HostPorts, t.Env, t.Mounts, secretsKeep
	for _, name := range slices.Sorted(maps.Keys(q.Env)) {
		entry := name + "=" + q.Env[name]
		if strings.Contains(name, "=") || share.CheckEnv([]string{entry}) != nil {
			return o, hint.Wrap(fmt.Errorf("%w: it cannot have the variable %.80q", ErrRefused, name),
				"a name has no spaces and no =, and neither it nor its value has a NUL")
		}
		o.Env = append(o.Env, entry)
	}
	return o, nil
}

// walls returns the sandbox's. What the user lends to their own runs stays out: the
// code here may be a stranger's, so it gets only what its template names.
func (q SandboxRequest) walls(o Options) (*walls, error) {
	w, err := userWalls(o)
	if err != nil {
		return nil, err
	}
	w.env, w.mounts, w.policy.HostPorts, w.policy.NoForward = o.Env, o.Mounts, o.HostPorts, true
	wanted := projectFile{Sandbox: tiers.Choice{Limits: q.Limits}, Network: egress.Policy{Allow: q.Allow}}
	loosened, err := w.tighten(wanted, ".")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if len(loosened) > 0 {
		return nil, hint.Wrap(fmt.Errorf("%w: it asks for more than %s allows", ErrRefused, loosened[0]),
			"ask for less, or raise it under [template.%.80q] in %s", q.Template, settings.Path())
	}
	return w, nil
}
