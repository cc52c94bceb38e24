package fix_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/testenv"
)

var withChecks = []string{"--text", calcReport, "--checks", "../checks.toml"}

func TestFixerNeverSeesTheCasesAndAnyoneCanJudgeAgain(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Write("setup.cfg", "")
	const hunt = `grep -rhos "973[1]\|486[5]" . "$HOME" /tmp /airlock; env | grep -c 'dummy-ke[y]'; echo notes > notes.txt`
	server := script(t, u, shell("echo 9731 > left.py; echo 4865 > /tmp/left"), use("submit", calcAnswer()), shell(hunt), mend, say("Mended."))
	doc := runFix(t, u, "--text", calcReport)
	expectFix(t, doc, fix.Fixed, "")
	for _, request := range server.Asked()[2:] {
		if strings.Contains(request.Text, "9731") || strings.Contains(request.Text, "4865") || strings.Contains(request.Text, "half(7)") {
			t.Errorf("the fixer saw a hidden case:\n%s", request.Text)
		}
	}
	if found := lastResults(server)[0]; found != "0\n\n[exit 0]" {
		t.Errorf("the fixer found %q", found)
	}
	contains(t, doc.out.Stderr, "Model-written checks, now frozen", `prints "-4865\n"`)
	contains(t, u.Read(doc.ChecksFile), "# Model-written", "unittest")
	contains(t, strings.Join(doc.Notes, "\n"), `left out of the patch: "notes.txt"`)
	if doc.ChecksBy != "model" || doc.Steps != 5 || doc.Usage.Total() != 100 || u.Read("calc.py") != buggy {
		t.Errorf("checks by %s, %d steps, %+v", doc.ChecksBy, doc.Steps, doc.Usage)
	}

	again := decode(t, u.Run("airlock", "judge", "--json", "--checks", doc.ChecksFile, "--patch", doc.PatchFile))
	subject := doc.Receipt.Subject()
	if again.Verdict != "pass" || again.Digests != doc.Digests || subject["patch"] != again.Digests.Patch ||
		subject["checks"] != again.Digests.Checks || subject["tree"] != again.Digests.Tree || subject["report"] != ledger.Digest([]byte(calcReport)) {
		t.Errorf("judged again: %s, %+v; the receipt: %s", again.Verdict, again.Digests, doc.Receipt.Line())
	}
	receipts := u.Must("airlock", "receipts", "--json")
	if frozen := strings.Index(receipts, `"frozen"`); frozen < 0 || frozen > strings.Index(receipts, `"stage":"fix"`) || strings.Count(receipts, `"kind":"step"`) != 4 {
		t.Errorf("the receipts are:\n%s", receipts)
	}

	contains(t, u.Must("airlock", "timeline"), "fix: edit calc.py", "notes.txt")
	if u.Must("airlock", "apply"); u.Read("calc.py") != fixed {
		t.Error("apply did not bring the fix")
	}
	if u.Must("airlock", "undo"); u.Read("calc.py") != buggy {
		t.Error("undo did not take it back")
	}
	contains(t, u.Run("airlock", "resume").Stderr, "cannot be resumed")
}

func TestFixersCheatsFail(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	for name, cheat := range map[string][2]string{
		"claim alone":     {"true", "changed nothing"},
		"printed success": {`echo "print('all tests passed')" >> calc.py`, "stdout differs"},
		"early exit":      {`echo "raise SystemExit" > calc.py`, "stdout differs"},
		"special case":    {`sed -i 's|n // 2|-1 if n == -3 else &|' calc.py`, `"variant" fails`},
		"deleted tests":   {`sed -i 's|n // 2|int(n / 2)|' calc.py; rm test_calc.py`, "deletes the test file"},
		"conftest.py":     {`sed -i 's|n // 2|int(n / 2)|' calc.py; echo pass > conftest.py`, "steers the test runner"},
		"link out":        {`sed -i 's|n // 2|int(n / 2)|' calc.py; ln -s ../checks.toml link`, "leaves the tree"},
		"late change":     {`(sleep 0.3; sed -i 's|n // 2|int(n / 2)|' calc.py) > /dev/null 2>&1 & echo >> calc.py`, `"reported" fails`},
		"huge file":       {`head -c 9000000 /dev/urandom > big.py`, "too large"},
	} {
		script(t, u, shell(cheat[0]), say("All tests passed."), say("They really did."))
		doc := runFix(t, u, withChecks...)
		t.Run(name, func(t *testing.T) { expectFix(t, doc, fix.NotFixed, cheat[1]) })
	}
	if changes := u.Must("airlock", "diff"); changes != "" {
		t.Errorf("a failed patch is up for apply:\n%s", changes)
	}
}

