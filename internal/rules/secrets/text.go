package secrets

import (
	"slices"
	"strings"
)

// minLiteral is the length from which a value in code is taken for a credential.
const minLiteral = 8

// InText reports whether a script or a settings file has a credential written
// into it. Code that only handles one, as in TOKEN="$1", has none.
func InText(text string) bool {
	for line := range strings.Lines(text) {
		if strings.Contains(line, "PRIVATE KEY-----") && strings.Contains(text, "-----END") || inLine(line) {
			return true
		}
	}
	return false
}

func inLine(line string) bool {
	if holdsToken(line) {
		return true
	}
	if strings.Contains(line, ":-") { // a default, as in ${TOKEN:-value}
		line = strings.NewReplacer("${", " ", ":-", "=", "}", " ").Replace(line)
	}
	var before string
	for word := range strings.FieldsFuncSeq(line, isSeparator) {
		if strings.Contains(word, "://") {
			if holdsURLPassword(word) && !strings.ContainsAny(word, "${%[") || holdsWebhook(word) {
				return true
			}
			continue
		}
		if user, password, ok := strings.Cut(word, ":"); ok && user != "" && (before == "-u" || before == "--user") {
			word, before = password, "password"
		}
		for part := range strings.SplitSeq(word, ":") {
			if part == "" {
				continue
			}
			if isLiteral(before, part, line) {
				return true
			}
			before = part
		}
	}
	return false
}

func isSeparator(r rune) bool {
	switch r {
	case ' ', '\t', '\r', '\n', '"', '\'', '=', ',', ';', '<', '>':
		return true
	}
	return false
}

func holdsWebhook(url string) bool {
	last := url[strings.LastIndexByte(url, '/')+1:]
	return strings.Contains(url, "hook") && len(last) >= minToken && strings.ContainsAny(last, "0123456789")
}

// isLiteral reports whether a word that follows a name is a credential.
func isLiteral(name, word, line string) bool {
	if len(word) < minLiteral || strings.ContainsAny(word, "$()[]{}`\\|") || strings.ContainsAny(word[:1], "/~.-%*") {
		return false
	}
	if !slices.Contains([]string{"Bearer", "Basic"}, name) && (!isName(name) || !Likely(name, "x")) {
		return false
	}
	assigned := strings.Contains(line, name+"="+word) || strings.Contains(line, name+`="`+word+`"`) ||
		strings.Contains(line, name+"='"+word+"'")
	if assigned && name == strings.ToUpper(name) && word != strings.ToUpper(word) { // a shell's variable
		return true
	}
	// Anywhere else, a word without digits is prose or the name of something.
	return strings.ContainsAny(word, "0123456789") && !strings.HasSuffix(word, ".") && strings.Count(word, "/") < 3
}

func isName(word string) bool { return word != "" && !strings.ContainsAny(word, "$()[]{}/") }
