package gitfile

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// A setting is one logical line of a config.
type setting struct {
	text    string // as written, with its line end
	header  string // a section header that starts the line, as written
	section string // in lower case, with any subsection as written
	key     string // in lower case
	value   string
}

// settings yields every line of a config, as git-config(1) defines them.
func settings(data []byte) iter.Seq[setting] {
	return func(yield func(setting) bool) {
		var section string
		var text strings.Builder
		read, quoted := 0, false
		for line := range strings.Lines(string(data)) {
			text.WriteString(line)
			read += len(line)
			if continues(line, &quoted) && read < len(data) {
				continue
			}
			quoted = false
			s := setting{text: text.String()}
			text.Reset()
			rest := strings.TrimSpace(strings.TrimPrefix(s.text, "\ufeff"))
			if end := headerEnd(rest); end > 0 {
				s.header, rest = rest[:end], rest[end:]
				name, sub, _ := strings.Cut(strings.Trim(s.header, "[]"), " ")
				section = strings.TrimSpace(strings.ToLower(name) + " " + sub)
			}
			key, value, _ := strings.Cut(rest, "=")
			s.section, s.key, s.value = section, strings.ToLower(strings.TrimSpace(key)), unquote(value)
			if !yield(s) {
				return
			}
		}
	}
}

// continues reports whether a line ends in a backslash that is not in a comment.
// quoted carries an open quotation from line to line.
func continues(line string, quoted *bool) bool {
	line = strings.TrimRight(line, "\r\n")
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\':
			if i++; i == len(line) {
				return true
			}
		case c == '"':
			*quoted = !*quoted
		case !*quoted && (c == '#' || c == ';'):
			return false
		}
	}
	return false
}

// headerEnd returns the length of the section header that starts line, or 0.
func headerEnd(line string) int {
	quoted := false
	for i := 0; i < len(line) && line[0] == '['; i++ {
		switch {
		case line[i] == '\\':
			i++
		case line[i] == '"':
			quoted = !quoted
		case line[i] == ']' && !quoted:
			return i + 1
		}
	}
	return 0
}

// unquote drops the space around a value, but for what is quoted or escaped.
func unquote(value string) string {
	value = strings.ReplaceAll(value, "\r\n", "\n")
	var out []byte
	quoted, kept := false, 0
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case !quoted && (c == '#' || c == ';'):
			return string(out[:kept])
		case !quoted && strings.IndexByte(" \t\r\n", c) >= 0:
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(value):
			i++
			if letter := strings.IndexByte("ntb", value[i]); letter >= 0 {
				out = append(out, "\n\t\b"[letter])
			} else if value[i] != '\n' {
				out = append(out, value[i])
			}
		default:
			out = append(out, c)
		}
		kept = len(out)
	}
	return string(out[:kept])
}

// ConfigValue returns the last value of a key, both given in lower case.
func ConfigValue(data []byte, section, key string) string {
	var value string
	for s := range settings(data) {
		if s.section == section && s.key == key {
			value = s.value
		}
	}
	return value
}

// SameButForTracking reports whether two configs differ only in which branches
// follow which branch of a known remote.
func SameButForTracking(before, after []byte) bool {
	remotes := map[string]bool{".": true}
	for s := range settings(before) {
		if name, ok := strings.CutPrefix(s.section, "remote "); ok && s.key == "url" {
			remotes[unquote(name)] = true
		}
	}
	others := func(data []byte) (list [][3]string) {
		for s := range settings(data) {
			// Git takes any other name for a URL.
			tracks := s.key == "merge" || s.key == "remote" && remotes[s.value]
			if s.key != "" && (!tracks || !strings.HasPrefix(s.section, "branch ")) {
				list = append(list, [3]string{s.section, s.key, s.value})
			}
		}
		return list
	}
	return slices.Equal(others(before), others(after))
}

// Scrubber returns what removes credentials from a file with this name inside
// a git folder, or nil if git keeps none in it.
func Scrubber(name string) func([]byte) []byte {
	switch base := path.Base(name); {
	case strings.HasPrefix(name, "refs/"):
		return nil
	case base == "config" || base == "config.worktree":
		return scrubConfig
	case base == "FETCH_HEAD" || base == "credentials" || base == ".git-credentials":
		return func(data []byte) []byte { return []byte(scrubURLs(string(data))) }
	}
	return nil
}

// secretKeys lists the endings of keys whose values are secrets, produce them
// or need them. Commits are signed as they come home.
var secretKeys = []string{
	"extraheader", "token", "password", "pass", "secret", "apikey", "api-key", "cookie", "helper",
	"gpgsign", "forcesignannotated",
}

func scrubConfig(data []byte) []byte {
	var out []byte
	for s := range settings(data) {
		text := s.text
		for _, ending := range secretKeys {
			// A line that was commented out keeps its secret too.
			if strings.HasSuffix(s.key, ending) && (strings.Contains(s.text, "=") || s.key == ending) {
				if text = s.header; text != "" {
					text += "\n"
				}
			}
		}
		out = append(out, scrubURLs(text)...)
	}
	return out
}

// scrubURLs drops the user and password from each URL. A token often stands
// in the user's place, so only a lone user of ssh stays.
func scrubURLs(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "://")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString("://")
		authority := after
		if end := strings.IndexAny(after, "/\" \t\r\n"); end >= 0 {
			authority = after[:end]
		}
		text = after
		at := strings.LastIndexByte(authority, '@')
		if at >= 0 && (!strings.HasSuffix(before, "ssh") || strings.Contains(authority[:at], ":")) {
			text = after[at+1:]
		}
	}
}
