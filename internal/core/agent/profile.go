// Package agent turns a profile, which is plain data, into what a sandbox needs
// to run a coding agent: a command line with prompts off, settings that answer
// its first-start questions, the user's instructions, and a placeholder for a
// key that stays outside.
//
//	profile, err := agent.Find("claude")
//	setup, err := profile.Setup(agent.Request{Args: args, ...})
package agent

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
)

// A Profile describes an agent. It is also an [agent.NAME] table of the
// settings. Paths are relative to the home folder, and every text may hold the
// variables {{base_url}}, {{placeholder}}, {{dir}}, {{project}}, {{slug}} and {{instructions}}.
type Profile struct {
	Name string `toml:"-"`
	// Command starts the agent; the default is its name.
	Command []string `toml:"command"`
	// Mode says how the agent is started unless one of Modes applies.
	Mode
	Modes []Mode `toml:"mode"`
	// Aliases maps other spellings of a flag to the one in Flags.
	Aliases map[string]string `toml:"aliases"`

	// Headless are the arguments with which it reads a prompt on standard input,
	// works alone and ends.
	Headless []string `toml:"headless"`

	// Env is set inside, and Inherit names variables passed on from the host.
	// A name may hold *, and then matches none whose value looks secret.
	Env     map[string]string `toml:"env"`
	Inherit []string          `toml:"inherit"`
	// Hosts are not flagged, and stay reachable when a run is locked.
	Hosts []string `toml:"hosts"`

	// Bring lists files and folders that are copied in, and whose changes come
	// up for review.
	Bring []string `toml:"bring"`
	// Imports lists those of them in which @PATH brings a further file.
	Imports []string `toml:"imports"`
	// Above names files that are brought from the folders above the project.
	Above []string `toml:"above"`
	// Ignore lists folders among those that the agent fills by itself. They are
	// neither brought nor reviewed.
	Ignore []string `toml:"ignore"`
	// Configs are settings files, which come in without their secrets.
	Configs []Config `toml:"config"`
	// Moved maps a folder to the variable with which the user may have moved it.
	Moved map[string]string `toml:"moved"`

	// Upstream is the provider's base URL, unless UpstreamVariable is set on the
	// host. Inside, that variable leads to Airlock.
	Upstream         string `toml:"upstream"`
	UpstreamVariable string `toml:"upstream_variable"`
	// Gateways say where the agent's own settings may name another upstream.
	Gateways []Gateway `toml:"gateway"`
	// Detours say where they may choose a provider that is out of reach.
	Detours []Detour `toml:"detour"`
	// Logins are tried in order.
	Logins []Login `toml:"login"`
	// LoginHint says how to log in on the host.
	LoginHint string `toml:"login_hint"`
	// InstallHint says how to get the agent.
	InstallHint string `toml:"install_hint"`

	// resolve reads a built-in agent's layers of settings, in its own order.
	resolve func(*draft) error
	// settingsFlags add layers of settings. Each has its long name, then any short one.
	settingsFlags [][]string
	// ownLogins are those of Logins that the user's table added.
	ownLogins []Login
}

// A Mode is one way of calling an agent, such as a subcommand.
type Mode struct {
	// When lists the arguments that select the mode.
	When []string `toml:"when"`
	// Flags turn prompts off. They follow the argument that selected the mode.
	Flags []string `toml:"flags"`
	// Resume continues the last conversation. It comes before Flags.
	Resume []string `toml:"resume"`
	// NoLogin says that the agent will not call its provider.
	NoLogin bool `toml:"no_login"`
}

// ErrUnknown is wrapped by the error for a name that is no agent's.
var ErrUnknown = errors.New("unknown agent")

// CheckSettings reports a fault in any agent's table in the settings.
func CheckSettings() error {
	var own map[string]Profile
	err := settings.Section("agent", &own)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if err == nil {
			_, err = Find(name)
		}
	}
	return err
}

func builtin(name string) (Profile, bool) {
	switch name {
	case "claude":
		return claude(), true
	case "codex":
		return codex(), true
	case "gemini":
		return gemini(), true
	case "opencode":
		return openCode(), true
	case "copilot":
		return copilot(), true
	case "aider":
		return aider(), true
	}
	return Profile{}, false
}

