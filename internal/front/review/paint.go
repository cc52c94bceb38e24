package review

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// A style is the parameter of an SGR sequence.
type style string

const (
	plain   style = ""
	bold    style = "1"
	dim     style = "2"
	reverse style = "7"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	cyan    style = "36"
)

// A span is text that has been made visible, in one style.
type span struct {
	style style
	text  string
}

// A line is one row of the screen.
type line []span

func (l line) width() (total int) {
	for _, s := range l {
		total += widthOf(s.text)
	}
	return total
}

// paint returns what makes a terminal show the rows.
func paint(rows []line, columns int, colour bool) string {
	var out strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&out, "\x1b[%d;1H\x1b[2K", i+1)
		room := columns
		for _, s := range row {
			text, _ := cut(s.text, room)
			room -= widthOf(text)
			if colour && s.style != plain {
				text = "\x1b[" + string(s.style) + "m" + text + "\x1b[0m"
			}
			out.WriteString(text)
		}
	}
	return out.String()
}

// cells errs on the wide side, where terminals differ: a line that is wrapped
// too early hides nothing.
func cells(r rune) int {
	const firstEmoji = 0x1f000
	if r < utf8.RuneSelf {
		return 1
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth || r >= firstEmoji {
		return 2
	}
	return 1
}

func widthOf(text string) (total int) {
	for _, r := range text {
		total += cells(r)
	}
	return total
}

// cut splits text after the last character that fits.
func cut(text string, room int) (head, rest string) {
	for i, r := range text {
		if room -= cells(r); room < 0 {
			return text[:i], text[i:]
		}
	}
	return text, ""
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
	head, _ := cut(text, room/3)
	_, tail := cut(text, total-(room-widthOf(head)-1))
	if widthOf(head+tail) >= room { // the cut fell inside a wide character
		_, size := utf8.DecodeRuneInString(tail)
		tail = tail[size:]
	}
	return head + "…" + tail
}

// wrap gives each span as many rows as it needs. Cutting a long line off would
// let code hide beyond the window's edge.
func wrap(text []span, columns int) []line {
	const continued = "↪"
	rows := make([]line, 0, len(text))
	for _, s := range text {
		head, rest := cut(s.text, columns)
		rows = append(rows, line{{s.style, head}})
		for rest != "" {
			head, rest = cut(rest, columns-1)
			rows = append(rows, line{{dim, continued}, {s.style, head}})
		}
	}
	return rows
}
