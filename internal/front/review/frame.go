package review

import (
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/rules/risk"
)

// The screen is a heading, the list, a rule, the detail and a line of keys.
const (
	fixedRows = 3
	minWidth  = 30
	minHeight = fixedRows + 3
)

func (s *screen) listRows() int { return min(len(s.items), max((s.height-fixedRows)*2/5, 1)) }

func (s *screen) detailRows() int { return s.height - fixedRows - s.listRows() }

// frame returns the screen's rows, from the top.
func (s *screen) frame() []line {
	if s.width < minWidth || s.height < minHeight {
		return append([]line{{{plain, "Window too small."}}}, make([]line, s.height-1)...)
	}
	rows := []line{s.heading()}
	s.top = min(max(s.top, s.cursor-s.listRows()+1), s.cursor, len(s.items)-s.listRows())
	for i := range s.listRows() {
		rows = append(rows, s.listRow(s.items[s.top+i], s.top+i == s.cursor))
	}
	if s.detail == nil {
		s.detail = wrap(s.describe(s.items[s.cursor]), s.width)
	}
	s.scroll = max(min(s.scroll, len(s.detail)-s.detailRows()), 0)
	rows = append(append(rows, s.rule()), s.detail[s.scroll:min(s.scroll+s.detailRows(), len(s.detail))]...)
	if s.helping {
		rows = append(rows[:1], help()[:min(len(help()), s.height-2)]...)
	}
	rows = append(rows, make([]line, s.height-1-len(rows))...)
	return append(rows, s.footer())
}

func (s *screen) heading() line {
	ticked := "  " + s.describeTicks() + " ticked"
	title := "Review " + visible.Line(s.Run) + "  "
	return line{{bold, title}, {dim, shorten(s.Command, s.width-widthOf(title+ticked))}, {bold, ticked}}
}

func (s *screen) describeTicks() string {
	files, flagged := 0, 0
	for c := range s.ticked {
		if !c.IsFolder() {
			files++
		}
		if c.Flagged() {
			flagged++
		}
	}
	text := plural.Count(files, "file", "files")
	if folders := len(s.ticked) - files; folders > 0 {
		text += ", " + plural.Count(folders, "folder", "folders")
	}
	if flagged > 0 {
		text += fmt.Sprintf(" (%d flagged)", flagged)
	}
	if len(s.branches) > 0 {
		text += " and " + plural.Count(len(s.branches), "branch", "branches")
	}
	return text
}

// listRow gives a name only the room that its flags leave, so that no name can
// push them off the screen.
func (s *screen) listRow(it item, current bool) line {
	pointer, name := span{plain, " "}, span{plain, visible.Line(it.name())}
	if current {
		pointer, name.style = span{bold, ">"}, reverse
	}
	label := it.label()
	label.text = fmt.Sprintf(" %-9s", label.text)
	if it.member {
		label.text = "  " + label.text
	}
	note := span{dim, ""}
	switch flags := it.flags(); {
	case it.applied():
		note.text = "  applied"
	case len(flags) > 0:
		note = span{yellow, "  ! " + strings.Join(risk.Names(flags), ", ")}
	case it.group != nil:
		note.text = "  " + it.group.Describe()
	}
	row := line{pointer, {plain, " " + s.box(it)}, label}
	room := s.width - row.width()
	name.text = shorten(name.text, max(room-widthOf(note.text), room/2))
	return append(row, name, note)
}

func (s *screen) box(it item) string {
	switch have, of := s.ticks(it); {
	case have > 0 && have == of:
		return "[x]"
	case have > 0:
		return "[-]"
	case it.applied():
		return " = "
	case of == 0:
		return "   "
	}
	return "[ ]"
}

func (s *screen) rule() line {
	text := fmt.Sprintf("── %d of %d ", s.cursor+1, len(s.items))
	more := ""
	if below := len(s.detail) - s.scroll - s.detailRows(); below > 0 {
		more = fmt.Sprintf(" %s below: PgDn ", plural.Count(below, "line", "lines"))
	}
	return line{{dim, text + strings.Repeat("─", max(s.width-widthOf(text+more)-2, 0))}, {bold, more}, {dim, "──"}}
}

func (s *screen) footer() line {
	switch {
	case s.asking:
		return line{{reverse, " Apply " + s.describeTicks() + "? y/n "}}
	case s.notice != "":
		return line{{yellow, s.notice}}
	case s.helping:
		return line{{dim, "Any key goes back."}}
	}
	return line{{dim, "↑↓ move  space tick  enter apply  q quit  ? keys"}}
}

func help() []line {
	rows := []line{nil}
	for _, row := range [][2]string{
		{"↑ ↓  k j", "move in the list"},
		{"[ ]  Home End", "by a page; to the first and last"},
		{"PgUp PgDn  b f", "scroll the diff; K and J by a line"},
		{"space  x", "tick or untick"},
		{"a", "tick all that is neither flagged nor ignored"},
		{"n", "untick all"},
		{"→ ←  l h", "open and close an unlisted folder"},
		{"enter, then y", "apply what is ticked"},
		{"q  Ctrl-C", "quit and apply nothing"},
	} {
		rows = append(rows, line{{bold, fmt.Sprintf("  %-16s", row[0])}, {plain, row[1]}})
	}
	return rows
}
