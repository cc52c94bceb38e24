package frozen

import (
	"bytes"
	_ "embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/fix/suite"
)

//go:embed python_needs.py
var askBackend string

// testGroups are the extras, groups and lists that hold what tests need.
var testGroups = [...]string{"test", "tests", "testing", "dev"}

// requirementLists are where projects keep lists for pip.
var requirementLists = [...]string{"*requirements*.txt", "requirements/*.txt"}

// pipSteps installs what the project needs, and never the project itself.
func pipSteps(project fs.FS) (steps []installation) {
	var lists, hashed []string
	for _, list := range (recipe{manifests: requirementLists[:]}).found(project) {
		purpose := strings.Trim(strings.Replace(strings.TrimSuffix(list, ".txt"), "requirements", "", 1), "-_./")
		switch {
		case !slices.Contains([]string{"", "base", "common"}, purpose) && !slices.Contains(testGroups[:], purpose):
		case bytes.Contains(readManifest(project, list), []byte("--hash")):
			hashed = append(hashed, "-r", list)
		default:
			lists = append(lists, "-r", list)
		}
	}
	members := pythonMembers(project)
	wanted := members.requirements()
	pip := []string{
		"python3", "-m", "pip", "install", "--no-input", "--no-cache-dir", "--disable-pip-version-check",
		"--retries=1", "--upgrade", "--target", path.Join(depsDir, "python"),
	}
	var ask []string
	if members[0].leavesItToBackend(project) {
		ask = []string{"python3", "-c", askBackend, strings.Join(testGroups[:], ",")}
	}
	if len(ask)+len(lists)+len(wanted) > 0 {
		steps = append(steps, locked(project, slices.Concat(ask, pip, lists), slices.Concat([]string{"--"}, wanted)))
	}
	// Given one hash, pip wants one for everything. These come last, so their versions win.
	if hashed != nil {
		steps = append(steps, installation{argv: slices.Concat(pip, hashed, []string{"--"}), once: true})
	}
	// Many projects name their runner only to tox, or to their CI.
	if suite.UsesPytest(project) {
		script := `python3 -c 'import pytest' 2>/dev/null || exec "$@"`
		steps = append(steps, installation{argv: slices.Concat([]string{"sh", "-c", script, "sh"}, pip,
			[]string{"pytest"}), once: true})
	}
	return steps
}

// leavesItToBackend reports whether only the build backend knows some of the dependencies.
func (p pyproject) leavesItToBackend(project fs.FS) bool {
	setup := slices.Concat(readManifest(project, "setup.py"), readManifest(project, "setup.cfg"))
	return bytes.Contains(setup, []byte("install_requires")) || bytes.Contains(setup, []byte("extras_require")) ||
		slices.Contains(p.Project.Dynamic, "dependencies") ||
		slices.Contains(p.Project.Dynamic, "optional-dependencies") ||
		p.Tool.Poetry.hasBackend()
}

// pythonLayout puts the tree first, since the host or a registry may have another version of it.
func pythonLayout(root string, project fs.FS) []string {
	var dirs []string
	for _, member := range pythonMembers(project) {
		dirs = append(dirs, path.Join(root, member.dir), path.Join(root, member.dir, "src"))
	}
	return []string{"PYTHONPATH=" + strings.Join(dirs, ":") + ":" + depsDir + "/python"}
}
