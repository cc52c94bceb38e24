package review_test

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestAllOfGitsStateComesHome(t *testing.T) {
	testenv.Tool(t, "git-lfs")
	runScripts(t, map[string]string{
		"content of Git LFS": `git lfs install; git lfs track '*.bin'; commit lfs; remote
			inside 'seq 1000 >m.bin; git add .; git commit -qm v1; seq 2000 >m.bin; git commit -qam v2'
			airlock apply; clean; collected
			git push -q; git checkout -q HEAD~1; is "$(cat m.bin)" "$(seq 1000)"`,
		"the whole stash": `echo old >>a; git stash -q; echo mine >>a
			inside 'git stash -q; echo attempt >>a; git stash push -qm try'
			airlock apply; is "$(tail -1 a)" mine; is "$(git stash list | wc -l)" 3; has "$(git stash list | head -1)" try
			has "$(git stash show -p 'stash@{1}')" +mine
			airlock undo; is "$(git stash list | wc -l)" 1; has "$(git stash show -p)" +old`,
		"every kind of ref": `git tag old
			inside 'git tag light; git tag -am text v1; git notes add -m note; git tag -fam moved old
				git update-ref refs/custom/x $(git commit-tree -m custom HEAD^{tree}); git tag blob $(echo b | git hash-object -w --stdin)
				git replace HEAD $(git commit-tree -m forged HEAD^{tree}); git tag main'
			airlock apply
			is "$(git tag | xargs)" "blob light old v1"; is "$(git notes show)" note; is "$(subjects refs/custom/x)" custom
			is "$(git cat-file -t v1) $(git cat-file -t old) $(subjects)" "tag commit first"
			is "$(git for-each-ref --format='%(refname:lstrip=3)' refs/airlock | cut -d/ -f1 | xargs)" "replace tags tags"
			airlock undo; is "$(git for-each-ref --format='%(refname)' | xargs)" "refs/heads/main refs/tags/old"`,
		"a deleted branch is held": `git branch old; inside 'git branch -D old'
			exits 0 airlock apply; has "$said" held; git rev-parse old
			airlock apply --flagged; not git rev-parse -q --verify old; airlock undo; git rev-parse old`,
		"what a fetch brings is no work": `remote; git -C ~/remote branch theirs main; chmod -R a+rX ~/remote
			inside 'git fetch -q' --mount ~/remote; collected`,
		"content that is only staged": `inside 'echo staged >b; git add b; echo later >b'
			airlock apply; is "$(cat b)" later; is "$(git show "$(git branch --list '*/staged' | xargs):b")" staged`,
		"a reftable": `git refs migrate --ref-format=reftable
			inside 'echo more >>a; git commit -qam second; git branch other; echo x >>a; git stash -q'
			airlock apply; clean; is "$(subjects) $(subjects other)" "second first second first"; has "$(git stash list)" second
			inside 'echo more >>a'; git switch -q other; exits 125 airlock apply`,
		"a split index": `echo '*.gen' >.gitignore; echo one >x.gen; git add -f x.gen; commit gen; git update-index --split-index
			inside 'echo two >x.gen'; airlock apply; is "$(cat x.gen)" two`,
		"SHA-256 names": `rm -rf .git; git init -q --object-format=sha256; commit first
			inside 'echo more >>a; git commit -qam second'; airlock apply; clean; is "$(subjects)" "second first"`,
		"the first commit": `rm -rf .git; git init -q; inside 'git add .; git commit -qm first'; airlock apply; clean; is "$(subjects)" first`,
		"a new submodule": `git clone -q . lender; echo lender >.git/info/exclude
			inside 'git -c protocol.file.allow=always submodule -q add ./lender sub; git -C sub commit -q --allow-empty -m inner'
			has "$(airlock diff --stat)" .git/modules/sub/; airlock apply --flagged; is "$(subjects -1 && git -C sub log -1 --format=%s)" $'first\ninner'`,
		"a worktree beside the project": `inside 'git worktree add -q ../side -b side; cd ../side; echo c >c; git add c; git commit -qm c; echo work >new.txt'
			not collected; is "$(airlock diff --json | jq -r '.files[] | "\(.path) \(.flags)"')" '../side/new.txt ["worktree","outside-project"]'
			airlock apply; is "$(subjects side)" "c first"; not test -e ../side; not collected
			airlock apply --file ../side/new.txt; is "$(git -C ../side status -sb)" $'## side\n?? new.txt'
			airlock undo; not test -e ../side; is "$(git worktree list | wc -l) $(git branch | xargs)" "1 * main"`,
		"a worktree below the project": `inside 'git worktree add -q .claude/worktrees/w -b w; cd .claude/worktrees/w; echo more >>a; git commit -qam second'
			is "$(airlock diff --json | jq '.files | length')" 0
			airlock apply --flagged; clean; is "$(subjects w)" "second first"; collected`,
		"a detached worktree in an ignored folder": `echo trees >.gitignore; commit ignore
			inside 'git worktree add -q --detach trees/t; cd trees/t; git commit -q --allow-empty -m lone; echo more >>a'
			has "$(airlock diff --stat)" trees/t/a; airlock apply --flagged
			is "$(git -C trees/t status -s) $(git -C trees/t log -1 --format=%s)" " M a lone"; collected`,
	})
}

