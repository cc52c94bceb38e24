package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func asUserAndRoot(t *testing.T, test func(*testing.T, *testenv.User)) {
	t.Parallel()
	for name, newUser := range map[string]func(testing.TB) *testenv.User{"user": testenv.NewUser, "root": testenv.NewRoot} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newUser(t))
		})
	}
}

// withTools puts the named programs on the user's PATH.
func withTools(t testing.TB, u *testenv.User, names ...string) {
	t.Helper()
	path := "/usr/bin:/bin"
	for _, name := range names {
		program, err := exec.LookPath(name)
		if err != nil {
			testenv.Missing(t, "%s", name)
		}
		path = filepath.Dir(program) + ":" + path
	}
	u.Env = append(u.Env, "PATH="+path)
}

func commitAll(u *testenv.User) {
	u.Write(u.Home+"/.gitconfig", "[user]\n\tname = \"Ada \\\"A\\\" L\"\n\temail = ada@example.invalid\n[credential]\n\thelper = sentinel\n[commit]\n\tgpgsign = true\n")
	u.Must("sh", "-c", "git init -q && git add -A && git commit -qm start --no-gpg-sign")
}

func TestGoModuleBuildsAndItsCommitComesHome(t *testing.T) {
	var seeding sync.Mutex
	asUserAndRoot(t, func(t *testing.T, u *testenv.User) {
		withTools(t, u, "go")
		u.Write("go.mod", "module example.invalid/sum\n\ngo 1.22\n")
		u.Write("sum.go", "package sum\nfunc Sum(a,b int) int {return a+b}\n")
		u.Write("sum_test.go", "package sum\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tif Sum(1, 2) != 3 {\n\t\tt.Fail()\n\t}\n}\n")
		commitAll(u)
		// Compiling the standard library inside would take the test half a minute.
		seed := goCacheSeed(t, &seeding)
		out := inside(u, "cp -r "+seed+" ~/.cache/go-build; go test -vet=off ./... && gofmt -w . && git commit -qam tidy; ! grep -q sentinel ~/.gitconfig", "--mount", seed)
		wantText(t, out, "ok  \texample.invalid/sum")
		wantText(t, u.Must("airlock", "timeline"), "compile", "sum.test", "gofmt -w .", "sum.go")
		wantEqual(t, changes(t, u), "modified sum.go")
		wantEqual(t, u.Must("git", "status", "--porcelain", "--ignored"), "")

		u.Must("git", "config", "--global", "commit.gpgsign", "false") // this user has no key
		u.Must("airlock", "apply")
		wantText(t, u.Read("sum.go"), "func Sum(a, b int) int { return a + b }")
		wantText(t, u.Must("git", "log", "--all", "--format=%s by %an <%ae>"), `tidy by Ada "A" L <ada@example.invalid>`)
	})
}

