package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A mark says what becomes of one byte of a file.
type mark uint8

const (
	shown mark = iota
	hidden
	// hiddenNumber is in a value without quotes, in a language whose text needs them.
	hiddenNumber
)

// A scanner finds the secret values in settings of any common syntax: dotenv,
// INI, JSON, YAML, TOML, and assignments in programs. It knows names, values and
// nesting, and no more, so that it also reads files which no parser would take.
type scanner struct {
	text  string
	marks []mark
	// needsQuotes says that a word without quotes is code, and no text.
	needsQuotes bool
	// blocks are the indented blocks around the current line, and flows the open brackets.
	blocks []block
	flows  []bool
	// inSecretSection says that the last [section] had a secret's name.
	inSecretSection bool
}

type block struct {
	indent int
	secret bool
}

var syntax = sync.OnceValue(func() (s struct{ name, section, property *regexp.Regexp }) {
	s.name = regexp.MustCompile(`^(?:([\w.-]+)(?:[ \t]*:?=>?|:(?:[ \t]|$))|` +
		`\\?["']([^"'\\]+)\\?["'](?:\]?[ \t]*(?:=>?|:))|\([ \t]*["']([\w.-]+)["'],)[ \t]*`)
	s.section = regexp.MustCompile(`^\[+([\w. -]+)\]+[ \t]*$`)
	s.property = regexp.MustCompile(`^(?:(?:&[\w-]+|!!\w+)(?:[ \t]+|$))*(?:[|>][-+\d]*[ \t]*$)?`)
	return s
})

func (s *scanner) hide(start, end int, how mark) {
	for i := start; i < end; i++ {
		s.marks[i] = how
	}
}

// inherited reports whether the current place lies within a secret.
func (s *scanner) inherited() bool {
	if len(s.flows) > 0 {
		return s.flows[len(s.flows)-1]
	}
	return s.inSecretSection || slices.ContainsFunc(s.blocks, func(b block) bool { return b.secret })
}

