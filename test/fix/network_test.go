package fix_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/fix"
	"github.com/airlock/airlock/internal/testenv"
)

func serve(listener net.Listener, handler http.HandlerFunc) {
	go http.Serve(listener, handler) //nolint:errcheck // it ends with its listener
}

const halvingInPython = "def toward_zero(n):\n    return int(n / 2)\n"

func halvingWheel(t *testing.T) http.HandlerFunc {
	t.Helper()
	data := wheel(t, "halving", "1", halvingInPython)
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
}

func TestDependenciesArePreparedBehindALockAndThenOffline(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Env = append(u.Env, "PATH="+testenv.Installed(t, "conda/tabulate")+"/bin:/usr/bin:/bin")
	var requests atomic.Int64
	mirror := halvingWheel(t)
	serve(testenv.Network(t).Listen(t, "mirror.test", 80), func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		mirror(w, r)
	})
	u.Write("requirements.txt", "http://mirror.test/halving-1-py3-none-any.whl\n")
	u.Write("../fix.patch", "")
	if out := u.Run("airlock", "judge", "--checks", "../checks.toml", "--patch", "../fix.patch"); requests.Load() != 0 || !strings.Contains(out.Stderr, "--allow mirror.test") {
		t.Errorf("a host that is no registry got %d requests:\n%s", requests.Load(), out.Stderr)
	}

	server := script(t, u, shell("curl -sm 20 http://mirror.test; echo $?; touch /airlock/deps/python/x"),
		edit("calc.py", "return n // 2", "import halving\n    return halving.toward_zero(n)"), say("Mended."))
	expectFix(t, runFix(t, u, append(withChecks, "--allow", "mirror.test")...), fix.Fixed, "")
	if contains(t, lastResults(server)[0], "6\n", "Read-only"); requests.Load() != 1 {
		t.Errorf("the mirror got %d requests", requests.Load())
	}
}

func TestDependenciesThatOnlyTheBuildBackendKnowsArePrepared(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	u.Env = append(u.Env, "PATH="+testenv.Installed(t, "conda/tabulate")+"/bin:/usr/bin:/bin")
	serve(testenv.Network(t).Listen(t, "wheels.test", 80), halvingWheel(t))
	u.Write("pyproject.toml", "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n[project]\nname = 'calc'\ndynamic = ['dependencies']\n")
	u.Write("backend.py", `import os
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    open("litter", "w").close()
    os.mkdir(folder + "/calc-1.dist-info")
    with open(folder + "/calc-1.dist-info/METADATA", "w") as file:
        file.write("""Metadata-Version: 2.1
Name: calc
Version: 1
Requires-Dist: calc[exact]; extra == "test"
Requires-Dist: halving @ http://wheels.test/halving-1-py3-none-any.whl ; extra == "exact"
Requires-Dist: unwanted @ http://unwanted.test/unwanted-1-py3-none-any.whl ; extra == "docs"
""")
    return "calc-1.dist-info"
`)
	u.Write("../checks.toml", calcChecks+"[[case]]\nname = 'clean'\nrun = ['test', '!', '-e', 'litter']\nbefore = 'pass'\n")
	commit(u)
	patch := diffOf(u, map[string]string{"calc.py": strings.Replace(buggy, "n // 2", "__import__('halving').toward_zero(n)", 1)})
	expect(t, judge(t, u, patch, "--allow", "wheels.test"), 0, "pass", "")
}

func TestReportComesAsTextAFileOrAnIssue(t *testing.T) {
	t.Parallel()
	u := newCalc(t)
	authority, err := egress.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	u.Env = append(u.Env, "SSL_CERT_FILE="+u.Write("../ca.pem", string(authority.PEM())), "GITHUB_TOKEN=dummy")
	serve(tls.NewListener(testenv.Network(t).Listen(t, "api.github.com", 443), authority.TLSConfig("api.github.com")), func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/repos/old/calc/issues/1":
			http.Redirect(w, r, "/repos/new/calc/issues/7", http.StatusMovedPermanently)
		case r.URL.Path == "/repos/old/calc/issues/2":
			http.Redirect(w, r, "https://elsewhere.test/", http.StatusMovedPermanently)
		case r.URL.Path == "/repos/new/calc/issues/7" && r.Header.Get("Authorization") == "Bearer dummy":
			fmt.Fprint(w, `{"title": "Rounding", "body": "half(-3)\r\nis -2"}`)
		default:
			http.NotFound(w, r)
		}
	})
	const text = "Rounding\n\nhalf(-3)\nis -2"
	for _, source := range [][]string{
		{"--text", text},
		{"--report", u.Write("../report", "\ufeff\r\n"+strings.ReplaceAll(text, "\n", "\r\n")+"\r\n\r\n")},
		{"--report", "https://github.com/old/calc/issues/1#issuecomment-5"},
	} {
		server := script(t, u, use("submit", object{"cannot": "no"}))
		doc := runFix(t, u, source...)
		if contains(t, server.Asked()[0].Text, text); doc.Receipt.Subject()["report"] != ledger.Digest([]byte(text)) {
			t.Errorf("%q gives another report", source)
		}
	}
	for number, message := range map[string]string{"2": "redirected away", "3": "answered 404"} {
		contains(t, u.Run("airlock", "fix", "--report", "https://github.com/old/calc/issues/"+number).Stderr, message, "hint: ")
	}
}
