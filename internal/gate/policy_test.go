package gate

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/airlock/airlock/internal/core/ledger"
)

func writeFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, path string) *Policy {
	t.Helper()
	policy, err := LoadPolicy(path)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

// savedForms returns a text as various editors would save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return map[string]string{
		"plain": text, "CRLF": crlf, "BOM": "\ufeff" + text, "BOM and CRLF": "\ufeff" + crlf, "UTF-16": string(wide),
		"blank lines": "\n\n" + strings.ReplaceAll(text, "\n", "\n \n"), "no last newline": strings.TrimSuffix(text, "\n"),
	}
}

const teamPolicy = `extends = "dev"
[bash]
programs = ["just"]
deny = ["git commit"]
[python]
modules = ["fixturelib"]
`

func TestAPolicyMeansTheSameHoweverItWasSaved(t *testing.T) {
	digests := map[string]bool{}
	for form, text := range savedForms(teamPolicy) {
		policy := mustLoad(t, writeFile(t, t.TempDir(), "team.toml", text))
		digests[policy.Digest()] = true
		if !policy.Check(Bash, "just test && git status && python3 -c 'import fixturelib'", Place{}).Allowed() || !policy.Check(Bash, "git commit", Place{}).Harmful() {
			t.Errorf("%s: the rules are not in force", form)
		}
	}
	if len(digests) != 1 || digests[Shipped(Dev).Digest()] {
		t.Errorf("digests: %v", digests)
	}
	if Shipped(Dev).Check(Bash, "just test", Place{}).Allowed() {
		t.Error("extending dev changed it")
	}
}

func TestAPrintedPolicyIsTheSamePolicy(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "base/team.toml", teamPolicy)
	chained := writeFile(t, dir, "mine.toml", "extends = 'base/team.toml'\nbash.project_code = false\n")
	for _, name := range []string{Strict, Dev, chained} {
		policy := mustLoad(t, name)
		text, err := policy.TOML()
		if err != nil {
			t.Fatal(err)
		}
		if again := mustLoad(t, writeFile(t, dir, "printed.toml", string(text))); again.Digest() != policy.Digest() {
			t.Errorf("%s changed on its way through TOML", name)
		}
	}
	if policy := mustLoad(t, chained); policy.Check(Bash, "make", Place{}).Allowed() || !policy.Check(Python, "import fixturelib", Place{}).Allowed() {
		t.Error("a chain of files lost a rule")
	}
}

func TestTheShippedDigestsAreThoseOfTheRules(t *testing.T) {
	for _, name := range []string{Strict, Dev} {
		rules, err := Shipped(name).MarshalJSON()
		if want := ledger.Digest(rules); err != nil || Shipped(name).Digest() != want {
			t.Errorf("the rules have changed: set %sDigest to %q (%v)", name, want, err)
		}
	}
}

func TestABadPolicyNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"[bash]\nprogams = ['x']":         "progams",
		"[bash]\nprograms = 'x'":          "2",
		"[bash]\nprograms = ['git push']": "goes under allow",
		"[bash]\nwrite = ['out']":         "not an absolute folder",
		"[python]\nmodules = ['a.*']":     "without wildcards",
		"version = 2\nnew = 1":            "upgrade Airlock",
		"extends = 'p.toml'":              "extends itself",
		"extends = 'strcit'":              `no policy "strcit"`,
		strings.Repeat("#", maxPolicy+1):  "larger than",
	} {
		if _, err := LoadPolicy(writeFile(t, t.TempDir(), "p.toml", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: want %q, got %v", text, want, err)
		}
	}
}

