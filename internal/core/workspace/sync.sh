# Takes a pack on standard input. It leaves the work tree alone, since the files are merged one by one.
#
#   $1  the branch to switch to, or nothing
#   $2  the user's commit, or nothing if that has not moved
#   $3  "adopt" if the run has no commits that the user lacks
#   $4  input for git update-ref
#   $5  the user's commit at the start or at the last sync

conflict() {
	echo "your commits and the run's cannot be joined without a conflict" >&2
	exit 1
}

# replay FROM TO ONTO prints ONTO with the commits between FROM and TO made again on top of it.
replay() (
	GIT_INDEX_FILE=$(mktemp -u) tip=$3
	export GIT_INDEX_FILE
	trap 'rm -f "$GIT_INDEX_FILE"' EXIT
	g read-tree "$tip" || exit
	for commit in $(g rev-list --reverse --topo-order --no-merges "$2" "^$1" "^$3"); do
		g diff-tree -p --binary --root --no-commit-id "$commit" | g apply --cached --3way --allow-empty -q >&2 || exit
		tip=$(g show -s --format=%B "$commit" |
			GIT_AUTHOR_NAME=$(g show -s --format=%an "$commit") GIT_AUTHOR_EMAIL=$(g show -s --format=%ae "$commit") \
				GIT_AUTHOR_DATE=$(g show -s --format=%aI "$commit") g commit-tree --no-gpg-sign -p "$tip" "$(g write-tree)") || exit
	done
	echo "$tip"
)

git index-pack --stdin >/dev/null || exit
lock=$(g rev-parse --git-path index.lock)
for _ in 1 2 3 4 5 6 7 8 9 10; do [ ! -e "$lock" ] || sleep 0.2; done
[ ! -e "$lock" ] || { echo "git is at work in the run, and holds index.lock" >&2 && exit 1; }

old=$(g rev-parse -q --verify HEAD)
if [ -z "$2" ]; then
	new=$old
elif [ -n "$3" ] || [ -z "$old" ]; then
	new=$2
elif [ -n "$5" ] && ! g merge-base --is-ancestor "$5" "$2"; then # the user has rewritten their history
	new=$(replay "$5" "$old" "$2" 2>/dev/null) || conflict
elif g merge-base --is-ancestor "$2" "$old"; then
	new=$old
elif g merge-base --is-ancestor "$old" "$2"; then
	new=$2
else
	tree=$(g merge-tree --write-tree --no-messages "$old" "$2") || conflict
	new=$(g commit-tree --no-gpg-sign -p "$old" -p "$2" -m 'Merge the commits that were made outside the run' "$tree") || exit
fi

# The index goes first: with HEAD moved and the index not, the next commit would revert the user's.
[ "$old" = "$new" ] || g read-tree -m -i "$old" "$new" 2>/dev/null || g read-tree "$new" || exit
printf %s "$4" | g update-ref --no-deref --stdin || exit
[ -z "$1" ] || g symbolic-ref HEAD "$1" || exit
[ -z "$new" ] || g update-ref -m 'airlock: sync' HEAD "$new" || exit
g update-index -q --refresh || true
