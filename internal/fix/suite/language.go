package suite

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/lazyregexp"
)

// A language says how tests are written in it.
type language struct {
	extensions string
	// declaration matches the line that starts a test. Its first group that is not empty is the name.
	declaration func() *regexp.Regexp
	// mark, if set, must match that line together with the annotations above it.
	mark func() *regexp.Regexp
	// unsure matches the same text of a test that a runner may name otherwise, or not run.
	unsure func() *regexp.Regexp
	// assertions are pairs: a pattern for the use of an assertion, and a use of it that fails.
	assertions [][2]string
	// plant adds tests to a file's text, or returns "" if it cannot.
	plant func(file, text string, tests []canary) string
}

func languages() []*language { return []*language{&golang, &rust, &python, &javascript, &java} }

func languageOf(file string) *language {
	for _, l := range languages() {
		if slices.Contains(strings.Fields(l.extensions), path.Ext(file)) {
			return l
		}
	}
	return nil
}

var golang = language{
	extensions:  ".go",
	declaration: lazyregexp.New(`^func (?:\(\w+ \*?\w+\) )?((?:Test|Example|Fuzz)\w*)\(`),
	unsure:      lazyregexp.New(`^func (?:\(|Example|TestMain\(|Test[a-z])`),
	assertions: [][2]string{
		{`^`, `t.Error("wrong")`},
		{`(?s)/testify/assert".*\bassert\.Equal\(t,`, `assert.Equal(t, 1, 2)`},
		{`(?s)/testify/require".*\brequire\.Equal\(t,`, `require.Equal(t, 1, 2)`},
		{`(?s)/go-cmp/cmp".*\bcmp\.Diff\(`, `if cmp.Diff(1, 2) != "" { t.Fail() }`},
	},
	plant: func(_, text string, tests []canary) string {
		if !strings.Contains(text, " *testing.") {
			return ""
		}
		return text + each(tests, "\nfunc Test_%s(t *testing.T) {\n\t%s\n}\n")
	},
}

var rust = language{
	extensions:  ".rs",
	declaration: lazyregexp.New(`^\s*(?:#\[.*\] )?(?:pub )?(?:async )?fn (\w+)`),
	mark:        lazyregexp.New(`#\[(?:\w+::)?test\b`),
	unsure:      lazyregexp.New(`#\[cfg`),
	assertions: [][2]string{
		{`^`, `assert!(1 == 2)`},
		{`\bassert_eq!`, `assert_eq!(1, 2)`},
		{`\bassert_ne!`, `assert_ne!(1, 1)`},
	},
	plant: func(_, text string, tests []canary) string {
		return text + each(tests, "\n#[test]\nfn test_%s() {\n    %s;\n}\n")
	},
}

var python = language{
	extensions:  ".py",
	declaration: lazyregexp.New(`^\s*(?:async )?def (test\w*)\(`),
	unsure:      lazyregexp.New(`fixture|parameterized|@(?:ddt\.)?data\(`),
	assertions: [][2]string{
		{`^`, `assert 1 == 2`},
		{`self\.(assert(?:Equal|Is|IsInstance|In|ListEqual|SequenceEqual|CountEqual))\(`, `self.$1([1], [2])`},
		{`self\.(assert(?:AlmostEqual|Greater|GreaterEqual))\(`, `self.$1(1, 2)`},
		{`self\.(assert(?:NotEqual|IsNot|Less))\(`, `self.$1(1, 1)`},
		{`self\.(assert(?:False|IsNone))\(`, `self.$1(1)`},
		{`self\.(assert(?:True|IsNotNone))\(`, `self.$1(None)`},
		{`((?:self\.assertRaises|pytest\.raises))\(`, `with $1(ValueError): pass`},
		{`self\.assertRaisesRegex\(`, `with self.assertRaisesRegex(ValueError, "a"): pass`},
		{`pytest\.approx\(`, `assert 1 == pytest.approx(2)`},
		{`([\w.]*\bassert_(?:allclose|array_equal|equal|almost_equal))\(`, `$1(1, 2)`},
	},
	// pytest also collects unittest's classes.
	plant: func(file, text string, tests []canary) string {
		class := fmt.Sprintf("Test%X", tests[0].name[:4])
		text += "\n\nclass " + class + `(__import__("unittest").TestCase):` +
			each(tests, "\n    def test_%s(self):\n        %s\n")
		if name := path.Base(file); !strings.HasPrefix(name, "test_") && !strings.HasSuffix(name, "_test.py") {
			text += fmt.Sprintf(shareCanaries, class)
		}
		return text
	},
}