func TestFilesOutsideAndIgnoredAreWork(t *testing.T) {
	runScripts(t, map[string]string{
		"outside the project": `inside 'mkdir ../other ~/.tool; echo new >../other/NEW.md; echo state >~/.tool/state'
			is "$(airlock diff --json | jq -r '.files[] | "\(.path) \(.flags[])"')" "../other/NEW.md outside-project"
			airlock apply; not test -e ../other; not collected
			airlock apply --file ../other/NEW.md; is "$(cat ../other/NEW.md)" new; airlock undo; not test -e ../other
			mkdir ../other; echo mine >../other/NEW.md; exits 1 airlock apply --flagged; is "$(cat ../other/NEW.md)" mine`,
		"elsewhere in the home folder": `mkdir ~/deep; mv ../project ~/deep/; cd ~/deep/project; inside 'echo r >~/report.txt'
			has "$(airlock diff --stat)" "~/report.txt"; airlock apply --file ~/report.txt; is "$(cat ~/report.txt)" r`,
		"beside a project that is not in the home folder": `mkdir ~/home; cp ~/.gitconfig ~/home; export HOME=~/home
			inside 'mkdir ../other; echo new >../other/NEW.md'; airlock apply --flagged; is "$(cat ../other/NEW.md)" new`,
		"a trained model": `echo out/ >.gitignore; commit ignore; inside 'mkdir out; echo weights >out/model.bin; echo more >>a'
			exits 0 airlock apply; has "$said" "still holds"; has "$(airlock ls)" "to review"; not collected
			airlock apply --ignored; collected`,
		"an edit in an ignored folder": `echo data/ >.gitignore; commit ignore; mkdir data; echo 1 >data/x.csv; inside 'echo 2 >>data/x.csv'; not collected`,
		"what can be built again": `printf 'node_modules/\n__pycache__/\ntarget/\n' >.gitignore; touch Cargo.toml; commit ignore
			inside 'mkdir -p node_modules/p __pycache__ target env; touch node_modules/p/i.js __pycache__/a.pyc target/app env/pyvenv.cfg; echo "*" >env/.gitignore'
			has "$(airlock gc)" "only rebuildable files"; is "$(airlock ls --json)" ""
			git rm -q Cargo.toml; inside 'mkdir target; echo notes >target/notes.txt'; not collected`,
	})
}

