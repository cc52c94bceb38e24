package toolchain

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Choice is the toolchain that meets one of the project's pins.
type Choice struct {
	Language string `json:"language"`
	// Version is empty if the host's could not be read.
	Version string `json:"version,omitempty"`
	// From is "host" or "conda-forge".
	From string `json:"from"`

	version version
	prefix  string // on the host; empty if PATH finds it already
}

const fromHost, fromConda = "host", "conda-forge"

// choose takes the first that fits: what PATH finds, the newest in the user's
// version managers, the newest that Airlock installed, a new installation. If
// there is none, or only a near one, the note says so.
func (m Machine) choose(ctx context.Context, p pin, path []string) (choice Choice, note string) {
	l := p.language
	program := lookPath(l.program, path)
	current, known := m.defaultVersion(l, program)
	switch {
	case known && p.fits.holds(current) && !isShim(program):
		return Choice{Language: l.name, Version: current.String(), From: fromHost}, ""
	case !known && program != "" && p.fits[0].below == endless:
		// A lower bound is nearly always met, and is no reason to download.
		return Choice{Language: l.name, From: fromHost}, ""
	}
	stashed := m.stashed(l)
	if i := slices.IndexFunc(stashed, func(c Choice) bool {
		return known && c.version == current &&
			p.fits.holds(current)
	}); i >= 0 {
		return stashed[i], ""
	}
	for _, candidates := range [][]Choice{stashed, m.installed(l)} {
		slices.SortFunc(candidates, func(a, b Choice) int { return b.version.compare(a.version) })
		if i := slices.IndexFunc(candidates, func(c Choice) bool { return p.fits.holds(c.version) }); i >= 0 {
			return candidates[i], ""
		}
	}
	choice, err := m.install(ctx, p)
	switch {
	case err != nil && program == "":
		return Choice{}, fmt.Sprintf("%s asks for %s, and there is no %s here: %v", p.file, p, l.name, err)
	case err != nil:
		return Choice{}, fmt.Sprintf("%s asks for %s, but this run gets %s: %v", p.file, p, program, err)
	case !p.fits.holds(choice.version):
		return choice, fmt.Sprintf("%s asks for %s, which conda-forge does not have, so this run gets %s", p.file,
			p, choice.Version)
	}
	return choice, ""
}

func lookPath(name string, path []string) string {
	for _, dir := range slices.Concat(path, filepath.SplitList(sandbox.SystemPath)) {
		if program := filepath.Join(dir, name); isProgram(program) {
			return program
		}
	}
	return ""
}

// isShim reports whether a program chooses a version for itself when it runs.
// It might choose differently inside, or try to download one.
func isShim(program string) bool {
	dir := filepath.Dir(program)
	return filepath.Base(dir) == "shims" || filepath.Base(program) == "rustc" && exists(dir, "rustup")
}

// defaultVersion returns the version that program runs outside any project.
func (m Machine) defaultVersion(l *language, program string) (version, bool) {
	if program == "" {
		return version{}, false
	}
	if !isShim(program) {
		return l.versionAt(fspath.Resolved(program))
	}
	root := prefixOf(program)
	data, _ := os.ReadFile(filepath.Join(root, "version")) // only pyenv and its kin have one
	if lines := words(data, "#"); len(lines) > 0 {
		return l.versionAt(fspath.Resolved(filepath.Join(root, "versions", lines[0][0], "bin", l.program)))
	}
	return version{}, false
}

// stashed returns the versions that the user's version managers hold.
func (m Machine) stashed(l *language) []Choice {
	prefixes := matches(m.Home, l.stashes)
	for _, moved := range []struct{ language, variable, pattern string }{
		{"node", "NVM_DIR", "versions/node/*"},
		{"python", "PYENV_ROOT", "versions/*"},
		{"rust", "RUSTUP_HOME", "toolchains/stable-*"},
		{"rust", "RUSTUP_HOME", "toolchains/1.*"},
	} {
		if root := m.Getenv(moved.variable); moved.language == l.name && filepath.IsAbs(root) {
			prefixes = append(prefixes, matches(root, []string{moved.pattern})...)
		}
	}
	var found []Choice
	for _, prefix := range prefixes {
		program := fspath.Resolved(filepath.Join(prefix, "bin", l.program))
		// A virtual environment, whose program is another's, is no version of its own.
		if v, ok := l.versionAt(program); ok && fspath.Within(program, fspath.Resolved(prefix)) {
			found = append(found, Choice{
				Language: l.name, Version: v.String(), From: fromHost, version: v, prefix: prefix,
			})
		}
	}
	return found
}

// addChoice shows a chosen toolchain, and returns its entry for PATH, if any.
func (v *view) addChoice(c Choice) []string {
	switch bin := filepath.Join(c.prefix, "bin"); {
	case c.From == fromConda:
		target := insidePath(c.prefix)
		v.mounts = append(v.mounts, sandbox.Mount{Source: c.prefix, Target: target})
		return []string{filepath.Join(target, "bin")}
	case c.prefix != "" && v.addFolder(bin):
		return []string{bin}
	}
	return nil
}
