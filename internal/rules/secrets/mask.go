package secrets

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/textfile"
)

// Placeholder stands where [Mask] has taken a secret out.
const Placeholder = "airlock-masked-secret"

// minRandom is the length from which a word of letters and digits is taken for a key.
const minRandom = 20

// The forms of a line in a file of secrets.
var forms = sync.OnceValue(func() (f struct{ pair, tagged, login, random, plain *regexp.Regexp }) {
	const value = `("(?:[^"\\]|\\.)*"?|'[^']*'?|[^\s"'{\[](?:[^,]|,[^"\s]|,\s+[^"\s])*)?`
	f.pair = regexp.MustCompile(`([\w.-]+)(?:["']?[ \t]*=|["'][ \t]*:|:(?:[ \t]|$))[ \t]*` + value)
	f.tagged = regexp.MustCompile(`<([\w.-]+)>([^<]+)</|\b(password|account)[ \t]+(\S+)`)
	f.login = regexp.MustCompile(`://(?:[^\s/:@]*:)?([^\s/]+)@`)
	f.random = regexp.MustCompile(`[\w+/=-]{20,}`)
	f.plain = regexp.MustCompile(`^(?i:true|false|null|none|yes|no|on|off|\$\{?\w+\}?|\$\(.*\))?$`)
	return f
})

// suspectWords are parts of names whose values are masked unless they are numbers, addresses or paths.
var suspectWords = []string{"key", "token", "pass", "pwd", "auth", "cred", "salt", "pepper", "private", "sign", "seed", "mnemonic", "_pin", "_pw"}

// Mask returns a file of secrets in the same shape: with its lines, names and
// harmless values, and a placeholder for each other value. Lines for which keep
// is true stay as they are. No two lines with a placeholder are equal.
func Mask(data []byte, keep func(line string) bool) []byte {
	text := string(textfile.Decode(data))
	if strings.Contains(text, "\x00") {
		return []byte(Placeholder + "\n")
	}
	hidden := findSecrets(text)
	var out strings.Builder
	seen, changed := map[string]int{}, false
	for line := range strings.Lines(text) {
		masked := line
		if !keep(line) {
			masked = replaceHidden(line, hidden, Placeholder)
		}
		if key := strings.TrimRight(masked, "\r\n"); masked != line {
			if seen[key]++; seen[key] > 1 {
				masked = replaceHidden(line, hidden, fmt.Sprint(Placeholder, "-", seen[key]))
			}
			changed = true
		}
		out.WriteString(masked)
		hidden = hidden[len(line):]
	}
	if !changed {
		return data
	}
	return []byte(out.String())
}

// Values returns what [Mask] would take out of a file.
func Values(data []byte) (values []string) {
	text := string(textfile.Decode(data))
	for start, end := range spans(text, findSecrets(text)) {
		values = append(values, text[start:end])
	}
	return values
}

// HoldsCredential reports whether any text has a private key, a well-known
// service's token, or the placeholder of one.
func HoldsCredential(text string) bool {
	return holdsToken(text) || strings.Contains(text, Placeholder) || secretForms()[0].MatchString(text)
}

func replaceHidden(line string, hidden []bool, placeholder string) string {
	var out string
	at := 0
	for start, end := range spans(line, hidden) {
		out, at = out+line[at:start]+placeholder, end
	}
	return out + line[at:]
}

// spans yields the stretches of hidden bytes. None holds a line end.
func spans(text string, hidden []bool) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start, end := 0, 0; start < len(text); start = end + 1 {
			for end = start; end < len(text) && hidden[end] && text[end] != '\n' && text[end] != '\r'; {
				end++
			}
			if end > start && !yield(start, end) {
				return
			}
		}
	}
}

// findSecrets says of each byte of a file of secrets whether it is part of one.
func findSecrets(text string) []bool {
	hidden := make([]bool, len(text))
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			hidden[i] = true
		}
	}
	for i, redacted := range []byte(Redact(text, false)) {
		hidden[i] = redacted != text[i]
	}
	f := forms()
	structured := f.pair.MatchString(text) || f.tagged.MatchString(text) || strings.Contains(text, "-----BEGIN")
	at, open, public := 0, "", false // open is the quote of a secret that goes on
	for whole := range strings.Lines(text) {
		line := strings.TrimRight(whole, "\r\n")
		trimmed := strings.TrimSpace(line)
		part := func(start, end int) { hide(at+start, at+end) }
		switch {
		case open != "":
			before, _, closed := strings.Cut(line, open)
			if part(0, len(before)); closed {
				open = ""
			}
		case strings.HasPrefix(trimmed, "-----"):
			clear(hidden[at : at+len(line)])
			public = strings.HasPrefix(trimmed, "-----BEGIN") && !strings.Contains(trimmed, "PRIVATE")
			if strings.Count(trimmed, "-----") > 2 { // a whole key on one line
				part(0, len(line))
			}
		case public:
		default:
			open = hideValues(line, structured, part)
		}
		at += len(whole)
	}
	return hidden
}