func TestCollectRemovesOnlyWhatIsAtHome(t *testing.T) {
	runScripts(t, map[string]string{
		"undo data stays for a week": `inside 'echo more >>a'; airlock apply
			exits 0 airlock gc; has "$said" "can still be undone"; has "$said" "until $(date -d +7days +%F)"
			test "$(airlock gc --json | jq .bytes)" -gt 0
			touch -d -8days ~/.local/state/airlock/runs/*/workspace/journal.json; has "$(airlock gc)" "(all applied)"`,
		"caches alone": `inside 'head -c 1M /dev/urandom >~/.cache/big'; inside 'echo more >>a'
			exits 0 airlock gc --caches; has "$said" "M of caches"; is "$(airlock ls --json | wc -l)" 2
			airlock apply; is "$(tail -1 a)" more; again true`,
		"work that was checked out again": `inside 'echo more >>a'; airlock apply; git checkout -q .
			not collected; airlock apply; is "$(tail -1 a)" more`,
		"work that was reverted and built over": `inside 'echo more >>a'; airlock apply; git checkout -q .; sed -i 1d a
			exits 0 airlock gc --older-than 0s; has "$said" "no longer in the project"`,
		"commits that were reset": `inside 'echo more >>a; git commit -qam second'; airlock apply; git reset -q --hard HEAD~1
			not collected; airlock apply; clean; is "$(subjects)" "second first"`,
		"work that is in the history": `inside 'echo new >b'; airlock apply; commit b; git rm -q b; commit gone; collected`,
		"commits that were rebased": `git branch base; git switch -q base; touch c; commit c; git switch -q main
			inside 'echo more >>a; git commit -qam second'; airlock apply; git rebase -q base; collected`,
	})
}

func TestWholeThingsAreApplied(t *testing.T) {
	runScripts(t, map[string]string{
		"a move is shown as one": `inside 'mkdir d; mv a d/b; echo more >>d/b'
			is "$(airlock diff --stat)" "moved    a -> d/b"; has "$(airlock diff)" "rename from a"
			airlock diff | git apply; is "$(tail -1 d/b)" more; git checkout -q .; rm -r d
			airlock apply --file a; is "$(tail -1 d/b)" more; not test -e a`,
		"a move into an ignored folder": `echo archive/ >.gitignore; commit ignore; echo mine >notes.txt
			inside 'mkdir archive; mv notes.txt archive/'; airlock apply; is "$(cat archive/notes.txt)" mine; not test -e notes.txt; collected`,
		"a folder with a flagged file": `mkdir scripts; printf '#!/bin/sh\n' >scripts/go.sh; chmod +x scripts/go.sh; echo r >scripts/README; commit scripts
			inside 'mv scripts tools'; airlock apply; clean; airlock apply --file tools/README; clean
			airlock apply --file tools/go.sh; is "$(ls tools | xargs)" "README go.sh"; not test -e scripts`,
		"a move with a conflict at one end": `inside 'mv a b'; echo mine >b
			exits 1 airlock apply; is "$(cat a b | wc -l)" 21`,
		"an untracked file that is deleted": `echo mine >notes.txt; inside 'git clean -fdq'
			exits 0 airlock apply; has "$said" only-copy; test -f notes.txt; airlock apply --file notes.txt; not test -f notes.txt`,
		"an edit that is reverted": `echo mine >>a; inside 'git checkout -q a; sed -i 1d a'
			exits 0 airlock apply; has "$said" only-copy; is "$(tail -1 a)" mine`,
		"an edit that is built on": `echo 'total = price * count' >>a; echo draft >new; inside 'sed -i "s/price/unit_price/; 1d" a; echo more >>new'
			airlock apply; is "$(tail -1 a) $(tail -1 new)" "total = unit_price * count more"`,
		"a committed file that is deleted": `inside 'rm a'; airlock apply; not test -e a`,
		"another branch": `inside 'echo more >>a'; git switch -qc release
			exits 125 airlock apply; has "$said" --here; clean; airlock apply --here; is "$(tail -1 a)" more`,
		"another repository": `inside 'echo new >b'; cd ..; rm -rf project; git init -q project; cd project; git commit -q --allow-empty -m other
			exits 125 airlock apply; not test -e b; airlock apply --here; test -e b`,
		"a project that was moved": `inside 'echo more >>a; git commit -qam second'; mkdir ../deep; mv ../project ../deep/new; cd ~/deep/new
			airlock apply; clean; is "$(subjects)" "second first"; mv ../new ../newer; cd ~
			airlock undo "$(airlock ls --json | jq -r .id)"; cd deep/newer; is "$(subjects)" first; again 'test $PWD = ~/deep/newer'`,
		"a project that was copied and removed": `inside 'echo more >>a'; cp -a . ../new; cd ../new; rm -rf ../project; airlock apply; is "$(tail -1 a)" more`,
		"an undo with nothing to do": `inside 'echo more >>a; echo new >b'; airlock apply; git stash -qu
			airlock undo; git stash pop -q; airlock undo; clean`,
		"two steps": `inside 'echo more >>a; touch Makefile; git add .; git commit -qm second'
			exits 0 airlock apply; has "$said" "held     commits"; is "$(git branch | xargs)" "* main"; not collected
			airlock apply --file Makefile; clean; is "$(subjects)" "second first"; airlock undo; clean; is "$(subjects)" first`,
		"Ctrl-C": `inside 'echo more >>a; git commit -qam second'
			mkdir ~/slow; printf '#!/bin/sh\ncase "$*" in *dry-run*) ;; *read-tree*) touch .git/index.lock ~/begun; until [ -e ~/go ]; do sleep 0.05; done; rm .git/index.lock;; esac; exec /usr/bin/git "$@"\n' >~/slow/git
			chmod +x ~/slow/git; set -m; PATH=~/slow:$PATH airlock apply &
			until [ -e ~/begun ]; do sleep 0.05; done; kill -INT -- -$!; sleep 0.2; touch ~/go; wait $! || true
			not test -e .git/index.lock; airlock apply; clean; is "$(subjects)" "second first"`,
	})
}

