package highlight

import (
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/airlock/airlock/internal/core/workspace"
)

// An edit is removed lines and the added ones that took their place.
type edit struct{ removed, added []line }

// findEdits links the lines that are worth comparing by words. Equal numbers of
// removed and added lines are compared in pairs.
func findEdits(lines []line) {
	for len(lines) > 0 {
		removed, rest := cutRun(lines, workspace.LineRemoved)
		added, rest := cutRun(rest, workspace.LineAdded)
		switch {
		case len(removed)+len(added) == 0:
			rest = rest[1:]
		case len(removed) == len(added):
			for i := range removed {
				link(removed[i:i+1], added[i:i+1])
			}
		case len(removed) > 0 && len(added) > 0 && len(removed)+len(added) <= maxRewrite:
			link(removed, added)
		}
		lines = rest
	}
}

// cutRun takes off the first lines that are of one kind, and a note behind them
// that their last has no line end.
func cutRun(lines []line, kind workspace.LineKind) (run, rest []line) {
	count := 0
	for count < len(lines) && lines[count].kind == kind {
		count++
	}
	if count > 0 && count < len(lines) && lines[count].kind == workspace.LineNote {
		return lines[:count], lines[count+1:]
	}
	return lines[:count], lines[count:]
}

func link(removed, added []line) {
	tooLong := func(l line) bool { return len(l.text) > maxLine }
	if slices.ContainsFunc(removed, tooLong) || slices.ContainsFunc(added, tooLong) {
		return
	}
	e := &edit{removed, added}
	for i := range removed {
		removed[i].edit = e
	}
	for i := range added {
		added[i].edit = e
	}
}

// A side is the removed or the added lines of an edit, as words.
type side struct {
	words []string
	// styles has those of each word, or nil if its line is not coloured yet.
	styles [][]Style
}

// markWords marks nothing in lines that have little in common, where the marks
// would only be noise.
func (e *edit) markWords() {
	old, now := splitWords(e.removed), splitWords(e.added)
	diffs := lcs.DiffLines(old.words, now.words)
	kept := ink(old.words)
	for _, d := range diffs {
		kept -= ink(old.words[d.Start:d.End])
	}
	if kept == 0 || 2*kept < min(ink(old.words), ink(now.words)) {
		return
	}
	for _, d := range diffs {
		for _, styles := range old.styles[d.Start:d.End] {
			fill(styles, Red|Reverse)
		}
		for _, styles := range now.styles[d.ReplStart:d.ReplEnd] {
			fill(styles, Green|Reverse)
		}
	}
}

// ink counts the bytes of words that are not blank.
func ink(words []string) (total int) {
	for _, word := range words {
		total += len(strings.TrimSpace(word))
	}
	return total
}

// splitWords makes a word of each name or number, and of every other character.
func splitWords(lines []line) (s side) {
	for _, l := range lines {
		for start := 1; start < len(l.text); {
			end := start + wordLength(l.text[start:])
			var styles []Style
			if l.styles != nil {
				styles = l.styles[start:end]
			}
			s.words, s.styles = append(s.words, l.text[start:end]), append(s.styles, styles)
			start = end
		}
		s.words, s.styles = append(s.words, "\n"), append(s.styles, nil)
	}
	return s
}

func wordLength(text string) int {
	inName := false
	for i, r := range text {
		isName := r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		if i > 0 && (!inName || !isName) {
			return i
		}
		inName = isName
	}
	return len(text)
}
