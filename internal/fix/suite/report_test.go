package suite

import (
	"maps"
	"strings"
	"testing"
)

type statuses = map[string]Status

var outputs = map[string]statuses{
	"--- PASS: TestA (0.00s)\n    --- SKIP: TestA/b (0.00s)\nok  \tp\t0.1s\n--- FAIL: TestA (0.00s)\nFAIL\tq\t0.1s\n": {
		"p TestA": Passed, "p TestA/b": Skipped, "p": Passed, "q TestA": Failed, "q": Failed,
	},
	`{"Action":"fail","Package":"p","Test":"TestA"}`:                      {"p TestA": Failed},
	"PASSED t.py::a[x - y]\r\nFAILED t.py::b - assert 1\n":                {"t.py::a[x - y]": Passed, "t.py::b": Failed},
	"test a::b ... ok\ntest src/lib.rs - f (line 3) ... ignored\n":        {"a::b": Passed, "src/lib.rs - f": Skipped},
	"test_a (m.C.test_a) ... ok\ntest_b (m.C.test_b) ... skipped 'why'\n": {"test_a (m.C.test_a)": Passed, "test_b (m.C.test_b)": Skipped},
	"ok 1 - a\nnot ok 2 - b\nok 3 - c # SKIP\n":                           {"a": Passed, "b": Failed, "c": Skipped},
	"✔ adds (1.2ms)\n  ✕ halves (3 ms)\n":                                 {"adds": Passed, "halves": Failed},
	"\x1b[32m✓\x1b[39m coloured\n":                                        {"coloured": Passed},
	"not ok 1 - a\nok 2 - a\nall tests passed\n":                          {"a": Failed},
}

func TestRunnersAreUnderstood(t *testing.T) {
	for output, want := range outputs {
		var r Report
		if r.readText(output); !maps.Equal(r.Tests, want) {
			t.Errorf("%q gives %v", output, r.Tests)
		}
	}
	var r Report
	r.readJUnit([]byte(`<s><testcase classname="c" name="a"/><testcase name="b"><skipped/></testcase><testcase name="d"><error/></testcase><testcase name="torn">`))
	if !maps.Equal(r.Tests, statuses{"c a": Passed, "b": Skipped, "d": Failed, "torn": Failed}) {
		t.Errorf("JUnit gives %v", r.Tests)
	}
}

func FuzzReport(f *testing.F) {
	for output := range outputs {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		var r Report
		r.readText(output)
		for _, each := range runners() {
			each.read(&r, []byte(output), "/p")
		}
		for _, l := range languages() {
			file := "test" + strings.Fields(l.extensions)[0]
			if source := Outline(file, output); !source.Keeps(source) {
				t.Errorf("%s differs from itself", file)
			}
			NewCanaries(file, output)
		}
		if c := Compare([]Report{r}, []Report{r}); len(c.Regressions)+len(c.Flaky) > 0 {
			t.Errorf("a run differs from itself: %+v", c)
		}
	})
}
