package review

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/front/review/highlight"
	"github.com/airlock/airlock/internal/rules/risk"
)

// The screen is a heading, the list, a rule, the detail and a line of keys.
const (
	fixedRows = 3
	minWidth  = 30
	minHeight = fixedRows + 3
)

func (s *screen) tooSmall() bool { return s.width < minWidth || s.height < minHeight }

func (s *screen) listRows() int { return min(len(s.items), max((s.height-fixedRows)*2/5, 1)) }

func (s *screen) detailRows() int { return s.height - fixedRows - s.listRows() }

// View is part of [tea.Model].
func (s *screen) View() tea.View {
	var lines []string
	for _, r := range s.frame() {
		lines = append(lines, r.render(s.colour))
	}
	return tea.View{Content: strings.Join(lines, "\n"), AltScreen: true}
}

// frame returns the screen's rows, from the top.
func (s *screen) frame() []row {
	switch {
	case s.width == 0: // the size is still to come
		return nil
	case s.tooSmall():
		return []row{{{highlight.Plain, "Window too small."}}}
	}
	rows := []row{s.heading()}
	if s.mode == helping {
		rows = append(rows, help()...)
	} else {
		rows = append(rows, s.panes()...)
	}
	rows = append(rows, make([]row, s.height)...)
	footer := s.footer()
	return append(rows[:max(s.height-len(footer), 0)], footer...)
}

func (s *screen) panes() (rows []row) {
	s.top = min(max(s.top, s.cursor-s.listRows()+1), s.cursor, len(s.items)-s.listRows())
	for i := s.top; i < s.top+s.listRows(); i++ {
		rows = append(rows, s.listRow(s.items[i], i == s.cursor))
	}
	s.layOut()
	s.scroll = max(min(s.scroll, s.detail.height()-s.detailRows()), 0)
	rows = append(rows, s.rule())
	for i := s.scroll; i < min(s.scroll+s.detailRows(), s.detail.height()); i++ {
		rows = append(rows, s.detailRow(i))
	}
	return rows
}

// heading gives its room first to what is ticked, then to the run's name.
func (s *screen) heading() row {
	ticked := s.ticks.String() + " ticked"
	title := shorten("Review "+visible.Line(s.Run), s.width-widthOf(ticked)-2)
	room := max(s.width-widthOf(title+ticked), 0)
	command := shorten(s.Command, room-4)
	gap := strings.Repeat(" ", room-widthOf(command))
	return row{
		{highlight.Bold, title}, {highlight.Plain, gap[:min(len(gap), 2)]}, {highlight.Faint, command},
		{highlight.Plain, gap[min(len(gap), 2):]}, {highlight.Bold, ticked},
	}
}

// listRow gives a name only the room that its flags leave, so that no name can
// push them off the screen.
func (s *screen) listRow(it item, current bool) row {
	pointer, name := span{highlight.Plain, " "}, span{highlight.Plain, visible.Line(it.name())}
	if current {
		pointer, name.style = span{highlight.Bold, ">"}, highlight.Reverse
	}
	label := it.label()
	label.text = fmt.Sprintf(" %s%-8s ", strings.Repeat("  ", it.depth), label.text)
	note := span{highlight.Faint, ""}
	switch flags := it.flags(); {
	case it.hunk != nil:
		name.text = visible.Line(it.hunk.summary)
	case it.applied():
		note.text = "  applied"
	case len(flags) > 0:
		note = span{highlight.Yellow, "  ! " + strings.Join(risk.Names(flags), ", ")}
	case it.group != nil:
		note.text = "  " + visible.Line(it.group.Describe())
	case s.ticks.changes[it.change] != nil:
		note.text = "  " + plural.Count(len(s.ticks.changes[it.change]), "hunk", "hunks")
	}
	r := row{pointer, {highlight.Plain, " " + s.box(it)}, label}
	room := s.width - r.width()
	name.text = shorten(name.text, max(room-widthOf(note.text), room/2))
	return append(r, name, note)
}

func (s *screen) box(it item) string {
	switch have, of := s.ticks.count(it); {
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

func (s *screen) rule() row {
	text := fmt.Sprintf("── %d of %d ", s.cursor+1, len(s.items))
	more := ""
	if below := s.detail.height() - s.scroll - s.detailRows(); below > 0 {
		more = fmt.Sprintf(" %s below: PgDn ", plural.Count(below, "line", "lines"))
		if widthOf(text+more)+2 > s.width {
			more = fmt.Sprintf(" %d below ", below)
		}
	}
	text += strings.Repeat("─", max(s.width-widthOf(text+more)-2, 0))
	return row{{highlight.Faint, text}, {highlight.Bold, more}, {highlight.Faint, "──"}}
}

func (s *screen) footer() []row {
	switch {
	case s.mode == asking:
		return wrapped(s.width, span{highlight.Reverse, " Apply " + s.ticks.String() + "? y/n "},
			span{highlight.Plain, " m: yes, and write conflict markers"})
	case s.notice != "":
		return wrapped(s.width, span{highlight.Yellow, s.notice})
	case s.mode == helping:
		return []row{{{highlight.Faint, "Any key goes back."}}}
	}
	keys := []string{"↑↓ move", "space tick", "enter apply", "q quit", "? keys"}
	if it := s.items[s.cursor]; it.hunk == nil && it.splits() {
		keys = slices.Insert(keys, 2, "→ hunks")
	}
	for widthOf(strings.Join(keys, "  ")) > s.width {
		keys = keys[1:]
	}
	return []row{{{highlight.Faint, strings.Join(keys, "  ")}}}
}

func help() []row {
	rows := []row{nil}
	for _, key := range [][2]string{
		{"↑ ↓  k j", "move in the list"},
		{"[ ]  Home End", "by a page; to the first and last"},
		{"PgUp PgDn  b f", "scroll the diff; K and J by a line"},
		{"space  x", "tick or untick"},
		{"a", "tick all that is not flagged or ignored"},
		{"n", "untick all"},
		{"→ ←  l h", "open and close a file's hunks, or a folder"},
		{"enter, then y", "apply what is ticked"},
		{"enter, then m", "the same, and write conflict markers"},
		{"q  Ctrl-C", "quit and apply nothing"},
	} {
		rows = append(rows, row{{highlight.Bold, fmt.Sprintf("  %-16s", key[0])}, {highlight.Plain, key[1]}})
	}
	return rows
}