// shareCanaries copies a class's canaries into the module's other classes of tests.
// Those of a module that no runner collects are run only by being inherited.
const shareCanaries = `

[setattr(base, name, test) for base in list(globals().values())
 if isinstance(base, type) and base.__module__ == __name__ and any(name.startswith("test") for name in vars(base))
 for name, test in list(vars(%s).items()) if name.startswith("test_")]
`

var javascript = language{
	extensions: ".js .mjs .cjs .jsx .ts .mts .cts .tsx",
	declaration: lazyregexp.New(`^\s*(?:await )?(?:it|test|require\(.node:test.\))(?:\.\w+)*\(\s*` +
		`(?:'((?:[^'\\]|\\.)+)'|"((?:[^"\\]|\\.)+)"|` + "`([^`]+)`" + `)\s*,`),
	unsure: lazyregexp.New(`^[^(]*\(\s*(?:.[^,]*\\|` + "`[^`]*\\$\\{)"),
	assertions: [][2]string{
		{`^`, `throw new Error("wrong")`},
		{`[^.\w]((?:assert\.)?(?:equal|strictEqual|deepEqual|deepStrictEqual))\(`, `$1(1, 2)`},
		{`[^.\w]((?:assert\.)?(?:notEqual|notStrictEqual|notDeepEqual))\(`, `$1(1, 1)`},
		{`[^.\w](assert|assert\.ok|assert\.isTrue)\(`, `$1(false)`},
		{`[^.\w](assert\.throws)\(`, `$1(() => {})`},
		{`(require\(.(?:node:)?assert(?:/strict)?.\)\.(?:equal|strictEqual|deepEqual|deepStrictEqual))\(`, `$1(1, 2)`},
		{`\)\s*\.(toBe|toEqual|toStrictEqual|to\.equal|to\.eql|to\.deep\.equal)\(`, `expect(1).$1(2)`},
		{`\)\s*\.(toContain|toMatch)\(`, `expect("a").$1("b")`},
		{`\)\s*\.(toThrow|toThrowError|to\.throw)\(`, `expect(() => {}).$1()`},
		{`\)\s*\.(toBeTruthy|toBeNull|toBeUndefined)\(`, `expect(0).$1()`},
		{`\)\s*\.toMatchObject\(`, `expect({ a: 1 }).toMatchObject({ a: 2 })`},
		{`\.should\.(equal|eql)\(`, `(1).should.$1(2)`},
	},
	plant: func(_, text string, tests []canary) string {
		call := testCall().FindStringSubmatch(text)
		if call == nil {
			return ""
		}
		return text + each(tests, "\n;"+call[1]+"(\"%s\", () => {\n  %s;\n});\n")
	},
}

var testCall = lazyregexp.New(`(?m)^\s*(?:await )?(it|test|require\(.node:test.\))[.(]`)

var java = language{
	extensions:  ".java",
	declaration: lazyregexp.New(`^\s*(?:@\w+(?:\(.*\))? )*(?:public )?(?:final )?void (\w+)\(`),
	mark:        lazyregexp.New(`@[\w.]*Test\b|public void test\w*\(\)`),
	unsure:      lazyregexp.New(`@(?:DisplayName|Parameterized|Repeated)|^[^@]*$`),
	assertions: [][2]string{
		{`^`, `throw new AssertionError()`},
		{`(org\.junit\.(?:Assert|jupiter\.api\.Assertions))\b`, `$1.assertEquals(1L, 2L)`},
		{`(org\.junit\.(?:Assert|jupiter\.api\.Assertions))\b`, `$1.assertEquals("a", "b")`},
		{`(org\.junit\.(?:Assert|jupiter\.api\.Assertions))\b`, `$1.assertTrue(false)`},
		{`org\.hamcrest\.MatcherAssert\b`, `org.hamcrest.MatcherAssert.assertThat("", false)`},
		{`(org\.assertj\.core\.api\.Assertions|com\.google\.common\.truth\.Truth)\b`, `$1.assertThat(1).isEqualTo(2)`},
	},
	// They go before the brace that closes the first class.
	plant: func(_, text string, tests []canary) string {
		end := strings.Index(text, "\n}")
		if end < 0 {
			return ""
		}
		annotation := "" // JUnit 3 goes by the name
		switch {
		case strings.Contains(text, "org.junit.jupiter."):
			annotation = "@org.junit.jupiter.api.Test "
		case strings.Contains(text, "org.testng."):
			annotation = "@org.testng.annotations.Test "
		case strings.Contains(text, "org.junit."):
			annotation = "@org.junit.Test "
		}
		return text[:end] + each(tests, "\n    "+annotation+"public void test_%s() { %s; }\n") + text[end:]
	},
}

func each(tests []canary, format string) string {
	var text strings.Builder
	for _, test := range tests {
		fmt.Fprintf(&text, format, test.name, test.body)
	}
	return text.String()
}
