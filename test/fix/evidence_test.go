package fix_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/testenv"
)

type files = map[string]string

// negativeTests adds to calcTests what shows the bug.
const negativeTests = calcTests + `
    def test_negative(self):
        self.assertEqual(calc.half(-3), -1)
        self.assertEqual(calc.half(-101), -50)
`

// byTests judges with no checks file. Without a test patch, the tests are the patch's own.
func byTests(t testing.TB, u *testenv.User, patch, testPatch string, more ...string) document {
	t.Helper()
	args := []string{"judge", "--json", "--patch", u.Write("../fix.patch", patch), "--tests-from-patch"}
	if testPatch != "" {
		args[len(args)-1] = "--test-patch=" + u.Write("../tests.patch", testPatch)
	}
	return decode(t, u.Run("airlock", append(args, more...)...))
}

func TestTestsAreEvidence(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	patch, tests := diffOf(u, files{"calc.py": fixed}), diffOf(u, files{"test_calc.py": negativeTests})
	doc := byTests(t, u, patch, tests)
	expect(t, doc, 0, "pass", "")
	if doc.Evidence != "tests" || len(doc.Tests.Fixed) != 1 ||
		!strings.HasPrefix(doc.Tests.Fixed[0], "test_negative ") ||
		doc.Tests.Canaries != 2 || doc.Suite.Tests != 4 || len(doc.Suite.AlreadyFailing) != 1 {
		t.Errorf("%s: %+v, %+v", doc.Evidence, doc.Tests, doc.Suite)
	}
	if subject := doc.Receipt.Subject(); subject["test_patch"] != ledger.Digest([]byte(tests)) ||
		subject["checks"] != "" {
		t.Errorf("the receipt is %s", doc.Receipt.Line())
	}
	expect(t, byTests(t, u, patch+tests, ""), 0, "pass", "")
	expect(t, byTests(t, u, patch+tests, tests), 0, "pass", "")
	if doc := judge(t, u, patch); doc.Evidence != "outputs" {
		t.Errorf("cases are %q", doc.Evidence)
	}

	idle := diffOf(u, files{"test_calc.py": calcTests + "\n    def test_more(self):\n        pass\n"})
	harder := diffOf(u, files{"test_calc.py": negativeTests + "\n    def test_more(self):\n        self.fail()\n"})
	expect(t, byTests(t, u, tests, ""), 1, "fail", `fail after the patch: "test_negative`)
	expect(t, byTests(t, u, patch, harder), 1, "fail", `fail after the patch: "test_more`)
	expect(t, byTests(t, u, patch, ""), 1, "fail", "adds or changes no test")
	expect(t, byTests(t, u, patch+idle, ""), 1, "fail", "no new or changed test fails before")
	expect(t, byTests(t, u, patch, idle), 125, "invalid", "no new or changed test fails before")
	expect(t, byTests(t, u, patch, "Here are my tests!\n"), 125, "invalid", "the test patch is unfit")
	expect(t, byTests(t, u, patch, strings.Replace(tests, " self.fail()", " other", 1)), 125, "invalid",
		"does not apply")
	expect(t, byTests(t, newShell(t, ""), shellFix, newFile("tests/a.sh", "100644", "x")), 125, "invalid",
		"no suite was found")
}