func TestCommitsArriveOnceAndUsable(t *testing.T) {
	testenv.Tool(t, "ssh-keygen")
	// ssh-keygen wants a user with a name, which a throwaway one lacks.
	const signing = `mkdir ~/bin; printf '#!/bin/sh\nexec unshare -r /usr/bin/ssh-keygen "$@"\n' >~/bin/ssh-keygen; chmod +x ~/bin/*; PATH=~/bin:$PATH
		ssh-keygen -q -t ed25519 -N '' -f ~/key; echo "test@example.invalid $(cat ~/key.pub)" >~/signers
		git config gpg.format ssh; git config user.signingkey ~/key; git config commit.gpgsign true; git config gpg.ssh.allowedSignersFile ~/signers
	`
	runScripts(t, map[string]string{
		"a feature branch": `remote; inside 'git switch -qc feature; echo two >b; git add .; git commit -qm two'
			exits 0 airlock apply; clean; follow; is "$(cat b)" two; git push -q origin feature; collected`,
		"a name that is taken": `inside 'git switch -qc feature; echo two >b; git add .; git commit -qm two'; git branch feature/mine
			exits 0 airlock apply; clean; follow; is "$(cat b)" two`,
		"uncommitted work on top": `inside 'git switch -qc feature; echo two >>a; git commit -qam two; echo three >>a; echo c >c'
			exits 0 airlock apply; clean; has "$said" waiting; not collected; follow
			airlock apply; is "$(git status -s | xargs) $(tail -2 a | xargs)" "M a ?? c two three"; collected`,
		"the user's edits in the commits": `echo mine >>a; echo mine >b; inside 'git switch -qc feature; echo two >>a; git add .; git commit -qm two'
			exits 0 airlock apply; follow; clean; is "$(tail -2 a | xargs)" "mine two"`,
		"the user has committed": `inside 'echo more >>a; git commit -qam theirs; echo loose >c'; echo b >b; commit mine; echo staged >d; git add d
			exits 0 airlock apply; is "$(git status -s)" "A  d"; follow; airlock apply; is "$(tail -1 a) $(cat c d | xargs)" "more loose staged"`,
		"a rebase": `remote; git switch -qc topic; echo t >t; commit topic; git switch -q main; echo m >m; commit main; git switch -q topic
			inside 'git rebase -q main'; exits 0 airlock apply; clean; follow; clean; is "$(subjects)" "topic main first"; git push -q origin topic; collected`,
		"a rebase, and the user has committed": `echo b >b; commit second; inside 'echo more >>b; git commit -qa --amend -m amended'; echo c >c; commit mine
			exits 0 airlock apply; clean; follow; is "$(subjects)" "mine amended first"`,
		"a branch that the user has": `git branch develop; inside 'git switch -q develop; echo more >>a; git commit -qam second'
			exits 0 airlock apply; clean; is "$(subjects develop)" first; follow; is "$(subjects develop)" "second first"`,
		"only a switch": `git switch -qc old; echo b >b; commit b; git switch -q main; inside 'git switch -q old'
			exits 0 airlock apply; clean; follow; test -e b; collected`,
		"a hostile name": `inside 'git switch -qc '\''a;touch${IFS}sentinel'\''; git commit -q --allow-empty -m x'
			exits 0 airlock apply; follow; not test -e sentinel; is "$(subjects)" "x first"`,
		"as a branch": `inside 'echo more >>a; git commit -qam second; echo loose >b' --name job; index=$(cksum <.git/index)
			airlock apply --branch try/it; is "$(cksum <.git/index) $(subjects) $(subjects try/it)" "$index first second first"; not test -e b
			airlock undo; airlock apply --branch job; has "$(git branch)" airlock/; exits 1 airlock apply job --branch main
			airlock apply; is "$(git branch | xargs) $(subjects) $(cat b)" "* main second first loose"`,
		"signed commits": signing + `inside 'test ! -e ~/key; echo more >>a; git commit -qam second --author "A <a@example.invalid>"; git tag -am v v1; git branch twin'
			airlock apply; clean; is "$(git log -1 --format='%G? %an %s')" "G A second"
			is "$(git rev-parse twin 'v1^{}' | uniq)" "$(git rev-parse HEAD)"
			again 'echo third >>a; git commit -qam third'; airlock apply; clean; is "$(git log --format=%G? | xargs)" "G G N"
			airlock undo; clean; is "$(subjects)" first`,
		"a key that fails": signing + `inside 'echo more >>a; git commit -qam second'; mv ~/key ~/away
			exits 125 airlock apply; has "$said" "cannot sign"; clean; mv ~/away ~/key; airlock apply; git verify-commit HEAD`,
	})
}

