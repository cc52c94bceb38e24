package fix_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// printing returns checks in which each command must print a line once it is patched.
func printing(line string, commands ...string) string {
	checks := "editable = ['**']\n"
	for _, command := range commands {
		checks += fmt.Sprintf("[[case]]\nname = %q\nrun = ['sh', '-c', %[1]q]\nstdout = %q\n", command, line+"\n")
	}
	return checks
}

func TestNodeProjectsArePreparedByTheirOwnManager(t *testing.T) {
	r := startRegistries(t)
	r.publishToNpm(t, "halving", "exports.towardZero = n => Math.trunc(n / 2)\n")
	const asCloned = "git init -q; git clean -qfdX"
	for name, c := range map[string]struct{ program, folder, setup, run string }{
		"a pnpm workspace": {"pnpm/bin/pnpm.cjs", "lib/", "echo {} >package.json; echo 'packages: [lib]' >pnpm-workspace.yaml; pnpm install; " + asCloned, "pnpm -C lib exec node main.js"},
		"a pinned pnpm":    {"pnpm/bin/pnpm.cjs", "", `pnpm install; sed -i 's/^{/{"packageManager": "pnpm@10.20.0",/' package.json`, "pnpm exec node main.js"},
		"Yarn 1 as cloned": {"yarn/bin/yarn.js", "", "yarn install; " + asCloned, "yarn -s node main.js"},
		"Yarn 1 installed": {"yarn/bin/yarn.js", "", "yarn install", "yarn -s node main.js"},
		"Yarn 4":           {"@yarnpkg/cli-dist/bin/yarn.js", "", "yarn install; mkdir -p node_modules/.cache", "yarn node main.js"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := r.newUser(t)
			module, program, _ := strings.Cut(c.program, "/bin/")
			u.Must("sh", "-ec", `mkdir -p ~/tool/bin ~/tool/lib; cp -r "$0" ~/tool/lib/it; chmod +x ~/tool/lib/it/bin/$1; ln -s ../lib/it/bin/$1 ~/tool/bin/${1%.*}`,
				testenv.Installed(t, "npm/node_modules/"+module), program)
			u.Env = append(u.Env, "PATH="+u.Home+"/tool/bin:/usr/bin:/bin")
			u.Write(".gitignore", "node_modules\n.pnp.*\n.yarn\n")
			u.Write(c.folder+"package.json", `{"name": "calc", "dependencies": {"halving": "^1.0.0"}}`)
			u.Write(c.folder+"main.js", "console.log(String(Math.floor(-3 / 2)))\n")
			u.Must("sh", "-ec", c.setup)
			commit(u)
			u.Write("../checks.toml", printing("-1", c.run))
			patch := diffOf(u, map[string]string{c.folder + "main.js": "console.log(String(require('halving').towardZero(-3)))\n"})
			expect(t, judge(t, u, patch), 0, "pass", "")
		})
	}
}

func newPythonUser(t *testing.T, r *registries) *testenv.User {
	u := r.newUser(t)
	u.Env = append(u.Env, "PATH="+testenv.Installed(t, "conda/tabulate")+"/bin:"+testenv.Installed(t, "conda/uv")+"/bin:/usr/bin:/bin")
	return u
}

func TestPythonGetsItsLockedVersions(t *testing.T) {
	r := startRegistries(t)
	r.publishToPyPI(t, "halving", halvingInPython, "def toward_zero(n): return 'second'\n")
	r.publishToPyPI(t, "checker", "")
	u := newPythonUser(t, r)
	u.Write("pyproject.toml", "[project]\nname = 'calc'\nversion = '1'\ndependencies = ['halving']\n[dependency-groups]\ndev = ['checker']\n")
	u.Write("main.py", "print(-3 // 2)\n")
	u.Must("sh", "-c", "uv lock --upgrade-package halving==1")
	commit(u)
	u.Write("../checks.toml", printing("-1", "python3 main.py", "uv run python main.py"))
	patch := diffOf(u, map[string]string{"main.py": "import checker, halving\nprint(halving.toward_zero(-3))\n"})
	expect(t, judge(t, u, patch), 0, "pass", "")

	u.Write("requirements.txt", "halving==2\n")
	u.Write("../checks.toml", printing("second", "python3 main.py"))
	contains(t, u.Run("airlock", "judge", "--checks", "../checks.toml", "--patch", "../fix.patch").Stderr, "lock file's versions cannot be installed")
	expect(t, judge(t, u, patch), 0, "pass", "")
}

func TestAWorkspacesMemberIsJudgedAndNotItsPublishedCopy(t *testing.T) {
	r := startRegistries(t)
	r.publishToPyPI(t, "halving", halvingInPython)
	r.publishToPyPI(t, "member", "HALF = -1\n")
	u := newPythonUser(t, r)
	u.Write("pyproject.toml", "[project]\nname = 'calc'\nversion = '1'\ndependencies = ['member']\n[tool.uv]\nworkspace.members = ['libs/*']\nsources.member = {workspace = true}\n")
	u.Write("libs/one/pyproject.toml", "[project]\nname = 'member'\nversion = '2'\ndependencies = ['halving']\n")
	u.Write("libs/one/src/member.py", "HALF = -2\n")
	u.Must("sh", "-c", "uv lock")
	commit(u)
	u.Write("../checks.toml", printing("-1", "uv run python -c 'import member; print(member.HALF)'"))
	expect(t, judge(t, u, diffOf(u, map[string]string{"libs/one/src/member.py": "import halving\nHALF = halving.toward_zero(-3)\n"})), 0, "pass", "")
}

func TestAnOlderCheckoutIsBuiltAgain(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "cargo")
	u := testenv.NewUser(t)
	u.Write("Cargo.toml", "[package]\nname = 'calc'\nversion = '1.0.0'\n")
	u.Write("src/main.rs", "fn main() { println!(\"{}\", calc::WORD) }\n")
	u.Write("tests/builds.rs", "")
	for _, word := range []string{"newer", "older"} {
		u.Write("src/lib.rs", fmt.Sprintf("pub const WORD: &str = %q;\n", word))
		u.Must("touch", "-d", "2020-01-01", "src/lib.rs")
		u.Must("touch", "-d", "2019-01-01", "outdated")
		commit(u)
		u.Write("../checks.toml", printing(word, "test -e patched && test outdated -ot src/lib.rs && cargo run -q"))
		expect(t, judge(t, u, "--- /dev/null\n+++ b/patched\n@@ -0,0 +1 @@\n+yes\n"), 0, "pass", "")
	}
}

func TestAnInstallScriptThatFailsLeavesTheModulesInstalled(t *testing.T) {
	t.Parallel()
	u := newShell(t, "[[case]]\nname = \"two\"\nrun = [\"cat\", \"node_modules/two/index.js\"]\nbefore = \"pass\"\n")
	u.Env = append(u.Env, "PATH="+filepath.Dir(testenv.Tool(t, "npm"))+":/usr/bin:/bin")
	u.Write("package.json", `{"dependencies": {"two": "file:two"}}`)
	u.Write("two/package.json", `{"name": "two", "version": "1.0.0", "scripts": {"postinstall": "exit 1"}}`)
	u.Write("two/index.js", "")
	expect(t, judge(t, u, shellFix), 0, "pass", "")
}