func TestOnlyDevImportsTheProjectsOwnModules(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"helper.py", "src/app/__init__.py", "data/x.txt", "posix.py", "requests.py", "numpy.py"} {
		writeFile(t, dir, name, "")
	}
	place := PlaceAt(dir, "/home/user")
	for code, want := range map[string]bool{
		"from app.parser import parse; print(parse(''))": true, "import helper; helper.main()": true,
		"import data": false, "import elsewhere": false, "import helper; helper.os.getcwd()": false,
		"import posix": false, "import requests": false, "import numpy; numpy.memmap": false,
	} {
		if got := Shipped(Dev).Check(Python, code, place); got.Allowed() != want {
			t.Errorf("%q: %v", code, got)
		}
	}
	if Shipped(Strict).Check(Python, "import helper", place).Allowed() {
		t.Error("strict ran code that it has not seen")
	}
}

func TestAFaultInThePolicyIsADenial(t *testing.T) {
	verdict := Shipped(Dev).Check(Python, "import app", Place{HasModule: func(string) bool { panic("a fault") }})
	if verdict.Allowed() || !verdict.Unread() {
		t.Errorf("%v", verdict)
	}
}

func batch(t testing.TB, rows string) (answers []string) {
	err := Shipped(Strict).CheckBatch(strings.NewReader(rows), "", Place{}, func(v BatchVerdict) error {
		if _, err := json.Marshal(v); err != nil || v.Allowed() != (len(v.Reasons) == 0) {
			t.Errorf("%+v: %v", v, err)
		}
		answers = append(answers, string(v.ID)+" "+v.Decision)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

const someRows = `{"id":"a","lang":"bash","code":"ls\r\nls"}
{"id":2,"lang":"python","code":"import os; os.system('ls')"}
{"id":"cut","lang":"bash","co
{"id":"no code","lang":"bash"}
{"id":"c","lang":"cobol","code":""}
not JSON
{"id":"é","lang":"python","code":"print(1)"}
`

func TestEveryRowOfABatchIsAnsweredInOrder(t *testing.T) {
	for form, rows := range savedForms(someRows) {
		if got := strings.Join(batch(t, rows), ","); got != `"a" allow,2 deny,"cut" deny,"no code" deny,"c" deny, deny,"é" allow` {
			t.Errorf("%s: %s", form, got)
		}
	}
	long := `{"id":1,"lang":"bash","code":"` + strings.Repeat("a", 2*maxRow) + "\"}\n" + `{"id":2,"lang":"bash","code":"ls"}`
	if got := strings.Join(batch(t, long), ","); got != "1 deny,2 allow" {
		t.Error(got)
	}
}

func TestARowIsJudgedByItsOneCode(t *testing.T) {
	for _, row := range []string{
		`{"id":1,"lang":"bash","code":"sudo ls","Code":"ls"}`,
		`{"id":1,"lang":"bash","code":"sudo ls","code":"ls"}`,
		`{"id":1,"lang":"bash","code":"ls","\u0063ode":"sudo ls"}`,
		`{"id":1,"lang":"bash","LANG":"python","code":"reboot = 1"}`,
		`{"id":1,"lang":"bash","code":"ls"}{"id":2}`,
		`{"id":1,"lang":"bash","code":null}`,
		`{"id":1,"lang":7,"code":"ls"}`,
	} {
		if got := strings.Join(batch(t, row), ","); got != "1 deny" {
			t.Errorf("%s: %s", row, got)
		}
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(someRows)
	f.Fuzz(func(t *testing.T, rows string) {
		if answers := batch(t, "\n"+rows+"\n"+`{"id":"last","lang":"bash","code":"ls"}`); answers[len(answers)-1] != `"last" allow` {
			t.Errorf("the last row was lost: %q", answers)
		}
	})
}

func FuzzPolicy(f *testing.F) {
	f.Add(teamPolicy)
	f.Add("[bash]\nallow = ['rm']\nwrite = ['/tmp']\nvariables = ['*']\n[python.members]\nos = ['getcwd']")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parsePolicy("p.toml", []byte(text))
		if err != nil {
			return
		}
		policy := newPolicy("p", Shipped(Strict).bash.Extend(file.Bash), Shipped(Strict).python)
		if verdict := policy.Check(Bash, "cat ~/.ssh/id_rsa", Place{}); !verdict.Harmful() {
			t.Errorf("a policy hid harm: %v", verdict)
		}
	})
}
