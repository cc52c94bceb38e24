package javascript

import (
	"strconv"
	"strings"
)

// unescape resolves the backslash escapes of a string, a template or a name.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		out.WriteString(before)
		if !found || after == "" {
			return out.String()
		}
		value, size := escaped(after)
		out.WriteString(value)
		text = after[size:]
	}
}

// escaped returns what the text after a backslash stands for, and its length.
func escaped(text string) (value string, size int) {
	digits, base := "", 16
	switch c := text[0]; {
	case c == '\n':
		return "", 1
	case strings.IndexByte("nrtbfv", c) >= 0:
		return string("\n\r\t\b\f\v"[strings.IndexByte("nrtbfv", c)]), 1
	case c == 'x' && len(text) >= 3:
		digits, size = text[1:3], 3
	case strings.HasPrefix(text, "u{"):
		if end := strings.IndexByte(text[:min(len(text), 16)], '}'); end > 0 {
			digits, size = text[2:end], end+1
		}
	case c == 'u' && len(text) >= 5:
		digits, size = text[1:5], 5
	default:
		for size < min(3, len(text)) && text[size] >= '0' && text[size] <= '7' {
			size++
		}
		digits, base = text[:size], 8
	}
	if code, err := strconv.ParseUint(digits, base, 21); err == nil {
		return string(rune(code)), size
	}
	return text[:1], 1
}
