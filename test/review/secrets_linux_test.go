package review_test

import "testing"

func TestSecretsAreMaskedWhereAnythingCanLeave(t *testing.T) {
	const start = `printf '.env*\n*.pem\n' >.gitignore; commit ignore; printf 'PORT=1\n\n\nAPI_KEY=dummy-real-value-1\n' >.env
		open() { airlock run --quiet --allow host.invalid "${@:2}" -- bash -ec "$1"; }
	`
	runScripts(t, map[string]string{
		"by default": start + `printf -- '-----BEGIN PRIVATE KEY-----\nZHVtbXktcmVhbC12YWx1ZQ\n-----END PRIVATE KEY-----\n' >key.pem
			is "$(open 'cat .env' | xargs)" "PORT=1 API_KEY=airlock-masked-secret"; not open 'grep -r ZHVtbXk .'
			has "$(open 'cat .env' --secrets keep)" dummy-real; not open 'grep -r dummy-real .'; has "$(inside 'cat .env')" dummy-real
			not inside 'grep -r dummy-real .' --host-port 1; not inside 'grep -r dummy-real .' --secrets mask`,
		"what is committed stays": start + `echo 'TEST_KEY=known-to-all' >.env.test; git add -f .env.test; commit test; open 'git diff --exit-code'
			echo 'OWN_KEY=dummy-real-value-2' >>.env.test; is "$(open 'cat .env.test' | xargs)" "TEST_KEY=known-to-all OWN_KEY=airlock-masked-secret"`,
		"an edit keeps the real values": start + `open 'sed -i s/=1/=2/ .env; echo NEW=x >>.env'; sed -i s/value-1/value-2/ .env
			airlock apply --file .env; is "$(xargs <.env)" "PORT=2 API_KEY=dummy-real-value-2 NEW=x"
			airlock undo; is "$(xargs <.env)" "PORT=1 API_KEY=dummy-real-value-2"`,
		"no placeholder replaces a real value": start + `echo 'B_KEY=dummy-real-value-3' >.env.local; echo real >config.txt; before=$(cat .env*)
			open 'sed -i "s/API_KEY=/URL=host.invalid?/" .env; echo B_KEY=airlock-masked-secret-9 >.env.local; cp .env config.txt'
			exits 1 airlock apply --flagged --ignored --merge; is "$(cat .env* config.txt)" "$before"$'\nreal'`,
		"a masked file is not moved": start + `open 'mv .env .env.old'; exits 1 airlock apply --flagged --ignored; grep dummy-real .env`,
		"a secret is not dropped unasked": start + `open 'echo API_KEY=changeme >.env'
			exits 0 airlock apply --ignored; has "$said" only-copy; grep dummy-real .env`,
		"a resume opens no way out for real ones": start + `inside true
			exits 125 airlock resume --net public -- true; has "$said" "--secrets keep"; airlock resume --net public --secrets keep -- true`,
	})
}

func TestCommitsAreReviewedForWhatTheyHold(t *testing.T) {
	const start = "echo .env >.gitignore; commit ignore; echo KEY=dummy-real-value-1 >.env\n"
	const held = `exits 0 airlock apply; has "$said" "looks like a secret"; is "$(subjects --all)" "ignore first"; not collected`
	runScripts(t, map[string]string{
		"committed and untracked": start + `inside 'git add -f .env; git commit -qm a; git rm -q --cached .env; git commit -qm b'
			has "$(airlock diff --stat)" "only in a commit: .env"; ` + held + `; airlock apply --flagged; is "$(subjects)" "b a ignore first"`,
		"on a new branch":      start + `inside 'git switch -qc topic; git add -f .env; git commit -qm a'; ` + held,
		"under a tag":          start + `inside 'git add -f .env; git tag t $(git commit-tree -m a $(git write-tree)); git reset -q'; ` + held,
		"under another name":   start + `inside 'cat .env >>a; git commit -qam a; git checkout -q HEAD~1 a; git commit -qm b'; ` + held,
		"a token of the run's": start + `inside 'echo ghp_dummy0000000000000000000000 >t; git add t; git commit -qm a; git rm -q t; git commit -qm b'; ` + held,
	})
}

