package secrets

import (
	"fmt"
	"iter"
	"path"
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

// The forms that a secret has in any syntax.
var forms = sync.OnceValue(func() (f struct{ tagged, url, login, random, plain, armour, lone *regexp.Regexp }) {
	f.tagged = regexp.MustCompile(`(?m)<([\w.-]+)>([^<\n]+)</|^[ \t]*(?:machine .*?|login .*?|default .*?)?\b(password|account)[ \t]+([^\s=:]\S*)|` +
		`\b(?:key|name)="([\w.:-]+)"\s+value="([^"]+)"`)
	f.url = regexp.MustCompile(`[a-zA-Z][\w+:.-]*://[^\s/?#"']*`)
	f.login = regexp.MustCompile(`://(?:[^\s/:@"']*:((?:\d*[^\s\d/"'][^\s"',]*|\d+))|([^\s/:@"']+))@`)
	f.random = regexp.MustCompile(`[\w+/=-]{20,}`)
	f.plain = regexp.MustCompile(`^(?i:true|false|null|none|yes|no|on|off|\$\{?\w+\}?|\$\(.*\)|\*[a-z][a-z_-]*|<%.*%>|!\w+ \w+)?$`)
	f.armour = regexp.MustCompile(`(?s)-----BEGIN ([A-Z0-9 ]+)-----(.*?)(?:-----END [A-Z0-9 ]+-----|$)`)
	f.lone = regexp.MustCompile(`(?m)^[ \t]*(?:[^\s#;\[]\S*:)?([^\s#;\[:"'<{}()\]-][^\s:=<{}()\[\]]{2,})\r?$`)
	return f
})

// quotedSyntaxes are the extensions of files in which text needs quotes.
var quotedSyntaxes = strings.Fields(".json .jsonc .json5 .toml .tfvars .tfstate .py .php .js .mjs .cjs .ts .rb .go " +
	".java .kt .kts .gradle .exs .rs .cs")

// Mask returns a project's file in the same shape: with its lines, names and
// harmless values, and a placeholder for each other value. Lines for which keep
// is true stay as they are. No two lines with a placeholder are equal.
func Mask(name string, data []byte, keep func(line string) bool) []byte {
	text := string(textfile.Decode(data))
	if strings.Contains(text, "\x00") {
		return []byte(Placeholder + "\n")
	}
	marks := findSecrets(name, text)
	var out strings.Builder
	seen, changed := map[string]int{}, false
	for line := range strings.Lines(text) {
		masked := line
		if !keep(line) {
			masked = replaceHidden(line, marks, Placeholder)
		}
		if key := strings.TrimRight(masked, "\r\n"); masked != line {
			if seen[key]++; seen[key] > 1 {
				masked = replaceHidden(line, marks, fmt.Sprint(Placeholder, "-", seen[key]))
			}
			changed = true
		}
		out.WriteString(masked)
		marks = marks[len(line):]
	}
	if !changed {
		return data
	}
	return []byte(out.String())
}

// Values returns what [Mask] would take out of a file.
func Values(name string, data []byte) (values []string) {
	text := string(textfile.Decode(data))
	for start, end := range spans(text, findSecrets(name, text)) {
		values = append(values, text[start:end])
	}
	return values
}

// HoldsCredential reports whether any text has a private key, a well-known
// service's token, or the placeholder of one.
func HoldsCredential(text string) bool {
	return holdsToken(text) || strings.Contains(text, Placeholder) || secretForms()[0].MatchString(text)
}

func replaceHidden(line string, marks []mark, placeholder string) string {
	var out strings.Builder
	at := 0
	for start, end := range spans(line, marks) {
		quote := ""
		if marks[start] == hiddenNumber {
			quote = `"`
		}
		out.WriteString(line[at:start] + quote + placeholder + quote)
		at = end
	}
	return out.String() + line[at:]
}

// spans yields the stretches of hidden bytes. None holds a line end, or the indent of a line.
func spans(text string, marks []mark) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start, end := 0, 0; start < len(text); start = end + 1 {
			for end = start; end < len(text) && marks[end] != shown && text[end] != '\n' && text[end] != '\r'; {
				end++
			}
			if start = end - len(strings.TrimLeft(text[start:end], " \t")); end > start && !yield(start, end) {
				return
			}
		}
	}
}

