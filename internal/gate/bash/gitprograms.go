package bash

const (
	gitDiff = " -puswbzRaW -U=? -M=? -C=? -B=? -S= -G= -O=read --patch --no-patch --raw --stat=? --numstat " +
		"--shortstat --dirstat=? --summary --compact-summary " +
		"--name-only --name-status --cached --staged --merge-base --check --quiet --exit-code --color=? --no-color " +
		"--word-diff=? --color-words=? --color-moved=? " +
		"--unified= --minimal --patience --histogram --diff-algorithm= --diff-filter= --ignore-all-space " +
		"--ignore-space-change --ignore-space-at-eol " +
		"--ignore-blank-lines --ignore-cr-at-eol --function-context --find-renames=? --find-copies=? --no-renames " +
		"--relative=? --binary --text --full-index " +
		"--no-prefix --no-index --no-ext-diff --no-textconv --submodule=? --output=write --ext-diff! --textconv!"
	gitLog = " -# -gmicEFPtrq -n= -L= --oneline --graph --all --decorate=? --no-decorate --pretty=? --format= " +
		"--abbrev=? --abbrev-commit --date= --max-count= --skip= " +
		"--since= --until= --after= --before= --author= --committer= --grep= --all-match --invert-grep " +
		"--regexp-ignore-case --follow --reverse --merges " +
		"--no-merges --first-parent --left-right --cherry-pick --cherry --topo-order --date-order --branches=? " +
		"--tags=? --remotes=? --source --not " +
		"--full-history --simplify-by-decoration --ancestry-path --walk-reflogs --parents --count --no-commit-id " +
		"--no-walk=? --relative-date --pickaxe-regex"
	gitRefs     = " --list --contains= --merged=? --no-merged=? --points-at= --sort= --format= --color=? --no-color"
	gitSequence = " --continue --abort --skip --quit --no-edit --quiet -q -X= --strategy-option= -s=no --strategy=no"
)

