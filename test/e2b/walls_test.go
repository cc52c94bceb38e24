package e2b_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestASandboxIsARun(t *testing.T) {
	t.Parallel()
	const shared, own = "sk-fixture-0a1b2c3d4e5f6a7b8c9d", "sk-fixture-9z8y7x6w5v4u3t2s1r0q"
	s := serve(t, newUser(t, ""))
	b := s.create(t, fmt.Sprintf(`{"envVars": {"API_KEY": %q}}`, shared))
	contains(t, b.sh(`/bin/echo $API_KEY $TOKEN >made; cat made`, "TOKEN", own), shared+" "+own)
	contains(t, b.call("POST /execute", `{"code": "40 + 2"}`), `"text": "42"`)
	contains(t, s.Must("airlock", "ls"), b.run(), "running")
	contains(t, s.Must("airlock", "shell", b.run(), "--", "cat", "made"), own)
	s.Must("airlock", "stop", b.run())
	if !testenv.Eventually(func() bool { return strings.HasPrefix(b.call("GET /health", ""), "502 ") }) {
		t.Error("it is served after airlock stop")
	}

	contains(t, s.Must("airlock", "timeline", b.run()), "echo", "[secret:API_KEY]", "[secret:TOKEN]", "/home/user/made",
		"interpreter")
	receipts := s.Must("airlock", "receipts", "--json")
	if got := strings.Count(receipts, b.run()); got != 8 {
		t.Errorf("%d receipts for a start, 3 commands, a cell, shell, stop and an end:\n%s", got, receipts)
	}
	contains(t, receipts, `"contained"`)
	s.Must("airlock", "verify-chain")
	if found := s.Run("grep", "-rle", shared, "-e", own, s.State); found.Code != 1 {
		t.Errorf("a secret or the sandbox's file is kept: %+v", found)
	}
	s.Must("airlock", "gc")
	if _, err := os.Stat(filepath.Join(s.State, "runs", b.run())); err == nil {
		t.Error("gc keeps the run")
	}
}

func TestItsReportNamesWhatDeservesALook(t *testing.T) {
	t.Parallel()
	s := serve(t, newUser(t, ""))
	plain, nosy := s.create(t, "{}"), s.create(t, "{}")
	plain.sh("mkdir app; echo 1 >app/main.py; python3 app/main.py; /bin/rm -rf /home/user/app")
	nosy.sh("cat ~/.ssh/id_ed25519")
	check(t, errors.Join(plain.kill(), nosy.kill()))
	var report struct{ Concerns []any }
	check(t, json.Unmarshal([]byte(s.Must("airlock", "report", "--json", plain.run())), &report))
	if len(report.Concerns) > 0 {
		t.Errorf("plain work: %v", report.Concerns)
	}
	contains(t, s.Run("airlock", "report", nosy.run()).Stdout, ".ssh/id_ed25519")
}

func TestItGetsOnlyWhatItsTemplateNames(t *testing.T) {
	t.Parallel()
	u := newUser(t, `
[run]
env    = ["LENT"]
mounts = ["~/lent"]

[template.data]
memory = "256M"
env    = ["NAMED"]
mounts = ["~/data"]
`)
	u.Env = append(u.Env, "LENT=to my own runs", "NAMED=in the template")
	u.Write("source", "x")
	for _, name := range []string{"lent/file", "data/file", ".gitconfig"} {
		u.Write(filepath.Join(u.Home, name), "[user]\nname = Me\n")
	}
	s := serve(t, u)
	look := fmt.Sprintf(`echo "$LENT|$NAMED|$(git config user.name)|$(cd %s 2>/dev/null && find . -type f)|$(ls -A)"`,
		u.Home)
	for options, want := range map[string]string{"{}": "||||\n",
		`{"templateID": "data"}`: "|in the template||./data/file|\n"} {
		if got := s.create(t, options).sh(look); got != want {
			t.Errorf("%s: got %q, want %q", options, got, want)
		}
	}
	b := s.create(t, `{"templateID": "data", "memoryMB": 64}`)
	contains(t, b.sh(`python3 -c 'import time; x = b"x" * (200 << 20); time.sleep(60)'`), "memory limit of 64M")
	contains(t, b.sh("echo alive"), "alive")
}

func TestUploadsCountAgainstTheDiskLimit(t *testing.T) {
	t.Parallel()
	b := serve(t, newUser(t, ""), "--disk", "1M").create(t, "{}")
	upload := func(name string, size int) string {
		return b.call("POST /files?path="+name, strings.Repeat("x", size), "Content-Type", "application/octet-stream")
	}
	upload("large", 8<<20) // which may end before the limit is next checked
	if !testenv.Eventually(func() bool { return strings.HasPrefix(upload("more", 1), "507 ") }) {
		t.Error("uploads go on past the limit")
	}
	contains(t, b.call("POST /filesystem.Filesystem/Remove", `{"path": "large"}`), "200 ")
	contains(t, upload("more", 1), "200 ")
}

func TestNetworkRulesOnlyTighten(t *testing.T) {
	t.Parallel()
	hosts := []string{"one.e2b-test.example", "two.e2b-test.example"}
	for _, host := range hosts {
		answer := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, host[:4]) })
		go http.Serve(testenv.Network(t).Listen(t, host, 80), answer) //nolint:errcheck // it ends with the test
	}
	s := serve(t, newUser(t, "[template.locked]\nallow = ['one.e2b-test.example']\n[template.closed]\nnet = 'none'\n"))
	const onlyTwo = `"network": {"denyOut": ["0.0.0.0/0"], "allowOut": ["two.e2b-test.example"]}`
	for options, want := range map[string]string{
		``:                                   "one.two.",
		`"allow_internet_access": false`:     "",
		onlyTwo:                              "two.",
		`"templateID": "locked"`:             "one.",
		`"templateID": "locked", ` + onlyTwo: "",
		`"templateID": "closed", ` + onlyTwo: "",
	} {
		if got := s.create(t, "{"+options+"}").sh("curl -sf " + strings.Join(hosts, " ") + "; :"); got != want {
			t.Errorf("{%s} reaches %q, want %q", options, got, want)
		}
	}
}

func TestNoSandboxOutlivesItsTimeOrItsServer(t *testing.T) {
	t.Parallel()
	s := serve(t, newUser(t, ""))
	abandoned, held := s.create(t, "{}"), s.create(t, "{}")
	abandoned.sh("sleep 6001 &")
	held.sh("sleep 6002 &")
	if !testenv.Eventually(func() bool { return len(s.Processes("6001")) > 0 && len(s.Processes("6002")) > 0 }) {
		t.Fatal("nothing runs")
	}
	contains(t, s.api("POST /sandboxes/"+abandoned.ID+"/timeout", `{"timeout": 1}`), "204")
	s.AwaitGone("6001")
	contains(t, held.sh("echo alive"), "alive")
	check(t, s.stop())
	if left := s.Processes("6002"); len(left) > 0 {
		t.Errorf("after the server: %q", left)
	}
	if receipts := s.Must("airlock", "receipts", "--json"); strings.Count(receipts, `"contained"`) != 2 {
		t.Errorf("not both ends have a receipt:\n%s", receipts)
	}
}