func (s *scanner) lineEnd(at int) int {
	if n := strings.IndexAny(s.text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(s.text)
}

func (s *scanner) scan() {
	for at := 0; at < len(s.text); at++ {
		line := s.text[at:s.lineEnd(at)]
		content := strings.TrimLeft(line, " \t")
		indent := len(line) - len(content)
		if section := syntax().section.FindStringSubmatch(line); section != nil {
			s.flows, s.blocks, s.inSecretSection = nil, nil, holdsSecrets(section[1])
			content = ""
		}
		if item, isItem := strings.CutPrefix(content, "- "); isItem && !s.needsQuotes {
			content, indent = item, indent+1
		}
		if content != "" && content[0] != '#' && len(s.flows) == 0 {
			s.blocks = slices.DeleteFunc(s.blocks, func(b block) bool { return b.indent >= indent })
		}
		at = s.line(at+len(line)-len(content), indent)
	}
}

// line reads to the end of a line, or of a later one if a string goes on, and returns where that is.
func (s *scanner) line(at, indent int) int {
	end, first, comment := s.lineEnd(at), at, false
	for at < end {
		c := s.text[at]
		var name string
		if m := syntax().name.FindStringSubmatch(s.text[at:min(end, at+maxName)]); m != nil {
			if name, at = m[1]+m[2]+m[3], at+len(m[0]); m[3] != "" && !comment {
				s.flows = append(s.flows, s.inherited())
			}
		}
		switch {
		case name != "":
			at = s.value(at, end, name, indent, comment)
		case c == '#' || strings.HasPrefix(s.text[at:], "// "):
			at, comment = at+1, true
		case comment:
			at += max(wordLength(s.text[at:end]), 1)
		case strings.IndexByte("[{(", c) >= 0 && (s.needsQuotes || len(s.flows) > 0 || at == first && c != '('):
			s.flows, at = append(s.flows, s.inherited()), at+1
		case strings.IndexByte("]})", c) >= 0 && len(s.flows) > 0:
			s.flows, at = s.flows[:len(s.flows)-1], at+1
		case (c == '"' || c == '\'') && (s.needsQuotes || len(s.flows) > 0) ||
			s.inherited() && (at == first || len(s.flows) > 0) && c != ' ' && c != '\t' && c != ',':
			at = max(s.value(at, end, "", indent, false), at+1)
		default:
			at += max(wordLength(s.text[at:end]), 1)
		}
		if at > end {
			end = s.lineEnd(at)
		}
	}
	return end
}

// maxName bounds a name with its separator.
const maxName = 200

func wordLength(text string) (n int) {
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return n
}

// value reads what follows a name, or an item of a list, and returns where it ends.
func (s *scanner) value(at, end int, name string, indent int, inComment bool) int {
	if !s.needsQuotes {
		at += len(syntax().property.FindString(s.text[at:min(end, at+maxName)]))
	}
	inherited, rest := s.inherited() && !inComment, s.text[at:end]
	nested := holdsSecrets(name) || inherited && !isDescription(name)
	switch {
	case rest == "" || rest[0] == '#' && s.text[at-1] == ' ':
		if !inComment && len(s.flows) == 0 && !s.needsQuotes {
			s.blocks = append(s.blocks, block{indent, nested})
		}
		return at
	case !inComment && (rest[0] == '(' && s.needsQuotes || (rest[0] == '[' || rest[0] == '{') && s.opensFlow(at, end)):
		s.flows = append(s.flows, nested)
		return at + 1
	}
	start, stop, next, quoted := s.extent(at, end, inComment)
	text := s.text[start:stop]
	switch {
	case !quoted && s.needsQuotes && !inComment && strings.Trim(text, "+-0123456789._") != "":
		return at // code, which may have strings in it
	case !isSecret(name, text, inherited):
		if strings.ContainsAny(text, "=:") {
			s.within(start, stop)
		}
	case !quoted && s.needsQuotes && !inComment:
		s.hide(start, stop, hiddenNumber)
	case !strings.HasPrefix(text, "-----BEGIN") && !s.hideInURL(start, stop):
		s.hide(start, stop, hidden)
	}
	return next
}

// opensFlow tells a list or a map from a password that happens to start with a bracket.
func (s *scanner) opensFlow(at, end int) bool {
	rest := strings.TrimSpace(s.text[at+1 : end])
	rest, _, _ = strings.Cut(rest, " #")
	return s.needsQuotes || len(s.flows) > 0 || rest == "" || strings.ContainsAny(rest[len(rest)-1:], "]},")
}

// extent returns where a value's text starts and stops, and where its quotes end.
func (s *scanner) extent(at, end int, oneLine bool) (start, stop, next int, quoted bool) {
	limit := len(s.text)
	if oneLine {
		limit = end
	}
	for _, quote := range []string{`"""`, `'''`, `"`, `'`, "`"} {
		if !strings.HasPrefix(s.text[at:end], quote) {
			continue
		}
		start = at + len(quote)
		for stop = start; stop < min(limit, start+maxValue); stop++ {
			if strings.HasPrefix(s.text[stop:], quote) {
				return start, stop, stop + len(quote), true
			}
			if s.text[stop] == '\\' && quote[0] == '"' {
				stop++
			}
		}
		return start, end, end, true
	}
	value := s.text[at:end]
	if n := strings.IndexAny(value, ",;]})"); n >= 0 && (len(s.flows) > 0 || s.needsQuotes) {
		value = value[:n]
	}
	value, _, _ = strings.Cut(value, " #")
	stop = at + len(strings.TrimRight(value, " \t"))
	return at, stop, stop, false
}

// inner finds the settings within a value: JSON, a connection string or a URL's query.
var inner = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w.-]+)(?:\\?["'][ \t]*:[ \t]*\\?["']((?:[^"'\\]|\\+[^"'\\])+)|=([^\s;&"'\\]+))`)
})

func (s *scanner) within(start, stop int) {
	text := s.text[start:stop]
	for _, m := range inner().FindAllStringSubmatchIndex(text, -1) {
		from, to := max(m[4], m[6]), max(m[5], m[7])
		if isSecret(text[m[2]:m[3]], text[from:to], false) && !strings.HasPrefix(text[from:], "-----BEGIN") {
			s.hide(start+from, start+to, hidden)
		}
	}
}

// hideInURL leaves a secret URL its scheme and host, and reports whether the value is one.
func (s *scanner) hideInURL(start, stop int) bool {
	text := s.text[start:stop]
	m := forms().url.FindStringIndex(text)
	if m == nil || m[0] > 0 {
		return false
	}
	if forms().login.MatchString(text) { // which is hidden in every URL
		s.within(start, stop)
	} else if path := strings.TrimPrefix(text[m[1]:], "/"); path != "" {
		s.hide(stop-len(path), stop, hidden)
	}
	return true
}
