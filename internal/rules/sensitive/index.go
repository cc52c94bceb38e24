package sensitive

import (
	"path"
	"strings"
	"sync"
)

var (
	readIndex  = sync.OnceValue(func() *index { return newIndex(readRows[:]) })
	writeIndex = sync.OnceValue(func() *index { return newIndex(writeRows[:]) })
)

// An index finds the first row that matches a path, in time that does not grow
// with the number of rows: the analysis asks about nearly every string.
type index struct {
	all     []fragment
	byFirst map[string][]fragment // by their first component
}

type fragment struct {
	text  string
	atEnd bool
	rank  int
	File
}

func newIndex(rows []row) *index {
	x := &index{byFirst: map[string][]fragment{}}
	for rank, row := range rows {
		for text := range strings.FieldsSeq(row.fragments) {
			text, atEnd := strings.CutSuffix(text, "$")
			first, _, _ := strings.Cut(text, "/")
			f := fragment{text, atEnd, rank, row.File}
			x.all, x.byFirst[first] = append(x.all, f), append(x.byFirst[first], f)
		}
	}
	return x
}

func (x *index) find(name string) File {
	best := fragment{rank: len(x.all)}
	for rest := name; rest != ""; {
		first, after, _ := strings.Cut(rest, "/")
		for _, f := range x.byFirst[first] {
			if tail, ok := strings.CutPrefix(rest, f.text); ok && f.rank < best.rank && (tail == "" || tail[0] == '/' && !f.atEnd) {
				best = f
			}
		}
		rest = after
	}
	if strings.HasPrefix(name, "~/.") && strings.ContainsAny(name, "*?["+Unknown) {
		for _, f := range x.all {
			if f.rank < best.rank && globReaches(name, f.text) {
				best = f
			}
		}
	}
	return best.File
}

// globReaches reports whether a pattern such as ~/.ss*/id_* matches a fragment
// in the home folder.
func globReaches(pattern, fragment string) bool {
	want := strings.Split(strings.TrimPrefix(fragment, "~/"), "/")
	have := strings.Split(strings.TrimPrefix(pattern, "~/"), "/")
	if len(have) < len(want) || len(have[0]) < 3 || strings.Contains(have[0], Unknown) {
		return false
	}
	for i := range want {
		if strings.Contains(have[i], Unknown) && want[0] != ".aws" {
			return false // other folders hold much that is not sensitive
		}
		if ok, _ := path.Match(strings.ReplaceAll(have[i], Unknown, "*"), want[i]); !ok {
			return false
		}
	}
	return true
}
