package agent

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Request says how and where an agent is to run.
type Request struct {
	// Args follow the agent's name.
	Args []string
	// Resume continues the last conversation in the sandbox's home.
	Resume bool
	// Getenv reads the host's environment, and Home is the host's home folder.
	Getenv func(name string) string
	Home   string
	// InsideHome is the home folder inside; the default is Home.
	InsideHome string
	// Project is the project's root inside, and Dir the working folder there.
	Project, Dir string
	// Repository is the main work tree, if Project is a linked one.
	Repository string
}

// A Setup is an agent's share of a sandbox. Nothing in it but the Providers
// can reach a key.
type Setup struct {
	Argv  []string
	Env   []string
	Files []sandbox.File
	// Bring lists the user's files that the agent should get copies of.
	Bring []Folder
	// Ignore lists the host's paths that are left out of those, and of the project.
	Ignore    []string
	Providers []egress.Provider
	Hosts     []string
	// Notes are for the user.
	Notes []string
}

// A Folder names entries of the host's folder Source that belong in Target
// inside. They need not exist.
type Folder struct {
	Source, Target string
	Only           []string
}

// A host finds a profile's paths on the machine.
type host struct {
	Request
	moved map[string]string
}

// split returns the host's folder that holds path, its usual name below the
// home folder, and the rest of the path.
func (h host) split(path string) (source, usual, rest string) {
	usual, rest, nested := strings.Cut(homeRelative(path), "/")
	if !nested {
		return h.Home, "", usual
	}
	if moved := h.Getenv(h.moved[usual]); filepath.IsAbs(moved) {
		return filepath.Clean(moved), usual, rest
	}
	return filepath.Join(h.Home, usual), usual, rest
}

func (h host) source(path string) string {
	source, _, rest := h.split(path)
	return filepath.Join(source, rest)
}

func (h host) inside(path string) string {
	return filepath.Join(cmp.Or(h.InsideHome, h.Home), homeRelative(path))
}

// Setup reads the user's settings and logins for one run of the agent. It fails
// if the agent will need a login and the host has none that is valid.
func (p Profile) Setup(request Request) (Setup, error) {
	h := host{request, p.Moved}
	mode, at := p.modeFor(request.Args)
	setup := Setup{Hosts: p.Hosts}
	var baseURL string
	var keys []string
	if p.Upstream != "" {
		a, err := p.access(h, !mode.NoLogin)
		if err != nil {
			return Setup{}, err
		}
		setup.Providers, baseURL = []egress.Provider{a.provider}, a.provider.BaseURL()
		if p.UpstreamVariable != "" {
			keys = append(keys, p.UpstreamVariable+"="+baseURL)
		}
		if a.inside != "" {
			keys = append(keys, a.inside+"="+Placeholder)
		}
	}
	expand := strings.NewReplacer(
		"{{base_url}}", baseURL, "{{placeholder}}", Placeholder,
		"{{dir}}", request.Dir, "{{project}}", request.Project, "{{slug}}", slug(cmp.Or(request.Repository, request.Project)),
	).Replace

	setup.Argv = p.argv(request, mode, at, expand)
	for _, name := range p.Inherit {
		if value := request.Getenv(name); value != "" && !p.HoldsKey(name) {
			setup.Env = append(setup.Env, name+"="+value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		setup.Env = append(setup.Env, name+"="+expand(p.Env[name]))
	}
	setup.Env = append(setup.Env, keys...)
	setup.Bring = p.folders(h, expand)
	for _, path := range p.Ignore {
		setup.Ignore = append(setup.Ignore, h.source(expand(path)))
	}
	for _, login := range p.Logins {
		if c, _ := login.read(h); login.File != "" && c.token != "" { // the project may be the very folder that holds it
			setup.Ignore = append(setup.Ignore, h.source(login.File))
		}
	}
	known := p.loginValues(h)
	for _, config := range p.Configs {
		own, err := readDocument(h.source(config.Path))
		if err != nil {
			setup.Notes = append(setup.Notes, fmt.Sprintf("%s starts without your settings: %v", p.Name, err))
		}
		data, err := config.build(own, known, expand)
		if err != nil {
			return Setup{}, fmt.Errorf("cannot write %s for %s: %w", config.Path, p.Name, err)
		}
		if _, inProject := under(request.Project, h.inside(config.Path)); inProject {
			setup.Ignore = append(setup.Ignore, h.inside(config.Path)) // or it would be applied over the user's own
		}
		setup.Files = append(setup.Files, sandbox.File{Path: h.inside(config.Path), Mode: 0o600, Data: data})
	}
	return setup, nil
}

// HoldsKey reports whether the named variable is one from which the profile
// takes a key. Its value must then stay outside.
func (p Profile) HoldsKey(name string) bool {
	return slices.ContainsFunc(p.Logins, func(l Login) bool { return l.Variable == name })
}

// modeFor returns the mode for args, and how many of them come before its flags.
func (p Profile) modeFor(args []string) (Mode, int) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	for _, mode := range p.Modes {
		if i := slices.IndexFunc(args, func(arg string) bool { return slices.Contains(mode.When, arg) }); i >= 0 {
			return mode, i + 1
		}
	}
	return p.Mode, 0
}

func (p Profile) argv(request Request, mode Mode, at int, expand func(string) string) []string {
	var added []string
	if request.Resume && len(mode.Resume) > 0 && !slices.Contains(request.Args, mode.Resume[0]) {
		added = slices.Clone(mode.Resume)
	}
	for i, flag := range mode.Flags {
		// Some agents refuse a switch that is given twice.
		isSwitch := strings.HasPrefix(flag, "--") && (i+1 == len(mode.Flags) || strings.HasPrefix(mode.Flags[i+1], "-"))
		given := slices.ContainsFunc(request.Args, func(arg string) bool { return cmp.Or(p.Aliases[arg], arg) == flag })
		if !isSwitch || !given {
			added = append(added, expand(flag))
		}
	}
	return slices.Concat(p.Command, request.Args[:at], added, request.Args[at:])
}

// loginValues returns every key that the host has for this agent, used or not.
func (p Profile) loginValues(h host) []string {
	var values []string
	for _, login := range p.Logins {
		if c, _ := login.read(h); len(c.token) >= minSecret { // an unreadable one has no value to leak
			values = append(values, c.token)
		}
	}
	return values
}

// slug spells a path as Claude Code does when it names a project's folder: a
// hyphen for each UTF-16 unit that is no ASCII letter or digit.
func slug(path string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(path)) {
		if unit >= 'a' && unit <= 'z' || unit >= 'A' && unit <= 'Z' || unit >= '0' && unit <= '9' {
			out = append(out, byte(unit))
		} else {
			out = append(out, '-')
		}
	}
	return string(out[:min(len(out), 200)])
}
