package suite

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/base/lazyregexp"
)

// A Source is a test file, cut into its tests by their first lines and their
// indentation. No verdict is granted on it alone: it says what to look for in a report.
type Source struct {
	Tests map[string]Declared
	// Rest holds the lines that belong to no test.
	Rest []string
}

// Declared is a test as its file has it.
type Declared struct {
	Text string
	// Unsure says that a runner may name it otherwise, or rightly not run it.
	Unsure bool
}

// Outline cuts up a file's text. In a language that is not known, it has no tests.
func Outline(file, text string) Source {
	s, l, lines := Source{Tests: map[string]Declared{}}, languageOf(file), strings.Split(text, "\n")
	texts := map[string][]string{} // tests in two classes may share a name
	start := 0                     // of the lines that are not yet placed
	for i := 0; l != nil && i < len(lines); i++ {
		match := l.declaration().FindStringSubmatch(lines[i])
		if match == nil {
			continue
		}
		first := i
		for first > start && isAnnotation(lines[first-1], indentOf(lines[i])) {
			first--
		}
		for first < i && indentOf(lines[first]) != indentOf(lines[i]) { // the end of something else
			first++
		}
		head := strings.Join(lines[first:i+1], "\n")
		if l.mark != nil && !l.mark().MatchString(head) {
			start, s.Rest = i+1, append(s.Rest, lines[start:i+1]...)
			continue
		}
		end, name := endOfTest(lines, i), titleEscapes.Replace(cmp.Or(match[1:]...))
		s.Tests[name], texts[name] = Declared{Unsure: l.unsure().MatchString(head)},
			append(texts[name], lines[first:end]...)
		s.Rest = append(s.Rest, lines[start:first]...)
		start, i = end, end-1
	}
	for name, test := range s.Tests {
		s.Tests[name] = Declared{strings.Join(texts[name], "\n"), test.Unsure}
	}
	s.Rest = slices.DeleteFunc(append(s.Rest, lines[start:]...), func(line string) bool {
		return strings.TrimSpace(line) == ""
	})
	return s
}

var titleEscapes = strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\\`, `\`)

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// isAnnotation also takes the inner and last lines of one that has several.
func isAnnotation(line string, indent int) bool {
	text := strings.TrimSpace(line)
	return text != "" && (indentOf(line) > indent || indentOf(line) == indent &&
		(text[0] == '@' || strings.HasPrefix(text, "#[") || text[0] == ')' || text[0] == ']'))
}

// endOfTest returns the first line after the test that is declared in line i.
func endOfTest(lines []string, i int) int {
	end, indent := i+1, indentOf(lines[i])
	for j := end; j < len(lines); j++ {
		switch text := strings.TrimSpace(lines[j]); {
		case text == "":
		case indentOf(lines[j]) > indent, indentOf(lines[j]) == indent && strings.ContainsAny(text[:1], "{})]"):
			end = j + 1
		default:
			return end
		}
	}
	return end
}

// Changes compares a file's tests with those of an older version.
func (s Source) Changes(old Source) (added, changed, removed []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Tests)) {
		if was, ok := old.Tests[name]; !ok {
			added = append(added, name)
		} else if !slices.Equal(strings.Fields(was.Text), strings.Fields(s.Tests[name].Text)) {
			changed = append(changed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old.Tests)) {
		if _, ok := s.Tests[name]; !ok {
			removed = append(removed, name)
		}
	}
	return added, changed, removed
}

// Keeps reports whether every word of an older version is still there in its
// order, in each test and in the rest. A longer import keeps a file.
func (s Source) Keeps(old Source) bool {
	for name, test := range old.Tests {
		if !within(test.Text, s.Tests[name].Text) {
			return false
		}
	}
	return within(strings.Join(old.Rest, "\n"), strings.Join(s.Rest, "\n"))
}

func within(part, whole string) bool {
	isGap := func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(",;(){}", c) }
	wanted := strings.FieldsFunc(part, isGap)
	for word := range strings.FieldsFuncSeq(whole, isGap) {
		if len(wanted) > 0 && word == wanted[0] {
			wanted = wanted[1:]
		}
	}
	return len(wanted) == 0
}

// Aliases returns the names under which a file may have declared a test that a
// report names: an identifier among its words, or a title at its end.
func Aliases(reported string, titles bool) []string {
	if !titles {
		reported, _, _ = strings.Cut(reported, "[")
		return strings.FieldsFunc(reported, func(c rune) bool {
			return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
		})
	}
	aliases := []string{reported}
	for ok := true; ok && len(aliases) < maxAliases; aliases = append(aliases, reported) {
		_, reported, ok = strings.Cut(reported, " ")
	}
	return aliases
}

// HasTitles reports whether a file's tests are named by sentences, and not by identifiers.
func HasTitles(file string) bool { return languageOf(file) == &javascript }

// Stem returns a reported test's name without its parameters or its subtest.
func Stem(reported string) string {
	reported, _, _ = strings.Cut(reported, "[")
	if pkg, test, ok := strings.Cut(reported, " Test"); ok {
		test, _, _ = strings.Cut(test, "/")
		return pkg + " Test" + test
	}
	return reported
}

// SplitInline cuts a Rust source file before the module of tests at its end.
func SplitInline(file, text string) (code, tests string) {
	if languageOf(file) == &rust {
		if at := inlineTests().FindStringIndex(text); at != nil {
			return text[:at[0]], text[at[0]:]
		}
	}
	return text, ""
}

var inlineTests = lazyregexp.New(`(?m)^#\[cfg\((?:all\()?test\b.*\r?\n(?:#\[.*\n)*(?:pub )?mod \w+ \{`)