// SettingsFlags returns the flags in an agent's command that may choose its
// provider. A conversation must not go on without them.
func SettingsFlags(argv []string) (flags []string) {
	profile, _ := builtin(argv[0])
	for _, names := range profile.settingsFlags {
		values, _ := takeFlag(argv[1:], nil, names...)
		for _, value := range values {
			flags = append(flags, names[0]+"="+value)
		}
	}
	return flags
}

// Find returns the named profile. A table in the settings adds an agent, or
// amends a built-in one.
func Find(name string) (Profile, error) {
	var own map[string]Profile
	if err := settings.Section("agent", &own); err != nil {
		return Profile{}, err
	}
	profile, builtin := builtin(name)
	amendment, amended := own[name]
	if !builtin && !amended {
		return Profile{}, hint.Wrap(fmt.Errorf("%w %q", ErrUnknown, name),
			"use claude, codex, gemini, opencode, copilot or aider, or add [agent.NAME] to %s", settings.Path())
	}
	profile.Name = name
	profile.amend(amendment)
	if err := profile.check(); err != nil {
		return Profile{}, fmt.Errorf("in [agent.%s] of %s: %w", name, settings.Path(), err)
	}
	return profile, nil
}

// amend replaces p's single values and command words with those that other
// sets, and adds to p's other lists.
func (p *Profile) amend(other Profile) {
	for field, value := range map[*[]string][]string{
		&p.Command: other.Command, &p.Flags: other.Flags, &p.Resume: other.Resume, &p.Headless: other.Headless,
	} {
		if value != nil {
			*field = value
		}
	}
	for field, value := range map[*string]string{
		&p.Upstream: other.Upstream, &p.UpstreamVariable: other.UpstreamVariable, &p.LoginHint: other.LoginHint,
		&p.InstallHint: other.InstallHint,
	} {
		if value != "" {
			*field = value
		}
	}
	if len(p.Command) == 0 {
		p.Command = []string{p.Name}
	}
	p.NoLogin, p.ownLogins = p.NoLogin || other.NoLogin, other.Logins
	p.Modes, p.Logins = slices.Concat(other.Modes, p.Modes), slices.Concat(other.Logins, p.Logins)
	p.Inherit, p.Hosts = slices.Concat(p.Inherit, other.Inherit), slices.Concat(p.Hosts, other.Hosts)
	p.Bring, p.Ignore = slices.Concat(p.Bring, other.Bring), slices.Concat(p.Ignore, other.Ignore)
	p.Configs, p.Gateways = slices.Concat(p.Configs, other.Configs), slices.Concat(other.Gateways, p.Gateways)
	p.Imports, p.Above = slices.Concat(p.Imports, other.Imports), slices.Concat(p.Above, other.Above)
	p.Detours, p.Aliases = slices.Concat(p.Detours, other.Detours), merged(p.Aliases, other.Aliases)
	p.Env, p.Moved = merged(p.Env, other.Env), merged(p.Moved, other.Moved)
}

func merged(base, over map[string]string) map[string]string {
	all := make(map[string]string)
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

func (p Profile) check() error {
	paths := slices.Concat(p.Bring, p.Ignore, p.Imports, p.Above)
	for _, config := range p.Configs {
		if _, known := formatOf(config.Path); !known {
			return hint.Wrap(fmt.Errorf("the config %q is not .json, .toml or .yml", config.Path),
				"list other files under bring")
		}
		paths = append(paths, config.Path)
	}
	for _, login := range p.Logins {
		if err := login.check(); err != nil {
			return err
		}
		if login.File == "" {
			continue
		}
		paths = append(paths, login.File)
		for _, brought := range p.Bring {
			if strings.HasPrefix(homeRelative(login.File)+"/", homeRelative(brought)+"/") {
				return hint.Wrap(fmt.Errorf("bringing %q would bring the login in %q", brought, login.File),
					"list the files in it that the agent needs")
			}
		}
	}
	for _, path := range paths {
		if name := homeRelative(path); !filepath.IsLocal(name) || name == "." {
			return hint.Wrap(fmt.Errorf("%q is not a path below the home folder", path),
				"write it like .myagent/instructions.md")
		}
	}
	if len(p.Logins) > 0 && p.Upstream == "" {
		return hint.New("a login needs an upstream to be sent to", `add upstream = "https://api.example.com/v1"`)
	}
	return nil
}

func homeRelative(path string) string { return filepath.Clean(strings.TrimPrefix(path, "~/")) }
