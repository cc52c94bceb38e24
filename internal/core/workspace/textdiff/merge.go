package textdiff

import (
	"cmp"
	"slices"
	"strings"
)

// A side is one party's version of the base, and its edits not yet merged.
type side struct {
	lines []string
	edits []edit
	shift int // lines gained by the edits already merged
}

// take merges the side's edits that start at or before *end, extends *end over
// them, and reports whether there were any.
func (s *side) take(end *int) bool {
	took := false
	for len(s.edits) > 0 && s.edits[0].start <= *end {
		e := s.edits[0]
		*end = max(*end, e.end)
		s.shift, s.edits, took = e.newEnd-e.end, s.edits[1:], true
	}
	return took
}

func (s *side) next(otherwise int) int {
	if len(s.edits) == 0 {
		return otherwise
	}
	return s.edits[0].start
}

// Merge returns base with the changes of both ours and theirs. As in git, two
// different changes conflict if they overlap or touch. Both are then kept,
// between git's markers, and conflict is the number of the line in ours at which
// the first begins. Without any it is 0.
func Merge(base, ours, theirs []string) (merged string, conflict int) {
	a, b := side{lines: ours, edits: edits(base, ours)}, side{lines: theirs, edits: edits(base, theirs)}
	var out []string
	at := 0
	for len(a.edits)+len(b.edits) > 0 {
		start := min(a.next(len(base)), b.next(len(base)))
		end, aStart, bStart := start, start+a.shift, start+b.shift
		var aChanged, bChanged bool
		for {
			aTook, bTook := a.take(&end), b.take(&end)
			if !aTook && !bTook {
				break
			}
			aChanged, bChanged = aChanged || aTook, bChanged || bTook
		}
		aLines, bLines := a.lines[aStart:end+a.shift], b.lines[bStart:end+b.shift]
		if aChanged && bChanged && !slices.Equal(aLines, bLines) {
			aLines, conflict = marked(aLines, bLines), cmp.Or(conflict, aStart+1)
		} else if !aChanged {
			aLines = bLines
		}
		out = append(append(out, base[at:start]...), aLines...)
		at = end
	}
	return strings.Join(append(out, base[at:]...), ""), conflict
}

// marked returns both sides of a conflict, between markers with their line ends.
func marked(ours, theirs []string) []string {
	end := "\n"
	if both := slices.Concat(ours, theirs); strings.HasSuffix(both[0], "\r\n") {
		end = "\r\n"
	}
	whole := func(lines []string) string {
		text := strings.Join(lines, "")
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += end
		}
		return text
	}
	return []string{"<<<<<<< yours" + end, whole(ours), "=======" + end, whole(theirs), ">>>>>>> the run's" + end}
}
