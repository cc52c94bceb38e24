package run

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
)

// An exclusion holds the patterns of one settings file, which count from its
// folder. A project's can therefore bring back nothing that the user's leave out.
type exclusion struct {
	folder string // in the project; "." is its root
	rules  gitfile.Rules
}

type exclusions []exclusion

// add takes patterns that are written as in .gitignore.
func (e *exclusions) add(folder string, patterns []string) error {
	var rules gitfile.Rules
	for _, pattern := range patterns {
		text := pattern
		if rest, ok := strings.CutPrefix(text, "./"); ok {
			text = "/" + rest
		}
		if strings.HasPrefix(text, "#") {
			text = `\` + text
		}
		parsed := gitfile.ParseIgnore([]byte(text))
		parts := strings.Split(strings.Trim(text, "/"), "/")
		switch {
		case len(parsed) != 1 || parts[0] == "~" ||
			slices.ContainsFunc(parts, func(part string) bool { return strings.Trim(part, ".") == "" }):
			return hint.Wrap(fmt.Errorf("cannot exclude %.300q, which is no pattern for paths below the "+
				"project's root", pattern),
				"write it as in .gitignore, like config/production.yml or *.secret")
		case strings.Contains(text, "{") && strings.Contains(text, ","):
			return hint.Wrap(fmt.Errorf("cannot exclude %q, because git's patterns have no braces", pattern),
				"write one pattern for each name")
		case filepath.IsAbs(pattern) && len(parts) > 1 && isOnHost(parts[:2]):
			return hint.Wrap(fmt.Errorf("cannot exclude %q, because patterns count from the project's root", pattern),
				"leave out the project's own path, or start the pattern with ./")
		}
		rules = append(rules, parsed...)
	}
	if len(rules) > 0 {
		*e = append(*e, exclusion{folder, rules})
	}
	return nil
}

func isOnHost(parts []string) bool {
	_, err := os.Lstat("/" + path.Join(parts...))
	return err == nil
}

// match judges a name in the project, but not the folders above it.
func (e exclusions) match(name string, isFolder bool) bool {
	return slices.ContainsFunc(e, func(from exclusion) bool {
		rest, inside := strings.CutPrefix(name, from.folder+"/")
		excluded, _ := from.rules.Match(rest, isFolder)
		return excluded && (inside || from.folder == ".")
	})
}

// covers reports whether a file is left out, by itself or with a folder.
func (e exclusions) covers(file string) bool {
	for name := file; name != "."; name = path.Dir(name) {
		if e.match(name, name != file) {
			return true
		}
	}
	return false
}
