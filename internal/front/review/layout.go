package review

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/airlock/airlock/internal/front/review/highlight"
)

// A span is text that has been made visible, in one style.
type span struct {
	style highlight.Style
	text  string
}

// A row is one line of the screen.
type row []span

func (r row) width() (total int) {
	for _, s := range r {
		total += widthOf(s.text)
	}
	return total
}

func (r row) render(colour bool) string {
	var out strings.Builder
	for _, s := range r {
		if !colour {
			s.style = highlight.Plain
		}
		out.WriteString(s.style.Paint(strings.ReplaceAll(s.text, "\t", tab)))
	}
	return out.String()
}

const (
	tab = "    "
	// continued starts a row that holds more of the line above.
	continued = "↪"
)

// cells errs on the wide side, where terminals differ: a line that is wrapped
// too early hides nothing.
func cells(r rune) int {
	const firstEmoji = 0x1f000
	switch {
	case r == '\t':
		return len(tab)
	case r < utf8.RuneSelf:
		return 1
	case r >= firstEmoji:
		return 2
	}
	return max(ansi.StringWidth(string(r)), ansi.StringWidthWc(string(r)), 1)
}

func widthOf(text string) (total int) {
	for _, r := range text {
		total += cells(r)
	}
	return total
}

// fit returns the length of the longest start of text that fits.
func fit(text string, room int) int {
	for i, r := range text {
		if room -= cells(r); room < 0 {
			return i
		}
	}
	return len(text)
}

// shorten cuts the middle out of text, since a path's end says most.
func shorten(text string, room int) string {
	total := widthOf(text)
	if total <= room {
		return text
	}
	if room < 1 {
		return ""
	}
	head := text[:fit(text, room/3)]
	tail := text[fit(text, total-(room-widthOf(head)-1)):]
	if widthOf(head+tail) >= room { // the cut fell inside a wide character
		_, size := utf8.DecodeRuneInString(tail)
		tail = tail[size:]
	}
	return head + "…" + tail
}

// wrap yields the bounds of each row that text needs. All but the first leave
// room for [continued]. Cutting a long line off would let code hide beyond the
// window's edge.
func wrap(text string, columns int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		from, to := 0, fit(text, columns)
		for yield(from, to) && to < len(text) {
			from, to = to, to+fit(text[to:], columns-1)
		}
	}
}

// wrapped gives each span as many rows as it needs.
func wrapped(columns int, lines ...span) (rows []row) {
	for _, s := range lines {
		for from, to := range wrap(s.text, columns) {
			rows = append(rows, append(rowStart(from), span{s.style, s.text[from:to]}))
		}
	}
	return rows
}

func rowStart(offset int) row {
	if offset == 0 {
		return nil
	}
	return row{{highlight.Faint, continued}}
}
