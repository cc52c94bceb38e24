package frozen

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// pythonLocks are the lock files of uv, Poetry, PDM and PEP 751. The first that is there counts.
var pythonLocks = [...]string{"uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"}

// constraintsPath is where pip finds the locked versions.
const (
	constraintsPath = "/tmp/.airlock/locked-versions.txt"
	constraintsFlag = "--constraint=" + constraintsPath
)

// pin matches what the public registry can have, which a version with a + is not.
var pin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9-]*==[0-9][0-9a-z.!]*$`) })

// lockedVersions returns a lock file as constraints for pip. A package that is
// locked at several versions, for several Pythons or systems, is left to pip.
func lockedVersions(project fs.FS) (constraints []byte) {
	locks := recipe{manifests: pythonLocks[:]}.found(project)
	if len(locks) == 0 {
		return nil
	}
	var lock struct {
		Package, Packages []struct{ Name, Version string }
	}
	_ = textfile.UnmarshalTOML(readManifest(project, locks[0]), &lock)
	versions := map[string]string{}
	for _, each := range slices.Concat(lock.Package, lock.Packages) {
		name := normalName(each.Name)
		if other, seen := versions[name]; seen && other != each.Version {
			each.Version = ""
		}
		versions[name] = each.Version
	}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		if line := name + "==" + versions[name]; pin().MatchString(line) {
			constraints = append(constraints, line+"\n"...)
		}
	}
	return constraints
}

// locked holds a pip command to the project's lock file, unless that proves to be out of date.
func locked(project fs.FS, options, operands []string) installation {
	free, versions := slices.Concat(options, operands), lockedVersions(project)
	if versions == nil {
		return installation{argv: free, once: true}
	}
	return installation{
		argv:  slices.Concat(options, []string{constraintsFlag}, operands),
		files: []sandbox.File{{Path: constraintsPath, Mode: 0o644, Data: versions}},
		once:  true,
		instead: func(out Output) ([]string, string) {
			if !strings.Contains(out.Stderr, "ResolutionImpossible") {
				return nil, ""
			}
			return free, hint.Text(hint.New("the lock file's versions cannot be installed, so it is ignored",
				"bring it up to date, or remove it"))
		},
	}
}
