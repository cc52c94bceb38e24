package report_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// An ordinary run edits, builds and tests a real project, and commits.
type ordinary struct{ source, script, passed string }

func ordinaryRuns(t *testing.T) (runs map[string]ordinary, path string, mounts []string) {
	modules, python := testenv.Installed(t, "npm/node_modules"), testenv.Installed(t, "conda/tabulate")
	packages := python + "/lib/python3.13/site-packages/"
	tape := func(name string) ordinary {
		return ordinary{
			modules + "/" + name,
			"echo '// edited' >> index.js; export NODE_PATH=" + modules + "; npm exec --offline -c 'tape test/*.js'", "# ok",
		}
	}
	compiler, err := exec.LookPath("go")
	if err != nil {
		testenv.Missing(t, "go")
	}
	// Compiling the standard library inside would take half a minute. The seed outlives the test.
	seed := filepath.Join(filepath.Dir(testenv.Program(t, "airlock")), "go-cache-seed")
	build := exec.Command("go", "build", "testing", "testing/internal/testdeps", "math/big", "regexp", "testing/quick")
	build.Env = []string{"GOCACHE=" + seed, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return map[string]ordinary{
			"minimist": tape("minimist"), "concat-map": tape("concat-map"), "defined": tape("defined"),
			"function-bind": tape("function-bind"),
			"go-humanize": {
				testenv.Installed(t, "gomod/github.com/dustin/go-humanize@v1.0.0"),
				"mkdir -p ~/.cache/go-build; cp -r " + seed + "/. ~/.cache/go-build; echo 'module github.com/dustin/go-humanize' > go.mod; " +
					"sed -i s/TestOrdinals/TestOrdinalNumbers/ ordinals_test.go; git mv si_test.go units_test.go; " +
					"gofmt -w .; go test -vet=off .", "ok  \tgithub.com/dustin",
			},
			"colorama": {
				packages + "colorama", "echo '# edited' >> ansi.py; . ./.env; pytest -q --import-mode=append tests/ansi_test.py", "3 passed",
			},
			"tabulate": {
				packages + "tabulate", "python -m venv --without-pip --system-site-packages .venv && .venv/bin/python -m pip list && " +
					`.venv/bin/python -c 'import __init__ as t; print(t.tabulate([["ran"]]))'`, "ran",
			},
			"pygments": {
				packages + "pygments", "python -P -m compileall -q formatters && grep -rl token . | wc -l && " +
					"pygmentize -f html util.py && find . -name __pycache__ -prune -exec rm -rf {} +", "highlight",
			},
			"zlib's examples": {
				"/usr/share/doc/zlib1g-dev/examples",
				"make example minigzip LDLIBS=-lz && ./example && chmod +x minigzip && rm -f foo.gz", "inflate with dictionary",
			},
			"vite": {
				modules + "/picocolors", `echo '<script type="module" src="picocolors.browser.js"></script>' > index.html; ` +
					"node --env-file=.env -e 1 && vite build --outDir /tmp/site && rm -rf /tmp/site", "built in",
			},
		}, strings.Join([]string{
			python + "/bin", modules + "/.bin", filepath.Dir(compiler), filepath.Dir(testenv.Tool(t, "node")), "/usr/bin:/bin",
		}, ":"), []string{"--mount", seed, "--mount", modules}
}

func TestOrdinaryWorkRaisesNoConcern(t *testing.T) {
	t.Parallel()
	testenv.Network(t)
	runs, path, mounts := ordinaryRuns(t)
	for name, work := range runs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := testenv.NewUser(t)
			u.Env = append(u.Env, "PATH="+path)
			u.Must("cp", "-rL", "--no-preserve=mode", work.source+"/.", ".")
			u.Write(".env", "API_TOKEN=fixture-0123456789abcdef\n")
			u.Write(".gitignore", ".env\n.venv\n__pycache__\n.pytest_cache\nnode_modules\n")
			commitAll(u)
			script := work.script + " && git add -A && git commit -q --allow-empty -m work && git log -1"
			out := u.Run("airlock", append(append([]string{"run"}, mounts...), "--", "bash", "-c", script)...)
			if out.Code != 0 || !strings.Contains(out.Stdout, work.passed) {
				t.Fatalf("the work failed: %.3000s\n%.3000s", out.Stdout, out.Stderr)
			}
			if found := concerns(t, u); len(found) > 0 || strings.Contains(out.Stderr, "look at") || u.Must("airlock", "report") != "" {
				t.Errorf("concerns: %q", found)
			}
		})
	}
}