// goCacheSeed returns a build cache that holds package testing, kept between
// runs of the tests.
func goCacheSeed(t *testing.T, turn *sync.Mutex) string {
	turn.Lock()
	defer turn.Unlock()
	seed := filepath.Join(filepath.Dir(testenv.Program(t, "airlock")), "go-cache-seed")
	cmd := exec.Command("go", "build", "testing", "testing/internal/testdeps")
	cmd.Env = []string{"GOCACHE=" + seed, "HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return seed
}

func TestNodeProjectPassesItsTests(t *testing.T) {
	asUserAndRoot(t, func(t *testing.T, u *testenv.User) {
		withTools(t, u, "node", "npm")
		u.Write("package.json", `{"name":"app","version":"1.0.0","engines":{"node":">=18"},"scripts":{"test":"node --test"},"dependencies":{"sum":"file:vendor/sum"}}`)
		u.Write("vendor/sum/package.json", `{"name":"sum","version":"1.0.0"}`)
		u.Write("vendor/sum/index.js", "module.exports = (a, b) => a + b\n")
		u.Write("sum.test.js", "require('node:test')('adds', () => require('node:assert').equal(require('sum')(1, 2), 3))\n")
		u.Write(".gitignore", "node_modules\n")
		commitAll(u)
		wantText(t, inside(u, "npm install --offline --install-links --no-audit --no-fund && npm test"), "pass 1", "fail 0")
		wantEqual(t, changes(t, u), "added package-lock.json")
		wantEqual(t, u.Must("git", "status", "--porcelain", "--ignored"), "")
	})
}

func TestProgramsThatKeepPartsOfThemselvesInEtc(t *testing.T) {
	t.Parallel()
	mvn, u := testenv.Tool(t, "mvn"), testenv.NewUser(t)
	u.Write("pom.xml", "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>b</artifactId><version>1</version></project>")
	wantText(t, inside(u, "test ! -e /etc/maven/settings.xml && "+mvn+" --batch-mode --offline validate"), "BUILD SUCCESS")
	u.Write("tool.1", ".TH TOOL 1\n.SH NAME\ntool \\- does a job\n")
	wantText(t, inside(u, testenv.Tool(t, "man")+" -l tool.1 2>&1"), "TOOL(1)", "does a job")
}

func TestFoldersBehaveAndNothingStrays(t *testing.T) {
	asUserAndRoot(t, func(t *testing.T, u *testenv.User) {
		u.Write("old/deep/file", "1")
		u.Write("d/gone", "2")
		listing := func() string { return u.Must("sh", "-c", "find . -printf '%p %y %m %U %T@\n' | sort") }
		before := listing()
		wantEqual(t, inside(u, "ls -A"), "d\nold\n")
		// mv would hide EXDEV by copying.
		wantEqual(t, inside(u, `python3 -c "import os; os.rename('old', 'new')"; rm -r d; mkdir d; ls -A d; touch d/fresh`), "")
		wantEqual(t, listing(), before)

		u.Must("airlock", "apply")
		wantEqual(t, u.Must("sh", "-c", "echo $(find . | sort)"), ". ./d ./d/fresh ./new ./new/deep ./new/deep/file\n")
	})
}

func TestGitAddressFollowsIncludes(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Must("git", "init", "-q")
	u.Write(u.Home+"/.gitconfig", "[user]\nname = Ada\nemail = home@example.invalid\n[includeIf \"gitdir:~/project/\"]\npath = .work\n")
	u.Write(u.Home+"/.work", "[user]\nemail = work@example.invalid\n")
	wantEqual(t, inside(u, "git commit -q --allow-empty -m x; git log --format='%an %ae'"), "Ada work@example.invalid\n")
}

func TestCommitInsideHoldsWhatOneOutsideWould(t *testing.T) {
	t.Parallel()
	for ignoreFile, setting := range map[string]string{".config/git/ignore": "", "rules": "git config --global core.excludesFile '~/rules'"} {
		u := testenv.NewUser(t)
		u.Env = append(u.Env, "PATH="+filepath.Dir(testenv.Tool(t, "git-lfs"))+":/usr/bin:/bin")
		u.Write(u.Home+"/"+ignoreFile, ".env\n")
		u.Must("sh", "-ec", setting+`
			git init -q; git lfs install --skip-repo; git lfs track '*.bin'; git config --global core.autocrlf input
			seq 1000 > large.bin; printf 'line\r\n' > text; echo KEY=dummy > .env`)
		const staged = "git add -A; git ls-files --stage"
		wantEqual(t, inside(u, staged), u.Must("sh", "-ec", staged))
	}
}

func TestBorrowedObjectsAreExplained(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write("file", "")
	commitAll(u)
	u.Must("git", "clone", "-q", "--shared", ".", "../borrower")
	u.Project = u.Home + "/borrower"
	_, cure, _ := strings.Cut(u.Run("airlock", "run", "true").Stderr, "(try: ")
	cure, _, _ = strings.Cut(cure, ")")
	u.Must("sh", "-ec", cure)
	wantEqual(t, inside(u, "git log --format=%s"), "start\n")
}

func TestProjectWithAnOddPath(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Project = filepath.Dir(u.Write(u.Home+"/my [pro:ject],\xff \"é\"/file", "here\n"))
	wantEqual(t, inside(u, "pwd; echo more >> file"), u.Project+"\n")
	wantEqual(t, u.Must("airlock", "resume", "--", "cat", "file"), "here\nmore\n")
	wantText(t, u.Must("airlock", "timeline"), "wrote file")
}

// This test needs conda-forge.
func TestPinnedNodeInstallsItselfOnce(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	major := "22"
	if strings.HasPrefix(u.Must("node", "--version"), "v22.") {
		major = "24"
	}
	u.Write(".nvmrc", "v"+major+"\r\n")
	u.Env = append(u.Env, "PATH=/nowhere")
	wantText(t, u.Run("airlock", "run", "true").Stderr, ".nvmrc asks for node v"+major, "micromamba, which is not on PATH", "hint: get it")

	withTools(t, u, "micromamba")
	out := u.Run("airlock", "run", "--net", "none", "sh", "-c", "node --version; npm --version && ! touch $(command -v node)")
	if wantText(t, out.Stderr, "installing node"); out.Code != 0 || !strings.HasPrefix(out.Stdout, "v"+major+".") {
		t.Fatalf("got %+v", out)
	}
	u.Env = append(u.Env, "PATH=/nowhere")
	u.Must("rm", ".nvmrc")
	u.Write(".tool-versions", "nodejs "+strings.Fields(out.Stdout)[0][1:]+"\n")
	wantText(t, inside(u, "node --version"), "v"+major+".")
	wantEqual(t, u.Must("ls", "-A", u.Home), ".local\nproject\n")
}
