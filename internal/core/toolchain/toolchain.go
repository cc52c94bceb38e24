// Package toolchain decides which of the user's programs a sandbox can run.
//
// [Machine.Plan] shows the toolchains on the user's PATH read-only, without the
// credentials that live beside them, and puts first the language versions that
// the project pins, installing them from conda-forge if the host has none that
// fits. Versions are read from files: no toolchain is ever started to ask.
package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// A Machine is the host, as far as toolchains go.
type Machine struct {
	// Getenv reads the user's environment.
	Getenv func(name string) string
	// Home is the user's home folder, which has the same path inside.
	Home string
	// State is Airlock's state folder. Installed languages are kept in it, and
	// nothing else of it is ever shown.
	State string
	// Private lists further folders of which nothing may be shown.
	Private []string
	// Programs lists programs to show that are not on PATH, by absolute path.
	Programs []string
	// Scripts lists further files to show that are run, each with the packages installed around it.
	Scripts []string
	// OnlyPrograms shows nothing else, for a sandbox whose image has the toolchains.
	OnlyPrograms bool
	// NoInstall leaves a pinned version that the host lacks uninstalled.
	NoInstall bool
	// Progress hears how an installation is going. It may be nil.
	Progress func(Progress)
}

// Progress describes an installation.
type Progress struct {
	What        string // such as "node 22"
	Done, Total int    // steps; Total is zero until it is known
}

// A Plan says what a sandbox needs in order to run the user's programs.
type Plan struct {
	// Mounts are all read-only or hidden, until [Stack.AddTo] adds the caches.
	Mounts []sandbox.Mount
	// Env holds PATH and the variables that version managers need.
	Env []string
	// Languages lists the pinned languages that were found or installed.
	Languages []Choice
	// Notes are for the user: pins that could not be met, and the like.
	Notes []string
}

// Plan returns the toolchains for work in dir, which lies in the project root.
// Programs in the project are on PATH but never mounted, since the copy has
// them. It fails only if ctx ends.
func (m Machine) Plan(ctx context.Context, root, dir string) (Plan, error) {
	m.Private = append([]string{root}, m.Private...)
	if m.OnlyPrograms {
		m.Getenv = func(string) string { return "" }
	}
	view := newView(m)
	var own, others []string
	for _, entry := range filepath.SplitList(m.Getenv("PATH")) {
		entry = filepath.Clean(entry)
		switch {
		case !filepath.IsAbs(entry) || slices.Contains(own, entry) || slices.Contains(others, entry):
		case fspath.Within(entry, root):
			own = append(own, entry)
		case view.addFolder(entry):
			others = append(others, entry)
		}
	}
	if venv := m.Getenv("VIRTUAL_ENV"); venv != "" && (fspath.Within(venv, root) ||
		view.shows(filepath.Join(venv, "bin"))) {
		view.setenv("VIRTUAL_ENV", venv)
	}
	for _, program := range m.Programs {
		view.addProgram(program)
	}
	for _, script := range m.Scripts {
		view.addScript(script)
	}
	var pins []pin
	var notes []string
	if !m.OnlyPrograms {
		view.addProjectVenvs(own, root, dir)
		view.addBrowsers()
		pins, notes = readPins(root, dir)
	}
	plan := Plan{Notes: append(notes, platformNotes(root, dir)...)}
	var pinned []string
	for _, pin := range pins {
		choice, note := m.choose(ctx, pin, others)
		if err := ctx.Err(); err != nil {
			return Plan{}, err
		}
		if note != "" {
			plan.Notes = append(plan.Notes, note)
		}
		if choice.Language != "" {
			plan.Languages = append(plan.Languages, choice)
			pinned = append(pinned, view.addChoice(choice)...)
		}
	}

	var path []string
	for _, entry := range slices.Concat(own, pinned, []string{m.installsFolder("bin")}, others,
		filepath.SplitList(sandbox.SystemPath)) {
		if !slices.Contains(path, entry) {
			path = append(path, entry)
		}
	}
	plan.Mounts, plan.Notes = append(view.mounts, view.covers...), append(plan.Notes, view.notes...)
	plan.Env = append(view.env,
		"PATH="+strings.Join(path, ":"),
		// The usual places for these lie in the read-only toolchains.
		"GOBIN="+m.installsFolder("bin"),
		"npm_config_prefix="+m.installsFolder(""),
		"CARGO_INSTALL_ROOT="+m.installsFolder(""),
	)
	return plan, nil
}

// installsFolder returns where `go install`, `npm install -g` and `cargo
// install` put programs inside: in the sandbox's own home.
func (m Machine) installsFolder(sub string) string {
	return filepath.Join(m.Home, ".installed", sub)
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}
