package textdiff

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// contextLines is how many unchanged lines surround a change, as in git.
const contextLines = 3

// hunks yields the edits that a unified diff shows together.
func hunks(old, now []string) iter.Seq[[]edit] {
	return func(yield func([]edit) bool) {
		for rest := edits(old, now); len(rest) > 0; {
			count := 1
			for count < len(rest) && rest[count].start-rest[count-1].end <= 2*contextLines {
				count++
			}
			if !yield(rest[:count]) {
				return
			}
			rest = rest[count:]
		}
	}
}

// Unified yields the hunks of a unified diff, a line at a time, without line ends.
func Unified(old, now []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for edits := range hunks(old, now) {
			if !hunk(old, now, edits, yield) {
				return
			}
		}
	}
}

// Pick returns old with only some hunks of [Unified], counted from 1, and how
// many hunks there are.
func Pick(old, now []string, numbers []int) (picked []string, total int) {
	at := 0
	for edits := range hunks(old, now) {
		if total++; !slices.Contains(numbers, total) {
			continue
		}
		for _, e := range edits {
			picked, at = append(append(picked, old[at:e.start]...), now[e.newStart:e.newEnd]...), e.end
		}
	}
	return append(picked, old[at:]...), total
}

func hunk(old, now []string, edits []edit, yield func(string) bool) bool {
	emit := func(mark string, lines []string) bool {
		for _, line := range lines {
			text, ended := strings.CutSuffix(line, "\n")
			if !yield(mark+text) || !ended && !yield(`\ No newline at end of file`) {
				return false
			}
		}
		return true
	}
	first, last := edits[0], edits[len(edits)-1]
	before, after := min(contextLines, first.start), min(contextLines, len(old)-last.end)
	oldSpan, newSpan := span(first.start-before, last.end+after), span(first.newStart-before, last.newEnd+after)
	if !yield(fmt.Sprintf("@@ -%s +%s @@", oldSpan, newSpan)) {
		return false
	}
	at := first.start - before
	for _, e := range edits {
		if !emit(" ", old[at:e.start]) || !emit("-", old[e.start:e.end]) || !emit("+", now[e.newStart:e.newEnd]) {
			return false
		}
		at = e.end
	}
	return emit(" ", old[at:at+after])
}

func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}
