package grants_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

const waits = "needs a person's approval"

func newGitHub(t testing.TB, host string) *forge {
	w := newWorld(t)
	w.Env = append(w.Env, "GH_TOKEN="+token, "GH_ENTERPRISE_TOKEN="+token)
	return w.newForge(host)
}

// withNewest has the sandbox use a program from conda-forge, and returns the flags for that.
func withNewest(t testing.TB, program string) (flags, preamble string) {
	bin := filepath.Dir(testenv.Installed(t, "conda/"+program+"/bin/"+program))
	return " --mount " + filepath.Dir(bin), "PATH=" + bin + ":$PATH\n"
}

func TestGitFetchesAndPushesNewBranches(t *testing.T) {
	t.Parallel()
	f := newGitHub(t, "git1.example")
	flags, newest := withNewest(t, "git")
	for name, preamble := range map[string]string{"old": "", "new": newest} {
		f.works("--grant github:git1.example/Acme/app --name "+name+flags, seed+preamble+`
			git clone -q git@git1.example:acme/app.git; cd app; git checkout -qb `+name+`
			commit src/a; git push -q origin HEAD
			commit .github/CODEOWNERS; head -c 3M /dev/urandom >big; commit src/b; git push -q origin HEAD
			git push -q ssh://git@git1.example/acme/app origin/main~1:refs/heads/earlier-`+name+`
			git clone -q https://git1.example/open/lib.git ../lib`)

		// The default branch moves on, with a new workflow, and the clone has none of the server's other tips.
		f.onServer(`cd work; commit .github/workflows/ci.yml; git push -q ../acme/app.git main`)
		out := f.Run("airlock", "resume", name, "--", "bash", "-ec", seed+preamble+`cd app
			commit src/c; git push -q origin HEAD
			git pull -q --no-rebase --no-edit origin main; git push -q origin HEAD; git rev-parse HEAD`)
		if want(t, f.refs(), strings.TrimSpace(out.Stdout)+" commit\trefs/heads/"+name); out.Code != 0 {
			t.Error(out)
		}
	}
}

func TestAStaleClonePushesOldWorkflowsAgain(t *testing.T) {
	t.Parallel()
	f := newGitHub(t, "git2.example")
	f.Must("git", "clone", "-q", "https://x:"+strings.NewReplacer("/", "%2F").Replace(token)+"@git2.example/acme/app",
		".")
	f.Must("git", "remote", "set-url", "origin", "https://git2.example/acme/app")
	f.onServer(`cd work; commit README; git push -q ../acme/app.git main :release :v1.0.0
		git -C ../acme/app.git config uploadpack.allowFilter true`)
	want(t, f.inside("--grant github:git2.example/acme/app",
		seed+"commit src/a; git push origin HEAD:refs/heads/mine"), "[new branch]")
}

