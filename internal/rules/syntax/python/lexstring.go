package python

import "strings"

func isStringPrefix(word string) bool {
	if !isASCII(word) {
		return false
	}
	switch strings.ToLower(word) {
	case "r", "u", "b", "f", "br", "rb", "fr", "rf":
		return true
	}
	return false
}

// openingQuote returns the one or three quotes that start text.
func openingQuote(text string) string {
	if strings.HasPrefix(text, `"""`) || strings.HasPrefix(text, "'''") {
		return text[:3]
	}
	return text[:1]
}

func (l *lexer) stringLiteral(prefix string) {
	text := l.text[l.offset:]
	quote := openingQuote(text[len(prefix):])
	opening := len(prefix) + len(quote)
	if strings.ContainsAny(prefix, "fF") {
		l.fstring(fstringForm{quote: quote, raw: strings.ContainsAny(prefix, "rR"), line: l.line}, opening)
		return
	}
	for at := opening; at < len(text) && (text[at] != '\n' || len(quote) == 3); at++ {
		if text[at] == '\\' {
			at++
		} else if text[at] == quote[0] && strings.HasPrefix(text[at:], quote) {
			l.emit(tokenString, at+len(quote))
			return
		}
	}
	l.fail("the string is never closed")
}

// fstringForm is how an f-string was opened.
type fstringForm struct {
	quote string
	raw   bool
	line  int
}

func (l *lexer) fstring(form fstringForm, opening int) {
	if l.fstrings++; l.fstrings > maxFStrings {
		refuse(Limit, l.line, "more than %d f-strings are open", maxFStrings)
	}
	l.emit(tokenFStringStart, opening)
	if l.fstringParts(form, 0); l.text[l.offset] == '}' {
		l.fail(`a single "}" in an f-string must be written "}}"`)
	}
	l.emit(tokenFStringEnd, len(form.quote))
	l.fstrings--
}

// fstringParts reads text and fields up to the closing quote or a closing
// brace. Nesting counts the fields whose format specification this is.
func (l *lexer) fstringParts(form fstringForm, nesting int) {
	// In a specification CPython takes "{{" as an escape only after a field.
	escapesOpen := nesting == 0
	for {
		length := l.fstringTextLength(form)
		rest := l.text[l.offset+length:]
		if escapesOpen && strings.HasPrefix(rest, "{{") || nesting == 0 && strings.HasPrefix(rest, "}}") {
			l.emit(tokenFStringText, length+1)
			l.offset++
			continue
		}
		if length > 0 {
			l.emit(tokenFStringText, length)
		}
		if rest[0] != '{' {
			return
		}
		l.field(form, nesting+1)
		escapesOpen = true
	}
}

// fstringTextLength measures up to the next brace or the closing quote.
func (l *lexer) fstringTextLength(form fstringForm) int {
	text := l.text[l.offset:]
	inName := false // inside \N{...}
	for at := 0; at < len(text) && (text[at] != '\n' || len(form.quote) == 3); at++ {
		switch c := text[at]; {
		case c == '}' && inName:
			inName = false
		case c == '{' || c == '}' || strings.HasPrefix(text[at:], form.quote):
			return at
		case c != '\\':
		case !form.raw && strings.HasPrefix(text[at:], `\N{`):
			inName = true
			at += 2
		case text[at+1] != '{' && text[at+1] != '}':
			at++
		}
	}
	refuse(Syntax, form.line, "the f-string is never closed")
	return 0
}

// field reads one replacement field, with its braces.
func (l *lexer) field(form fstringForm, nesting int) {
	if nesting > maxFieldNesting {
		refuse(Limit, l.line, "an f-string's fields nest more than %d deep", maxFieldNesting)
	}
	l.operator()
	for level := len(l.brackets); len(l.brackets) >= level; {
		l.skipBlanks()
		if l.text[l.offset] == ':' && len(l.brackets) == level {
			l.emit(tokenSymbol, 1)
			if l.fstringParts(form, nesting); l.text[l.offset] != '}' {
				l.fail(`the f-string ends before its field's "}"`)
			}
		}
		l.token()
	}
}
