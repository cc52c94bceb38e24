package python

import "strconv"

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenNewline
	tokenIndent
	tokenDedent
	tokenName   // soft keywords too
	tokenSymbol // an operator, a delimiter or a hard keyword
	tokenNumber
	tokenString       // with its prefix and quotes
	tokenFStringStart // the prefix and the opening quotes
	tokenFStringText  // literal text, with its escapes still in it
	tokenFStringEnd
)

type token struct {
	text   string
	offset int32
	line   int32
	kind   tokenKind
}

func (t *token) is(symbol string) bool { return t.kind == tokenSymbol && t.text == symbol }

// isSoft compares the name as written: CPython does not normalise keywords.
func (t *token) isSoft(keyword string) bool { return t.kind == tokenName && t.text == keyword }

func (t *token) end() int { return int(t.offset) + len(t.text) }

func (t *token) String() string {
	switch t.kind {
	case tokenEnd:
		return "the end of the program"
	case tokenNewline:
		return "the end of the line"
	case tokenIndent:
		return "an indented line"
	case tokenDedent:
		return "the end of the block"
	}
	return strconv.Quote(clip(t.text))
}

func isKeyword(word string) bool {
	switch word {
	case "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
		"def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in",
		"is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}

// operatorLength measures the operator or delimiter that starts text, if any.
func operatorLength(text string) int {
	if len(text) >= 3 {
		switch text[:3] {
		case "**=", "//=", "<<=", ">>=", "...":
			return 3
		}
	}
	if len(text) >= 2 {
		switch text[:2] {
		case "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "<>", "->", ":=",
			"+=", "-=", "*=", "/=", "%=", "@=", "&=", "|=", "^=":
			return 2
		}
	}
	switch text[0] {
	case '+', '-', '*', '/', '%', '@', '&', '|', '^', '~', '<', '>', '=', '!',
		'(', ')', '[', ']', '{', '}', ',', ':', ';', '.':
		return 1
	}
	return 0
}
