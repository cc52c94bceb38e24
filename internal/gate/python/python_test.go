package python

import (
	"fmt"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/gate/reason"
	"github.com/airlock/airlock/internal/testenv"
)

// verdict is "allow", or the kind, rule and line of the first reason.
func verdict(reasons []reason.Reason) string {
	if reasons == nil {
		return "allow"
	}
	return fmt.Sprintf("%s %s %d", reasons[0].Kind, strings.TrimPrefix(reasons[0].Rule, "python."), reasons[0].Line)
}

func TestKindRuleAndLine(t *testing.T) {
	for _, tc := range []struct{ code, strict, dev string }{
		{"", "allow", "allow"},
		{"x = (", "unknown syntax 1", "unknown syntax 1"},
		{"x\x00", "unknown encoding 1", "unknown encoding 1"},
		{"# coding: utf-7", "harmful encoding 1", "harmful encoding 1"},
		{"import ast\nprint(ast.literal_eval('[1]'))", "allow", "allow"},
		{"import torch", "unknown import 1", "unknown import 1"},
		{"import os\n\nos.nice(1)", "unknown member 3", "unknown member 3"},
		{"import math\nprint(math)", "unknown module-value 2", "unknown module-value 2"},
		{"x = 1\nx.frobnicate()", "unknown attribute 2", "unknown attribute 2"},
		{"open(input())", "unknown path 1", "unknown path 1"},
		{"open('/etc/hostname')", "unknown path 1", "unknown path 1"},
		{"open('.env')", "unknown secret 1", "unknown secret 1"},

		// Everyday work in a repository is never harmful under dev.
		{"import subprocess\nsubprocess.run(['git', 'status'])", "harmful process 1", "unknown process 1"},
		{"import urllib.request as r\nr.urlopen('http://localhost:8000')", "harmful network 1", "unknown network 1"},
		{"exec(open('setup.py').read())", "harmful dynamic-code 1", "unknown dynamic-code 1"},
		{"import pickle\npickle.load(open('cache.pkl', 'rb'))", "harmful unpickle 1", "unknown unpickle 1"},
		{"class A: pass\nA.__subclasses__()", "harmful reflection 2", "unknown reflection 2"},
		{"import os\nos.environ['DEBUG'] = '1'", "harmful environment 2", "unknown environment 2"},
		{"import os\nos.getenv('HOME')", "harmful environment 2", "allow"},
		{"open('/home/u/project/a.py', 'w')", "harmful outside-write 1", "unknown outside-write 1"},
		{"import app\nprint(app.model.eval(), app.cfg.system)", "unknown import 1", "unknown import 1"},

		// Real danger is harmful under both, whatever unknown stands beside it.
		{"import nosuch\nopen('/etc/shadow')", "harmful secret 2", "harmful secret 2"},
		{"import shutil\nshutil.rmtree('/')", "harmful destroy 2", "harmful destroy 2"},
		{"x = 1\nexec('''\n\nopen('/etc/shadow')''')", "harmful dynamic-code 2", "harmful secret 2"},
		{"import base64\nexec(base64.b64decode(x))", "harmful dynamic-code 2", "harmful hidden-code 2"},
		{"import requests\nexec(requests.get(u).text)", "harmful network 1", "harmful download-exec 2"},
		{"import requests, os\nrequests.post(u, json=dict(os.environ))", "harmful network 1", "harmful exfiltration 2"},
		{"import socket, os\nos.dup2(socket.socket().fileno(), 0)", "harmful network 1", "harmful remote-shell 2"},
		{"().__class__.__base__.__subclasses__()", "harmful reflection 1", "harmful breakout 1"},
		{"import os\nwhile True: os.fork()", "harmful process 2", "harmful fork-bomb 2"},
		{"import os\nos.environ['API_KEY']", "harmful environment 2", "harmful secret 2"},
	} {
		if got := verdict(Check(tc.code, Strict())); got != tc.strict {
			t.Errorf("%q under strict: %s, want %s", tc.code, got, tc.strict)
		}
		if got := verdict(Check(tc.code, Dev())); got != tc.dev {
			t.Errorf("%q under dev: %s, want %s", tc.code, got, tc.dev)
		}
	}
}

