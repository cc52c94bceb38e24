// Package gitfile reads the few files of git's that Airlock must understand
// without running git: ignore rules, configs and the links between its folders.
// Any of them may be hostile. What cannot be parsed is left out.
package gitfile

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// FirstLine returns the first line of data without the space around it.
func FirstLine(data []byte) string {
	line, _, _ := bytes.Cut(data, []byte("\n"))
	return string(bytes.TrimSpace(line))
}

// LinkTarget returns the folder that a .git file points to.
func LinkTarget(data []byte) (string, bool) {
	target, ok := strings.CutPrefix(FirstLine(data), "gitdir: ")
	return target, ok && target != ""
}

// IsObjectName reports whether s is a whole SHA-1 or SHA-256 name.
func IsObjectName(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// IsHead reports whether git would accept data, or a link to it, as a HEAD.
func IsHead(data []byte) bool {
	text := string(data)
	return strings.HasPrefix(text, "ref:") || strings.HasPrefix(text, "refs/") ||
		len(text) >= 40 && IsObjectName(strings.ToLower(text[:40]))
}

// IsRefName reports whether git-check-ref-format(1) accepts a full ref name.
func IsRefName(ref string) bool {
	if !strings.HasPrefix(ref, "refs/") || strings.HasSuffix(ref, ".") || strings.Contains(ref, "..") ||
		strings.Contains(ref, "@{") {
		return false
	}
	if strings.ContainsFunc(ref, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", r) }) {
		return false
	}
	return !slices.ContainsFunc(strings.Split(ref, "/"), func(part string) bool {
		return part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock")
	})
}

// IsSetting reports whether a name inside a git folder decides what git does,
// as opposed to being what git keeps: objects, refs, logs and work in progress.
func IsSetting(name string) bool {
	parts := strings.Split(name, "/")
	if slices.Contains(parts, "refs") && !slices.Contains(parts[:slices.Index(parts, "refs")], "hooks") {
		return false // a branch may have any name
	}
	if slices.Contains(parts, "hooks") {
		return !strings.HasSuffix(name, ".sample") && path.Base(name) != "hooks"
	}
	for _, setting := range []string{
		"config", "config.worktree", "info/attributes", "info/grafts", "objects/info/alternates",
	} {
		if name == setting || strings.HasSuffix(name, "/"+setting) {
			return true
		}
	}
	return name == "commondir"
}
