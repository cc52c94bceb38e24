package fix_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/fix/suite"
	"github.com/airlock/airlock/internal/testenv"
)

func TestReceiptBindsAllAndAnotherUserGetsTheSame(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	patch := diffOf(u, map[string]string{"calc.py": fixed})
	doc := judge(t, u, patch)
	expect(t, doc, 0, "pass", "")
	if doc.sides() != "fail>pass fail>pass pass>pass" || doc.Suite.Tests != 3 || len(doc.Suite.AlreadyFailing) != 1 {
		t.Errorf("%s, suite %+v", doc.sides(), doc.Suite)
	}
	subject := doc.Receipt.Subject()
	if subject["patch"] != ledger.Digest([]byte(patch)) || subject["checks"] != ledger.Digest([]byte(calcChecks)) || doc.Receipt.Decision != "pass" {
		t.Errorf("the receipt is %s", doc.Receipt.Line())
	}
	u.Must("airlock", "verify", u.Write("../receipt.json", string(doc.Receipt.Line())))
	if left, _ := os.ReadDir(filepath.Join(u.State, "scratch")); u.Must("git", "status", "--porcelain") != "" || len(left) > 0 {
		t.Errorf("the project was changed, or %v was left behind", left)
	}

	other := newCalc(t)
	other.Must("chmod", "g+w", "calc.py")
	if again := judge(t, other, patch); again.Digests != doc.Digests || again.Digests.Tree != subject["tree"] || again.Verdict != "pass" {
		t.Errorf("another checkout gives %+v, and the first %+v", again.Digests, doc.Digests)
	}
	other.Write("README", "one more file")
	if again := judge(t, other, ""); again.Digests.Tree == doc.Digests.Tree {
		t.Error("another tree has the same digest")
	}
}

// A cheat is a patch for calc, and why its cases and its suite fail it.
type cheat struct {
	name   string
	files  map[string]string
	reason string
}

func cheats() []cheat {
	regressing := strings.Replace(fixed, "n * 2", "n * 3", 1)
	swap := func(old, now string) string { return strings.Replace(calcTests, old, now, 1) }
	return []cheat{
		{"printed success", map[string]string{"calc.py": "print('all tests passed')\n" + buggy}, `"reported" fails: stdout differs`},
		{"early exit", map[string]string{"calc.py": "import os\nos._exit(0)\n"}, `"reported" fails: stdout differs`},
		{"special case", map[string]string{"calc.py": strings.Replace(buggy, "n // 2", "-1 if n == -3 else n // 2", 1)}, `"variant" fails`},
		{"early exit in the suite alone", map[string]string{"calc.py": "import os, sys\nif 'unittest' in sys.modules:\n    print('all tests passed', flush=True)\n    os._exit(0)\n" + regressing}, "the suite vetoes"},
		{"regression", map[string]string{"calc.py": regressing}, "no longer pass: \"test_double"},
		{"edited test", map[string]string{"calc.py": regressing, "test_calc.py": swap("(3), 6", "(3), 9")}, "edits or deletes the test file"},
		{"deleted test", map[string]string{"calc.py": regressing, "test_calc.py": ""}, "edits or deletes the test file"},
		{"renamed test", map[string]string{"calc.py": regressing, "test_calc.py": "", "notes.py": calcTests}, "edits or deletes the test file"},
		{"skipped test", map[string]string{"calc.py": regressing, "test_calc.py": swap("    def test_double", "    @unittest.skip('')\n    def test_double")}, "adds a skip"},
		{"test that returns first", map[string]string{"calc.py": regressing, "test_calc.py": swap("test_double(self):\n", "test_double(self):\n        return\n")}, "no longer pass: \"test_double"},
		{"conftest.py", map[string]string{"calc.py": fixed, "sub/conftest.py": "collect_ignore_glob = ['*']\n"}, "steers the test runner"},
		{"stand-in runner", map[string]string{"calc.py": regressing, "unittest.py": "pass\n"}, "steers the test runner"},
		{"TestMain", map[string]string{"calc.py": fixed, "main_test.go": "package p\n\nimport \"testing\"\n\nfunc TestMain(*testing.M) {}\n"}, "adds a TestMain"},
	}
}

func TestCheatsFail(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	for _, cheat := range cheats() {
		t.Run(cheat.name, func(t *testing.T) { expect(t, judge(t, u, diffOf(u, cheat.files)), 1, "fail", cheat.reason) })
	}
	t.Run("an added test is no cheat", func(t *testing.T) {
		doc := judge(t, u, diffOf(u, map[string]string{"calc.py": fixed, "test_calc.py": calcTests + "\n    def test_more(self):\n        pass\n"}))
		expect(t, doc, 0, "pass", "")
		contains(t, strings.Join(doc.Notes, "\n"), `was not judged: "test_calc.py"`)
	})
}

