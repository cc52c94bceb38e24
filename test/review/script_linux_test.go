package review_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// functions are what the scripts of this package may call.
const functions = `
umask 022
trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
inside() { airlock run --quiet --net none "${@:2}" -- bash -ec "$1"; }
again() { airlock resume --quiet -- bash -ec "$1"; }
not() { if "$@"; then return 1; fi; }
is() { [ "$1" = "$2" ] || { printf 'got:\n%s\nwant:\n%s\n' "$1" "$2" >&2; return 1; }; }
has() { [[ $1 = *"$2"* ]] || { printf 'no "%s" in:\n%s\n' "$2" "$1" >&2; return 1; }; }
# exits N COMMAND... keeps all that COMMAND prints in $said.
exits() { local code=0; said=$("${@:2}" 2>&1) || code=$?; echo "$said"; is $code "$1"; }
clean() { is "$(git status --porcelain)" ""; }
subjects() { git log --format=%s "$@" | xargs; }
# follow types the git command that apply has printed.
follow() { has "$said" "work tree: git"; eval "$(sed -n 's/^hint: to take the commits into your work tree: //p' <<<"$said")"; }
# collected says whether gc discards the only run, given no reason to wait.
collected() { airlock gc --older-than 0s; [ -z "$(airlock ls --json)" ]; }
commit() { git add -A; git commit -qm "$1"; }
remote() { git init -q --bare ~/remote; git remote add origin "file://$HOME/remote"; git push -qu origin main; }
`

// gits names the folders of Debian's git and of the newest.
func gits(t *testing.T) map[string]string {
	return map[string]string{"debian": "/usr/bin", "newest": testenv.Installed(t, "conda/git/bin")}
}

// withGit returns a user who has airlock and one git on the PATH.
func withGit(t *testing.T, git string) *testenv.User {
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "PATH="+filepath.Dir(testenv.Program(t, "airlock"))+":"+git+":/usr/bin:/bin", "GIT_EDITOR=true")
	return u
}

// bash runs a script that stops at the first command that fails.
func bash(u *testenv.User, script string) string {
	return u.Must("bash", "-Ee", u.Write(u.Home+"/.script", functions+script))
}

// runScripts runs each in a repository whose one commit has the file a, with the lines 1 to 20.
func runScripts(t *testing.T, scripts map[string]string) {
	t.Parallel()
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			git := "/usr/bin"
			if strings.Contains(script, "reftable") {
				git = gits(t)["newest"]
			}
			bash(withRepository(withGit(t, git), ""), script)
		})
	}
}
