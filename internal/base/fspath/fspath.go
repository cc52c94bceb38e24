// Package fspath compares the paths of files.
package fspath

import (
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. It goes by their text
// alone, so both should be clean, and resolved if links matter.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || strings.HasSuffix(dir, "/"))
}

// Resolved returns path with its links followed, or as it is if it leads nowhere.
func Resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
