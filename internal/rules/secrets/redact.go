package secrets

import (
	"regexp"
	"strings"
	"sync"
)

// secretForms find secrets in any text. Each one's last group is the secret.
var secretForms = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// Armour's headers and base64, also as a string in JSON or code. Other text ends it, so it can hide no orders.
		regexp.MustCompile(`PRIVATE KEY(?: BLOCK)?-----((?:[\s"',+]|\\[rn]|[A-Za-z-]+: [\w,.-]+|[A-Za-z0-9+/=]{16,}|` +
			`[A-Za-z0-9+/=]+(?:\s|\\[rn])*-)+)`),
		regexp.MustCompile(`://[^\s/:@]*:([^\s/@$]+)@`),
		regexp.MustCompile(`(?:[Bb]earer|[Bb]asic) ([\w.~+/=-]*\d[\w.~+/=-]*)`),
	}
})

// setting finds NAME=VALUE, "name": "value" and --name value, where the value is one word.
var setting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(["']?[ \t]*[:=][ \t]*|["'],\s*|[ \t]+)(?:"([^\s"]+)"|'([^\s']+)'|([^\s"'&;,]+))`)
})

// Redact returns text with an asterisk for each byte of what looks like a secret,
// so that all else stays in its place. In a program, a value without quotes is a
// variable's name, and stays.
func Redact(text string, program bool) string {
	var out []byte
	hide := func(start, end int) {
		if out == nil {
			out = []byte(text)
		}
		for i := start; i < end; i++ {
			if out[i] != '\n' {
				out[i] = '*'
			}
		}
	}
	for _, form := range secretForms() {
		for _, match := range form.FindAllStringSubmatchIndex(text, -1) {
			hide(match[2], match[3])
		}
	}
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && isWordByte(text[end]); {
			end++
		}
		if word := text[start:end]; len(word) >= minToken && holdsToken(word) {
			hide(start, end)
		} else if len(word) > 2 && isSecretName(word) {
			if from, to := valueAfter(word, text[end:min(len(text), end+maxValue)], program); to > from {
				hide(end+from, end+to)
				end += to
			}
		}
	}
	if out == nil {
		return text
	}
	return string(out)
}

// maxValue is longer than any token, and bounds the search after each name.
const maxValue = 8 << 10

func isWordByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '-' || b == '.'
}

// valueAfter returns where the secret is in the text that follows a secret's name, if one is.
func valueAfter(name, rest string, program bool) (start, end int) {
	match := setting().FindStringSubmatchIndex(rest)
	if match == nil || !strings.ContainsAny(rest[:match[3]], ":=") && !strings.HasPrefix(name, "--") {
		return 0, 0
	}
	start, end = max(match[4], match[6], match[8]), max(match[5], match[7], match[9])
	value, bare := rest[start:end], match[8] >= 0
	// These say where a secret is, which a reader must see.
	refers := strings.ContainsAny(value[:1], "$`~<{[(-") || strings.Contains(value, "${") ||
		strings.Contains(value, "://") ||
		strings.Contains(value, "/.") || value == "true" || value == "false" || value == "null"
	sentence := bare && strings.HasSuffix(rest[:start], ": ") && strings.HasPrefix(rest[end:], " ") &&
		!strings.HasPrefix(rest[end:], " #")
	if refers || sentence || bare && program {
		return 0, 0
	}
	return start, end
}