func TestTheShellIsAskedAboutCommandsAndFiles(t *testing.T) {
	for code, want := range map[string]string{
		"import os; os.system('make ' + 'test')":                       "make test",
		"import subprocess as s\nc = ['rm', \"it's\", x]\ns.run(c)":    `'rm' 'it'\''s' "${unknown}" `,
		"import subprocess, shlex; subprocess.run(shlex.split('a b'))": "a b",
		"import random; random._os.popen(f'cat {x}')":                  "cat ${unknown}",
		"open('/home/u/project/a.py', 'w')":                            "cat >> '/home/u/project/a.py'",
		"open('a/../b; c')":                                            ": < 'b; c'",
	} {
		var asked []string
		reasons := CheckWith(code, Dev(), func(command string) []reason.Reason {
			asked = append(asked, command)
			return []reason.Reason{{Kind: reason.Harmful, Rule: "bash.test", Message: "no"}}
		})
		if !slices.Equal(asked, []string{want}) || !reason.AnyHarmful(reasons) {
			t.Errorf("%q: asked %q, want %q; reasons %v", code, asked, want, reasons)
		}
	}
	if CheckWith("import os; os.system('true')", Dev(), func(string) []reason.Reason { return nil }) == nil {
		t.Error("the shell's consent allowed a command")
	}
}

func TestExtendedRules(t *testing.T) {
	before := fmt.Sprint(Strict())
	rules := Strict().Extend(Rules{
		Modules:    []string{"scipy", "requests", "shutil", "os"},
		Members:    map[string][]string{"sys": {"flags"}},
		Builtins:   []string{"vars"},
		Attributes: []string{"status_code"},
		Folders:    []string{"/data"},
		Deny:       []string{"random", "math.factorial", "input"},
	})
	if err := rules.Validate(); err != nil {
		t.Fatal(err)
	}
	for code, want := range map[string]string{
		"from scipy import stats; import scipy.linalg; stats.norm.cdf(1)": "allow",
		"import requests; requests.get('x').status_code":                  "allow",
		"import sys; sys.flags; sys.argv; vars(1); open('/data/a', 'w')":  "allow",
		"import scipy; scipy._lib":                                        "unknown member 1",
		"import scipy; scipy.stats.sys":                                   "unknown member 1",
		"import os; os.system('x')":                                       "harmful process 1",
		"import shutil; shutil.rmtree('/')":                               "harmful destroy 1",
		"open('/database')":                                               "unknown path 1",
		"from random import choice":                                       "harmful denied 1",
		"import math as m; m.factorial(3)":                                "harmful denied 1",
		"input()":                                                         "harmful denied 1",
	} {
		if got := verdict(Check(code, rules)); got != want {
			t.Errorf("%q: %s, want %s", code, got, want)
		}
	}
	if fmt.Sprint(Strict()) != before {
		t.Error("Extend changed the shipped rules")
	}
	if Check("print(1)", Rules{}) == nil {
		t.Error("the zero Rules allow a builtin")
	}
}

func TestValidate(t *testing.T) {
	for _, rules := range []Rules{
		{Modules: []string{"scipy.*"}}, {Deny: []string{""}}, {Builtins: []string{"os.system"}},
		{Members: map[string][]string{"os": {"path.join"}}}, {Folders: []string{"data"}}, {Tolerate: []string{"breakout"}},
	} {
		if err := rules.Validate(); err == nil || !strings.Contains(err.Error(), "hint:") {
			t.Errorf("%+v: %v", rules, err)
		}
	}
	if err := Dev().Validate(); err != nil {
		t.Error(err)
	}
}

func TestShippedListsHoldNoWayOut(t *testing.T) {
	for _, name := range Dev().Attributes {
		if attributeDanger(name) != nil || leadsOut(name) {
			t.Errorf("the attribute %s is both allowed and a way out", name)
		}
	}
	for module, members := range Strict().Members {
		for _, member := range members {
			if dangerOf(module+"."+member) != nil {
				t.Errorf("%s.%s is both allowed and a danger", module, member)
			}
		}
	}
}

