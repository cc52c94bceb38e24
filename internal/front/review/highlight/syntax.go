package highlight

import (
	"path"
	"strings"
	"time"

	// Chroma's second version reads all its lexers when a program starts, which
	// takes 4 ms. In this one, a lexer costs next to nothing until it is used.
	"github.com/alecthomas/chroma"
	"github.com/alecthomas/chroma/lexers/b"
	"github.com/alecthomas/chroma/lexers/c"
	"github.com/alecthomas/chroma/lexers/circular"
	"github.com/alecthomas/chroma/lexers/d"
	"github.com/alecthomas/chroma/lexers/g"
	"github.com/alecthomas/chroma/lexers/h"
	"github.com/alecthomas/chroma/lexers/j"
	"github.com/alecthomas/chroma/lexers/k"
	"github.com/alecthomas/chroma/lexers/l"
	"github.com/alecthomas/chroma/lexers/m"
	"github.com/alecthomas/chroma/lexers/p"
	"github.com/alecthomas/chroma/lexers/r"
	"github.com/alecthomas/chroma/lexers/s"
	"github.com/alecthomas/chroma/lexers/t"
	"github.com/alecthomas/chroma/lexers/x"
	"github.com/alecthomas/chroma/lexers/y"
)

// languages gives each lexer the extensions and the whole names of its files.
var languages = []struct {
	lexer chroma.Lexer
	names string
}{
	{b.Bash, ".sh .bash .zsh .env .envrc .bashrc .zshrc .profile"},
	{c.C, ".c .h"}, {c.CPP, ".cc .cpp .cxx .hh .hpp"}, {c.CSharp, ".cs"}, {c.CSS, ".css"},
	{c.Cmake, ".cmake cmakelists.txt"}, {circular.PHP, ".php"},
	{d.Dart, ".dart"}, {d.Docker, "dockerfile containerfile"},
	{g.Go, ".go"}, {g.Graphql, ".graphql"}, {g.Groovy, ".groovy .gradle"},
	{h.Haskell, ".hs"}, {h.HTML, ".html .htm .vue .svelte"},
	{j.Java, ".java"}, {j.Javascript, ".js .mjs .cjs .jsx"}, {j.JSON, ".json .jsonl"},
	{k.Kotlin, ".kt .kts"}, {l.Lua, ".lua"},
	{m.Makefile, ".mk makefile gnumakefile"}, {m.Markdown, ".md"},
	{p.Perl, ".pl .pm"}, {p.Powershell, ".ps1"}, {p.ProtocolBuffer, ".proto"}, {p.Python, ".py .pyi .bzl"},
	{r.Ruby, ".rb gemfile rakefile"}, {r.Rust, ".rs"},
	{s.Scala, ".scala"}, {s.Scss, ".scss"}, {s.SQL, ".sql"}, {s.Swift, ".swift"},
	{t.Terraform, ".tf .hcl"}, {t.TOML, ".toml"}, {t.TypeScript, ".ts .tsx .mts .cts"},
	{x.XML, ".xml .svg .csproj"}, {y.YAML, ".yaml .yml"},
}

func lexerFor(file string) chroma.Lexer {
	base := strings.ToLower(path.Base(file))
	for _, language := range languages {
		for name := range strings.FieldsSeq(language.names) {
			if name == base || name == path.Ext(base) {
				return language.lexer
			}
		}
	}
	return nil
}

// colourOf returns Plain for a token that keeps the colour of its line. None
// is made fainter: what a lexer takes for a comment may be code.
func colourOf(token chroma.TokenType) Style {
	switch {
	case token.InCategory(chroma.Keyword), token == chroma.GenericHeading, token == chroma.GenericSubheading:
		return Magenta
	case token.InCategory(chroma.Comment):
		return Cyan
	case token.InSubCategory(chroma.String), token.InSubCategory(chroma.Number):
		return Yellow
	case token == chroma.NameFunction, token == chroma.NameClass, token == chroma.NameBuiltin, token == chroma.NameTag:
		return Blue
	}
	return Plain
}

// colourSyntax lexes lines as one text, without the marks in their first column.
func (h *Highlighter) colourSyntax(lexer chroma.Lexer, lines []*line) {
	if len(lines) == 0 || h.spent >= lexTime {
		return
	}
	var source strings.Builder
	for _, l := range lines {
		source.WriteString(l.text[1:] + "\n")
	}
	// A lexer cannot be interrupted, so one that is late is left behind. That
	// uses up the time, and no other follows it.
	began, left := time.Now(), lexTime-h.spent
	defer func() { h.spent += time.Since(began) }()
	done := make(chan []Style, 1)
	go func() { done <- lex(lexer, source.String(), began.Add(left)) }()
	select {
	case <-time.After(left):
	case colours := <-done:
		if len(colours) != source.Len() {
			return
		}
		for _, l := range lines {
			for i, colour := range colours[:len(l.text)-1] {
				if colour != Plain {
					l.styles[i+1] = l.styles[i+1]&^colourBits | colour
				}
			}
			colours = colours[len(l.text):]
		}
	}
}

// lex returns a colour for each byte of source, or fewer if it cannot.
func lex(lexer chroma.Lexer, source string, deadline time.Time) (colours []Style) {
	defer func() { _ = recover() }() // that is how chroma's iterators report errors
	next, err := lexer.Tokenise(nil, source)
	if err != nil {
		return nil
	}
	for token := next(); token != chroma.EOF && time.Now().Before(deadline); token = next() {
		colour := colourOf(token.Type)
		for range len(token.Value) {
			colours = append(colours, colour)
		}
	}
	return colours
}
