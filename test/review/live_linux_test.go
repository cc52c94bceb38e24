package review_test

import (
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// A script begins the run r with begin, works in it with there, and ends it
// with end. In between it is live, or it is resumed for each piece of work.
const (
	whileLive = `
begin() {
	mkfifo ~/in ~/out
	airlock run --quiet --name r --net none "$@" -- bash -c \
		'while IFS= read -rd "" c; do bash -ec "$c" </dev/null; printf "\0%s\0" $?; done' <~/in >~/out &
	exec 7>~/in 8<~/out; there true
}
there() { local out code; printf '%s\0' "$1" >&7; read -rd '' out <&8; read -rd '' code <&8; echo "$out"; return $code; }
end() { exec 7>&-; wait; }
`
	whileIdle = `
begin() { inside true --name r "$@"; }
there() { airlock resume r --quiet -- bash -ec "$1"; }
end() { :; }
`
	// large makes the project large enough for its runs to share a base.
	large   = "echo pad >>.git/info/exclude; head -c 17M /dev/zero >pad\n"
	changed = `changed() { airlock diff "$@" --json | jq -r '[.files[].path] | join(" ")'; }` + "\n"
)

// runLiveAndIdle runs each script both ways, on a plain copy and on a shared base.
func runLiveAndIdle(t *testing.T, scripts map[string]string) {
	all := map[string]string{}
	for name, script := range scripts {
		script = changed + script + "\nend"
		all[name+"/live"], all[name+"/idle"] = whileLive+script, whileIdle+script
		all[name+"/live and shared"], all[name+"/idle and shared"] = large+whileLive+script, large+whileIdle+script
	}
	runScripts(t, all)
}

func TestApplyAndUndoLeaveARunGoing(t *testing.T) {
	runLiveAndIdle(t, map[string]string{
		"a hunk": `begin; there 'sed -i "1s/.*/top/; 20s/.*/bottom/" a; echo new >b'
			airlock apply --file a --hunk 1; is "$(sed -n '1p;$p' a | xargs)" "top 20"
			there 'echo later >>b'; airlock apply; is "$(tail -qn1 a b | xargs)" "bottom later"
			airlock undo; clean; is "$(there 'cat b' | xargs)" "new later"`,
		"commits": `begin; there 'echo x >>a; git commit -qam second'; airlock apply; clean
			there 'echo y >>a; git commit -qam third'; airlock apply; clean; is "$(subjects)" "third second first"`,
	})
}

func TestSyncBringsTheUsersWorkIn(t *testing.T) {
	runLiveAndIdle(t, map[string]string{
		"files": `mkdir d; echo c >d/c; echo g >gone; commit more; begin; there 'sed -i 1s/.*/top/ a; echo b >b'
			sed -i '20s/.*/bottom/' a; mkdir -p e/f; echo new >e/f/n; rm -r gone d; echo now a file >d; ln -s a link; chmod +x e/f/n
			airlock sync
			is "$(there 'sed -n "1p;\$p" a; cat d e/f/n; readlink link; test -x e/f/n; ! test -e gone' | xargs)" "top bottom now a file new a"
			is "$(changed)" "a b"; not grep -q bottom <<<"$(airlock diff)"
			exits 0 airlock sync; has "$said" "has all of your work"
			airlock apply; is "$(sed -n '1p;$p' a | xargs)" "top bottom"; airlock undo; is "$(sed -n '1p;$p' a | xargs)" "1 bottom"`,
		"one file": `begin; echo b >b; echo c >c; airlock sync --file b; is "$(there 'ls b c 2>/dev/null || true')" b; is "$(changed)" ""`,
		"a conflict": `begin; there 'sed -i 1s/.*/theirs/ a'; sed -i '1s/.*/mine/' a; echo b >b
			exits 1 airlock sync; has "$said" conflict; is "$(there 'head -qn1 a b' | xargs)" "theirs b"; is "$(head -1 a)" mine
			exits 1 airlock apply; is "$(head -1 a)" mine`,
		"commits": `begin; echo b >b; commit second; airlock sync
			is "$(there 'git log --format=%s; git status -s' | xargs)" "second first"; is "$(changed)" ""
			there 'echo c >c; git add c; git commit -qm third'; airlock apply; clean; is "$(subjects)" "third second first"`,
		"commits on both sides": `begin; there 'echo c >c; git add c; git commit -qm theirs'; echo b >b; commit mine; airlock sync
			there 'git merge-base --is-ancestor '"$(git rev-parse HEAD)"' HEAD; test -z "$(git status -s)"'; is "$(changed)" c
			airlock apply; clean; is "$(cat b c | xargs)" "b c"; has "$(subjects)" theirs`,
		"after an apply": `begin; there 'echo one >>a'; airlock apply; echo two >>a; airlock sync
			there 'echo three >>a'; airlock apply; is "$(tail -3 a | xargs)" "one two three"`,
		"what the user has committed is theirs": `begin; there 'echo one >>a; echo n >n'; airlock apply; commit one; airlock sync; is "$(changed)" ""
			there 'echo two >>a; git commit -qam two'; airlock apply; airlock undo; clean; is "$(subjects) $(tail -qn1 a n | xargs)" "one first one n"
			airlock apply; clean; is "$(subjects)" "two one first"`,
		"an undo of what was only synced": `begin; there 'echo x >>a; git commit -qam x'; airlock apply; airlock sync; airlock undo; clean
			is "$(subjects)" first; airlock apply; clean; is "$(subjects)" "x first"`,
		"secrets stay masked": `echo .env >>.git/info/exclude; begin --secrets mask; echo API_KEY=sk-live-0123456789abcdef >.env; airlock sync
			has "$(there 'cat .env')" API_KEY=; not grep 0123456789 <<<"$(there 'cat .env')"; is "$(changed)" ""`,
		"what is excluded stays out": `echo 'run.exclude = ["private"]' >.airlock.toml; begin; echo x >private; airlock sync; there '! test -e private'`,
		"a link of the run's leads nowhere": `mkdir d ~/victim; echo c >d/c; commit more; begin; there "rm -r d; ln -s $HOME/victim d"
			echo mine >d/n; exits 1 airlock sync; is "$(ls ~/victim)" ""`,
	})
}

func TestSyncKeepsBothHistories(t *testing.T) {
	const begin = changed + whileIdle + "begin; "
	runScripts(t, map[string]string{
		"during a merge": begin + `there 'git switch -qc x; echo x >b; git add b; git commit -qm x; git switch -q main
				echo y >b; git add b; git commit -qm y; ! git merge x'
			echo m >m; commit m; exits 125 airlock sync; has "$said" "middle of a git merge"; is "$(there 'git status -s')" "AA b"`,
		"while git is at work": begin + `there 'touch .git/index.lock'; echo m >m; commit m; exits 1 airlock sync
			there 'rm .git/index.lock'; airlock sync; is "$(there 'git status -s; git log -1 --format=%s')" m`,
		"after the user has rewritten theirs": "echo bad >bad; commit bad; " + begin + `there 'echo w >w; git add w; git commit -qm work'
			git reset -q --hard HEAD~1; echo good >good; commit good; airlock sync
			is "$(there 'git status -s; git log --format=%s' | xargs)" "work good first"; airlock apply; clean; is "$(subjects)" "work good first"`,
	})
}

func TestResumeSaysThatThereIsLaterWork(t *testing.T) {
	runScripts(t, map[string]string{
		"until it is synced": `inside 'echo b >b'; exits 0 airlock resume -- true; not grep sync <<<"$said"
			echo c >c; commit second; exits 0 airlock resume -- true; has "$said" "changed 1 file and made commits"
			airlock sync; exits 0 airlock resume -- true; not grep sync <<<"$said"`,
	})
}

func TestSnapshotsAndForks(t *testing.T) {
	runLiveAndIdle(t, map[string]string{
		"restore": `mkdir d; echo c >d/c; commit more; begin; there 'echo one >b; git add b'; airlock snapshot save r one
			there 'git commit -qm b; git switch -qc other; mv d e; echo x >d; echo two >>b; rm a; ln -s b link; mkdir empty'
			is "$(changed r --since one)" "a b d d/c e/c empty/ link"; has "$(airlock diff r --since one)" +two
			exits 0 airlock snapshot restore r one
			is "$(there 'git status -sb; git log --format=%s; git branch --list other; cat b d/c; ls | grep -v pad' | xargs)" \
				"## main A b more first one c a b d"
			is "$(changed r --since one)" ""; is "$(changed)" b
			airlock snapshot restore r "$(airlock snapshot ls --json | tail -1 | jq -r .name)"
			is "$(there 'git branch --show-current; cat b d e/c' | xargs)" "other one two x c"
			exits 125 airlock snapshot restore r none; has "$said" "airlock snapshot ls"`,
		"fork": `begin; there 'echo one >b; echo kept >~/.note'; airlock snapshot save r one; there 'echo two >>b; git add b; git commit -qm b'
			airlock fork r --name now; airlock fork r --from one --name then; there 'echo three >>b'
			is "$(airlock resume now --quiet -- sh -c 'cat b ~/.note; git log -1 --format=%s' | xargs)" "one two kept b"
			is "$(airlock resume then --quiet -- sh -c 'cat b; echo c >c; git status -s' | xargs)" "one ?? b ?? c"
			is "$(changed then --against r)" "b c"; has "$(airlock diff now --against r)" -three
			end; airlock rm r; airlock apply then; is "$(cat b c | xargs)" "one c"; is "$(subjects)" first`,
		"a fork builds on what was applied": `begin; there 'echo one >>a; echo n >n'; airlock apply; airlock fork r --name f
			airlock resume f --quiet -- sh -c 'echo two >>a; echo m >>n'; airlock apply f; is "$(tail -qn2 a n | xargs)" "one two n m"
			airlock undo f; is "$(tail -qn1 a n | xargs)" "one n"; exits 125 airlock snapshot save r`,
		"git's locks are no part of one": `begin; there 'touch .git/index.lock'; airlock snapshot save r one; airlock fork r --name f
			airlock snapshot restore r one; there 'git add a'; airlock resume f --quiet -- git add a`,
		"a restore undoes no sync": `begin; airlock snapshot save r one; echo mine >>a; airlock sync; airlock snapshot restore r one
			is "$(changed)" ""; airlock apply; is "$(tail -1 a)" mine; airlock sync; is "$(there 'tail -1 a')" mine`,
		"what only a snapshot has is not collected": `begin; there 'echo work >b'; airlock snapshot save r one; there 'rm b'; end; not collected`,
	})
}

func TestASecondProjectIsReviewedWithTheFirst(t *testing.T) {
	runLiveAndIdle(t, map[string]string{
		"also": `git clone -q . ../lib; begin --also ../lib; there 'echo b >b; cd ../lib; echo x >>a; git commit -qam lib; echo c >c'
			is "$(changed)" "../lib/a ../lib/c b"; is "$(tail -1 ../lib/a)" 20
			airlock apply; is "$(cat b ../lib/c | xargs) $(git -C ../lib log -1 --format=%s) $(git -C ../lib status -s)" "b c lib ?? c"
			airlock undo; is "$(git -C ../lib log -1 --format=%s)$(git -C ../lib status -s)" first
			echo mine >../lib/m; airlock sync; is "$(there 'cat ../lib/m')" mine`,
	})
}

// The run rewrites its files for ever, each time all with the same number. An
// apply that took bytes from two instants would show.
func TestApplyTakesOneInstantOfARunThatGoesOnWriting(t *testing.T) {
	script := whileLive + `begin
		there 'for ((n = 1; ; n++)); do for f in f{1..8}; do yes $n | head -$((500 + n % 7 * 4000)) >.new; mv .new $f; done; echo $n >>log; done >/dev/null &
			until test -s log; do sleep 0.01; done'
		for round in {1..12}; do
			airlock apply >/dev/null 2>&1
			for f in f{1..8}; do n=$(head -1 $f); is "$(uniq -c $f | xargs)" "$((500 + n % 7 * 4000)) $n"; done
			last=$(tail -1 log); is "$(cat log)" "$(seq $last)"
			[[ $(head -qn1 f{1..8} | uniq | xargs) =~ ^($last|$((last + 1))|$((last + 1))\ $last)$ ]]
		done
		end; airlock undo; clean`
	runScripts(t, map[string]string{"plain": script, "shared": large + script})
}

func liveOnTier(t *testing.T, tier string) {
	testenv.OnTier(t, tier, map[string]func(*testing.T){"AllAtOnce": func(t *testing.T) {
		bash(withRepository(withGit(t, "/usr/bin"), ""), changed+whileLive+`begin; there 'echo b >b; git add b; git commit -qm b'
			airlock snapshot save r one; airlock apply; is "$(subjects)" "b first"
			echo mine >>a; commit mine; airlock sync; is "$(there 'tail -1 a; git log -1 --format=%s; git status -s' | xargs)" "mine mine"
			there 'rm b; echo c >c'; airlock fork r --name f; airlock snapshot restore r one; is "$(there ls | xargs)" "a b"
			end; is "$(airlock resume f --quiet -- ls | xargs)" "a c"`)
	}})
}

func TestLiveRunsOnGVisor(t *testing.T) {
	testenv.Tool(t, "runsc")
	liveOnTier(t, "gvisor")
}
