package checks

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// Globs are patterns for paths relative to the tree. A part of "**" stands for
// any number of folders, and every other part is as for [path.Match]. A final
// slash, or a folder's plain path, stands for all below that folder.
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
	names := strings.Split(name, "/")
	return slices.ContainsFunc(g, func(glob string) bool {
		return matchParts(globParts(glob), names) || strings.HasPrefix(name, strings.TrimPrefix(glob, "./")+"/")
	})
}

func globParts(glob string) []string {
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return strings.Split(strings.TrimPrefix(glob, "./"), "/")
}

// matchParts keeps the set of lengths that the parts so far can match, so that
// many "**" cost no more than one.
func matchParts(parts, names []string) bool {
	reached := make([]bool, len(names)+1)
	reached[0] = true
	for p, part := range parts {
		next := make([]bool, len(reached))
		for i := range next {
			if part == "**" {
				last := p == len(parts)-1 // src/** is what is in src, and not src
				next[i] = reached[i] && !last || i > 0 && (next[i-1] || reached[i-1])
			} else if i > 0 && reached[i-1] {
				next[i], _ = path.Match(part, names[i-1]) // Check reports a bad pattern
			}
		}
		reached = next
	}
	return reached[len(names)]
}