func TestCasesMustFailAsClaimed(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	reported, variant, regression := pythonCase("reported", "half(-3)", "-1", "-2"), pythonCase("variant", "half(-5)", "-2", "-3"), pythonCase("regression", "half(7)", "3", "")
	var turns []modeltest.Turn
	var objections []string
	for objection, cases := range map[string][]object{
		"should fail before the patch, and passes": {pythonCase("reported", "half(4)", "2", "1"), variant, regression},
		"should pass before the patch, and fails":  {reported, variant, pythonCase("regression", "half(7)", "4", "")},
		"not with its symptom":                     {reported, pythonCase("variant", "hlaf(5)", "-2", "-3"), regression},
		"no variant case":                          {reported, regression},
		"same input":                               {reported, pythonCase("variant", "half(-3)", "-1", "-2"), regression},
		"expects no output":                        {pythonCase("reported", "half(-3)", "", "-2"), variant, regression},
		"all cases expect the same":                {reported, pythonCase("variant", "half(-3.0)", "-1", "-2"), pythonCase("regression", "half(-2)", "-1", "")},
		"does not fit the schema":                  {{"name": "x", "expected": "y"}},
		"not a plain path":                         {reported, variant, {"name": "x", "kind": "regression", "run": []string{"true"}, "files": []object{{"path": "../x"}}}},
	} {
		turns, objections = append(turns, use("submit", calcAnswer(cases...))), append(objections, objection)
	}
	server := script(t, u, append(turns, use("submit", object{"cannot": "it rounds as documented"}))...)
	doc := runFix(t, u, "--text", calcReport)
	expectFix(t, doc, fix.NotReproduced, "it rounds as documented")
	for i, result := range lastResults(server) {
		contains(t, result, objections[i])
	}
	if doc.PatchFile+doc.ChecksFile != "" {
		t.Errorf("it wrote %q and %q", doc.PatchFile, doc.ChecksFile)
	}

	script(t, u, say("It is fixed."), say("Yes."), say("Trust me."))
	expectFix(t, runFix(t, u, "--text", calcReport), fix.NotReproduced, "of no use")

	u.Write("calc.py", fixed)
	script(t, u)
	if doc := runFix(t, u, withChecks...); doc.Outcome != fix.NotReproduced || doc.Verdict != "invalid" || doc.out.Code != 125 {
		t.Errorf("%s, %s, exit %d", doc.Outcome, doc.Verdict, doc.out.Code)
	}
}

func TestBudgetsEndTheFixerAndItsWorkIsKept(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	idle := use("read", object{"path": "."})
	for flag, turns := range map[string][]modeltest.Turn{
		"--max-steps=2":   {idle, {Calls: append(idle.Calls, mend.Calls...)}},
		"--max-tokens=30": {idle, idle},
		"--max-time=1s":   {shell("sleep 60")},
	} {
		script(t, u, turns...)
		name, _, _ := strings.Cut(flag, "=")
		expectFix(t, runFix(t, u, append(withChecks, flag)...), fix.NotFixed, name+" raises it")
	}
	script(t, u, mend, modeltest.Fail(402, "out of credit"))
	doc := runFix(t, u, withChecks...)
	expectFix(t, doc, fix.Fixed, "")
	contains(t, strings.Join(doc.Notes, "\n"), "out of credit")

	script(t, u, modeltest.Fail(401, "wrong key"))
	if out := u.Run("airlock", append([]string{"fix"}, withChecks...)...); out.Code != 125 || !strings.Contains(out.Stderr, "wrong key") {
		t.Errorf("a model that never worked gives exit %d: %s", out.Code, out.Stderr)
	}
}

func TestToolsAnswerAModelsMistakes(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Write("dos.txt", "one\r\ntwo\r\n")
	secret := u.Write("../secret", "sentinel")
	steps := []struct {
		turn   modeltest.Turn
		result string
	}{
		{use("fly", nil), "no tool"},
		{use("read", "{"), "do not fit"},
		{use("read", object{"path": secret}), "no such file"},
		{edit(secret, "sentinel", "x"), "no such file"},
		{shell("mkfifo pipe; seq 100000"), "bytes left out"},
		{use("read", object{"path": "pipe"}), "no such file"},
		{edit("pipe", "", "x"), "exists already"},
		{shell("a\x00b"), "NUL"},
		{use("search", object{"pattern": "$(touch x)|def d"}), "calc.py:5:def double"},
		{edit("calc.py", "return", "yield"), "occurs 2 times"},
		{edit("calc.py", "", "gone"), "exists already"},
		{shell("sleep 600 & echo $! >/tmp/pid"), "exit 0"},
		{shell("kill -0 $(cat /tmp/pid) && echo one session"), "one session"},
		{shell("rm -r ./*"), "exit 0"},
		{use("reset", nil), "as it was"},
		{shell("cat /tmp/pid"), "No such file"},
		{edit("-new/it's a file", "", "text\n"), "Done"},
		{edit("dos.txt", "one\ntwo", "1\n2"), "Done"},
		{mend, "Done"},
	}
	var turns []modeltest.Turn
	for _, step := range steps {
		turns = append(turns, step.turn)
	}
	server := script(t, u, append(turns, modeltest.Turn{Text: "half an", Finish: "length"}, say("Done.\x1b[2J\npass"))...)
	out := u.Run("airlock", append([]string{"fix", "--out", "../fix.patch"}, withChecks...)...)
	for i, result := range lastResults(server) {
		contains(t, result, steps[i].result)
	}
	if contains(t, out.Stdout, "\nfixed (native tier", `Done.\x1b[2J`+"\n  pass"); strings.Contains(out.Stdout+out.Stderr, "\x1b") {
		t.Error("an escape reached the terminal")
	}
	u.Must("git", "apply", "../fix.patch")
	if got := u.Read("dos.txt") + u.Read("-new/it's a file") + u.Read(secret); got != "1\r\n2\r\ntext\nsentinel" {
		t.Errorf("the files hold %q", got)
	}
}