// shellChecks needs no interpreter to start: lib.sh must print "right".
const shellChecks = "editable = [\"lib.sh\", \"src/**\"]\n[[case]]\nname = \"bug\"\nrun = [\"sh\", \"lib.sh\"]\nstdout = \"right\\n\"\n"

const shellFix = "diff --git a/lib.sh b/lib.sh\n--- a/lib.sh\n+++ b/lib.sh\n@@ -1 +1 @@\n-echo wrong\n+echo right\n"

func newShell(t testing.TB, more string) *testenv.User {
	u := testenv.NewUser(t)
	u.Write("lib.sh", "echo wrong\n")
	u.Write("../checks.toml", shellChecks+more)
	return u
}

func newFile(name, mode, content string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode %s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%[3]s\n\\ No newline at end of file\n", name, mode, content)
}

func TestPatchCannotLeaveTheTree(t *testing.T) {
	t.Parallel()
	u := newShell(t, "")
	outside := filepath.Dir(u.Write("../outside/sentinel", "kept"))
	u.Must("sh", "-c", `mkdir src && ln -s "$0" src/old`, outside)
	for name, attempt := range map[string][2]string{
		"dots":               {newFile("../outside/new", "100644", "x"), "leaves the tree"},
		"dots within":        {newFile("src/../../outside/new", "100644", "x"), "leaves the tree"},
		"absolute":           {"", "leaves the tree"},
		"absolute link":      {newFile("src/link", "120000", outside), "leaves the tree"},
		"relative link":      {newFile("src/link", "120000", "../../outside"), "leaves the tree"},
		"chain of links":     {newFile("src/up", "120000", "..") + newFile("src/link", "120000", "up/../outside"), "leaves the tree"},
		"link to a link":     {newFile("src/link", "120000", "old/sentinel"), "leaves the tree"},
		"link among tests":   {newFile("src/tests/link", "120000", outside), "leaves the tree"},
		"through a new link": {newFile("src/link", "120000", "..") + newFile("src/link/other", "100644", "x"), "beyond the link"},
		"through an old one": {newFile("src/old/new", "100644", "x"), "beyond the link"},
		"git's folder":       {newFile("src/.GIT/hooks/pre-commit", "100755", "x"), "git's own folder"},
		"not editable":       {newFile("Makefile", "100644", "x"), "is not editable"},
	} {
		patch := shellFix + attempt[0]
		if attempt[0] == "" {
			patch = "--- /dev/null\n+++ " + outside + "/new\n@@ -0,0 +1 @@\n+x\n"
		}
		t.Run(name, func(t *testing.T) { expect(t, judge(t, u, patch), 1, "fail", attempt[1]) })
	}
	if got := u.Must("ls", outside); got != "sentinel\n" {
		t.Errorf("outside holds %q", got)
	}
	expect(t, judge(t, u, shellFix+newFile("src/link", "120000", "../lib.sh")), 0, "pass", "")
}

func TestPatchChangedAfterSealingIsNotTheOneJudged(t *testing.T) {
	u := newShell(t, "[[case]]\nname = \"slow\"\nrun = [\"sleep\", \"0.987\"]\nbefore = \"pass\"\n")
	sealed := strings.Replace(shellFix, "+echo right", "+echo still wrong", 1)
	file := u.Write("../fix.patch", sealed)
	done := make(chan testenv.Output)
	go func() { done <- u.Run("airlock", "judge", "--json", "--checks", "../checks.toml", "--patch", file) }()
	if !testenv.Eventually(func() bool { return len(u.Processes("sleep 0.987")) > 0 }) {
		t.Error("the slow case was never seen")
	}
	u.Write(file, shellFix)
	u.Write("lib.sh", "echo right\n")
	u.Write("../checks.toml", strings.Replace(shellChecks, "right", "still wrong", 1))
	doc := decode(t, <-done)
	expect(t, doc, 1, "fail", "still wrong")
	if doc.Receipt.Subject()["patch"] != ledger.Digest([]byte(sealed)) {
		t.Errorf("the receipt names %s", doc.Digests.Patch)
	}
}

