package javascript

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	nameToken
	punctToken
	stringToken
	numberToken
	regexpToken
	templatePart // text that is followed by ${
	templateEnd  // text that is followed by the closing backtick
)

type token struct {
	text      string
	offset    int32
	partner   int32 // for a bracket, the index of the other one; else -1
	kind      tokenKind
	newLine   bool // a line ended before it
	continues bool // template text that follows a }
}

type lexer struct {
	source  string
	at      int
	tokens  []token
	open    []int // indexes of the brackets and template parts not yet closed
	newLine bool
	// noRegexpBefore saves searching a line again for a closing slash it lacks.
	noRegexpBefore int
}

func tokenize(source string) ([]token, error) {
	l := &lexer{source: source, tokens: make([]token, 0, min(len(source)/6+2, 1<<16))}
	if strings.HasPrefix(source, "#!") {
		l.skipLine()
	}
	for l.at < len(source) {
		if len(l.tokens) > maxTokens {
			return nil, ErrTooComplex
		}
		l.step()
	}
	l.emit(endToken, len(source), "")
	return l.tokens, nil
}

func (l *lexer) emit(kind tokenKind, start int, text string) {
	l.tokens = append(l.tokens, token{text: text, offset: int32(start), partner: -1, kind: kind, newLine: l.newLine})
	l.newLine = false
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

func isNamePart(r rune) bool {
	if r < utf8.RuneSelf {
		return r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9' || r == '_' || r == '$' || r == '\\' || r == '#'
	}
	return !unicode.IsSpace(r) && r != '\ufeff'
}

func (l *lexer) skipLine() {
	if n := strings.IndexFunc(l.source[l.at:], isLineEnd); n >= 0 {
		l.at += n
	} else {
		l.at = len(l.source)
	}
}

func (l *lexer) step() {
	start, rest := l.at, l.source[l.at:]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case r <= ' ' || r >= utf8.RuneSelf && !isNamePart(r):
		l.newLine = l.newLine || isLineEnd(r)
		l.at += size
	case strings.HasPrefix(rest, "//"):
		l.skipLine()
	case strings.HasPrefix(rest, "/*"):
		comment, after, _ := strings.Cut(rest[2:], "*/")
		l.newLine = l.newLine || strings.ContainsFunc(comment, isLineEnd)
		l.at = len(l.source) - len(after)
	case r == '"' || r == '\'':
		l.quoted(rest[0])
	case r == '`':
		l.template(false)
	case r == '}' && len(l.open) > 0 && l.tokens[l.open[len(l.open)-1]].kind == templatePart:
		l.open = l.open[:len(l.open)-1]
		l.template(true)
	case r >= '0' && r <= '9':
		l.emit(numberToken, start, l.take(func(r rune) bool { return isNamePart(r) || r == '.' }))
	case isNamePart(r):
		l.emit(nameToken, start, unescape(l.take(isNamePart)))
	case r == '/' && l.expectsValue(len(l.tokens)) && l.regexp():
	default:
		l.punctuation()
	}
}

func (l *lexer) take(belongs func(rune) bool) string {
	rest := l.source[l.at:]
	if n := strings.IndexFunc(rest, func(r rune) bool { return !belongs(r) }); n >= 0 {
		rest = rest[:n]
	}
	l.at += len(rest)
	return rest
}

// quoted ends a string at the end of its line at the latest, so that an
// apostrophe in JSX text does not swallow the file.
func (l *lexer) quoted(quote byte) {
	start, end := l.at, l.at+1
	for ; end < len(l.source) && l.source[end] != quote && l.source[end] != '\n'; end++ {
		if l.source[end] == '\\' {
			end++
		}
	}
	end = min(end, len(l.source))
	l.emit(stringToken, start, unescape(l.source[start+1:end]))
	l.at = min(end+1, len(l.source))
}

func (l *lexer) template(continues bool) {
	start, end := l.at, l.at+1
	for ; end < len(l.source) && l.source[end] != '`' && !strings.HasPrefix(l.source[end:], "${"); end++ {
		if l.source[end] == '\\' {
			end++
		}
	}
	end = min(end, len(l.source))
	kind, closer := templateEnd, 1
	if strings.HasPrefix(l.source[end:], "${") {
		kind, closer = templatePart, 2
		l.open = append(l.open, len(l.tokens))
	}
	l.emit(kind, start, unescape(l.source[start+1:end]))
	l.tokens[len(l.tokens)-1].continues = continues
	l.at = min(end+closer, len(l.source))
}

// expectsValue reports whether a value, not an operator, would come at index i.
// That tells a regular expression from a division.
func (l *lexer) expectsValue(i int) bool {
	if i == 0 {
		return true
	}
	before := l.tokens[i-1]
	switch before.kind {
	case templatePart:
		return true
	case nameToken:
		switch before.text {
		case "return", "typeof", "case", "in", "instanceof", "void", "delete", "throw", "new", "else", "do",
			"yield", "await":
			return i < 2 || l.tokens[i-2].text != "."
		}
	case punctToken:
		opener := int(before.partner)
		switch before.text {
		case ")":
			return opener > 0 && strings.Contains(" if while for with ", " "+l.tokens[opener-1].text+" ")
		case "}": // a block, unless it stands where only an object can
			return opener <= 0 || l.tokens[opener-1].kind != punctToken ||
				!strings.Contains("=([,?+-*&&||", l.tokens[opener-1].text)
		case "]", "++", "--", "<":
			return false
		}
		return true
	}
	return false
}

func (l *lexer) regexp() bool {
	if l.at < l.noRegexpBefore {
		return false
	}
	inClass, end := false, l.at+1
	for ; end < len(l.source) && l.source[end] != '\n'; end++ {
		switch c := l.source[end]; {
		case c == '\\':
			end++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			l.emit(regexpToken, l.at, "")
			l.at = end + 1
			l.take(isNamePart)
			return true
		}
	}
	l.noRegexpBefore = end
	return false
}

// operators lists those of more than one character, longest first. Shifts to
// the right are left as single signs, since they also close type arguments.
var operators = [...]string{
	"...", "===", "!==", "**=", "<<=", "&&=", "||=", "??=",
	"=>", "==", "!=", "<=", ">=", "&&", "||", "??", "?.", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=",
	"^=", "**", "<<",
}

func (l *lexer) punctuation() {
	rest := l.source[l.at:]
	text := rest[:1]
	for _, operator := range operators {
		if operator[0] == rest[0] && strings.HasPrefix(rest, operator) {
			text = operator
			break
		}
	}
	index := len(l.tokens)
	l.emit(punctToken, l.at, text)
	l.at += len(text)
	if strings.Contains("([{", text) {
		l.open = append(l.open, index)
	} else if kind := strings.Index(")]}", text); kind >= 0 && len(l.open) > 0 {
		opener := l.open[len(l.open)-1]
		if l.tokens[opener].kind == punctToken && l.tokens[opener].text[0] == "([{"[kind] {
			l.open = l.open[:len(l.open)-1]
			l.tokens[opener].partner, l.tokens[index].partner = int32(index), int32(opener)
		}
	}
}
