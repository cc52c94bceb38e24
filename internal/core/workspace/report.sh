# Functions that ask git about the repository that GIT_DIR names. Each line of
# their output starts with a word that says what it is.

g() {
	git --no-replace-objects -c core.fsmonitor=false -c core.hooksPath=/dev/null -c core.quotePath=true \
		-c core.splitIndex=false -c log.showSignature=false -c color.ui=false "$@"
}

# label WORD COMMAND... puts WORD before each line that COMMAND prints.
label() {
	word=$1
	shift
	"$@" >/tmp/lines || exit
	sed "s/^/$word /" /tmp/lines
}

refs() {
	g for-each-ref --format='ref %(objectname) %(refname) %(symref)' || exit
	tip=$(g rev-parse -q --verify HEAD)
	printf 'head %s\ntip %s\n' "$(g symbolic-ref -q HEAD)" "$tip"
	! g rev-parse -q --verify refs/stash >/dev/null || g log -g --format='stash %H %gs' refs/stash --
}

# describe prints the commits whose names it reads, each with the files that it changes.
describe() {
	g diff-tree --stdin -r -c --root --always --no-renames --no-abbrev --format='commit %H %P%nsubject %s'
}

# staged makes a commit of the index, the same one each time, and writes only to /tmp.
staged() {
	mkdir -p /tmp/objects
	export GIT_OBJECT_DIRECTORY=/tmp/objects GIT_ALTERNATE_OBJECT_DIRECTORIES="$OBJECTS" GIT_INDEX_FILE=/tmp/index
	export GIT_AUTHOR_NAME=Airlock GIT_AUTHOR_EMAIL=sandbox@airlock.invalid GIT_AUTHOR_DATE='@1000000000 +0000'
	export GIT_COMMITTER_NAME=Airlock GIT_COMMITTER_EMAIL="$GIT_AUTHOR_EMAIL" GIT_COMMITTER_DATE="$GIT_AUTHOR_DATE"
	tip=$(g rev-parse -q --verify HEAD)
	cp "$GIT_DIR/index" /tmp/index && tree=$(g write-tree) &&
		g commit-tree --no-gpg-sign -m 'What the run had staged' ${tip:+-p "$tip"} "$tree"
}

# report WORK GIT_DIR OBJECTS START KNOWN ADDED tells all about one work tree.
# START is the commit that it began with, and the file KNOWN lists the project's tips.
report() (
	export GIT_WORK_TREE="$1" GIT_DIR="$2" OBJECTS="$3"
	cd "$1" 2>/dev/null || { cd /tmp && GIT_WORK_TREE=/tmp; }
	refs || exit
	g rev-list --ignore-missing --all --stdin --not --remotes <"$5" >/tmp/commits || exit
	describe </tmp/commits || exit
	empty=$(g hash-object -t tree /dev/null)
	label staged g diff-index --cached --no-renames --no-abbrev --diff-filter=AMT "${tip:-$empty}" --
	[ ! -s /tmp/lines ] || echo "index $(staged)"
	label tracked g diff-index --cached --no-renames --name-only --diff-filter=A \
		"$(g rev-parse -q --verify "${4:-$empty}^{tree}" || echo "$empty")" --
	[ ! -e "$GIT_DIR/info/sparse-checkout" ] || g ls-files -t | sed -n 's/^S /sparse /p'
	[ -z "$6" ] || label dirty g ls-files --others --modified --directory
)

# pack OBJECTS [GIT_DIR]... writes what it is asked for on standard input, and
# first makes again the commits of those git folders' indexes.
pack() {
	OBJECTS=$1
	shift
	for index; do
		(GIT_DIR=$index staged >/dev/null) || exit
		export GIT_ALTERNATE_OBJECT_DIRECTORIES=/tmp/objects
	done
	g rev-list --objects --missing=allow-promisor --ignore-missing --stdin >/tmp/wanted || exit
	g pack-objects -q --stdout --delta-base-offset </tmp/wanted
}