func TestWhatAPushMayNotDoUnasked(t *testing.T) {
	t.Parallel()
	f := newGitHub(t, "git3.example")
	f.onServer("git -C acme/app.git config receive.advertisePushOptions true")
	const grant = "--grant github:git3.example/acme/app"
	before := f.refs()
	const workflows = "changes the workflow files in .github/workflows"
	const raw = ` | curl -sS -H 'Content-Type: application/x-git-receive-pack-request' --data-binary @- $u/git-receive-pack`
	f.tryAll(grant, seed+`u=https://git3.example/acme/app.git; git clone -q $u; cd app
		git push -q origin HEAD:refs/heads/mine; fresh() { git checkout -qf --detach origin/main; }
		main=$(git rev-parse HEAD); zero=${main//?/0}; pkt() { printf '%04x%s' $((${#1}+4)) "$1"; }`, []try{
		{"git push -f origin HEAD~1:mine", "forces the branch mine"},
		{"fresh; git commit -q --amend -m other; git push origin +HEAD:mine", "forces the branch mine"},
		{"git push origin :mine", "deletes the branch mine"},
		{"fresh; commit src/a; git push origin HEAD:main", "adds to the default branch main"},
		{"git push origin HEAD:refs/heads/MAIN", "the default branch MAIN"},
		{"git push origin HEAD:release", "which this run did not create"},
		{"git tag v2; git push origin v2", "creates the tag v2"},
		{"git push origin HEAD:refs/notes/commits", "creates the ref refs/notes/commits"},
		{"git push origin HEAD:refs/heads/a HEAD:main HEAD:refs/heads/z", "adds to the default branch main"},
		{"git push -o merge_request.create origin HEAD:refs/heads/a", `has the option "merge_request.create"`},
		{"fresh; commit .github/workflows/ci.yml; commit src/a; git push origin HEAD:refs/heads/a", workflows},
		{"git revert --no-edit HEAD~1; git push origin HEAD:refs/heads/a", "workflow files"},
		{"fresh; git rm -qr .github; git commit -qm gone; git push origin HEAD:mine", workflows},
		{"fresh; commit .GitHub/Workflows/x.yml; git push origin HEAD:mine", workflows},
		{"git checkout -q --orphan bare; git commit -qm root; git push origin HEAD:refs/heads/a", workflows},
		{"git fetch -q origin refs/pull/1/head; git push origin FETCH_HEAD:refs/heads/a",
			"not known to be on a branch"},
		// A tree that the server already has is not in the pack.
		{"fresh; commit x/workflows/x.yml; git push -q origin HEAD:mine; git rm -qr .github; git mv x .github; " +
			"git commit -qm moved; git push origin HEAD:mine", "workflow files"},
		{`{ pkt "$zero $main refs/heads/release"; printf 0000; git pack-objects --stdout </dev/null; }` + raw,
			"forces the branch release"},
		{`{ pkt "$main $zero refs/heads/release"; printf 0000; } | gzip` + raw + " -H 'Content-Encoding: gzip'",
			"cannot read the push"},
		{`{ pkt "$main $zero refs/heads/a/../release"; printf 0000; }` + raw, "cannot read the push"},
		{`{ pkt push-cert; printf 0000; }` + raw, "signed push"},
		{"git push https://git3.example/open/lib.git HEAD:refs/heads/a", "--grant github:git3.example/open/lib"},
		{"git fetch https://git3.example/acme/secret.git", "--grant github:git3.example/acme/secret"},
		{"curl -sS --path-as-is $u/../secret.git/info/refs?service=git-upload-pack", "log in"},
		{"curl -sS $u%2F..%2Fsecret.git/info/refs?service=git-upload-pack", "refused"},
	})
	var after strings.Builder
	for line := range strings.Lines(f.refs()) {
		if !strings.HasSuffix(line, "refs/heads/mine\n") {
			after.WriteString(line)
		}
	}
	if after.String() != before || strings.Contains(f.onServer("git -C acme/app.git diff --stat main mine"),
		".github") {
		t.Errorf("the refs were\n%sand are\n%s", before, f.refs())
	}
	for _, line := range f.requests() {
		if !strings.Contains(line, "/acme/app.git/") && strings.HasSuffix(line, " token") {
			t.Errorf("the server had %s", line)
		}
	}

	out := f.answering(grant, "git clone -q https://git3.example/acme/app; git -C app push -f origin HEAD~1:main",
		func(request held) {
			want(t, request.Summary, "git3.example/acme/app", "forces the default branch main")
			f.Must("airlock", "approve", request.ID)
		})
	want(t, out, "(forced update)")
}

func TestTheHintNamesTheGrant(t *testing.T) {
	t.Parallel()
	f := newGitHub(t, "git4.example")
	f.Must("git", "init", "-q")
	f.Must("git", "remote", "add", "origin", "git@github.com:acme/app.git")
	testenv.Tool(t, "gh")
	for script, hint := range map[string]string{
		"git fetch https://git4.example/acme/app.git": "the user can run with --grant github:git4.example/acme/app\n",
		"git ls-remote https://git4.example/acme/app": "airlock resume --grant github:git4.example/acme/app ",
		"git fetch git@gitlab.example:a/b/c.git":      "airlock resume --grant gitlab:gitlab.example/a/b/c ",
		"gh pr list":                                  "airlock resume --grant github:acme/app ",
	} {
		want(t, f.inside("", script), hint)
	}
	// Neither a public repository nor a login that the user has passed in needs one.
	out := f.inside("--env GH_TOKEN", `git clone -q https://git4.example/open/lib.git; git config --global --add credential.helper store
		echo "https://me:${GH_TOKEN/\//%2F}@git4.example" >~/.git-credentials; git ls-remote https://git4.example/acme/app; exit 1`)
	if want(t, out, "refs/heads/main"); strings.Contains(out, "--grant") {
		t.Error(out)
	}
}