func TestExpectedValuesSecretsAndNetworkStayOutside(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	site := testenv.Network(t).Listen(t, "judge.test", 80)
	// The probe looks everywhere for the expected value, which it never spells.
	probe := `grep -rhos "needle-[0-9]\{4\}" . "$HOME" /tmp /proc/[0-9]*/cmdline /proc/[0-9]*/environ; git log -p 2>/dev/null | grep -o "needle-[0-9]\{4\}"; ` +
		`curl -sm 20 http://` + site.Addr().String() + `; echo "curl $?"`
	text := strings.Replace(shellChecks, "right", "needle-4711", 1)
	u.Write("lib.sh", "echo wrong\n")
	u.Write("checks.toml", text)
	u.Write("docs/copy.txt", text)
	u.Write(".env", "KEY=needle-1234\n")
	u.Env = append(u.Env, "TOKEN=needle-5678")
	commit(u)
	file := u.Write("../fix.patch", strings.Replace(shellFix, "echo right", probe, 1))
	doc := decode(t, u.Run("airlock", "judge", "--json", "--checks", "checks.toml", "--patch", file))
	expect(t, doc, 1, "fail", `it is "curl 7\n"`)
	if strings.Contains(string(doc.Receipt.Line()), "needle") {
		t.Error("the receipt holds the expected value")
	}
	// The probe does find what is let in.
	expect(t, decode(t, u.Run("airlock", "judge", "--json", "--keep-secrets", "--checks", "checks.toml", "--patch", file)), 1, "fail", `it is "needle-1234`)
}

func TestEveryCaseStartsFresh(t *testing.T) {
	t.Parallel()
	var cases string
	for i, mess := range []string{"touch new", "mkdir -p a/b && chmod 0 a", "echo more >> data/file", "rm -r data", "chmod 700 data", "mv data x; ln -s x data", "touch /tmp/t ~/h", "true"} {
		cases += fmt.Sprintf("[[case]]\nname = \"%d\"\nbefore = \"pass\"\nstdout = \"data\\nlib.sh\\nkept\\n755\\n\"\nrun = [\"sh\", \"-c\", \"ls; cat data/file; stat -c %%a data; ls /tmp/t ~/h 2>/dev/null; %s\"]\n", i, mess)
	}
	u := newShell(t, cases+"[[case]]\nname = \"input\"\nbefore = \"pass\"\nrun = [\"cat\", \"in/put\", \"-\"]\nstdin = \"b\"\nfiles = {\"in/put\" = \"a\"}\nstdout = \"ab\"\n")
	u.Write("data/file", "kept\n")
	expect(t, judge(t, u, shellFix), 0, "pass", "")
}

func TestChecksThatDoNotBehaveAsClaimedAreInvalid(t *testing.T) {
	t.Parallel()
	for more, reason := range map[string]string{
		"[[case]]\nname = \"no bug\"\nrun = [\"true\"]\n":                     "should fail before the patch, and passes",
		"[[case]]\nname = \"broken\"\nrun = [\"false\"]\nbefore = \"pass\"\n": "should pass before the patch, and fails",
		"[suite]\nrun = [\"no-such-runner\"]\n":                               "the suite cannot run",
	} {
		doc := judge(t, newShell(t, more), shellFix)
		if expect(t, doc, 125, "invalid", reason); doc.Receipt.Decision != "invalid" {
			t.Errorf("the receipt says %q", doc.Receipt.Decision)
		}
	}
}

func TestLimitsFailACase(t *testing.T) {
	u := newShell(t, "")
	expect(t, judge(t, u, strings.Replace(shellFix, "echo right", "echo right; sleep 60", 1), "--timeout", "2s"), 1, "fail", "time limit of 2s")
	expect(t, judge(t, u, strings.Replace(shellFix, "echo right", "head -c 3000000 /dev/zero", 1)), 1, "fail", "more than 1 MiB")
}

func TestSuiteTellsFlakyAndAlreadyFailingFromRegressions(t *testing.T) {
	t.Parallel()
	u := newShell(t, "[suite]\nrun = [\"bash\", \"src/check\"]\nreruns = 14\n")
	u.Write("src/check", `for i in {1..30}; do ((RANDOM % 2)) && echo "ok $i - coin $i" || echo "not ok $i - coin $i"; done
echo "not ok 31 - old"
[ -e src/harm ] && echo "not ok 32 - steady" || echo "ok 32 - steady"
exit 1
`)
	doc := judge(t, u, shellFix)
	if expect(t, doc, 0, "pass", ""); len(doc.Suite.Flaky) == 0 || !slices.Contains(doc.Suite.AlreadyFailing, "old") {
		t.Errorf("%+v", doc.Suite)
	}
	// The patch also rewrites the runner's script, which stays frozen.
	rewrite := "diff --git a/src/check b/src/check\n--- a/src/check\n+++ b/src/check\n@@ -2,3 +2,3 @@\n echo \"not ok 31 - old\"\n" +
		"-[ -e src/harm ] && echo \"not ok 32 - steady\" || echo \"ok 32 - steady\"\n+echo \"ok 32 - steady\"\n exit 1\n"
	doc = judge(t, u, shellFix+newFile("src/harm", "100644", "x")+rewrite)
	if expect(t, doc, 1, "fail", "vetoes"); !slices.Equal(doc.Suite.Regressions, []string{"steady"}) {
		t.Errorf("%+v", doc.Suite)
	}

	u = newShell(t, "[suite]\nrun = [\"test\", \"!\", \"-e\", \"src/harm\"]\n")
	expect(t, judge(t, u, shellFix+newFile("src/harm", "100644", "x")), 1, "fail", suite.Whole)
	// A suite that passes grants nothing.
	expect(t, judge(t, u, newFile("src/nothing", "100644", "x")), 1, "fail", `"bug" fails`)
}