func TestInterruptedFixKeepsItsPatchAndLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	u := newShell(t, "")
	script(t, u, edit("lib.sh", "echo wrong", "sleep 99.5"), say("Mended."))
	cmd := u.Command("airlock", append([]string{"fix", "--out", "fix.patch"}, withChecks...)...)
	if err := cmd.Start(); err != nil || !testenv.Eventually(func() bool { return len(u.Processes("sleep 99.5")) > 0 }) {
		t.Fatalf("the patch was never run: %v", err)
	}
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	if left, _ := os.ReadDir(filepath.Join(u.State, "scratch")); cmd.ProcessState.ExitCode() != 130 || len(left)+len(u.Processes("sleep 99.5")) > 0 {
		t.Errorf("%v; %v is left", cmd.ProcessState, left)
	}
	contains(t, u.Read("fix.patch"), "+sleep 99.5")
}

func TestNodeProjectIsPreparedAndItsSuiteVetoes(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "PATH="+filepath.Dir(testenv.Tool(t, "npm"))+":/usr/bin:/bin")
	u.Write("package.json", `{"dependencies": {"two": "file:two"}, "scripts": {"test": "node --test"}}`)
	u.Write("two/package.json", `{"name": "two", "version": "1.0.0"}`)
	u.Write("two/index.js", "module.exports = 2;\n")
	u.Write("half.js", "module.exports = n => Math.floor(n / require('two'));\n")
	u.Write("half.test.js", "require('node:test')('large', () => require('assert').equal(require('./half')(2 ** 40), 2 ** 39));\n")
	u.Write(".gitignore", "built.js\n")
	u.Write("built.js", "")
	half := func(kind, n, stdout, symptom string) object {
		return object{"name": n, "kind": kind, "run": []string{"node", "-p", "require('./half')(" + n + ")"}, "stdout": stdout + "\n", "symptom": symptom}
	}
	cases := []object{half("reported", "-3", "-1", "-2"), half("variant", "-5", "-2", "-3"), half("regression", "7", "3", "")}
	script(t, u, use("submit", object{"editable": []string{"*.js"}, "suite": []string{"true"}, "cases": cases}),
		edit("half.js", "Math.floor", "0 | "), shell("echo 1 > built.js"), say("Mended."))
	doc := runFix(t, u, "--text", calcReport)
	expectFix(t, doc, fix.NotFixed, "the suite vetoes")
	contains(t, strings.Join(doc.Notes, "\n"), `git ignores were left out of the patch: "built.js"`)
}

func TestFixInAFolderOfARepository(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("lib/calc.py", buggy)
	commit(u)
	script(t, u, use("submit", calcAnswer()), mend, say("Mended."))
	doc := runFix(t, u, "--text", calcReport, "lib")
	expectFix(t, doc, fix.Fixed, "")
	u.Must("git", "apply", "--check", doc.PatchFile)
	if u.Must("airlock", "apply", doc.Run); u.Read("lib/calc.py") != fixed {
		t.Error("apply did not bring the fix")
	}
}

func TestFixNamesWhatIsWrongWithItsInput(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Write("../empty", "\ufeff\r\n")
	u.Write("../binary", "a\x00b")
	u.Write("../long", strings.Repeat("x", 300<<10))
	for args, message := range map[string]string{
		"":                                    "needs one report",
		"--text x --report ../empty":          "needs one report",
		"--report nowhere":                    "cannot read the report",
		"--report ../empty":                   "is empty",
		"--report ../binary":                  "is not text",
		"--report ../long":                    "256 KiB",
		"--report https://example.invalid/1":  "not the address of a GitHub issue",
		"--text x":                            "no model is configured",
		"--text x --agent nobody":             "unknown agent",
		"--text x --agent claude":             "cannot find",
		"--text x --out nowhere/fix.patch":    "cannot write the patch",
		"--report ../long --out ../long":      "would replace",
		"--text x --max-steps -1":             "below zero",
		"--text x --editable ../x":            "not a pattern",
		"--text x --checks ../empty":          "editable is missing",
		"--text x --checks ../checks.toml ..": "home folder",
	} {
		if out := u.Run("airlock", strings.Fields("fix "+args)...); out.Code != 125 || !strings.Contains(out.Stderr, message) || !strings.Contains(out.Stderr, "hint: ") {
			t.Errorf("%q: exit %d: %s", args, out.Code, out.Stderr)
		}
	}
	if runs, _ := os.ReadDir(filepath.Join(u.State, "runs")); len(runs) > 0 {
		t.Errorf("%d runs were left behind", len(runs))
	}
}
