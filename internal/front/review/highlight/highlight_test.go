package highlight

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma"
	"github.com/charmbracelet/x/ansi"

	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/workspace"
)

func parse(texts ...string) (lines []workspace.Line) {
	kinds := map[byte]workspace.LineKind{
		'@': workspace.LineHunk, '+': workspace.LineAdded, '-': workspace.LineRemoved, ' ': workspace.LineContext,
		'\\': workspace.LineNote,
	}
	for _, text := range texts {
		lines = append(lines, workspace.Line{Kind: kinds[text[0]], Text: text})
	}
	return lines
}

// patient has time for its lexers on the busiest machine.
func patient() *Highlighter { return &Highlighter{spent: -1000 * lexTime} }

// inStyle returns the pieces of some lines whose style has all the bits of mask as want has them.
func inStyle(d *Diff, mask, want Style, from, to int) string {
	var found []string
	for i := from; i < to; i++ {
		for style, text := range d.Spans(i, 0, len(d.Text(i))) {
			if style&mask == want {
				found = append(found, text)
			}
		}
	}
	return strings.Join(found, "|")
}

func TestChangedWordsAreMarked(t *testing.T) {
	for _, c := range []struct {
		lines []string
		want  string
	}{
		{[]string{"-if a < limit {", "+if a <= maximum {"}, "limit|=|maximum"},
		{[]string{"-one x", "-two x", "+one y", "+two z"}, "x|x|y|z"},
		{[]string{"-call(a, b)", "+call(a,", "+b, c)"}, " |, c"},
		{[]string{"-naïve 漢字 end", "+naïve 仮名 end"}, "漢字|仮名"},
		{[]string{"-last a", `\ No newline at end of file`, "+last b"}, "a|b"},
		{[]string{"-text", "+text\r"}, `\r`},
		{[]string{"-nothing in common", "+quite different words"}, ""},
		{[]string{"-kept apart a", " context", "+kept apart b"}, ""},
	} {
		d := patient().Diff("a.txt", parse(c.lines...))
		if got := inStyle(d, Reverse, Reverse, 0, len(c.lines)); got != c.want {
			t.Errorf("%q: marked %q, want %q", c.lines, got, c.want)
		}
	}
}

func TestOnlyTheBlockInViewIsColoured(t *testing.T) {
	const count = 50_000
	lines := parse(slices.Concat(slices.Repeat([]string{"-return a"}, count), slices.Repeat([]string{"+return b"}, count))...)
	d := patient().Diff("a.go", lines)
	if got := inStyle(d, Reverse, Reverse, 2*count-1, 2*count); got != "b" {
		t.Errorf("marked %q in the last line", got)
	}
	if coloured := slices.DeleteFunc(d.lines, func(l line) bool { return l.styles == nil }); len(coloured) > blockLines {
		t.Errorf("%d lines were coloured for one", len(coloured))
	}
}

func TestSyntax(t *testing.T) {
	d := patient().Diff("src/Main.GO", parse("@@ -1 +1 @@", " /* a", "+b */ return \"s\"", "-if old {", "@@ -9 +9 @@", "+go x"))
	for colour, want := range map[Style]string{Magenta: "return|go", Yellow: `"s"`, Red: "-if old {"} {
		if got := inStyle(d, colourBits, colour, 0, 6); got != want {
			t.Errorf("colour %d has %q, want %q", colour, got, want)
		}
	}
	if got := inStyle(d, ^Plain, Cyan, 2, 3); got != "b */" {
		t.Errorf("the added part of the comment is %q", got)
	}
}

func TestEachLanguageIsFoundAndLexed(t *testing.T) {
	for _, language := range languages {
		for name := range strings.FieldsSeq(language.names) {
			if lexerFor("dir/"+name) != language.lexer {
				t.Errorf("%s has another lexer", name)
			}
		}
		d := patient().Diff(strings.Fields(language.names)[0], parse("+# title", `+<a b="c"> x = "d" 1`))
		if inStyle(d, colourBits, Green, 0, 2) == `+# title|+<a b="c"> x = "d" 1` {
			t.Errorf("%s colours nothing", language.names)
		}
	}
}

// brokenLexer does what its function does when it is asked for a token.
type brokenLexer struct {
	chroma.Lexer
	next chroma.Iterator
}

func (b brokenLexer) Tokenise(*chroma.TokeniseOptions, string) (chroma.Iterator, error) {
	return b.next, nil
}

func TestABrokenLexerOnlyCostsTheColours(t *testing.T) {
	for name, next := range map[string]chroma.Iterator{
		"hangs":      func() chroma.Token { <-t.Context().Done(); return chroma.EOF },
		"panics":     func() chroma.Token { panic("unknown state") },
		"loses text": chroma.Literator(chroma.Token{Type: chroma.Keyword, Value: "if"}),
	} {
		d := new(Highlighter).Diff("a", parse("+if x"))
		d.lexer = brokenLexer{next: next}
		if got := inStyle(d, ^Plain, Green, 0, 1); got != "+if x" {
			t.Errorf("a lexer that %s left %q green", name, got)
		}
	}
}

func FuzzColoursChangeNoText(f *testing.F) {
	f.Add(uint8(9), "a := \"\x1b[2J\" // \u202e\xff", "a := `e\u0301\r\x00")
	f.Add(uint8(20), "```go", "")
	f.Fuzz(func(t *testing.T, language uint8, old, now string) {
		if strings.Contains(old+now, "\n") {
			return
		}
		name := strings.Fields(languages[int(language)%len(languages)].names)[0]
		var out strings.Builder
		if err := new(Highlighter).Write(&out, name, parse("-"+old, "+"+now)); err != nil {
			t.Fatal(err)
		}
		if got, want := ansi.Strip(out.String()), visible.Text("-"+old+"\n+"+now+"\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestLongOutputIsLexedOnlyAtItsStart(t *testing.T) {
	h := patient()
	var first, last string
	for range maxLexedLines + 1 {
		var out strings.Builder
		if err := h.Write(&out, "a.go", parse("+return")); err != nil {
			t.Fatal(err)
		}
		if last = out.String(); first == "" {
			first = last
		}
	}
	if plain := Green.Paint("+return") + "\n"; first == plain || last != plain {
		t.Errorf("the first line is %q, and the last %q", first, last)
	}
}
