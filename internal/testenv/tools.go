// Package testenv gives tests the real programs that they need, and throwaway
// users with an empty environment and a fresh home.
package testenv

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Missing skips the test because this machine lacks something. In CI, where
// nothing may be missing, it fails the test.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("missing in CI: "+format, args...)
	}
	t.Skipf("missing: "+format, args...)
}

// Installed returns the path of something that .ci/install put in the tools
// folder, such as "npm/node_modules/.bin/codex" or "conda/python3.13".
func Installed(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(cmp.Or(os.Getenv("AIRLOCK_TOOLS"), "/opt/airlock-tools"), name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "%s (sudo .ci/install brings it)", path)
	}
	return path
}

// Tool returns the path of a program, from the system's folders if it is
// there, since those are what a sandbox and a throwaway user can see, and else
// from PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{"/usr/bin/" + name, "/usr/sbin/" + name, name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(t, "%s (sudo .ci/install brings it)", name)
	return ""
}

var built sync.Map // program name → func() (string, error)

// Program returns the path of one of this module's programs, built as it is
// released. Every user may run it.
func Program(t testing.TB, name string) string {
	t.Helper()
	if dir := os.Getenv("AIRLOCK_TEST_BIN"); dir != "" {
		return filepath.Join(dir, name)
	}
	once, _ := built.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(name) }))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build keeps one folder for each checkout, where go build leaves a program
// alone if it is up to date.
func build(name string) (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOMOD: %w", err)
	}
	module := filepath.Dir(strings.TrimSpace(string(goMod)))
	dir := filepath.Join(os.TempDir(),
		fmt.Sprintf("airlock-test-%d%s", os.Getuid(), strings.ReplaceAll(module, "/", "-")))
	cmd := exec.Command("go", "build", "-o", dir+"/", "./cmd/"+name)
	cmd.Dir, cmd.Env = module, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return filepath.Join(dir, name), nil
}
