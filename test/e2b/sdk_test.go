package e2b_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// withSDK runs a file of testdata against a server whose Python has matplotlib and pandas.
func withSDK(t *testing.T, argv []string, file string, env ...string) {
	u := newUser(t, "")
	u.Env = append(u.Env, "PATH="+testenv.Installed(t, "conda/e2b/bin")+":/usr/bin:/bin")
	s := serve(t, u)
	source, err := os.ReadFile(filepath.Join("testdata", file))
	check(t, err)
	u.Env = append(append(u.Env, env...), "E2B_API_URL="+s.E2B.API, "E2B_SANDBOX_URL="+s.E2B.Sandbox,
		"E2B_API_KEY="+s.E2B.Key)
	out := u.Run(argv[0], append(argv[1:], u.Write(file, string(source)))...)
	if out.Code != 0 {
		t.Fatal(out.Stdout, out.Stderr)
	}
	t.Log(out.Stdout, out.Stderr)
	if left := s.api("GET /v2/sandboxes", ""); left != "200 []" {
		t.Errorf("sandboxes are left: %s", left)
	}
}

func TestJavaScriptSDK(t *testing.T) {
	t.Parallel()
	modules := filepath.Dir(testenv.Installed(t, "npm/node_modules/e2b"))
	// The SDK leaves timers of a minute behind.
	node := []string{testenv.Installed(t, "conda/e2b/bin/node"), "--test", "--test-force-exit"}
	withSDK(t, node, "sdk.cjs", "NODE_PATH="+modules)
}

func TestPythonSDK(t *testing.T) {
	t.Parallel()
	withSDK(t, []string{testenv.Installed(t, "pypi/e2b/bin/python")}, "sdk.py")
}
