package python

import (
	"slices"
	"strings"
)

const decimalDigits = "0123456789"

// touchingKeywords may follow a number without a space, as in "1if x else 2".
var touchingKeywords = []string{"and", "else", "for", "if", "in", "is", "not", "or"}

func (l *lexer) number() {
	text := l.text[l.offset:]
	var end int
	if digits := radixDigits(text); digits != "" {
		if end = skipDigits(text, 2, digits); end == 2 {
			l.fail("%q has no digits", text[:2])
		}
	} else {
		end = l.decimalLength(text)
	}
	touches := func(keyword string) bool { return strings.HasPrefix(text[end:], keyword) }
	if isWordByte(text[end]) && !slices.ContainsFunc(touchingKeywords, touches) {
		l.fail("%q is not a number", clip(text[:end+1]))
	}
	l.emit(tokenNumber, end)
}

// radixDigits returns the digits allowed after a prefix such as 0x.
func radixDigits(text string) string {
	if len(text) < 2 || text[0] != '0' {
		return ""
	}
	switch text[1] {
	case 'x', 'X':
		return "0123456789abcdefABCDEF"
	case 'o', 'O':
		return "01234567"
	case 'b', 'B':
		return "01"
	}
	return ""
}

// skipDigits passes digits, each of which may have one underscore before it.
func skipDigits(text string, at int, digits string) int {
	for {
		next := at
		if text[next] == '_' {
			next++
		}
		if strings.IndexByte(digits, text[next]) < 0 {
			return at
		}
		at = next + 1
	}
}

func (l *lexer) decimalLength(text string) int {
	whole := skipDigits(text, 0, decimalDigits)
	end := whole
	if text[end] == '.' {
		if end++; isDigit(text[end]) {
			end = skipDigits(text, end, decimalDigits)
		}
	}
	if text[end] == 'e' || text[end] == 'E' {
		exponent := end + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if isDigit(text[exponent]) {
			end = skipDigits(text, exponent, decimalDigits)
		}
	}
	if text[end] == 'j' || text[end] == 'J' {
		end++
	}
	if integer := text[:whole]; end == whole && strings.Trim(integer, "0_") != "" {
		if integer[0] == '0' {
			l.fail("a decimal integer cannot start with 0; write 0o for octal")
		}
		if len(integer)-strings.Count(integer, "_") > maxDigits {
			refuse(Limit, l.line, "an integer has more than %d digits", maxDigits)
		}
	}
	return end
}

func numberKind(text string) ConstantKind {
	switch {
	case radixDigits(text) != "":
		return Int
	case strings.ContainsAny(text, "jJ"):
		return Imaginary
	case strings.ContainsAny(text, ".eE"):
		return Float
	}
	return Int
}
