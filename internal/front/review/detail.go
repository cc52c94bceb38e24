package review

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/front/review/highlight"
	"github.com/airlock/airlock/internal/rules/risk"
)

// A detail is the pane that says all about one item: a description, then the
// lines of its change. Only the rows in view are coloured.
type detail struct {
	// The change that was read last, which its hunks share.
	change *workspace.Change
	lines  []workspace.Line
	err    error
	code   *highlight.Diff

	// The layout, and what it is for.
	item   item
	width  int
	head   []row
	pieces []piece
}

// A piece is the part of a line that fits one row.
type piece struct{ line, from, to int }

func (d *detail) load(c *workspace.Change) []workspace.Line {
	if c != d.change {
		d.change = c
		d.lines, d.err = c.Lines()
		d.code = new(highlight.Highlighter).Diff(c.Path, d.lines)
	}
	return d.lines
}

func (d *detail) height() int { return len(d.head) + len(d.pieces) }

// layOut brings the pane up to date with the cursor and the window.
func (s *screen) layOut() {
	d, it := &s.detail, s.items[s.cursor]
	if it == d.item && s.width == d.width {
		return
	}
	d.item, d.width, d.pieces = it, s.width, d.pieces[:0]
	if it.change != nil {
		from, to := 0, len(d.load(it.change))
		if it.hunk != nil {
			from, to = it.hunk.from, it.hunk.to
		}
		for i := from; i < to && i < len(d.lines); i++ {
			for start, end := range wrap(d.code.Text(i), s.width) {
				d.pieces = append(d.pieces, piece{i, start, end})
			}
		}
	}
	d.head = wrapped(s.width, s.describe(it)...)
}

func (s *screen) detailRow(index int) row {
	d := &s.detail
	if index < len(d.head) {
		return d.head[index]
	}
	p := d.pieces[index-len(d.head)]
	r := rowStart(p.from)
	if !s.colour {
		return append(r, span{highlight.Plain, d.code.Text(p.line)[p.from:p.to]})
	}
	for style, text := range d.code.Spans(p.line, p.from, p.to) {
		r = append(r, span{style, text})
	}
	return r
}

// describe returns what there is to say above an item's lines, one span a line.
func (s *screen) describe(it item) (text []span) {
	say := func(style highlight.Style, line string) { text = append(text, span{style, visible.Line(line)}) }
	if it.hunk != nil {
		say(highlight.Bold, fmt.Sprintf("%s, hunk %d of %d", it.name(), it.hunk.number, it.hunk.of))
	} else {
		say(highlight.Bold, it.name())
	}
	for _, flag := range it.flags() {
		say(highlight.Yellow, "! "+flag.Name+": "+flag.Reason)
	}
	if others := it.companions(); len(others) > 0 {
		say(highlight.Plain, "It is ticked together with "+plural.Count(len(others), "other file", "other files")+".")
		for _, c := range others {
			more := slices.DeleteFunc(risk.Names(c.Flags), func(name string) bool {
				return name == risk.Move || slices.Contains(risk.Names(it.flags()), name)
			})
			if len(more) > 0 {
				say(highlight.Yellow, "! "+strings.Join(more, ", ")+": "+c.Title())
			}
		}
	}
	switch {
	case it.skip != nil:
		say(highlight.Yellow, "It was not compared and cannot be applied: "+it.skip.Reason)
	case it.branch != nil:
		for _, line := range it.branch.Details() {
			say(highlight.Plain, line)
		}
	case it.group != nil:
		if writer, known := s.Writers.Of(path.Clean(it.group.Path)); known {
			say(highlight.Cyan, "by "+writer.String())
		}
		say(highlight.Plain, it.group.Describe())
		say(highlight.Faint, "→ lists them one by one.")
		if len(it.group.Flags) > 0 && !it.isWhole() {
			say(highlight.Faint, "The folder's tick leaves out the flagged ones.")
		}
	default:
		if writer, known := s.Writers.Of(path.Clean(it.change.Path)); known {
			say(highlight.Cyan, "by "+writer.String())
		}
		if s.detail.err != nil {
			say(highlight.Red, hint.Text(s.detail.err))
		}
	}
	return text
}
