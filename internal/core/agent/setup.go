package agent

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Request says how and where an agent is to run.
type Request struct {
	// Args follow the agent's name.
	Args []string
	// Resume continues the last conversation in the sandbox's home.
	Resume bool
	// Environ is the host's environment. Given are the variables that the user
	// named for this run, which go before the agent's own settings.
	Environ, Given []string
	// Home is the host's home folder, and Root its root; the default is /.
	Home, Root string
	// InsideHome is the home folder inside; the default is Home.
	InsideHome string
	// Project is the project's root inside, and Dir the working folder there.
	Project, Dir string
	// Repository is the main work tree, if Project is a linked one.
	Repository string
	// Locked says that the sandbox cannot reach every public host.
	Locked bool
	// WithServers brings in the user's MCP servers, and the caller then serves [Setup.Servers].
	WithServers bool
	// Grants are those that the user named for the run, and GrantedHosts the hosts of their credentials.
	Grants, GrantedHosts []string
	// Instructions are added to the agent's own, in a place that is never reviewed.
	Instructions string
}

// A Setup is an agent's share of a sandbox. Nothing in it but the Providers
// and the Servers can reach a key.
type Setup struct {
	Argv  []string
	Env   []string
	Files []sandbox.File
	// Mounts are empty folders for those of the Files that lie outside the home.
	Mounts []sandbox.Mount
	// Withheld names variables that must stay outside, even if they were Given.
	Withheld []string
	// Rewrite maps the host's files to what takes the keys out of their copies.
	Rewrite map[string]func([]byte) []byte
	// Bring lists the user's files that the agent should get copies of.
	Bring []Folder
	// Ignore lists the host's paths that are left out of those, and of the project.
	Ignore    []string
	Providers []egress.Provider
	Hosts     []string
	// Servers are the MCP servers whose secrets stay outside. Expected are the hosts of the others.
	Servers  []Server
	Expected []string
	// Scripts are files of the host's that the agent's settings run.
	Scripts []string
	// Notes are for the user.
	Notes []string
}

// A Folder names entries of the host's folder Source that belong in Target
// inside. They need not exist.
type Folder struct {
	Source, Target string
	Only           []string
}

// A draft is a Setup in the making.
type draft struct {
	host
	profile Profile
	setup   Setup
	// needsLogin is false for a call such as --version, which nothing may stop.
	needsLogin bool

	inside  map[string]string   // variables
	login   *renewer            // the one in use, if any
	baseURL string              // the provider's, inside
	keys    []string            // the values of all the host's logins, used or not
	more    map[string]document // to merge into the profile's Configs, by their Path
	leftOut map[string][]string // settings that do not come in, by their place

	userSettings []layer // which may name scripts to show
}

// Setup reads the user's settings and logins for one run of the agent. It fails
// if the agent could not use the provider and the login that it has outside.
func (p Profile) Setup(request Request) (Setup, error) {
	mode, _ := p.modeFor(request.Args)
	d := &draft{
		host: newHost(request, p.Moved), profile: p, needsLogin: !mode.NoLogin,
		setup:  Setup{Hosts: p.Hosts, Rewrite: map[string]func([]byte) []byte{}},
		inside: map[string]string{}, more: map[string]document{}, leftOut: map[string][]string{},
	}
	resolve := p.resolve
	if resolve == nil {
		resolve = resolvePlain
	}
	d.noteKeys()
	if err := resolve(d); err != nil {
		return Setup{}, err
	}

	mode, at := p.modeFor(d.Args)
	d.setup.Argv = p.argv(d.Request, mode, at, d.expand)
	d.setup.Bring = p.folders(d.host, d.expand)
	for _, path := range p.Ignore {
		d.setup.Ignore = append(d.setup.Ignore, d.source(d.expand(path)))
	}
	d.maskBrought()
	for name, value := range p.Env {
		d.inside[name] = d.expand(value)
	}
	for _, name := range slices.Sorted(maps.Keys(d.inside)) {
		d.setup.Env = append(d.setup.Env, name+"="+d.inside[name])
	}
	for _, config := range p.Configs {
		own, err := readDocument(d.source(config.Path))
		if err != nil {
			d.note("%s starts without your settings: %v", p.Name, err)
		}
		d.userSettings = append(d.userSettings, layer{userLayer, d.source(config.Path), own})
		settings := merge(d.clean(config, own, d.source(config.Path)), config.Set, d.expand)
		if err := d.addConfig(d.insidePath(config.Path), overlay(settings, d.more[config.Path])); err != nil {
			return Setup{}, err
		}
	}
	for _, l := range d.userSettings {
		d.carryScripts(l.settings, l.place)
	}
	d.noteLeftOut()
	return d.setup, d.checkServerGrants()
}

