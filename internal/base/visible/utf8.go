package visible

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// UTF8 spells bytes that are not UTF-8 as \xNN, and changes nothing else. JSON
// would turn them all into one replacement character, and two names would look alike.
func UTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, s[0])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}
