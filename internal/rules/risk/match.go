package risk

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// OfPath returns the flags that a slash-separated path earns by its name, at
// any depth and in any spelling that some file system takes for the same.
// holdsMore says that it is a folder, or a link that may stand for one.
func OfPath(name string, holdsMore bool) []Flag {
	parts, index := strings.Split(Fold(name), "/"), patterns()
	var matched []int
	for i, part := range parts {
		if part == "" {
			continue
		}
		for _, candidates := range [...][]*pattern{index.byStart[part[0]], index.byEnd[part[len(part)-1]]} {
			for _, p := range candidates {
				if p.matches(parts[i:], holdsMore) {
					matched = append(matched, p.rule)
				}
			}
		}
	}
	slices.Sort(matched)
	var flags []Flag
	for _, i := range matched {
		r := rules[i]
		if !slices.ContainsFunc(flags, func(f Flag) bool {
			return f.Name == r.flag ||
				f.Name == GitHook && r.flag == Git
		}) {
			flags = append(flags, Flag{r.flag, r.reason})
		}
	}
	return flags
}

// A pattern is one of a rule's, taken apart.
type pattern struct {
	rule     int
	parts    []string
	isFolder bool
}

// A patternIndex finds the few patterns that may begin at a name, since every
// file of an installed dependency is looked up.
type patternIndex struct {
	// The key is the first byte of a pattern's first part, or its last byte if the first is a star.
	byStart, byEnd [256][]*pattern
}

var patterns = sync.OnceValue(func() *patternIndex {
	index := new(patternIndex)
	for i, r := range rules {
		for _, text := range r.patterns {
			text, isFolder := strings.CutSuffix(text, "/")
			p := &pattern{i, strings.Split(text, "/"), isFolder}
			head := p.parts[0]
			bucket := &index.byStart[head[0]]
			if head[0] == '*' {
				bucket = &index.byEnd[head[len(head)-1]]
			}
			*bucket = append(*bucket, p)
		}
	}
	return index
})

// matches reports whether the pattern begins at the first of a path's remaining parts.
func (p *pattern) matches(parts []string, holdsMore bool) bool {
	head, below := p.parts[0], len(parts)-len(p.parts)
	switch hidden := head[0] == '.'; {
	case below < 0: // a link can stand for the first folder of a longer pattern
		return holdsMore && hidden && head != ".git" && len(parts) == 1 && parts[0] == head
	case below > 0 && !p.isFolder:
		return false
	case below == 0 && p.isFolder && !holdsMore && !hidden: // a plain file may share the name of such a folder
		return false
	}
	return slices.EqualFunc(p.parts, parts[:len(p.parts)], matchPart)
}

func matchPart(want, part string) bool {
	start, _, hasStar := strings.Cut(want, "*")
	if !hasStar || !strings.HasPrefix(part, start) {
		return want == part
	}
	ok, _ := path.Match(want, part) // the patterns are constants, and tested
	return ok
}
