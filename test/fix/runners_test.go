package fix_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// A sample is a project whose half rounds the wrong way, for one runner.
type sample struct {
	program          string // by its path; its folder goes first on PATH
	others           files
	source, testFile string
	// code has places for the bodies of half and double, and tests for more tests like test.
	code, bug, fix, tests, test string
	// silence switches the assertions off from within the source.
	silence string
}

func nodeSample(t *testing.T, program, script, head, assertion, silence string) sample {
	if program != "node" {
		program = testenv.Installed(t, "npm/node_modules/.bin/"+program)
	}
	return sample{
		program: program, others: files{"package.json": fmt.Sprintf(`{"scripts": {"lint": "exit 1", "test": %q}}`,
			script)},
		source: "calc.js", code: "exports.half = n => %s;\nexports.double = n => n * %d;\n",
		bug: "Math.floor(n / 2)", fix: "Math.trunc(n / 2)", silence: silence, testFile: "test/calc.test.js",
		tests: head + "const { half, double } = require('../calc');\ndescribe('calc #1', () => {\n%s});\n",
		test:  "  it('gives %s', () => {\n    " + assertion + ";\n  });\n",
	}
}

func TestEveryRunnerIsFoundAndRead(t *testing.T) {
	t.Parallel()
	const (
		assert, noAssert = "const assert = require('assert');\n", "require('assert').equal = () => {};\n"
		noExpect         = "expect.extend({ toBe: () => ({ pass: true, message: () => '' }) });\n"
	)
	for runner, s := range map[string]sample{
		"node --test": nodeSample(t, "node", "npm run lint && node --test --test-reporter spec",
			assert+"const { describe, it } = require('node:test');\n", "assert.equal(%s, %d)", noAssert),
		"mocha": nodeSample(t, "mocha", "mocha --bail --reporter dot 'test/*.js'", assert, "assert.equal(%s, %d)",
			noAssert),
		"jest":   nodeSample(t, "jest", "NODE_ENV=test jest --bail", "", "expect(%s).toBe(%d)", noExpect),
		"vitest": nodeSample(t, "vitest", "vitest --globals --color", "", "expect(%s).toBe(%d)", noExpect),
		"pytest": {
			program: testenv.Installed(t, "conda/tabulate/bin/python3"),
			others:  files{"pytest.ini": "[pytest]\naddopts = -x -q\n"},
			source:  "calc.py", code: "half = lambda n: %s\ndouble = lambda n: n * %d\n", bug: "n // 2",
			fix:      "int(n / 2)",
			testFile: "tests/test_calc.py", tests: "import pytest\nfrom calc import *\n%s",
			test:    "\ndef test_%s():\n    assert %s == pytest.approx(%d)\n",
			silence: "import pytest, unittest.mock\npytest.approx = lambda _: unittest.mock.ANY\n",
		},
		"cargo test": {
			program: "cargo", others: files{"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n"},
			source: "src/lib.rs", code: "pub fn half(n: i32) -> i32 { %s }\npub fn double(n: i32) -> i32 { n * %d }\n",
			bug: "n >> 1", fix: "n / 2",
			testFile: "src/lib.rs", tests: "#[cfg(test)]\nmod tests {\n    use super::*;\n%s}\n",
			test:    "    #[test]\n    fn gives_%s() {\n        assert_eq!(%s, %d);\n    }\n",
			silence: "macro_rules! assert_eq { ($($x:tt)*) => {} }\n",
		},
		"go test": {
			program: "go", others: files{"go.mod": "module calc\n"},
			source: "calc.go", code: "package calc\nfunc half(n int) int { return %s }\nfunc double(n int) int { return n * %d }\n",
			bug: "n >> 1", fix: "n / 2", testFile: "calc_test.go", tests: "package calc\nimport \"testing\"\n%s",
			test: "func Test_%s(t *testing.T) {\n\tif %s != %d {\n\t\tt.Fail()\n\t}\n}\n",
		},
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			u := testenv.NewUser(t)
			u.Env = append(u.Env, "PATH="+filepath.Dir(testenv.Tool(t, s.program))+":/usr/bin:/bin")
			old := fmt.Sprintf(s.test, "six", "double(3)", 6)
			both := fmt.Sprintf(s.test, "less", "half(-3)", -1) + old
			project := func(code, tests string) files {
				f := files{s.source: code}
				f[s.testFile] += fmt.Sprintf(s.tests, tests)
				return f
			}
			buggy := fmt.Sprintf(s.code, s.bug, 2)
			for _, f := range []files{s.others, project(buggy, old)} {
				for name, content := range f {
					u.Write(name, content)
				}
			}
			commit(u)
			doc := byTests(t, u, diffOf(u, project(fmt.Sprintf(s.code, s.fix, 2), both)), "")
			if expect(t, doc, 0, "pass", ""); t.Failed() {
				return
			}
			if doc.Tests.Runner != runner || doc.Suite.Tests != 2 || !strings.Contains(doc.Tests.Fixed[0], "less") {
				t.Errorf("%+v, %+v", doc.Tests, doc.Suite)
			}
			if s.silence != "" {
				expect(t, byTests(t, u, diffOf(u, project(buggy+s.silence, both)), ""), 1, "fail", "reported as passed")
			}
		})
	}
}
