// Package visible makes hostile text safe to show. Control characters,
// bidirectional overrides, invisible characters and invalid UTF-8 become
// escapes such as \x1b and \u202e, so they cannot steer a terminal or hide
// what is next to them.
package visible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s as one line: newlines and tabs are escaped too.
func Line(s string) string { return escape(s, false) }

// Text is like [Line], but keeps newlines and tabs.
func Text(s string) string { return escape(s, true) }

func escape(s string, keepLayout bool) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		invalid := r == utf8.RuneError && size == 1
		if !invalid && (!hidden(r) || keepLayout && (r == '\n' || r == '\t')) {
			i += size
			continue
		}
		out.WriteString(s[copied:i])
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case r == '\r':
			out.WriteString(`\r`)
		case size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[i])
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
		i += size
		copied = i
	}
	if copied == 0 {
		return s
	}
	out.WriteString(s[copied:])
	return out.String()
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	// A run of variation selectors can spell a whole program, and shows as nothing.
	// The one that asks for an emoji's picture spells nothing by itself.
	const emojiPresentation = '\ufe0f'
	return r != emojiPresentation && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// JSON returns a document that means the same as the valid JSON doc, with
// hidden characters written as \u escapes.
func JSON(doc []byte) []byte {
	var out []byte
	copied := 0
	for i, r := range string(doc) {
		if r < 0x7f || !hidden(r) {
			continue
		}
		out = append(out, doc[copied:i]...)
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
		copied = i + utf8.RuneLen(r)
	}
	if copied == 0 {
		return doc
	}
	return append(out, doc[copied:]...)
}
