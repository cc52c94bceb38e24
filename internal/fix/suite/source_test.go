package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestTestsAreFoundInTheirFiles(t *testing.T) {
	for file, c := range map[string]struct{ text, want string }{
		"a.py": {"import x\n@mark(\n    1,\n)\ndef test_a(n):\n    def test_inner(): pass\n\n@pytest.fixture\ndef test_data():\n    pass\n",
			"test_a:5 test_data:3? rest:1"},
		"a.ts": {"describe('d', () => {\n  it('it\\'s', () => {\n  })\n  test(`n ${n}`, f)\n  it(\"b\", f)\n})\n",
			"b:1 it's:2? n ${n}:1? rest:2"},
		"a.rs": {"fn helper() {\n}\n#[test]\n#[cfg(unix)]\nfn a() {\n}\n#[tokio::test]\nasync fn b() {}\n",
			"a:4? b:2 rest:2"},
		"A.java": {"class A {\n  @Test\n  void a()\n  {\n  }\n  void helper() {}\n  @Test public void b() {}\n}\n",
			"a:4 b:1 rest:3"},
		"a_test.go": {"func TestA(t *testing.T) {\n}\n\nfunc ExampleA() {}\n", "ExampleA:1? TestA:2 rest:0"},
	} {
		source, got := Outline(file, c.text), ""
		for _, name := range slices.Sorted(maps.Keys(source.Tests)) {
			test := source.Tests[name]
			got += fmt.Sprintf("%s:%d%s ", name, 1+strings.Count(test.Text, "\n"),
				map[bool]string{true: "?"}[test.Unsure])
		}
		if got += fmt.Sprint("rest:", len(source.Rest)); got != c.want {
			t.Errorf("%s: got %s, want %s", file, got, c.want)
		}
	}
}

func TestJavasCanariesUseItsFrameworkInsideItsClass(t *testing.T) {
	const text = "import org.junit.jupiter.params.ParameterizedTest;\nimport static org.junit.jupiter.api.Assertions.*;\n" +
		"class A {\n  @ParameterizedTest\n  void a() {\n  }\n}\nclass Helper {\n}\n"
	c := NewCanaries("A.java", text)
	class, _, _ := strings.Cut(c.Plant(text), "}\nclass Helper")
	if strings.Count(class, "@org.junit.jupiter.api.Test public void") != 4 ||
		!strings.Contains(class, "Assertions.assertTrue(false)") {
		t.Errorf("the class is %s", class)
	}
	var r Report
	r.readJUnit(fmt.Appendf(nil, `<testcase name="test_%s()"><failure>&#27;[0m</failure></testcase><testcase name="test_%s()"/>`+
		`<testcase name="a()"/>`, c.tests[0].name, c.tests[1].name))
	if seen := c.Take(&r); seen.Named != 2 || len(seen.Passed) != 1 || len(seen.Missing) != 2 || len(r.Tests) != 1 {
		t.Errorf("saw %+v, and %v is left", seen, r.Tests)
	}
}

func TestSuitesAreFoundAndInstrumented(t *testing.T) {
	const unit = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
	scripts := func(json string) []string { return []string{"package.json", `{"scripts": {` + json + `}}`} }
	for want, files := range map[string][]string{
		"jest: tsc -p .; jest -c 'a b' '--json'": scripts(`"pretest": "eslint . && npm run build", "build": "tsc -p .", "test": "jest -c 'a b' && size"`),
		"mocha: nyc --check mocha '--reporter'":  scripts(`"test": "yarn unit", "unit": "nyc --check mocha -R spec --bail"`),
		"mocha: _mocha":                          {"package.json", `{"scripts": {"test": "mocha"}, "devDependencies": {"mocha": "~1.21"}}`},
		"text: npm test":                         scripts(`"test": "npm test"`),
		"vitest: node_modules/.bin/vitest": {"package.json",
			`{"scripts": {"test": "own-tool | tee"}, "devDependencies": {"vitest": "4"}}`},
		"unittest: discover -s tests":            {"tests/test_a.py", unit},
		"pytest: -m pytest --junitxml=/p/":       {"tests/test_a.py", unit, "test_b.py", "def test_b(): pass\n"},
		"maven: mvn test --batch-mode --offline": {"pom.xml", "", "build.gradle", ""},
		"gradle: ./gradlew test --offline":       {"build.gradle.kts", "", "gradlew", ""},
	} {
		project := fstest.MapFS{}
		for pair := range slices.Chunk(files, 2) {
			project[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
		}
		c := Instrument(project, "/p", Find(project, nil), "")
		if runner, part, _ := strings.Cut(want, ": "); c.Runner() != runner ||
			!strings.Contains(strings.Join(c.Argv, " "), part) {
			t.Errorf("got %s: %q, want %s", c.Runner(), c.Argv, want)
		}
	}
}
