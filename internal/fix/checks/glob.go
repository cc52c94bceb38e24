package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/airlock/airlock/internal/base/hint"
)

// Globs are patterns for paths relative to the tree. A part of "**" stands for
// any number of folders, and every other part is as for [path.Match] or a shell.
// A final slash, or a folder's plain path, stands for all below that folder.
type Globs []string

// Check reports a pattern that could match nothing.
func (g Globs) Check() error {
	for _, glob := range g {
		parts := globParts(glob)
		unfit := func(part string) bool {
			_, err := path.Match(part, "")
			return err != nil || part == "" || part == "." || part == ".."
		}
		if len(parts) > maxGlobParts || slices.ContainsFunc(parts, unfit) {
			return hint.Wrap(fmt.Errorf("%q is not a pattern for paths inside the tree", glob),
				"write it like src/** or *.go, with at most %d parts", maxGlobParts)
		}
	}
	return nil
}

// Match reports whether any pattern matches the clean path name.
func (g Globs) Match(name string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		return doublestar.MatchUnvalidated(forDoublestar(glob), name) ||
			strings.HasPrefix(name, strings.TrimPrefix(glob, "./")+"/")
	})
}

func globParts(glob string) []string {
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return strings.Split(strings.TrimPrefix(glob, "./"), "/")
}

// dialect keeps braces from meaning alternatives, since folders of templates
// have them in their names, and a negated class from matching a slash.
var dialect = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\[`, `\[`, `{`, `\{`, `[^`, `[^/`, `[!`, `[^/`)

func forDoublestar(glob string) string {
	parts := globParts(dialect.Replace(glob))
	if parts[len(parts)-1] == "**" {
		parts = append(parts, "*") // src/** is what is in src, and not src
	}
	return strings.Join(parts, "/")
}
