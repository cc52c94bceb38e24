package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
)

// A host finds a profile's paths and variables on the machine.
type host struct {
	Request
	moved map[string]string
	// env has the variables as the agent would see them outside, and given those
	// of Request.Given.
	env, given map[string]string
}

func newHost(request Request, moved map[string]string) host {
	return host{request, moved, variables(slices.Concat(request.Environ, request.Given)), variables(request.Given)}
}

func variables(entries []string) map[string]string {
	values := make(map[string]string)
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			values[name] = value
		}
	}
	return values
}

func (h host) getenv(name string) string { return strings.TrimSpace(h.env[name]) }

// split returns the host's folder that holds path, its usual name below the
// home folder, and the rest of the path.
func (h host) split(path string) (source, usual, rest string) {
	usual, rest, nested := strings.Cut(homeRelative(path), "/")
	if !nested {
		// The variable that moves ~/.claude takes ~/.claude.json into that folder.
		folder, isJSON := strings.CutSuffix(usual, ".json")
		if moved := h.getenv(h.moved[folder]); isJSON && filepath.IsAbs(moved) {
			return filepath.Clean(moved), "", usual
		}
		return h.Home, "", usual
	}
	if moved := h.getenv(h.moved[usual]); filepath.IsAbs(moved) {
		return filepath.Clean(moved), usual, rest
	}
	return filepath.Join(h.Home, usual), usual, rest
}

func (h host) source(path string) string {
	source, _, rest := h.split(path)
	return filepath.Join(source, rest)
}

func (h host) insidePath(path string) string {
	return filepath.Join(cmp.Or(h.InsideHome, h.Home), homeRelative(path))
}

// short spells a place for the user.
func (h host) short(place string) string {
	if rest, inHome := under(h.Home, place); inHome {
		place = "~/" + rest
	}
	return visible.Line(place)
}

// takeFlag returns the values of a flag in args, and args without those for
// which take returns true. Names are its long spelling, then any short one.
func takeFlag(args []string, take func(value string) bool, names ...string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return values, append(rest, args[i:]...)
		}
		start := i
		value, found := strings.CutPrefix(args[i], names[0]+"=")
		switch {
		case slices.Contains(names, args[i]) && i+1 < len(args):
			i++
			value, found = args[i], true
		case len(names) > 1 && len(args[i]) > 2 && strings.HasPrefix(args[i], names[1]):
			value, found = strings.TrimPrefix(args[i][2:], "="), true
		}
		if found {
			values = append(values, value)
		}
		if !found || take == nil || !take(value) {
			rest = append(rest, args[start:i+1]...)
		}
	}
	return values, rest
}

// flag returns the last value of a flag, and whether it was given.
func (h host) flag(names ...string) (string, bool) {
	values, _ := takeFlag(h.Args, nil, names...)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// has reports whether any of the words is among the agent's options.
func (h host) has(words ...string) bool {
	for _, arg := range h.Args {
		if arg == "--" || slices.Contains(words, arg) {
			return arg != "--"
		}
	}
	return false
}
