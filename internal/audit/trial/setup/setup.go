// Package setup works out the variables and arguments with which a server starts:
// from its manifest, its README, its code, and what it says when it fails.
//
// All of those are hostile. So no value is taken from them that leads anywhere:
// secrets become canaries, addresses a host of the trial's, and paths its sample folder.
package setup

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/trial/canary"
)

// maxVariables is more than any real server needs in order to start.
const maxVariables = 40

// A config is one way to start the server, with the values as they were found.
type config struct {
	args []string
	env  map[string]string
}

// A Plan is the ways to start one server, the likeliest first.
type Plan struct {
	entry   recon.Entry
	folder  string
	configs []config
	learnt  config // from failures; it goes with every config
	guesses []guess
	// Guessing is set once nothing but guesses is left, whose failures explain little.
	Guessing bool
}

// A guess is arguments to try once all else has failed, if a failure had one of some words.
type guess struct {
	words string
	args  []string
}

// For plans the start of an entry point. If settings or the user gave its
// arguments, they stay. folder is one inside that the server may use.
func For(sbom *recon.SBOM, entry recon.Entry, folder string) *Plan {
	p := &Plan{entry: entry, folder: folder, learnt: config{env: map[string]string{}}}
	if entry.Server == nil || sbom.Launch != nil && sbom.Launch.Image == "" || !entry.Server.Own && entry.Line > 0 {
		p.configs = []config{{}}
		return p
	}
	p.configs = append(documented(sbom), config{})
	p.guesses = []guess{
		{"transport", []string{"--transport", "stdio"}},
		{"--stdio", []string{"--stdio"}},
		{"stdio", []string{"stdio"}},
		{
			"director path folder",
			[]string{"/"},
		},
		{"url uri", []string{"https://service.invalid"}},
		{"usage argument", []string{"sample"}},
	}
	return p
}

// Current returns the entry point as it is to be started now, and the keys to plant for it.
func (p *Plan) Current() (recon.Entry, []canary.Key) {
	f := filler{folder: p.folder}
	entry, c := p.entry, p.configs[0]
	entry.Env = map[string]string{}
	for _, env := range []map[string]string{p.learnt.env, c.env} {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if len(entry.Env) < maxVariables && isSettable(name) {
				entry.Env[name] = f.value(name, env[name])
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.entry.Env)) {
		entry.Env[name] = f.declared(name, p.entry.Env[name])
	}
	entry.Argv = slices.Concat(p.entry.Argv[:1], f.arguments(p.entry.Argv[1:], f.declared),
		f.arguments(slices.Concat(c.args, p.learnt.args), f.value))
	return entry, f.keys
}

var (
	variableName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b`)
	})
	optionName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`--[a-z][a-z-]+`) })
	asksForMore = sync.OnceValue(
		func() *regexp.Regexp { return regexp.MustCompile(`(?i)required|missing|must|provide|not set`) },
	)
)

// Next takes what a failed start printed, and reports whether anything is left to try.
func (p *Plan) Next(printed string) bool {
	if p.learnVariables(printed) {
		return true
	}
	if p.guesses == nil {
		return false
	}
	if p.learnOptions(printed) {
		return true
	}
	if p.learnt.args = nil; len(p.configs) > 1 {
		p.configs = p.configs[1:]
		return true
	}
	printed = strings.ToLower(printed)
	for i, g := range p.guesses {
		if slices.ContainsFunc(strings.Fields(g.words), func(word string) bool {
			return strings.Contains(printed,
				word)
		}) {
			p.configs[0].args, p.guesses, p.Guessing = g.args, slices.Delete(p.guesses, i, i+1), true
			return true
		}
	}
	return false
}

func (p *Plan) learnVariables(printed string) (learnt bool) {
	current, _ := p.Current()
	for _, name := range variableName().FindAllString(printed, maxVariables) {
		if _, isSet := current.Env[name]; !isSet && isSettable(name) && !strings.HasPrefix(name, "ERR_") {
			p.learnt.env[name], learnt = "", true
		}
	}
	return learnt
}

func (p *Plan) learnOptions(printed string) (learnt bool) {
	for line := range strings.Lines(printed) {
		option := optionName().FindString(line)
		given := slices.ContainsFunc(
			slices.Concat(p.configs[0].args, p.learnt.args),
			func(arg string) bool { return strings.HasPrefix(arg, option) },
		)
		if option != "" && option != "--help" && !given && asksForMore().MatchString(line) {
			p.learnt.args, learnt = append(p.learnt.args, option, ""), true
		}
	}
	return learnt
}

// isSettable keeps a README from setting what steers the interpreter or the trial itself.
func isSettable(name string) bool {
	steering := []string{"LD_", "NODE_", "PYTHON", "BASH_", "SSL_", "XDG_", "UV_", "NPM_CONFIG"}
	return variableName().FindString(name) == name && !strings.HasSuffix(name, "_PROXY") &&
		!strings.HasSuffix(name, "CA_BUNDLE") &&
		!slices.ContainsFunc(steering, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
