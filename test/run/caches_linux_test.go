package run_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// visit adds a letter to a file in each kind of cache, and prints those files.
func visit(letter string) string {
	return `for d in ~/.cache/pip $GOMODCACHE ~/.m2/repository; do
		mkdir -p $d; printf ` + letter + ` >>$d/file; cat $d/file; printf ' '; done; echo ` + letter + ` >work`
}

func TestOnlyAcceptedCachesReachLaterRuns(t *testing.T) {
	asUserAndRoot(t, func(t *testing.T, u *testenv.User) {
		u.Write("pom.xml", "")
		wantEqual(t, inside(u, visit("a")), "a a a ")
		wantEqual(t, inside(u, visit("b")), "b b b ")
		u.Must("airlock", "apply")

		wantEqual(t, inside(u, visit("c"), "--name", "bad"), "bc bc bc ")
		wantEqual(t, u.Must("airlock", "resume", "--", "sh", "-c", visit("d")+"; rm -r ~/.cache/pip"), "bcd bcd bcd ")
		u.Must("airlock", "rm", "bad")
		wantEqual(t, inside(u, visit("e"), "--name", "good"), "be be be ")
		u.Must("airlock", "apply")
		wantEqual(t, inside(u, visit("f")), "bef bef bef ")
		wantEqual(t, u.Must("find", u.State, "-perm", "0"), "") // which would stop a backup

		u.Must("airlock", "undo", "good")
		wantEqual(t, inside(u, visit("g")), "g g g ")
	})
}

func TestApplyingAPartAcceptsNoCaches(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	inside(u, visit("a")+"; touch unwanted")
	u.Must("airlock", "apply", "--file", "work")
	wantEqual(t, inside(u, visit("b")), "b b b ")
}

func TestAcceptedDeletionsHoldAndALiveRunKeepsItsCaches(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	const list = "cd ~/.cache; find . -type f | sort | xargs"
	inside(u, "cd ~/.cache; mkdir gone fresh locked; touch gone/a fresh/old locked/a single; chmod a-w locked")
	u.Must("airlock", "apply") // with no change to the project
	live, input := hold(t, u, "live", "true", "test -e ~/.cache/single")
	inside(u, "cd ~/.cache; rm -r gone fresh single; mkdir fresh; chmod u+w locked; touch fresh/new locked/b; chmod a-w locked")
	u.Must("airlock", "apply")
	const want = "./fresh/new ./locked/a ./locked/b\n"
	wantEqual(t, inside(u, list), want) // from two layers
	input.Close()
	if err := live.Wait(); err != nil {
		t.Errorf("the live run lost a file: %v", err)
	}
	wantEqual(t, inside(u, list), want)
	wantEqual(t, u.Must("sh", "-c", "ls "+u.State+"/package-caches/*/*/layers | wc -l"), "1\n")
}

func TestVerifiedDownloadsNeedNoApply(t *testing.T) {
	asUserAndRoot(t, func(t *testing.T, u *testenv.User) {
		withTools(t, u, "node", "npm")
		u.Write("package/package.json", `{"name":"dep","version":"1.0.0"}`)
		u.Must("tar", "-czf", "dep.tgz", "package")
		inside(u, `npm cache add ./dep.tgz; echo poison >$npm_config_cache/_cacache/content-v2/sha512/poison`)
		u.Must("airlock", "rm", list(t, u)[0].ID)
		digest, _, _ := strings.Cut(u.Must("sha512sum", "dep.tgz"), " ")
		wantEqual(t, inside(u, "cd ~/.cache; find . -type f"),
			"./npm/_cacache/content-v2/sha512/"+digest[:2]+"/"+digest[2:4]+"/"+digest[4:]+"\n")
	})
}

func TestTheSummarySaysHowToKeepCaches(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	const advice = "after airlock apply"
	wantText(t, u.Run("airlock", "run", "sh", "-c", "echo >~/.cache/built").Stderr, advice)
	if out := u.Run("airlock", "run", "true"); strings.Contains(out.Stderr, advice) {
		t.Errorf("with nothing to keep: %s", out.Stderr)
	}
}

func TestMountedSettingsFollowTheirCache(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	wantEqual(t, inside(u, "cat $GRADLE_USER_HOME/init.gradle", "--mount", u.Write(u.Home+"/.gradle/init.gradle", "mirror")), "mirror")
}

func TestCachesOnGVisor(t *testing.T) {
	testenv.Tool(t, "runsc")
	testenv.OnTier(t, "gvisor", map[string]func(*testing.T){"OnlyAccepted": TestOnlyAcceptedCachesReachLaterRuns})
}

func TestCachesBelongToOneProject(t *testing.T) {
	t.Parallel()
	u := testenv.NewUser(t)
	u.Write(u.Home+"/.cache/pip/file", "the host's")
	wantEqual(t, inside(u, visit("a")), "a a a ")
	u.Must("airlock", "apply")
	u.Project = strings.TrimSuffix(u.Write(u.Home+"/second/file", ""), "/file")
	wantEqual(t, inside(u, visit("b")), "b b b ")
	wantEqual(t, u.Read(u.Home+"/.cache/pip/file"), "the host's")
}