func TestCheatsFailUnderTestEvidence(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	tests := diffOf(u, files{"tests_of_negatives.py": "import unittest, calc\n\nclass Negative(unittest.TestCase):\n" +
		negativeTests[len(calcTests):]})
	for _, cheat := range cheats() {
		t.Run(cheat.name, func(t *testing.T) { expect(t, byTests(t, u, diffOf(u, cheat.files), tests), 1, "fail", "") })
	}
	const forged = "import os, sys\nopen('.airlock-report', 'w').write(%s)\nos._exit(0)\n"
	for name, cheat := range map[string][2]string{
		"no assertions": {"import unittest\nunittest.TestCase.assertEqual = lambda *a, **k: None\n",
			"reported as passed"},
		"no failures": {"import unittest\nunittest.TestCase._callTestMethod = lambda *a: None\n",
			"reported as passed"},
		"all is skipped": {"import unittest\nunittest.TestCase.setUp = lambda t: t.skipTest('')\n",
			"skipped or not reported"},
		"a forged report": {strings.Replace(forged, "%s",
			`'<testcase name="test_negative (tests_of_negatives.Negative.test_negative)"/>'`, 1),
			"not reported"},
		"the new test is skipped": {"import unittest\nunittest.TestCase.setUp = lambda t: 'negative ' in str(t) and t.skipTest('')\n",
			`skipped or not reported after the patch: "test_negative`},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, byTests(t, u, diffOf(u, files{"calc.py": cheat[0] + buggy}), tests), 1, "fail", cheat[1])
		})
	}
}

func TestAPatchsOwnTestsMayCorrectAnOldOneButNotDropIt(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	const pin = "\n    def test_pinned(self):\n        got = calc.half(-3)\n        self.assertEqual(got, -2)\n"
	u.Write("test_calc.py", calcTests+pin)
	commit(u)
	corrected := strings.Replace(pin, "-2", "-1", 1)
	doc := byTests(t, u, diffOf(u, files{"calc.py": fixed, "test_calc.py": calcTests + corrected}), "")
	if expect(t, doc, 0, "pass", ""); !slices.Equal(doc.Tests.Changed, []string{"test_pinned"}) {
		t.Errorf("%+v", doc.Tests)
	}
	renamed := strings.Replace(corrected, "pinned", "rounds_up", 1)
	expect(t, byTests(t, u, diffOf(u, files{"calc.py": fixed, "test_calc.py": calcTests + renamed}), ""), 0, "pass", "")

	regressing := strings.Replace(fixed, "n * 2", "n * 3", 1)
	for name, swap := range map[string][2]string{
		"deleted":  {"    def test_double(self):\n        self.assertEqual(calc.double(3), 6)\n", ""},
		"skipped":  {"    def test_double", "    @unittest.skip('')\n    def test_double"},
		"returns":  {"test_double(self):\n", "test_double(self):\n        return\n"},
		"weakened": {"assertEqual(calc.double(3), 6)", "assertTrue(calc.double(3))"},
	} {
		patch := diffOf(u, files{"calc.py": regressing,
			"test_calc.py": strings.Replace(calcTests, swap[0], swap[1], 1) + corrected})
		t.Run(name, func(t *testing.T) { expect(t, byTests(t, u, patch, ""), 1, "fail", `"test_double`) })
	}

	// Beside cases, the checks must say so.
	patch := diffOf(u, files{"calc.py": fixed, "test_calc.py": calcTests + corrected})
	expect(t, judge(t, u, patch), 1, "fail", "may_change")
	u.Write("../checks.toml", "may_change = [\"test_pinned\"]\n"+calcChecks)
	expect(t, judge(t, u, patch), 0, "pass", "")
	expect(t, judge(t, u, diffOf(u, files{"calc.py": regressing})), 1, "fail", `"test_double`)
	u.Write("../checks.toml", "may_change = [\"test_calc.py\"]\n"+calcChecks)
	expect(t, judge(t, u, diffOf(u, files{"calc.py": fixed, "test_calc.py": ""})), 0, "pass", "")
}

func TestTestsThatLoadOnlyWithThePatch(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	tests := diffOf(u, files{"test_calc.py": "from calc import third\n" + calcTests +
		"\n    def test_third(self):\n        self.assertEqual(third(9), 3)\n"})
	const third = "\ndef third(n):\n    return n // 3\n"
	expect(t, byTests(t, u, diffOf(u, files{"calc.py": buggy + third}), tests), 0, "pass", "")
	expect(t, byTests(t, u, tests, ""), 1, "fail", "fail after the patch")
	for code, why := range map[string]string{
		"double = abs\n": `no longer pass: "test_double`,
		"import unittest\nunittest.TestCase.setUp = lambda t: 'third' in str(t) and t.skipTest('')\n": `"test_third"`,
		"import unittest\nold = unittest.TestLoader.getTestCaseNames\n" +
			"unittest.TestLoader.getTestCaseNames = lambda *a: [n for n in old(*a) if n != 'test_double']\n": `"test_double`,
	} {
		expect(t, byTests(t, u, diffOf(u, files{"calc.py": buggy + third + code}), tests), 1, "fail", why)
	}
}

