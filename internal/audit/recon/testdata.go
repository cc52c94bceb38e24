package recon

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/audit/finding"
)

// testFolders hold tests and what they feed on.
var testFolders = []string{
	"test", "tests", "__tests__", "spec", "evals", "testdata", "test-data", "test_data",
	"fixtures", "__fixtures__", "test-fixtures", "test_fixtures",
}

// belowTests returns the part of a path below its first folder of tests, or "".
func belowTests(name string) string {
	for rest := name; strings.Contains(rest, "/"); {
		var folder string
		if folder, rest, _ = strings.Cut(rest, "/"); slices.Contains(testFolders, folder) {
			return rest
		}
	}
	return ""
}

// isLoadedByName reports whether a test runner or an agent takes a file for its name alone.
func isLoadedByName(name string) bool {
	patterns := []string{"test_*.py", "*_test.*", "conftest.py", "__init__.py", "*.test.*", "*.spec.*", "*.bats",
		"claude.md", "agents.md", "gemini.md"}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.ToLower(path.Base(name))) // the patterns are valid
		return matched
	})
}

// setTestDataAside marks the files among the tests that nothing else names, and
// drops what they declare. A scanner keeps its samples of attacks so.
func (s *survey) setTestDataAside() {
	var named map[string]bool
	for _, file := range s.Files {
		below := belowTests(file.Path)
		if below == "" || isLoadedByName(file.Path) {
			continue
		}
		if named == nil {
			named = s.pathsNamed()
		}
		// The folder that holds all tests is named in any README, and says nothing of one file.
		parts := strings.Split(file.Path, "/")
		first := len(parts) - strings.Count(below, "/") - 2
		isTop := !strings.Contains(parts[first], "fixtures") && !strings.Contains(parts[first], "data")
		file.TestData = !named[path.Base(below)] || strings.EqualFold(path.Base(below), "SKILL.md")
		for i := first; i < len(parts)-1; i++ {
			file.TestData = file.TestData && (i == first && isTop || !named[parts[i]+"/"])
		}
	}
	aside := func(name string) bool { return s.File(name) != nil && s.File(name).TestData }
	s.Entries = slices.DeleteFunc(s.Entries, func(e Entry) bool { return aside(e.Path) })
	s.Servers = slices.DeleteFunc(s.Servers, func(server *Server) bool { return aside(server.Path) })
	s.Permissions = slices.DeleteFunc(s.Permissions, func(p Permission) bool { return aside(p.Path) })
	s.Dependencies = slices.DeleteFunc(s.Dependencies, func(d Dependency) bool { return aside(d.Path) })
	for i, f := range s.findings {
		if aside(f.Path) && (f.Rule == finding.OpaqueCode || f.Rule == finding.BadManifest) {
			s.findings[i].Severity = min(f.Severity, finding.Low)
		}
	}
}

// pathsNamed returns the files, and the folders with a slash after them, that the
// instructions, code and commands outside the tests name.
func (s *survey) pathsNamed() map[string]bool {
	named := map[string]bool{}
	note := func(text string) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-", r)
		}) {
			if word = strings.TrimRight(word, "."); !strings.Contains(word, "/") {
				named[word] = true
				continue
			}
			for part := range strings.SplitSeq(word, "/") {
				named[part], named[part+"/"] = true, true
			}
		}
	}
	for _, file := range s.Files {
		isData := file.Language == TOML || file.Language == YAML || path.Base(file.Path)[0] == '.' && file.Language == Plain
		if belowTests(file.Path) == "" && !isData {
			note(file.Text)
		}
	}
	for _, entry := range s.Entries {
		if belowTests(entry.Path) == "" {
			note(entry.Command + " " + strings.Join(entry.Argv, " "))
		}
	}
	return named
}