func TestExcludeTakesGitsPatterns(t *testing.T) {
	runScripts(t, map[string]string{
		"patterns": `mkdir -p d/data data e; touch x.secret d/y.secret d/keep.secret d/data/1 data/1 e/z.log e/f
			printf '[run]\nexclude = ["*.secret", "!keep.secret", "/data/", "./e/**/*.log"]\n' >.airlock.toml
			is "$(inside 'find * -type f | sort' | xargs)" "a d/data/1 d/keep.secret e/f"`,
		"a project brings nothing back": `touch x.secret; mkdir -p ~/.config/airlock; printf '[run]\nexclude = ["*.secret"]\n' >~/.config/airlock/config.toml
			printf '[run]\nexclude = ["!x.secret"]\n' >.airlock.toml; inside 'test ! -e x.secret'`,
		"what would match nothing is refused": `for pattern in '*.{key,pem}' "$PWD/x" '~/x' ../x ''; do
			printf '[run]\nexclude = ["%s"]\n' "$pattern" >.airlock.toml; exits 125 inside true; has "$said" "cannot exclude"; done`,
		"what the run makes there is work": `echo mine >x.secret; printf '[run]\nexclude = ["*.secret"]\n' >.airlock.toml
			inside 'echo new | tee x.secret y.secret'; exits 1 airlock apply; is "$(cat *.secret | xargs)" "mine new"`,
	})
}

func TestGitIsAsOutside(t *testing.T) {
	const fresh = `ln -s a link; seq 1000 | xargs touch; commit more; touch -hd -1min *; git status -s
		inside 'git diff-index --quiet HEAD --; git fsck; touch new'; again 'git diff-index --quiet HEAD --'
		sed -i s/1/7/ a; not inside 'git diff-index --quiet HEAD --'`
	runScripts(t, map[string]string{
		"a fresh index":              fresh,
		"a fresh index of version 4": "git update-index --index-version 4; " + fresh,
		"borrowed objects": `git switch -qc private; echo private >p; commit private; id=$(git rev-parse HEAD); git switch -q main
			git clone -q --shared --single-branch . ../clone; cd ../clone
			inside "git fsck; ! git cat-file -e $id; echo more >>a; git commit -qam second"; airlock apply; clean; is "$(subjects)" "second first"
			git -C ../project commit -q --allow-empty -m later; git fetch -q; inside 'git log origin/main; git fsck'`,
	})
}

func TestSecretsAreMaskedUnderAnyNameAndInGitsObjects(t *testing.T) {
	const prelude = `secret=dummy-0123456789-value; all='cat .env* *.* deploy; git cat-file --batch-all-objects --batch'
		hidden() { exits 0 inside "$all || true" --secrets mask; has "$said" airlock-masked-secret; not grep -a 0123456789 <<<"$said"; }
		env() { echo "API_KEY=$secret" >"$1"; }; all="($all) 2>/dev/null | tr -d '\\0'"
`
	runScripts(t, map[string]string{
		"a copy of .env":    prelude + `env '.env copy'; env .env-prod; env .env~; hidden`,
		"a linked .env":     prelude + `env dev.vars; ln -s dev.vars .env; hidden`,
		"a key":             prelude + `printf -- '-----BEGIN PRIVATE KEY-----\nAAAA0123456789AAAAAA\n-----END PRIVATE KEY-----\n' >deploy; hidden`,
		"after a real copy": prelude + `echo '{"t": "ghp_0123456789aaaaaaaaaaaaaaaa"}' >c.json; sleep 0.1; has "$(inside 'cat c.json')" 0123456789; hidden`,
		"on a base":         prelude + large + `env x.cfg; sleep 0.1; has "$(inside 'cat x.cfg')" 0123456789; hidden`,
		"staged":            prelude + `env .env; git add .env; hidden; git reset -q; hidden`,
		"stashed": prelude + `env .env; git stash -qu; hidden; inside 'git stash pop -q; git gc -q' --secrets mask
			git gc -q; exits 125 inside true --secrets mask; has "$said" "drop that stash"`,
		"but not what is committed": prelude + `env x.cfg; commit x; has "$(inside 'git status -s; cat x.cfg' --secrets mask)" $secret`,
		"and edits come home": prelude + `printf 'a: 1\nb: 2\nc: ghp_0123456789aaaaaaaaaaaaaaaa\n' >c.yml; inside 'sed -i s/^a:.1/a:\ 3/ c.yml' --secrets mask
			airlock apply; is "$(xargs <c.yml)" "a: 3 b: 2 c: ghp_0123456789aaaaaaaaaaaaaaaa"`,
	})
}
