package toolchain

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// systemFolders are shown by every sandbox already.
var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32"}

// ownFolders are made afresh in every sandbox, and nothing is put in them.
var ownFolders = []string{"/proc", "/sys", "/dev", "/etc"}

// A view collects what a sandbox is shown of the host.
type view struct {
	Machine
	// closed folders are never shown, in whole or in part; broad ones never in
	// whole. Both have their links resolved.
	closed, broad []string
	looked        map[string]bool
	mounts        []sandbox.Mount
	covers        []sandbox.Mount // stand-ins, which come after the mounts
	env, notes    []string
}

func newView(m Machine) *view {
	v := &view{Machine: m, looked: make(map[string]bool)}
	for _, dir := range append([]string{m.State}, m.Private...) {
		v.closed = append(v.closed, fspath.Resolved(dir))
	}
	v.broad = append([]string{fspath.Resolved(m.Home), m.Home, "/tmp", "/var/tmp", "/run"}, v.closed...)
	return v
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return fspath.Within(path, dir) })
}

func (v *view) tooBroad(path string) bool {
	return slices.ContainsFunc(v.broad, func(dir string) bool { return fspath.Within(dir, path) })
}

func (v *view) shows(path string) bool {
	return withinAny(path, systemFolders) || slices.ContainsFunc(v.mounts, func(m sandbox.Mount) bool {
		return m.Access == sandbox.ReadOnly && fspath.Within(path, m.Target)
	})
}

// show puts what path leads to at path, unless that would reveal too much.
// Every read-only mount of the user's files passes through here.
func (v *view) show(path string) bool {
	if v.shows(path) {
		return true
	}
	source, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	for _, p := range []string{path, source} {
		if v.tooBroad(p) || withinAny(p, v.closed) || withinAny(p, ownFolders) {
			return false
		}
	}
	v.mounts = slices.DeleteFunc(v.mounts, func(m sandbox.Mount) bool {
		return m.Access == sandbox.ReadOnly && fspath.Within(m.Target, path)
	})
	v.mounts = append(v.mounts, sandbox.Mount{Source: source, Target: path})
	return true
}

// at matches the mounts with this target.
func at(target string) func(sandbox.Mount) bool {
	return func(m sandbox.Mount) bool { return m.Target == target }
}

func (v *view) hide(path string) {
	if i := slices.IndexFunc(v.mounts, at(path)); i < 0 || v.mounts[i].Access != sandbox.Hidden {
		v.mounts = append(v.mounts, sandbox.Mount{Target: path, Access: sandbox.Hidden})
	}
}

func (v *view) setenv(name, value string) {
	if !slices.ContainsFunc(v.env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
		v.env = append(v.env, name+"="+value)
	}
}

// addFolder shows a folder of programs with what they need, and reports
// whether it is worth a place on PATH.
func (v *view) addFolder(dir string) bool {
	if useful, seen := v.looked[dir]; seen {
		return useful
	}
	v.looked[dir] = true // links may lead back here
	switch {
	case dir == "/usr/local/bin", dir == "/usr/local/sbin": // the system folders where people put their own
		entries, _ := os.ReadDir(dir)
		v.followAll(dir, entries)
		v.screen(dir)
	case withinAny(dir, systemFolders):
	default:
		v.looked[dir] = v.addLayout(dir) || v.addPlain(dir)
	}
	return v.looked[dir]
}

// addPlain shows the programs in a folder of unknown kind, and nothing else in it.
func (v *view) addPlain(dir string) bool {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false
	}
	var programs []fs.DirEntry
	var clutter []string
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case isProgram(path):
			programs = append(programs, entry)
		case entry.Type()&fs.ModeSymlink == 0 && !isHelper(entry): // a link shows nothing by itself
			clutter = append(clutter, path)
		}
	}
	if len(programs) == 0 {
		return false
	}
	if v.addInstallation(dir); v.shows(dir) {
		v.screen(dir)
		v.followAll(dir, programs)
		return true
	}
	if len(clutter) <= maxCovered && v.show(dir) {
		for _, path := range clutter {
			v.hide(path)
		}
		v.screen(dir)
		v.followAll(dir, programs)
		return true
	}
	if len(programs) > maxSingles {
		v.notes = append(v.notes,
			fmt.Sprintf("%q is on PATH but holds more than programs, so only its first %d are shown inside\nhint: "+
				"--mount shows all of a folder", dir, maxSingles))
		programs = programs[:maxSingles]
	}
	shown := false
	for _, program := range programs {
		shown = v.showProgram(filepath.Join(dir, program.Name())) || shown
	}
	return shown
}

// showProgram is show for a file that may be a script with a secret.
func (v *view) showProgram(path string) bool {
	if !v.show(path) {
		return false
	}
	// A link in a folder that is shown stays a link, and its target is looked at in turn.
	isCopy := slices.ContainsFunc(v.mounts, at(path))
	if _, err := os.Readlink(path); (isCopy || err != nil) && holdsSecret(path) {
		v.withhold(path)
	}
	return true
}

// addProgram shows one program, and none of its neighbours.
func (v *view) addProgram(path string) {
	if target := fspath.Resolved(path); isProgram(target) && v.show(path) && target != path {
		v.follow(path)
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 &&
		!strings.HasPrefix(filepath.Base(path), ".")
}

// isHelper reports whether a file is code that a program beside it may load.
// Shell and Python files are not on the list: people keep their keys in those.
func isHelper(entry fs.DirEntry) bool {
	return entry.Type().IsRegular() && slices.Contains([]string{".so", ".jar", ".node", ".wasm"},
		filepath.Ext(entry.Name()))
}

func (v *view) followAll(dir string, entries []fs.DirEntry) {
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Type()&fs.ModeSymlink != 0 && isProgram(path) {
			v.follow(path)
		}
	}
}

// follow shows what a link to a program leads to, hop by hop.
func (v *view) follow(link string) {
	for range maxHops {
		target, err := os.Readlink(link)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		link = filepath.Clean(target)
		if v.shows(link) {
			if !withinAny(link, systemFolders) && !strings.Contains(link, "/node_modules/") {
				v.showProgram(link)
			}
			continue
		}
		// A Node program needs the packages around it.
		if before, _, found := strings.Cut(link, "/node_modules/"); found && v.show(before+"/node_modules") {
			continue
		}
		if !v.addLayout(filepath.Dir(link)) {
			v.addInstallation(filepath.Dir(link))
			v.showProgram(link)
		}
	}
}