// resolvePlain serves an agent that its profile describes in full.
func resolvePlain(d *draft) error {
	if d.profile.Upstream != "" {
		var r route
		r.upstream, r.logins = d.profile.chosenUpstream(d.host, d.profile.Logins)
		if _, err := d.connect(r); err != nil {
			return err
		}
	}
	d.inheritAll()
	return nil
}

// noteKeys keeps the host's logins out of the sandbox, wherever else they occur.
func (d *draft) noteKeys() {
	d.withhold(d.profile.UpstreamVariable)
	for _, login := range d.profile.Logins {
		d.withhold(login.Variable)
		c, _ := login.read(d.host) // an unreadable one has no value to leak
		d.keys = append(d.keys, c.token)
		if login.File != "" && c.token != "" { // the project may be the very folder that holds it
			d.setup.Ignore = append(d.setup.Ignore, d.source(login.File))
		}
	}
}

func (d *draft) withhold(variables ...string) {
	d.setup.Withheld = append(d.setup.Withheld, variables...)
}

// inherits reports whether the profile passes a variable on as it is.
func (d *draft) inherits(name, value string) bool {
	if value == "" || slices.Contains(d.setup.Withheld, name) {
		return false
	}
	return slices.Contains(d.profile.Inherit, name) || matches(d.profile.Inherit, name) && !d.isSecret(name, value)
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a malformed one matches nothing
		return matched
	})
}

func (d *draft) expand(text string) string {
	return strings.NewReplacer(
		"{{base_url}}", d.baseURL, "{{placeholder}}", Placeholder, "{{instructions}}", d.Instructions,
		"{{dir}}", d.Dir, "{{project}}", d.Project, "{{slug}}", slug(cmp.Or(d.Repository, d.Project)),
	).Replace(text)
}

// addFile writes a file inside. One that lies outside the home folder and the
// project needs a folder of its own, which addFolder makes.
func (d *draft) addFile(path string, data []byte) {
	if _, inProject := under(d.Project, path); inProject {
		d.setup.Ignore = append(d.setup.Ignore, path) // or it would be applied over the user's own
	}
	d.setup.Files = append(d.setup.Files, sandbox.File{Path: path, Mode: 0o600, Data: data})
}

func (d *draft) addFolder(path string) {
	if !slices.ContainsFunc(d.setup.Mounts, func(m sandbox.Mount) bool { return m.Target == path }) {
		d.setup.Mounts = append(d.setup.Mounts, sandbox.Mount{Target: path, Access: sandbox.Scratch})
	}
}

func (d *draft) note(format string, args ...any) {
	d.setup.Notes = append(d.setup.Notes, fmt.Sprintf(format, args...))
}

// leaveOut records that a setting of the user's has no effect inside.
func (d *draft) leaveOut(what, place string) { d.leftOut[place] = append(d.leftOut[place], what) }

func (d *draft) noteLeftOut() {
	if !d.needsLogin {
		return
	}
	for _, place := range slices.Sorted(maps.Keys(d.leftOut)) {
		names := slices.Compact(slices.Sorted(slices.Values(d.leftOut[place])))
		if more := len(names) - maxNamed; more > 0 {
			names = append(names[:maxNamed], fmt.Sprintf("%d more", more))
		}
		d.note("%s starts without these of %s: %s", d.profile.Name, d.short(place),
			visible.Line(strings.Join(names, ", ")))
	}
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
