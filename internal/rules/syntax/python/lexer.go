package python

import (
	"strings"
	"unicode/utf8"
)

// A lexer splits prepared text into tokens. The text ends in a line feed, so
// one byte after any other byte can always be read.
type lexer struct {
	text     string
	offset   int
	line     int
	tokens   []token
	indents  []indentation
	brackets []int // indexes in tokens of the open ones
	fstrings int   // how many are open
}

// An indentation is measured twice. Two lines whose order differs between the
// measures mix tabs and spaces ambiguously.
type indentation struct{ wideTabs, narrowTabs int }

func tokenize(text string) []token {
	l := lexer{text: text, line: 1, tokens: make([]token, 0, len(text)/3+8), indents: make([]indentation, 1, 8)}
	for l.offset < len(text) {
		l.logicalLine()
	}
	l.line--
	for range l.indents[1:] {
		l.emit(tokenDedent, 0)
	}
	l.emit(tokenEnd, 0)
	return l.tokens
}

func (l *lexer) fail(format string, args ...any) { refuse(Syntax, l.line, format, args...) }

// emit makes a token of the next length bytes.
func (l *lexer) emit(kind tokenKind, length int) {
	text := l.text[l.offset : l.offset+length]
	l.tokens = append(l.tokens, token{kind: kind, text: text, offset: int32(l.offset), line: int32(l.line)})
	l.offset += length
	if kind == tokenNewline || kind == tokenString || kind == tokenFStringText {
		l.line += strings.Count(text, "\n")
	}
}

func (l *lexer) logicalLine() {
	indent := l.measureIndent()
	if l.skipBlanks(); l.text[l.offset] == '\n' {
		l.offset++
		l.line++
		return
	}
	l.changeIndent(indent)
	for l.text[l.offset] != '\n' {
		l.token()
		l.skipBlanks()
	}
	l.emit(tokenNewline, 1)
}

func (l *lexer) measureIndent() indentation {
	var indent indentation
	beforeBackslash := 0
	for {
		switch l.text[l.offset] {
		case ' ':
			indent = indentation{indent.wideTabs + 1, indent.narrowTabs + 1}
		case '\t':
			indent = indentation{(indent.wideTabs/8 + 1) * 8, indent.narrowTabs + 1}
		case '\f':
			indent = indentation{}
		case '\\':
			// The first backslash with space before it settles the indentation.
			if beforeBackslash == 0 {
				beforeBackslash = indent.wideTabs
			}
			l.joinLines()
			continue
		default:
			if beforeBackslash != 0 {
				return indentation{beforeBackslash, beforeBackslash}
			}
			return indent
		}
		l.offset++
	}
}

func (l *lexer) changeIndent(indent indentation) {
	const ambiguous = "tabs and spaces are mixed ambiguously in the indentation"
	current := l.indents[len(l.indents)-1]
	if indent.wideTabs > current.wideTabs {
		if indent.narrowTabs <= current.narrowTabs {
			l.fail(ambiguous)
		}
		if len(l.indents) > maxIndents {
			refuse(Limit, l.line, "more than %d blocks are open", maxIndents)
		}
		l.indents = append(l.indents, indent)
		l.emit(tokenIndent, 0)
		return
	}
	for indent.wideTabs < current.wideTabs {
		l.indents = l.indents[:len(l.indents)-1]
		current = l.indents[len(l.indents)-1]
		l.emit(tokenDedent, 0)
	}
	if indent.wideTabs != current.wideTabs {
		l.fail("the indentation matches no outer block")
	}
	if indent.narrowTabs != current.narrowTabs {
		l.fail(ambiguous)
	}
}

// skipBlanks moves to the next token, or to the line feed that ends the logical line.
func (l *lexer) skipBlanks() {
	for {
		switch l.text[l.offset] {
		case ' ', '\t', '\f':
			l.offset++
		case '#':
			l.offset += strings.IndexByte(l.text[l.offset:], '\n')
		case '\\':
			l.joinLines()
		case '\n':
			if len(l.brackets) == 0 {
				return
			}
			l.offset++
			l.line++
			if l.offset == len(l.text) {
				open := l.tokens[l.brackets[len(l.brackets)-1]]
				refuse(Syntax, int(open.line), "%q is never closed", open.text)
			}
		default:
			return
		}
	}
}

func (l *lexer) joinLines() {
	if l.text[l.offset+1] != '\n' {
		l.fail("a backslash outside a string must end its line")
	}
	if l.offset += 2; l.offset == len(l.text) {
		l.fail("the program ends after a backslash")
	}
	l.line++
}

func (l *lexer) token() {
	switch c := l.text[l.offset]; {
	case isDigit(c) || c == '.' && isDigit(l.text[l.offset+1]):
		l.number()
	case isWordByte(c) || c >= utf8.RuneSelf:
		l.word()
	case isQuote(c):
		l.stringLiteral("")
	default:
		l.operator()
	}
}

func (l *lexer) word() {
	end := l.offset
	for isWordByte(l.text[end]) || l.text[end] >= utf8.RuneSelf {
		end++
	}
	switch word := l.text[l.offset:end]; {
	case isQuote(l.text[end]) && isStringPrefix(word):
		l.stringLiteral(word)
	case isKeyword(word):
		l.emit(tokenSymbol, len(word))
	default:
		checkIdentifier(word, l.line)
		l.emit(tokenName, len(word))
	}
}

func (l *lexer) operator() {
	length := operatorLength(l.text[l.offset:])
	switch c := l.text[l.offset]; c {
	case '(', '[', '{':
		if len(l.brackets) == maxBrackets {
			refuse(Limit, l.line, "more than %d brackets are open", maxBrackets)
		}
		l.brackets = append(l.brackets, len(l.tokens))
	case ')', ']', '}':
		if len(l.brackets) == 0 {
			l.fail("%q closes nothing", string(c))
		}
		open := l.tokens[l.brackets[len(l.brackets)-1]]
		if strings.Index("([{", open.text) != strings.IndexByte(")]}", c) {
			l.fail("%q does not close the %q of line %d", string(c), open.text, open.line)
		}
		l.brackets = l.brackets[:len(l.brackets)-1]
	default:
		if length == 0 {
			l.fail("the character %q has no meaning here", c)
		}
	}
	l.emit(tokenSymbol, length)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isQuote(c byte) bool { return c == '"' || c == '\'' }

func isWordByte(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' }