// hideValues hides the secrets of one line, and returns the quote that one of them leaves open.
func hideValues(line string, structured bool, hide func(start, end int)) (open string) {
	f, trimmed := forms(), strings.TrimSpace(line)
	pairs, tagged := f.pair.FindAllStringSubmatchIndex(line, -1), f.tagged.FindAllStringSubmatchIndex(line, -1)
	for _, m := range pairs {
		start, end := m[4], m[5]
		if start < 0 {
			continue
		}
		quote := ""
		if value := line[start:end]; value[0] == '"' || value[0] == '\'' {
			if start++; len(value) > 1 && value[len(value)-1] == value[0] {
				end--
			} else {
				quote = value[:1]
			}
		} else {
			value, _, _ = strings.Cut(value, " #")
			if strings.Contains(line[:start], `":`) { // JSON, where it is a number or a word
				value = value[:len(value)-len(strings.TrimLeft(value, "-+.0123456789truefalsn"))]
			}
			end = start + len(strings.TrimSpace(value))
		}
		if isSecret(line[m[2]:m[3]], line[start:end]) || quote != "" {
			hide(start, end)
			open = quote
		}
	}
	for _, m := range tagged {
		if m[2] < 0 {
			m = m[4:]
		}
		if len(pairs) == 0 && (line[m[2]:m[3]] == "account" || isSecret(line[m[2]:m[3]], line[m[4]:m[5]])) {
			hide(m[4], m[5])
		}
	}
	for _, m := range f.login.FindAllStringSubmatchIndex(line, -1) {
		if line[m[2]:m[3]] != "git" && line[m[2]] != '$' {
			hide(m[2], m[3])
		}
	}
	for _, m := range f.random.FindAllStringIndex(line, -1) {
		// The name before an equals sign and the folders of a path are none of it.
		word := line[m[0]:m[1]]
		for _, pair := range pairs {
			if pair[2] <= m[0] && m[0] < pair[3] || m[0] <= pair[2] && pair[2] < m[1] {
				word = line[min(pair[3]+1, m[1]):m[1]]
				break
			}
		}
		if isRandom(word) {
			hide(m[1]-len(strings.TrimLeft(word, "/")), m[1])
		}
	}
	isLone := !strings.ContainsAny(trimmed, " \t\"'<{}[]") || !structured
	if len(pairs)+len(tagged) == 0 && isLone && trimmed != "" && !strings.ContainsAny(trimmed[:1], "#;[") && !strings.Contains(line, "://") {
		// As in .pgpass, the secret comes last.
		hide(max(strings.LastIndexByte(line, ':')+1, strings.Index(line, trimmed)), len(line))
	}
	return open
}

func isSecret(name, value string) bool {
	if forms().plain.MatchString(value) {
		return false
	}
	harmless := strings.Trim(value, "0123456789.smhd") == "" || strings.Contains(value, "://") ||
		strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
	name = strings.ToLower(name)
	return isSecretName(name) || !harmless && slices.ContainsFunc(suspectWords, func(word string) bool { return strings.Contains(name, word) })
}

// isRandom reports whether a word is long, and has a part that is no word or number of a language.
func isRandom(word string) bool {
	return len(word) >= minRandom && slices.ContainsFunc(strings.FieldsFunc(word, func(r rune) bool { return strings.ContainsRune("/_-", r) }), func(part string) bool {
		switches := 0
		for i := 1; i < len(part); i++ {
			if class(part[i]) != class(part[i-1]) && (class(part[i-1]) != 'A' || class(part[i]) != 'a') {
				switches++
			}
		}
		return len(part) >= minRandom || len(part) >= 8 && switches >= 3
	})
}

func class(b byte) byte {
	switch {
	case 'a' <= b && b <= 'z':
		return 'a'
	case 'A' <= b && b <= 'Z':
		return 'A'
	}
	return '0'
}