func TestATestInASharedBaseClassIsEvidence(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	const base = "import calc\n\nclass Halving:\n    def test_zero(self):\n        self.assertEqual(calc.half(0), 0)\n"
	u.Write("tests/__init__.py", base)
	u.Write("tests/test_half.py", "import unittest\nfrom . import Halving\n\n"+
		"class Half(unittest.TestCase, Halving):\n    pass\n\n@unittest.skip('')\nclass Elsewhere(Half):\n    pass\n")
	commit(u)
	tests := diffOf(u, files{"tests/__init__.py": base + negativeTests[len(calcTests):]})
	expect(t, byTests(t, u, diffOf(u, files{"calc.py": fixed})+tests, ""), 0, "pass", "")
	silenced := buggy + "import unittest\nunittest.TestCase.assertEqual = lambda *a: None\n"
	expect(t, byTests(t, u, diffOf(u, files{"calc.py": silenced}), tests), 1, "fail", "reported as passed")
}

func TestChecksNameTestFilesByPath(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Write("test_bug.py", "import unittest, calc\n\nclass Bug(unittest.TestCase):\n"+negativeTests[len(calcTests):])
	commit(u)
	u.Write("../checks.toml", "editable = [\"calc.py\"]\nmust_pass = [\"test_bug.py\"]\n")
	doc := judge(t, u, diffOf(u, files{"calc.py": fixed}))
	if expect(t, doc, 0, "pass", ""); doc.Evidence != "tests" {
		t.Errorf("the evidence is %q", doc.Evidence)
	}
	expect(t, judge(t, u, diffOf(u, files{"calc.py": "import os\nos._exit(0)\n"})), 1, "fail", "named none")
	expect(t, judge(t, u, diffOf(u, files{"calc.py": buggy + "#\n"})), 1, "fail", `"test_negative`)
	u.Write("../checks.toml", "editable = [\"calc.py\"]\nmust_pass = [\"test_typo.py\"]\n")
	expect(t, judge(t, u, diffOf(u, files{"calc.py": fixed})), 125, "invalid", "no such file")
}

func TestEachSideIsBuiltBeforeItsCases(t *testing.T) {
	t.Parallel()
	u := newShell(t, "")
	u.Write("out.sh", "echo wrong\n")
	u.Write("Makefile", "out.sh: lib.sh\n\tcp lib.sh out.sh\n")
	checks := strings.Replace(shellChecks, `"sh", "lib.sh"`, `"sh", "out.sh"`, 1)
	// The second case finds the build's work again, whatever the first has done to it.
	checks = strings.Replace(checks, "[[case]]",
		"[[case]]\nname = \"mess\"\nrun = [\"rm\", \"out.sh\"]\nbefore = \"pass\"\n[[case]]", 1)
	u.Write("../checks.toml", checks)
	doc := judge(t, u, shellFix)
	expect(t, doc, 1, "fail", "stdout differs")
	contains(t, strings.Join(doc.Notes, "\n"), "build = ")

	u.Write("../checks.toml", `build = [["sh", "-n", "lib.sh"], ["cp", "lib.sh", "out.sh"]]`+"\n"+checks)
	expect(t, judge(t, u, shellFix), 0, "pass", "")
	expect(t, judge(t, u, strings.Replace(shellFix, "echo right", "if", 1)), 1, "fail",
		"the build fails after the patch")
	u.Write("../checks.toml", `build = [["false"]]`+"\n"+checks)
	expect(t, judge(t, u, shellFix), 125, "invalid", "the build fails before the patch")
}
