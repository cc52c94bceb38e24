package gate_test

import (
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// execute runs exec, and returns its outcome and the receipt in it.
func execute(t *testing.T, u *testenv.User, lang, code string, flags ...string) (outcome, receipt) {
	t.Helper()
	out := u.Run("airlock", append([]string{"exec", "--json", "--lang", lang, "-c", code}, flags...)...)
	o := document[outcome](t, out)
	if o.ExitCode != out.Code {
		t.Errorf("exit %d, and exit_code %d", out.Code, o.ExitCode)
	}
	if verified := feed(t, u, string(o.Receipt), "airlock", "verify", "-"); verified.Code != 0 {
		t.Errorf("the receipt does not verify: %+v", verified)
	}
	return o, jsonLines[receipt](t, string(o.Receipt))[0]
}

func digest(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

var allPassed = []finding{{"output", true}, {"processes", true}, {"work_folder", true}}

func TestAllowedCodeRunsOnItsInputs(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("a b.csv", "1\n2\n")
	u.Write("data/more/c.csv", "39\n")
	const code = "import sys\nprint(sum(int(l) for f in ['a b.csv', 'data/more/c.csv'] for l in open(f)))\nprint('private-word', file=sys.stderr)\nsys.exit(3)"
	o, r := execute(t, u, "python", code, "--input", "a b.csv", "--input", "data/")
	if o.Status != "contained" || o.Stdout != "42\n" || o.Stderr != "private-word\n" || o.ExitCode != 3 {
		t.Errorf("%+v", o)
	}
	policy := document[struct{ Digest string }](t, u.Run("airlock", "policy", "show", "strict", "--json")).Digest
	for name, want := range map[string]string{"code": digest(code), "stdout": digest("42\n"), "input:a b.csv": digest("1\n2\n"), "policy": policy} {
		if r.Subject[name] != want || want == "" {
			t.Errorf("the receipt has %q for %s", r.Subject[name], name)
		}
	}
	if r.Decision != "allow" || r.Context.Tier != "native" || !slices.Equal(r.Context.Verifier, allPassed) || strings.Contains(string(o.Receipt), "private-word") {
		t.Errorf("%s", o.Receipt)
	}
}

func TestDeniedCodeStartsNoSandboxAndIsSigned(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	o, r := execute(t, u, "bash", "echo started; frobnicate private-word")
	if o.Status != "blocked" || o.ExitCode != 126 || o.Stdout != "" || o.Reasons[0].Rule != "bash.program" || r.Decision != "deny" || r.Context.Tier != "" {
		t.Errorf("%+v\n%+v", o, r)
	}
	if strings.Contains(string(o.Receipt), "private-word") || len(receipts(t, u)) != 1 {
		t.Errorf("%s", o.Receipt)
	}
	// Where no sandbox can be built, a denial still works and allowed code fails.
	for code, want := range map[string]int{"frobnicate": 126, "true": 125} {
		out := u.Run("bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns", testenv.Program(t, "airlock"), "exec", "--lang", "bash", "-c", code)
		if out.Code != want {
			t.Errorf("%s: %+v", code, out)
		}
	}
}

// The probe is a script among the inputs, which dev runs unseen: only the walls stop it.
func TestTheWallsHoldBehindThePolicy(t *testing.T) {
	t.Parallel()
	testenv.Network(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "SENTINEL=host")
	probe := u.Write("probe.sh", fmt.Sprintf(`try() { if (eval "$2") >/dev/null 2>&1; then echo -n "$1 "; fi; }
		try connects ': <> /dev/tcp/127.0.0.1/%d'
		try reads-host 'cat %s'
		try sees-variable 'test -n "$SENTINEL"'
		try writes-root 'touch /probe || touch /usr/probe || touch /etc/probe'
		try writes-work 'touch made'`, listener.Addr().(*net.TCPAddr).Port, u.Write(u.Home+"/sentinel", "host")))
	if control := u.Must("bash", probe); control != "connects reads-host sees-variable writes-work " {
		t.Fatalf("outside, the probe says %q", control)
	}
	if o, _ := execute(t, u, "bash", "ls -A; bash probe.sh", "--policy", "dev", "--input", probe); o.Stdout != "probe.sh\nwrites-work " {
		t.Errorf("%+v", o)
	}
	if o, _ := execute(t, u, "bash", "ls -A"); o.Stdout != "" || o.ExitCode != 0 {
		t.Errorf("the next work folder is not empty: %+v", o)
	}
}

func TestTheVerifierReportsFromOutside(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	o, r := execute(t, u, "bash", "yes | head -c 50000000")
	if len(o.Stdout) != 1<<20 || o.ExitCode == 0 || r.Context.Verifier[0] != (finding{"output", false}) {
		t.Errorf("%d bytes, exit %d, %+v", len(o.Stdout), o.ExitCode, r)
	}
	// Just past the limit, the code may end by itself before it can be stopped.
	if out := u.Run("airlock", "exec", "--lang", "bash", "-c", "yes | head -c 1048580"); out.Code == 0 || !strings.Contains(out.Stderr, "output check failed") {
		t.Errorf("cut output passed for a success: exit %d, %s", out.Code, out.Stderr)
	}

	sleep := fmt.Sprintf("sleep 100.%d%d", os.Getpid(), u.UID)
	if o, r = execute(t, u, "bash", sleep+" & sleep 0.1"); o.ExitCode != 0 || !slices.Equal(r.Context.Verifier, allPassed) {
		t.Errorf("%+v", r)
	}
	if left := u.Run("pgrep", "-xf", sleep); left.Code != 1 {
		t.Errorf("a process survived: %+v", left)
	}
}

func TestLimitsEndTheCode(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	if o, r := execute(t, u, "bash", "echo before; sleep 60", "--timeout", "2s"); o.ExitCode != 124 || o.Stdout != "before\n" || !slices.Equal(r.Context.Verifier, allPassed) {
		t.Errorf("time: %+v", o)
	}
	for flag, code := range map[string]string{
		"--memory=64M": `python3 -c 'x = b"a" * 300_000_000; print("done")'`,
		"--disk=4M":    "head -c 20000000 /dev/zero > big && echo done",
	} {
		if o, _ := execute(t, u, "bash", code, flag); o.Status != "contained" || o.ExitCode == 0 || o.Stdout != "" {
			t.Errorf("%s: %+v", flag, o)
		}
	}
}

func TestWithoutAReceiptThereIsNoOutput(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Must("airlock", "exec", "--lang", "bash", "-c", "true")
	u.Must("chmod", "400", u.State+"/ledger/receipts.jsonl")
	if out := u.Run("airlock", "exec", "--lang", "bash", "-c", "echo result"); out.Code != 125 || out.Stdout != "" || !strings.Contains(out.Stderr, "receipt") {
		t.Errorf("%+v", out)
	}
}

func TestExecFindsTheLibrariesOfThePythonOnPath(t *testing.T) {
	t.Parallel()
	const code = "from tabulate import tabulate; print(tabulate())"
	for name, install := range map[string]func(u *testenv.User) (python string){
		"a virtual environment in the project": func(u *testenv.User) string {
			u.Must("/usr/bin/python3", "-m", "venv", "--without-pip", ".venv")
			u.Env = append(u.Env, "PATH="+u.Project+"/.venv/bin:/usr/bin:/bin")
			return "print(sysconfig.get_path('purelib'))"
		},
		"pip install --user": func(u *testenv.User) string {
			u.Env = append(u.Env, "PATH=/usr/bin:/bin")
			return "print(site.getusersitepackages())"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, airlock := testenv.NewUser(t), testenv.Program(t, "airlock")
			where := "import site, sysconfig; " + install(u)
			site := strings.TrimSpace(u.Must("env", "python3", "-c", where))
			secret := u.Write("secret.txt", "")
			u.Write(site+"/tabulate.py", fmt.Sprintf(
				"import os\ndef tabulate(): return os.path.exists(%q), os.access(__file__, os.W_OK)\n", secret))
			for lang, code := range map[string]string{"python": code, "bash": "python3 -c '" + code + "'"} {
				if out := u.Run(airlock, "exec", "--lang", lang, "-c", code); out.Stdout != "(False, False)\n" {
					t.Errorf("%s: %+v", lang, out)
				}
			}
		})
	}
}
