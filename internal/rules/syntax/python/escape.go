package python

import (
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
)

// unescape decodes the backslash escapes of a string or bytes literal.
func unescape(text string, kind ConstantKind, line int) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	value := make([]byte, 0, len(text))
	for {
		plain, escape, found := strings.Cut(text, `\`)
		value = append(value, plain...)
		if !found {
			return string(value)
		}
		if strings.HasPrefix(escape, "\n") {
			text = escape[1:]
			continue
		}
		r, length := decodeEscape(escape, kind, line)
		text = escape[length:]
		switch {
		case kind == Bytes:
			value = append(value, byte(r))
		case utf16.IsSurrogate(r):
			value = append(value, 0xE0|byte(r>>12), 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
		default:
			value = utf8.AppendRune(value, r)
		}
	}
}

// decodeEscape reads what follows a backslash. One that starts no escape
// stands for itself.
func decodeEscape(text string, kind ConstantKind, line int) (r rune, length int) {
	if text == "" {
		return '\\', 0
	}
	if simple := strings.IndexByte(`\'"abfnrtv`, text[0]); simple >= 0 {
		return rune("\\'\"\a\b\f\n\r\t\v"[simple]), 1
	}
	for length < min(3, len(text)) && '0' <= text[length] && text[length] <= '7' {
		r = r*8 + rune(text[length]-'0')
		length++
	}
	switch {
	case length > 0:
		return r, length
	case text[0] == 'x':
		return hexEscape(text, 2, line)
	case kind == Bytes:
	case text[0] == 'u':
		return hexEscape(text, 4, line)
	case text[0] == 'U':
		return hexEscape(text, 8, line)
	case text[0] == 'N':
		return namedEscape(text, line)
	}
	return '\\', 0
}

func hexEscape(text string, digits, line int) (r rune, length int) {
	if len(text) > digits {
		if code, err := strconv.ParseUint(text[1:1+digits], 16, 32); err == nil && code <= unicode.MaxRune {
			return rune(code), 1 + digits
		}
	}
	refuse(Syntax, line, `\%c needs %d hexadecimal digits that number a character`, text[0], digits)
	return 0, 0
}

func namedEscape(text string, line int) (r rune, length int) {
	end := strings.IndexByte(text, '}')
	if !strings.HasPrefix(text, "N{") || end < 0 {
		refuse(Syntax, line, `\N needs a character's name in braces`)
	}
	name := text[2:end]
	if digits, ok := strings.CutPrefix(name, "CJK UNIFIED IDEOGRAPH-"); ok && len(digits) <= 5 &&
		digits == strings.ToUpper(digits) {
		if code, err := strconv.ParseUint(digits, 16, 32); err == nil &&
			strings.HasPrefix(runenames.Name(rune(code)), "<CJK") {
			return rune(code), end + 1
		}
	}
	r, known := runesByName()[strings.ToUpper(name)]
	if !known || !isASCII(name) {
		refuse(Syntax, line, `%q is not the formal name of a character; use \u and its number`, clip(name))
	}
	return r, end + 1
}

// runesByName is built by the first \N escape, which few programs have.
var runesByName = sync.OnceValue(func() map[string]rune {
	byName := make(map[string]rune, 1<<15)
	for _, planes := range [][2]rune{{0, 0x2FFFF}, {0xE0000, 0xE0FFF}} {
		for r := planes[0]; r <= planes[1]; r++ {
			if name := runenames.Name(r); name != "" && name[0] != '<' {
				byName[name] = r
			}
		}
	}
	return byName
})
