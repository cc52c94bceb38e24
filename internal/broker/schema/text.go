package schema

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/airlock/airlock/internal/base/visible"
)

const (
	nonJoiner     = '\u200c'
	joiner        = '\u200d'
	textSelector  = '\ufe0e'
	emojiSelector = '\ufe0f'
	keycap        = '\u20e3'
)

// joiningScripts are those whose ordinary spelling needs joiners.
var joiningScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali,
	unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada,
	unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
}

// appendString writes text as a JSON string, unless it hides something.
func appendString(out []byte, text string) ([]byte, *Violation) {
	out = append(out, '"')
	for i, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		case !invisible(r):
			out = utf8.AppendRune(out, r)
		case !belongs(text[:i], r, text[i+utf8.RuneLen(r):]):
			return nil, violation("invisible_character", "", "holds the invisible character %U: remove it", r)
		case r == '\r':
			out = append(out, `\r`...)
		default:
			out = fmt.Appendf(out, `\u%04x`, r) // as an answer would escape it, so the body keeps its digest
		}
	}
	return append(out, '"'), nil
}

// invisible reports whether a person who reads the text would miss r. Beyond
// what package visible escapes, that is the characters in which data is
// smuggled past a reviewer.
func invisible(r rune) bool {
	const blanks = "\u200a\u2800\ufffc\U0001d159" // hair space, empty Braille cell, object replacement, null notehead
	if ' ' <= r && r <= '~' {
		return false
	}
	return visible.Text(string(r)) != string(r) || strings.ContainsRune(blanks, r) ||
		unicode.In(r, unicode.Variation_Selector, unicode.Noncharacter_Code_Point, unicode.Co)
}

// belongs reports whether the invisible r stands where ordinary writing puts
// it. Each needs a visible neighbour to act on, so none can form a run.
func belongs(before string, r rune, after string) bool {
	previous, next := ' ', ' '
	if before != "" {
		previous, _ = utf8.DecodeLastRuneInString(before)
	}
	if after != "" {
		next, _ = utf8.DecodeRuneInString(after)
	}
	switch r {
	case '\r':
		return next == '\n'
	case textSelector, emojiSelector:
		return pictograph(previous) || next == keycap && strings.ContainsRune("#*0123456789", previous)
	case joiner, nonJoiner:
		if r == joiner && (pictograph(previous) || previous == emojiSelector) && pictograph(next) {
			return true
		}
		return !invisible(previous) && (unicode.In(previous, joiningScripts...) || unicode.In(next, joiningScripts...))
	}
	return false
}

// pictograph reports whether r may be an emoji. Whole blocks count, since they
// gain emoji faster than Go's tables do.
func pictograph(r rune) bool {
	const strays = "‼⁉ℹ〰〽" // emoji that Unicode files as letters or punctuation
	return r >= utf8.RuneSelf &&
		(0x1f000 <= r && r <= 0x1faff || unicode.In(r, unicode.So, unicode.Sm) || strings.ContainsRune(strays, r))
}
