package replica

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/airlock/airlock/internal/core/sandbox/layout"
)

// PackagesAbove returns the node_modules folders in which Node looks for the
// dependencies of a package at dir, which has its links resolved.
func PackagesAbove(dir string) []string {
	var found []string
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		packages := filepath.Join(dir, "node_modules")
		if info, err := os.Lstat(packages); err == nil && info.IsDir() {
			found = append(slices.DeleteFunc(found, func(inner string) bool {
				return layout.Within(inner,
					packages)
			}), packages)
		}
	}
	return found
}

// Meanings returns the files or folders of the host that a command's word may
// name: the entry itself, which may be a link, and then what that leads to.
// The first word is looked up in PATH.
func Meanings(command []string, i int) []string {
	word := command[i]
	if found, err := exec.LookPath(word); i == 0 && err == nil {
		word = found
	}
	absolute, err := filepath.Abs(word)
	if err != nil || word == "" {
		return nil
	}
	target, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return nil
	}
	dir, _ := filepath.EvalSymlinks(filepath.Dir(absolute)) // it lies on the way to target
	return slices.Compact([]string{filepath.Join(dir, filepath.Base(absolute)), target})
}