func TestHunksAndMarkers(t *testing.T) {
	runScripts(t, map[string]string{
		"hunk by hunk": `inside 'sed -i "s/^1$/one/; s/^10$/ten/; s/^20$/twenty/" a; git commit -qam words'
			airlock apply --file a --hunk 3; is "$(grep '[a-z]' a | xargs)" twenty; not collected
			exits 125 airlock apply --file a --hunk 4; has "$said" "3 hunks"; exits 125 airlock apply --hunk 1
			sed -i 's/^5$/mine/' a; airlock apply --file a --hunk 1; is "$(grep '[a-z]' a | xargs)" "one mine twenty"
			airlock apply --file a --hunk 2; is "$(subjects) $(git diff --numstat | xargs)" "words first 1 1 a"
			airlock undo; is "$(grep '[a-z]' a | xargs)" mine`,
		"markers": `inside 'sed -i "s/^1$/theirs/; s/^20$/twenty/" a; echo theirs >b'; sed -i 's/^1$/mine/' a; echo mine >b
			exits 1 airlock apply; has "$said" --merge; is "$(tail -1 a)" 20
			exits 1 airlock apply --merge; is "$(head -5 a)" "$(cat b)"; is "$(tail -1 a)" twenty
			is "$(cat b)" $'<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> the run\'s'
			airlock undo; is "$(head -1 a) $(tail -1 a) $(cat b)" "mine 20 mine"`,
	})
}

