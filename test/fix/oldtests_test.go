package fix_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/testenv"
)

func TestAFixMayAddATestAndAChangelogsLine(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Write("CHANGELOG.md", "# Changes\n")
	additions := shell(`echo "- half rounds towards zero" >> CHANGELOG.md; sed -i 's/^import calc/import calc, os/' test_calc.py
printf '\n    def test_more(self):\n        self.skipTest("later")\n' >> test_calc.py`)
	answer := calcAnswer()
	answer["editable"] = []string{"calc.py"}
	script(t, u, use("submit", answer), mend, additions, say("Mended."))
	doc := runFix(t, u, "--text", calcReport)
	expectFix(t, doc, fix.Fixed, "")
	contains(t, doc.Patch, "+- half rounds", "+    def test_more")

	// What the user has made editable is not widened.
	script(t, u, use("submit", answer), mend, additions, say("Mended."))
	doc = runFix(t, u, "--text", calcReport, "--editable", "calc.py")
	if expectFix(t, doc, fix.Fixed, ""); strings.Contains(doc.Patch, "test_more") {
		t.Errorf("the patch is %s", doc.Patch)
	}
	contains(t, strings.Join(doc.Notes, "\n"), `left out of the patch: "CHANGELOG.md", "test_calc.py"`)
}

func TestOnlyTheReproducerCanSayThatAnOldTestIsWrong(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Write("test_calc.py", calcTests+"\n    def test_pinned(self):\n        self.assertEqual(calc.half(-3), -2)\n")
	correct := edit("test_calc.py", "(-3), -2", "(-3), -1")
	script(t, u, use("submit", calcAnswer()), mend, correct, say("That test was wrong."), say("It was."))
	expectFix(t, runFix(t, u, "--text", calcReport), fix.NotFixed, "edits or deletes the test file")

	outdated := func(name string) object {
		answer := calcAnswer()
		answer["outdated_tests"] = []object{{"name": name, "why": "it expects -2"}}
		return answer
	}
	server := script(t, u, use("submit", outdated("Calc")), use("submit", outdated("test_pinned")), mend, correct,
		say("Mended."))
	doc := runFix(t, u, "--text", calcReport)
	expectFix(t, doc, fix.Fixed, "")
	contains(t, server.Asked()[1].ToolResults[0], `no test that passes now is named "Calc"`)
	contains(t, u.Read(doc.ChecksFile), "may_change = ['test_pinned']")
	beforeTheFix, _, _ := strings.Cut(doc.out.Stderr, "fix: edit")
	contains(t, beforeTheFix, `"test_pinned" contradicts the report`, "it expects -2")
	contains(t, strings.Join(doc.Notes, "\n"), `did not count: "test_pinned"`)
}

func TestAFixThatIsStoppedOrFailsKeepsItsWorkWithItsRun(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	kept := func(name string) (text string) {
		paths, _ := filepath.Glob(filepath.Join(u.State, "runs/*/fix", name))
		for _, path := range paths {
			text += u.Read(path)
		}
		return text
	}
	script(t, u, use("submit", calcAnswer()), mend, shell("sleep 98.5"))
	cmd := u.Command("airlock", "fix", "--text", calcReport, "--out", "../stopped.patch")
	if err := cmd.Start(); err != nil || !testenv.Eventually(func() bool { return len(u.Processes("sleep 98.5")) > 0 }) {
		t.Fatalf("the fixer never got there: %v", err)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	contains(t, u.Read("../stopped.patch"), "+    return int(n / 2)")
	contains(t, kept("fix.patch"), "+    return int(n / 2)")
	contains(t, kept("report.md"), calcReport)
	contains(t, kept("checks.toml"), "9731")

	script(t, u, edit("calc.py", "n // 2", "n >> 1"), say("Mended."))
	expectFix(t, runFix(t, u, withChecks...), fix.NotFixed, "")
	contains(t, kept("fix.patch"), "n >> 1")
	contains(t, kept("checks.toml"), "half(-101)")
}