// gitPrograms holds git's subcommands. Those that are missing are not understood.
var gitPrograms = []program{
	{names: "git", flags: "-Pv -C= -c= --no-pager --no-optional-locks --literal-pathspecs --git-dir=no " +
		"--work-tree=inside --exec-path=no --config-env=no" + about, traits: inOrder},

	{of: "git", names: "status",
		flags: "-sbvz -u=? --short --branch --porcelain=? --long --verbose --untracked-files=? --ignored=? " +
			"--show-stash --no-renames", operands: "look..."},
	{of: "git", names: "diff", flags: gitDiff, operands: "read..."},
	{of: "git", names: "log show whatchanged rev-list diff-tree diff-index diff-files range-diff",
		flags: gitLog + gitDiff, operands: "read..."},
	{of: "git", names: "shortlog", flags: "-sne --summary --numbered --email --all --no-merges --since= --until=",
		operands: "text..."},
	{of: "git", names: "reflog", flags: gitLog, operands: "text..."},
	{of: "git", names: "blame",
		flags:    "-weslfnpt -L= -M=? -C=? --porcelain --line-porcelain --date= --since= --show-email --contents=read",
		operands: "read..."},
	{of: "git", names: "grep", operands: "text read...",
		flags: "-# -nilLwvcEFPhHIoqpWr " + grepish +
			" --cached --untracked --extended-regexp --perl-regexp --name-only " +
			"--heading --break --and --or --not --all-match --color=? -O=command --open-files-in-pager=command"},
	{of: "git", names: "ls-files", operands: "look...", prints: printsNames,
		flags: "-cdmoisuz -x= --cached --deleted --modified --others --ignored --stage --unmerged --exclude-standard " +
			"--exclude= --error-unmatch --full-name --eol"},
	{of: "git", names: "rev-parse", operands: "text...",
		flags: "-q --show-toplevel --show-prefix --show-cdup --git-dir --git-common-dir --absolute-git-dir " +
			"--is-inside-work-tree --is-shallow-repository --abbrev-ref=? --short=? --verify --quiet " +
			"--symbolic-full-name"},
	{of: "git",
		names: "ls-tree cat-file describe merge-base name-rev show-ref for-each-ref check-ignore check-attr " +
			"count-objects cherry version", operands: "text...",
		flags: "-rdtpslevaqH --name-only --long --tags --always --dirty=? --abbrev=? --exact-match --is-ancestor " +
			"--all --heads --count= --verbose --fork-point" + gitRefs},

	{of: "git", names: "add",
		flags:    "-AuvnNfp --all --update --verbose --dry-run --intent-to-add --force --patch --renormalize",
		operands: "read..."},
	{of: "git", names: "commit", operands: "look...",
		flags: "-aqsvno -m= -F=read -C= --all --message= --file=read --amend --no-edit --allow-empty " +
			"--signoff --quiet " +
			"--verbose --no-verify --no-gpg-sign --author= --date= --fixup= --squash= --reset-author --only " +
			"--dry-run --trailer="},
	{of: "git", names: "mv", flags: "-fkvn --force", operands: "inside..."},
	{of: "git", names: "rm", flags: "-rfqn --cached --force --quiet --ignore-unmatch"},
	{of: "git", names: "apply am",
		flags: "-3Rv -p= --check --stat --numstat --cached --index --reverse --reject --3way --verbose --recount " +
			"--whitespace= --ignore-whitespace --abort --continue --unsafe-paths!", operands: "read..."},
	{of: "git", names: "format-patch", flags: "-# -o=write --stdout --output-directory=write", operands: "text..."},
	{of: "git", names: "branch",
		flags: "-arvdmMtq -D! -f! -u= --all --remotes --verbose --delete --move --show-current --track " +
			"--set-upstream-to= --force!" + gitRefs, operands: "text..."},
	{of: "git", names: "tag", flags: "-ald -n=? -m= -f! --annotate --message= --delete" + gitRefs, operands: "text..."},
	{of: "git", names: "checkout switch",
		flags: "-qtf -b= -c= -B=no -C=no --quiet --track --no-track --detach --create= --ours --theirs --force " +
			"--discard-changes", operands: "text..."},
	{of: "git", names: "restore", flags: "-SWq -s= --staged --worktree --source= --ours --theirs --quiet",
		operands: "inside..."},
	{of: "git", names: "reset", flags: "-qN --soft --mixed --keep --quiet --hard --merge!", operands: "text..."},
	{of: "git", names: "clean", flags: "-ndfxXq -e= --dry-run --force --quiet --exclude=", operands: "inside..."},
	{of: "git", names: "stash",
		flags: "-ukqp -m= --include-untracked --keep-index --staged --index --quiet --patch --stat " +
			"--name-only --message=", operands: "text..."},
	{of: "git", names: "merge cherry-pick revert",
		flags:    "-nx -m= --no-ff --ff --ff-only --squash --no-commit --message= --no-stat" + gitSequence,
		operands: "text..."},
	{of: "git", names: "rebase",
		flags:    "-i --onto= --interactive --autosquash --autostash --root -x=command --exec=command" + gitSequence,
		operands: "text..."},
	{of: "git", names: "bisect", traits: inOrder},
	{of: "git", names: "init", flags: "-q -b= --quiet --initial-branch= --template=no", operands: "inside"},
	{of: "git", names: "worktree", flags: "-b= --detach --porcelain", operands: "text inside text"},
	{of: "git", names: "submodule", flags: "--init --recursive --quiet", operands: "text inside...", traits: inOrder},
	{of: "git", names: "config",
		flags: "-lz -f= --list --get --get-all --get-regexp --local --global --system --show-origin --bool --add " +
			"--unset --replace-all --file="},

	// Of GitHub's client, only what reads.
	{names: "gh", flags: "--version", operands: "subcommand", traits: inOrder},
	{of: "gh", names: "pr issue run repo release workflow label auth", operands: "subcommand", traits: inOrder},
	{of: "gh-pr gh-issue gh-run gh-release gh-workflow gh-label", names: "view list diff checks status watch",
		operands: "text",
		flags: "-c -L= -s= -l= -w= --comments --json= --limit= --state= --label= --author= --assignee= --search= " +
			"--branch= --base= --head= --workflow= --status= --name-only --log --log-failed --job= --watch " +
			"--exit-status -q=jq --jq=jq -R=repo --repo=repo"},
	{of: "gh-repo", names: "view list", operands: "repo", flags: "-L= --limit= --json= -q=jq --jq=jq"},
	{of: "gh-auth", names: "status"},
	// with no field, it is a GET
	{of: "gh", names: "api", operands: "text", flags: "-i --paginate --slurp --include -q=jq --jq=jq"},

	{of: "git", names: "remote", flags: "-v --verbose", operands: "text..."},
	{of: "git", names: "fetch pull ls-remote",
		flags: "-pqtvr --all --prune --tags --heads --quiet --rebase=? --no-rebase --ff-only --no-edit --autostash " +
			"--depth= --unshallow --upload-pack=command", operands: "text..."},
	{of: "git", names: "clone",
		flags: "-q -b= -c=no -u=command --depth= --branch= --quiet --recursive --upload-pack=command --config=no " +
			"--template=no", operands: "text inside"},
	{of: "git", names: "push",
		flags: "-ufdqvn --set-upstream --tags --all --force --force-with-lease=? --delete --mirror --dry-run " +
			"--no-verify --receive-pack=command --exec=command", operands: "text..."},
}