func TestThePrintedCommandLeadsToWhatTheRunHad(t *testing.T) {
	const conflict = `git switch -qc other; sed -i 1s/.*/other/ a; commit other; git switch -q main; sed -i 1s/.*/main/ a; commit main
`
	const settle = `inside 'sed -i "/^[<=>]/d" a; git add a; GIT_EDITOR=true git VERB --continue'; exits 0 airlock apply; follow; clean
		is "$(head -2 a | sort | xargs) $(git branch --show-current)" "main other main"`
	finishes := func(verb string) string {
		return conflict + "git " + verb + " other || true\n" + strings.Replace(settle, "VERB", verb, 1)
	}
	runScripts(t, map[string]string{
		"a reset that keeps the files": `echo b >'b c'; echo x >>a; commit second; inside 'git reset -q HEAD~1'
			exits 0 airlock apply; follow; is "$(subjects) $(tail -qn1 a 'b c' | xargs)" "first x b"`,
		"a merge of the user's":       finishes("merge"),
		"a rebase of the user's":      finishes("rebase"),
		"a cherry-pick of the user's": finishes("cherry-pick"),
		"two branches": `inside 'git commit -q --allow-empty -m second; git switch -qc f; echo f >f; git add f; git commit -qm f'
			exits 0 airlock apply; follow; is "$(git branch --show-current) $(subjects main)" "f second first"`,
		"a branch of another worktree": `git worktree add -q ../w -b w; inside 'git worktree prune; git switch -q w; echo x >>a; git commit -qam w; git switch -q main'
			exits 0 airlock apply; follow; is "$(tail -1 ../w/a) $(git branch --show-current)" "x main"`,
		"a second round": `inside 'git switch -qc f; echo x >>a; git commit -qam x'; exits 0 airlock apply; follow
			again 'echo y >>a; git commit -qam y'; exits 0 airlock apply; has "$said" "1 new commit"; not grep "has moved" <<<"$said"; follow
			is "$(subjects)" "y x first"`,
		"an unfinished merge": conflict + `inside 'git merge other || true'; exits 0 airlock apply; has "$said" "middle of a git merge"; clean; not collected`,
	})
}

func TestOnlyWorkComesHome(t *testing.T) {
	const folders = `mkdir src docs; seq 30 >src/s; echo t >src/t; echo d >docs/d; commit folders
`
	runScripts(t, map[string]string{
		"a narrower sparse checkout": folders + `inside 'git sparse-checkout set src; echo x >>src/s'; airlock apply; is "$(git status -s)" " M src/s"`,
		"a wider one":                folders + `git sparse-checkout set src; inside 'git sparse-checkout add docs'; airlock apply; not test -e docs`,
		"an excluded file": folders + `echo 'run.exclude = ["docs"]' >.airlock.toml; commit settings
			inside 'echo x >>a; git add -A; git commit -qam x'; airlock apply; clean; is "$(git show --format= --name-only)" a`,
		"a deletion that only a commit has": `inside 'git rm -q --cached a; git commit -qm x'; has "$(airlock diff --stat)" "the deletion of a"`,
		"a bisect":                          folders + `git commit -q --allow-empty -m third; inside 'git bisect start --no-checkout HEAD HEAD~2'; airlock apply; is "$(git for-each-ref | wc -l)" 1`,
		"a revert of the run's own":         `inside 'echo new words >>a'; airlock apply; again 'git checkout a'; airlock apply; clean`,
		"a move, with the user's edit": folders + `inside 'mv src lib; sed -i 1s/.*/top/ lib/s'; echo mine >>src/s; airlock apply
			is "$(sed -n '1p;$p' lib/s | xargs)" "top mine"; not test -e src; airlock undo; is "$(sed -n '1p;$p' src/s | xargs)" "1 mine"`,
		"a move, with real secrets": folders + `echo API_KEY=dummy-real >src/.env; inside 'mv src lib' --secrets mask; airlock apply --flagged
			is "$(cat lib/.env)" API_KEY=dummy-real; not test -e src`,
		"not to another worktree": `git worktree add -q ../w -b w; (cd ../w; inside 'echo x >>a; git commit -qam x' --name r); git worktree remove ../w
			exits 125 airlock apply; not airlock apply r; clean; not collected`,
		"not to another clone": `sleep 0.02; git clone -q . ../q; (cd ../q; inside 'echo x >>a' --name r); rm -rf ../q
			exits 125 airlock apply; clean; airlock apply r; is "$(tail -1 a)" x`,
	})
}