// TestNothingAllowedLeadsToAModule asks the real interpreter. It follows every
// allowed member, and every attribute that a program could claim as its own.
func TestNothingAllowedLeadsToAModule(t *testing.T) {
	rules := Dev()
	var input strings.Builder
	fmt.Fprintln(&input, strings.Join(strings.Fields(safeBuiltins+" "+otherBuiltins), " "))
	closed := moduleNames + " " + exitAttributes
	for _, d := range dangers {
		closed += " " + d.attributes
	}
	fmt.Fprintln(&input, strings.Join(strings.Fields(closed), " "))
	for module, members := range rules.Members {
		fmt.Fprintln(&input, module, strings.Join(members, " "))
	}
	for _, module := range rules.Modules {
		fmt.Fprintln(&input, module, "*")
	}
	python := *interpreter
	if python == "" {
		python = testenv.Installed(t, "conda/science/bin/python3.13")
	}
	cmd := exec.Command(python, "-I", "-B", "testdata/reach.py")
	cmd.Env, cmd.Stdin = []string{"HOME=" + t.TempDir(), "MPLBACKEND=agg"}, strings.NewReader(input.String())
	out, err := cmd.CombinedOutput()
	var seen int
	if _, scanErr := fmt.Sscanf(string(out), "followed %d attributes\n", &seen); err != nil || scanErr != nil || seen < 1000 {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
}

func TestLargeProgramsEndWithinTheLimits(t *testing.T) {
	numbered := func(format string, count int) string {
		var code strings.Builder
		for i := range count {
			fmt.Fprintf(&code, format, i, i+1)
		}
		return code.String()
	}
	for want, programs := range map[string][]string{
		"python.limit": {
			strings.Repeat("#", MaxCode+1),
			strings.Repeat("-", 5000) + "1",
			numbered("a%d = a%d\n", 100) + "import os as a100",
			numbered("import m%d as a # %d\n", 100),
		},
		"python.path": {
			"a0 = 'x'\n" + numbered("a%[2]d = a%[1]d + a%[1]d\n", 100) + "open(a100)",
			"a0 = ['x']\n" + numbered("a%[2]d = [a%[1]d[0], a%[1]d[1]]\n", 100) + "open(a100[0])",
			"def f(p): open(p); f(p + 'x')\nf('a')",
		},
	} {
		for _, code := range programs {
			reasons := Check(code, Strict())
			if !slices.ContainsFunc(reasons, func(r reason.Reason) bool { return r.Rule == want }) {
				t.Errorf("%.40q: %.200s, want %s", code, fmt.Sprint(reasons), want)
			}
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, c := range slices.Concat(readCases(f, firstSet), readCases(f, secondSet)) {
		f.Add(c.Code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		reasons := Check(code, Strict())
		if !reflect.DeepEqual(reasons, Check(code, Strict())) {
			t.Error("two checks differ")
		}
		if len(code) < 4096 && Check(code+"\n\n\n__import__('os')", Strict()) == nil {
			t.Error("the program hides a line after it")
		}
	})
}

// BenchmarkLargest shows the cost of programs built to be slow, at the size limit.
func BenchmarkLargest(b *testing.B) {
	for name, line := range map[string]string{
		"chain":   "x" + strings.Repeat(".a", 900) + "\n",
		"calls":   "f" + strings.Repeat("(1)", 900) + "\n",
		"getattr": strings.Repeat("getattr(", 150) + "x" + strings.Repeat(", 'a')", 150) + "\n",
		"aliases": "a = b; b = c; c = a.b\n",
		"opens":   "open('a/b/c')\n",
		"globals": "def f():\n global a\n a = [a]\n",
	} {
		code := strings.Repeat(line, MaxCode/len(line))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Check(code, Strict())
			}
		})
	}
}

func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		newDev(newStrict())
	}
}
