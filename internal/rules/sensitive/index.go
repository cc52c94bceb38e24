package sensitive

import (
	"iter"
	"strings"
	"sync"
)

var (
	readIndex  = sync.OnceValue(func() *index { return newIndex(false) })
	writeIndex = sync.OnceValue(func() *index { return newIndex(true) })
)

// An index finds the patterns that match a path, in time that hardly grows with
// the table: the audit asks about nearly every string, and a copy about every file.
type index struct {
	all     []*pattern
	byFirst map[string][]*pattern // by their first part, without the anchor
	starred []*pattern            // those with a star in that part
}

// A pattern is one of a row's paths.
type pattern struct {
	*Row
	rank   int
	anchor string // "/", "~" or ""
	text   string // what follows the anchor
	first  string // the first part of that
	// prefix and suffix are what stands around a star in first, or all of it.
	prefix, suffix string
	atEnd          bool
}

func newIndex(writes bool) *index {
	x := &index{byFirst: map[string][]*pattern{}}
	for rank := range Table {
		row := &Table[rank]
		if row.Class.Writes() != writes {
			continue
		}
		for text := range strings.FieldsSeq(row.Paths) {
			p := &pattern{Row: row, rank: rank}
			if p.text, p.atEnd = strings.CutSuffix(text, "$"); text[0] == '/' || text[0] == '~' {
				p.anchor, p.text = text[:1], strings.TrimPrefix(p.text[1:], "/")
			}
			p.first, _, _ = strings.Cut(p.text, "/")
			p.prefix, p.suffix, _ = strings.Cut(p.first, "*")
			if x.all = append(x.all, p); strings.Contains(p.first, "*") {
				x.starred = append(x.starred, p)
			} else {
				x.byFirst[p.first] = append(x.byFirst[p.first], p)
			}
		}
	}
	return x
}

// matches yields each pattern that matches from some part of name on, whatever
// its anchor, with the text before that part.
func (x *index) matches(name string) iter.Seq2[*pattern, string] {
	return func(yield func(*pattern, string) bool) {
		for rest := name; rest != ""; {
			first, after, _ := strings.Cut(rest, "/")
			for _, candidates := range [...][]*pattern{x.byFirst[first], x.starred} {
				for _, p := range candidates {
					if first != "" && strings.HasSuffix(first, p.suffix) && strings.HasPrefix(first, p.prefix) &&
						p.starts(rest, fits) && !yield(p, name[:len(name)-len(rest)]) {
						return
					}
				}
			}
			rest = after
		}
	}
}

// starts reports whether name is the pattern's path or lies below it.
func (p *pattern) starts(name string, match func(part, wanted string) bool) bool {
	for rest := p.text; rest != ""; {
		var part, wanted string
		part, name, _ = strings.Cut(name, "/")
		if wanted, rest, _ = strings.Cut(rest, "/"); part == "" || !match(part, wanted) {
			return false
		}
	}
	return name == "" || !p.atEnd
}

// before reports whether p comes earlier in the table than other, which may be nil.
func (p *pattern) before(other *pattern) bool { return other == nil || p.rank < other.rank }

// fits reports whether one part of a path matches one part of a pattern.
func fits(part, wanted string) bool {
	prefix, suffix, starred := strings.Cut(wanted, "*")
	if !starred {
		return part == wanted
	}
	return strings.HasPrefix(part, prefix) && strings.HasSuffix(part[len(prefix):], suffix)
}

// fold writes a path as the table does. Some file systems ignore case.
func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", "_") }
