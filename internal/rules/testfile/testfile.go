// Package testfile knows which files are tests, and what turns a test off.
package testfile

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/airlock/airlock/internal/base/lazyregexp"
)

// usual is matched in lower case, as some file systems would.
var usual = []string{
	"**/test/**", "**/tests/**", "**/__tests__/**", "spec/**", "**/testdata/**", "**/__snapshots__/**",
	"**/test_*.*", "**/*_test.*", "**/*.test.*", "**/*.spec.*", "**/*_spec.rb",
	"**/test.py", "**/tests.py", "**/test.js",
}

// Is reports whether a project's file belongs to its tests, going by its path.
func Is(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(usual, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// IsProgram reports whether a file is a test itself, and not the data or the folder of some.
func IsProgram(name string) bool {
	isData := strings.Contains(name, "testdata/") || strings.Contains(name, "fixtures/") ||
		strings.Contains(name, "__snapshots__/")
	return Is(name) && !isData && !strings.HasSuffix(name, "/") && !strings.HasSuffix(name, "__init__.py")
}

// sources are the endings of the languages that [Cases] reads.
var sources = strings.Fields(".go .py .js .jsx .mjs .cjs .ts .tsx .mts .cts .rb .rs .java .kt .cs")

// HasCases reports whether a runner would find tests in a file, as it does not in a_test.go.bak.
func HasCases(name string) bool {
	ending := path.Ext(name)
	return ending == ".rs" || IsProgram(name) && slices.Contains(sources, ending) // Rust keeps tests beside the code
}

var (
	// header starts a test in Go, Python, JavaScript or Ruby. One of its groups is the name.
	header = lazyregexp.New(`^\s*(?:func (?:\(.*\) )?((?:Test|Fuzz)\w*)\(|(?:async )?def (test\w*)|` +
		`[xf]?(?:it|test|specify)(?:\.\w+)*[( ]\s*['"` + "`" + `](.+?)['"` + "`" + `])`)
	// In Rust, Java and C#, the function after an attribute is the test.
	attribute = lazyregexp.New(`^\s*(?:#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b|\[(?:Test|Fact|Theory)\b)`)
	function  = lazyregexp.New(`\b(?:fn|fun|void|Task) (\w+)`)

	skip = lazyregexp.New(`\b[tb]\.Skip(?:f|Now)?\(|^//go:build .*ignore|` +
		`\b(?:pytest|unittest|mark)\.(?:skip|xfail|expectedFailure)|@(?:skip|expectedFailure)|[sS]kipTest\b|` +
		`\b(?:it|test|describe|suite|context|this|t)\.(?:skip|todo|only)\b|` +
		`^\s*(?:xit|xtest|xdescribe|fit|fdescribe)[( ]|` +
		`[{,] *(?:skip|todo): *(?:true|['"])|^\s*(?:skip|pending)(?: ['"]|$)|@Disabled|@Ignore|#\[ignore`)
	// opening is a line whose skip is for what follows it.
	opening = lazyregexp.New(`^\s*(?:@|#\[|\w*describe|context|suite)`)
)

// WholeFile is the name under which [Cases] lists a skip before the first test.
const WholeFile = ""

// Cases finds the tests in source code, and says of each whether it holds a skip.
func Cases(source string) map[string]bool {
	cases := map[string]bool{WholeFile: false}
	current, marked, skipNext, inComment := WholeFile, false, false, false
	for line := range strings.Lines(source) {
		if inComment || strings.HasPrefix(strings.TrimSpace(line), "/*") {
			var closed bool
			_, line, closed = strings.Cut(line, "*/")
			inComment = !closed
		}
		line = strings.TrimRight(line, "\r\n")
		marked = marked || attribute().MatchString(line)
		match := header().FindStringSubmatch(line)
		if match == nil && marked {
			match = function().FindStringSubmatch(line)
		}
		if match != nil {
			current = strings.Join(match[1:], "")
			cases[current], marked, skipNext = cases[current] || skipNext, false, false
		}
		if skip().MatchString(line) {
			if skipNext = match == nil && opening().MatchString(line); !skipNext {
				cases[current] = true
			}
		}
	}
	return cases
}
