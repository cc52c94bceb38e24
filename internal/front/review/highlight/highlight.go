// Package highlight colours a diff for a terminal: added lines green, removed
// ones red, code by its syntax, and the words that changed in reverse.
//
// The text is made visible first, and a lexer only chooses colours for it, so
// no lexer can change or hide what is shown.
package highlight

import (
	"io"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/alecthomas/chroma"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A Highlighter colours the diffs of one output. Once its lexers have taken
// too long it leaves out the colours of syntax. The zero value is ready.
type Highlighter struct {
	spent   time.Duration
	written int // lines
}

// Write prints the lines of the file at path in colour.
func (h *Highlighter) Write(w io.Writer, path string, lines []workspace.Line) error {
	d := h.Diff(path, lines)
	for i := range lines {
		if h.written++; h.written > maxLexedLines {
			d.lexer = nil
		}
		var out strings.Builder
		for style, text := range d.Spans(i, 0, len(d.Text(i))) {
			out.WriteString(style.Paint(text))
		}
		if _, err := io.WriteString(w, out.String()+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// A Diff is the lines of one file. It colours only those that are asked for.
type Diff struct {
	highlighter *Highlighter
	lexer       chroma.Lexer // nil if the language is not known
	lines       []line
}

type line struct {
	kind workspace.LineKind
	text string
	// styles has one for each byte of text, once the line has been coloured.
	styles []Style
	// block is the index of the first of the lines that are coloured together:
	// a hunk, or a part of a long one.
	block int
	// edit holds the lines that this one's words are compared with, if any.
	edit *edit
}

// Diff prepares the lines of the file at path.
func (h *Highlighter) Diff(path string, lines []workspace.Line) *Diff {
	d := &Diff{h, lexerFor(path), make([]line, len(lines))}
	block := 0
	for i, l := range lines {
		if l.Kind == workspace.LineHunk || i-block == blockLines {
			block = i
		}
		d.lines[i] = line{kind: l.Kind, text: visible.Text(l.Text), block: block}
		if l.Kind == workspace.LineNote { // which may quote a name
			d.lines[i].text = visible.Line(l.Text)
		}
	}
	findEdits(d.lines)
	return d
}

// Text returns line i, made visible. It keeps its tabs.
func (d *Diff) Text(i int) string { return d.lines[i].text }

// Spans yields Text(i)[from:to] in pieces of one style.
func (d *Diff) Spans(i, from, to int) iter.Seq2[Style, string] {
	l := &d.lines[i]
	if l.styles == nil {
		d.colour(l.block)
	}
	return func(yield func(Style, string) bool) {
		start := from
		for offset, r := range l.text[from:to] {
			// Behind an escape sequence, a terminal may drop a combining mark.
			if at := from + offset; l.styles[at] != l.styles[start] && !unicode.IsMark(r) {
				if !yield(l.styles[start], l.text[start:at]) {
					return
				}
				start = at
			}
		}
		if start < to {
			yield(l.styles[start], l.text[start:to])
		}
	}
}

var baseStyles = map[workspace.LineKind]Style{
	workspace.LineAdded:   Green,
	workspace.LineRemoved: Red,
	workspace.LineContext: Faint,
	workspace.LineHunk:    Cyan,
	workspace.LineNote:    Faint,
}

func (d *Diff) colour(block int) {
	var code []*line // removed lines stay red, so that they are never taken for what is there
	var edits []*edit
	for i := block; i < len(d.lines) && d.lines[i].block == block; i++ {
		l := &d.lines[i]
		l.styles = make([]Style, len(l.text))
		fill(l.styles, baseStyles[l.kind])
		if (l.kind == workspace.LineAdded || l.kind == workspace.LineContext) && len(l.text) <= maxLine {
			code = append(code, l)
		}
		if l.edit != nil {
			edits = append(edits, l.edit)
		}
	}
	if d.lexer != nil {
		d.highlighter.colourSyntax(d.lexer, code)
	}
	for _, e := range slices.Compact(edits) {
		e.markWords()
	}
}

func fill(styles []Style, style Style) {
	for i := range styles {
		styles[i] = style
	}
}
