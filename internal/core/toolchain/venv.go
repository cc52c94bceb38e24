package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/fspath"
)

// pythonMark is the file by which Python itself finds its prefix.
const pythonMark = "lib/python3*/os.py"

// venvPatterns find a project's virtual environments, whatever they are called.
var venvPatterns = []string{"*/pyvenv.cfg", "*/.venv/pyvenv.cfg", "*/venv/pyvenv.cfg", ".[tn]ox*/*/pyvenv.cfg"}

// addProjectVenvs shows the Pythons on which the virtual environments in the
// project stand: those in the given folders, and any that is on PATH.
func (v *view) addProjectVenvs(path []string, folders ...string) {
	for _, folder := range slices.Compact(folders) {
		for _, config := range matches(folder, venvPatterns) {
			v.addVenvBase(filepath.Dir(config))
		}
	}
	for _, bin := range path {
		v.addVenvBase(filepath.Dir(bin))
	}
}

// addVenvBase shows the Python on which a virtual environment stands. A project
// chooses where its own points, so that counts only if a Python is installed there.
func (v *view) addVenvBase(venv string) {
	for _, name := range []string{"bin/python", "bin/python3"} {
		link := filepath.Join(venv, name)
		if program := fspath.Resolved(link); program != link && isPython(filepath.Dir(program)) {
			v.follow(link)
		}
	}
	// One that was made with --copies has no link.
	config := readRegular(filepath.Join(venv, "pyvenv.cfg"), maxPinFile)
	for line := range strings.Lines(string(config)) {
		key, bin, _ := strings.Cut(line, "=")
		if bin = filepath.Clean(strings.TrimSpace(bin)); strings.TrimSpace(key) == "home" && isPython(bin) {
			v.addLayout(bin)
		}
	}
}

func isPython(bin string) bool {
	return filepath.IsAbs(bin) && filepath.Base(bin) == "bin" &&
		len(matches(filepath.Dir(bin), []string{pythonMark})) > 0
}