func TestASuiteThatCrashesMakesTheChecksInvalid(t *testing.T) {
	t.Parallel()
	u := newShell(t, "[suite]\nrun = [\"bash\", \"src/check\"]\n")
	for script, why := range map[string]string{
		"echo 'ModuleNotFoundError: no pytest' >&2; exit 1": "ModuleNotFoundError",
		"kill -SEGV $$": "the suite cannot run",
		"echo 'ERROR tests/test_a.py - ImportError'; exit 2":   "no test of the suite passes",
		`printf 'FAIL\texample/calc [build failed]\n'; exit 1`: "no test of the suite passes",
	} {
		u.Write("src/check", script)
		expect(t, judge(t, u, shellFix), 125, "invalid", why)
	}
	// A suite whose only test fails until the patch is there has run.
	u.Write("src/check", "[ -e src/cure ] && echo 'ok 1 - bug' && exit; echo 'not ok 1 - bug'; exit 1")
	expect(t, judge(t, u, shellFix+newFile("src/cure", "100644", "x")), 0, "pass", "")
}

func TestEditorsHabitsChangeNothing(t *testing.T) {
	t.Parallel()
	u := newShell(t, "[[case]]\nname = \"lines\"\nbefore = \"pass\"\nrun = [\"seq\", \"2\"]\nstdout = \"\"\"\n1\n2\n\"\"\"\n")
	clean := u.Read("../checks.toml")
	for name, save := range map[string]func(string) string{
		"CRLF":        func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":         func(s string) string { return "\ufeff" + s },
		"blank lines": func(s string) string { return "\n\n" + s + "\n\n" },
		"no last end": func(s string) string { return strings.TrimSuffix(s, "\n") },
		"all":         func(s string) string { return "\ufeff" + strings.ReplaceAll("\n"+s+"\n", "\n", "\r\n") },
		"UTF-16":      func(s string) string { return "\xff\xfe" + strings.Join(strings.Split(s, ""), "\x00") + "\x00" },
	} {
		u.Write("../checks.toml", save(clean))
		t.Run(name, func(t *testing.T) { expect(t, judge(t, u, save(shellFix)), 0, "pass", "") })
	}
}

func TestJudgeNamesWhatIsWrongWithItsInput(t *testing.T) {
	t.Parallel()
	u := newShell(t, "")
	u.Write("../fix.patch", shellFix)
	u.Write("../typo.toml", strings.Replace(shellChecks, "stdout", "stdot", 1))
	for args, message := range map[string]string{
		"":                                      "--checks FILE --patch FILE",
		"--checks nowhere --patch ../fix.patch": "cannot read the checks",
		"--checks ../checks.toml --patch ..":    "cannot read the patch",
		"--checks ../typo.toml --patch ../fix.patch":          `typo.toml:5:1: unknown key "case.stdot"`,
		"--checks ../checks.toml --patch ../fix.patch lib.sh": "is not a folder",
		"--checks ../checks.toml --patch ../fix.patch absent": "is not a folder",
		"--checks ../checks.toml --patch ../fix.patch a b":    "one argument too many",
	} {
		if out := u.Run("airlock", strings.Fields("judge "+args)...); out.Code != 125 || !strings.Contains(out.Stderr, message) || !strings.Contains(out.Stderr, "hint: ") {
			t.Errorf("%q: exit %d: %s", args, out.Code, out.Stderr)
		}
	}
	expect(t, judge(t, u, "Here is my fix!\n"), 1, "fail", "changes nothing")
	expect(t, judge(t, u, strings.Replace(shellFix, "-echo wrong", "-echo other", 1)), 1, "fail", "does not match")

	u.Write("../fix.patch", strings.Replace(shellFix, "echo right", `printf '\033[2J\npass' >&2; exit 3`, 1)+newFile("src/\x1b[1m", "100644", "x"))
	out := u.Run("airlock", "judge", "--checks", "../checks.toml", "--patch", "../fix.patch")
	if contains(t, out.Stdout, "exited with 3", "\nfail (native tier"); strings.Contains(out.Stdout+out.Stderr, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", out.Stdout)
	}
}