// findSecrets marks each byte of a file. All of a file of secrets is suspect;
// of any other, only private keys and the lines that plainly have a credential.
func findSecrets(name, text string) []mark {
	s := &scanner{text: text, marks: make([]mark, len(text))}
	s.needsQuotes = slices.Contains(quotedSyntaxes, path.Ext(name)) || strings.HasPrefix(strings.TrimSpace(text), "{")
	s.scan()
	s.hideByForm()
	if !IsFile(name, func() string { return text }) && !isEnvironment(text) {
		at := 0
		for line := range strings.Lines(text) {
			if !inLine(line) {
				s.hide(at, at+len(line), shown)
			}
			at += len(line)
		}
	} else if !s.needsQuotes {
		s.hideLoneLines()
	}
	s.hideKeys()
	return s.marks
}

// hideByForm hides what looks like a secret wherever it stands.
func (s *scanner) hideByForm() {
	f := forms()
	for _, m := range f.tagged.FindAllStringSubmatchIndex(s.text, -1) {
		for m = m[2:]; m[0] < 0; {
			m = m[4:]
		}
		if name := s.text[m[0]:m[1]]; name == "account" || isSecret(name, s.text[m[2]:m[3]], false) {
			s.hide(m[2], m[3], hidden)
		}
	}
	// Names, and the hosts of URLs, are no part of a random word.
	words := []byte(s.text)
	for _, m := range f.url.FindAllIndex(words, -1) {
		clear(words[m[0]:min(m[1]+1, len(words))])
	}
	for _, m := range f.random.FindAllIndex(words, -1) {
		word := s.text[m[0]:m[1]]
		if name, value, _ := strings.Cut(word, "="); strings.Trim(value, "=") != "" {
			word = value
		} else if after := strings.TrimLeft(s.text[m[1]:], `"' `); name == strings.ToUpper(name) &&
			strings.Contains(name, "_") ||
			!holdsToken(word) && (strings.HasPrefix(after, ": ") || strings.HasPrefix(after, "= ")) {
			continue
		}
		if word = strings.TrimLeft(word, "/"); (isRandom(word) || holdsToken(word)) && s.marks[m[1]-1] == shown {
			s.hide(m[1]-len(word), m[1], hidden)
		}
	}
	for _, m := range f.login.FindAllStringSubmatchIndex(s.text, -1) {
		if from, to := max(m[2], m[4]), max(m[3], m[5]); s.text[from:to] != "git" &&
			!f.plain.MatchString(s.text[from:to]) {
			s.hide(from, to, hidden)
		}
	}
	for _, m := range secretForms()[2].FindAllStringSubmatchIndex(s.text, -1) {
		s.hide(m[2], m[3], hidden)
	}
}

// hideLoneLines hides values that have no name. As in .pgpass, the secret comes last.
func (s *scanner) hideLoneLines() {
	if !strings.ContainsAny(s.text, "=:<#") && !strings.Contains(s.text, "password ") {
		s.hide(0, len(s.text), hidden)
	}
	for _, m := range forms().lone.FindAllStringSubmatchIndex(s.text, -1) {
		if line := s.text[m[0]:m[1]]; !strings.Contains(line, "://") && !strings.Contains(line, "=") {
			s.hide(m[2], m[3], hidden)
		}
	}
}

// keyBody is a line of a key, also as a piece of a string.
var keyBody = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\+[rn]|([A-Za-z0-9+/=]{2,})`) })

// hideKeys hides the bodies of private keys, and shows their first and last lines, and certificates.
func (s *scanner) hideKeys() {
	for _, m := range forms().armour.FindAllStringSubmatchIndex(s.text, -1) {
		if m[5] == m[1] && !strings.Contains(s.text[m[2]:m[3]], "PRIVATE") { // it has no end
			continue
		}
		if s.hide(m[0], m[1], shown); !strings.Contains(s.text[m[2]:m[3]], "PRIVATE") {
			continue
		}
		for _, part := range keyBody().FindAllStringSubmatchIndex(s.text[m[4]:m[5]], -1) {
			if part[2] >= 0 {
				s.hide(m[4]+part[2], m[4]+part[3], hidden)
			}
		}
	}
}

// isRandom reports whether a word is long, and has a part that is no word or number of a language.
func isRandom(word string) bool {
	return len(word) >= minRandom &&
		slices.ContainsFunc(strings.FieldsFunc(word, func(r rune) bool {
			return strings.ContainsRune("/_-",
				r)
		}), func(part string) bool {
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
