package review_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestDiffApplyAndUndoAsAScriptSeesThem(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "mkdir sub; echo old > sub/gone")
	inside(u, "sed -i s/^2$/two/ a; rm sub/gone; echo new > sub/new; echo all: > Makefile", "--name", "work")
	type listing struct {
		Files []struct {
			Path, Change string
			Flags        []string
		}
	}
	wantEqual(t, fmt.Sprint(parse[listing](t, u.Must("airlock", "diff", "--json")).Files),
		"[{Makefile added [build-script]} {a modified []} {sub/gone deleted []} {sub/new added []}]")
	u.Must("git", "apply", "--check", u.Write(u.Home+"/patch", u.Must("airlock", "diff")))

	for _, args := range [][]string{{"apply", "--file", "nothing"}, {"apply", "--file", ""}, {"apply", "--file", "../a"}, {"undo", "--file", "a"}, {"review"}} {
		out := u.Run("airlock", args...)
		wantEqual(t, out.Code, 125)
		wantText(t, out.Stderr, "hint: ")
	}
	wantEqual(t, u.Must("airlock", "apply", "--file", "sub/new"), "added    sub/new\n")
	sh(u, "sed -i s/^2$/mine/ a")
	out := u.Run("airlock", "apply")
	wantEqual(t, out.Code, 1)
	wantText(t, out.Stdout, "deleted  sub/gone", "held     Makefile", "conflict a  you have changed the same lines")
	wantText(t, u.Must("airlock", "gc", "--older-than", "0s"), "unapplied work")

	sh(u, "git checkout -q a")
	u.Must("airlock", "apply", "--flagged")
	wantText(t, u.Must("airlock", "gc", "--dry-run", "--older-than", "0s"), "all applied")
	u.Must("airlock", "undo", "--file", "sub")
	wantEqual(t, sh(u, "git status -s"), " M a\n?? Makefile\n")
	u.Must("airlock", "undo")
	wantEqual(t, sh(u, "git status -s"), "")

	receipts := u.Must("airlock", "receipts", "--json")
	wantEqual(t, [2]int{strings.Count(receipts, `"kind":"apply"`), strings.Count(receipts, `"kind":"undo"`)}, [2]int{3, 2})
	u.Must("airlock", "verify-chain")
}

func TestLockedFilesAreAppliedAndUndoneByAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	const modes = "find . -mindepth 1 -printf '%p %m %s\n' -type d -perm 0 -prune 2>&1 | sed 's/ [0-9]*$//' | sort"
	u := testenv.NewUser(t)
	sh(u, "mkdir ro; echo old > ro/f; chmod 444 ro/f; chmod 555 ro")
	before := sh(u, modes)
	inside(u, "chmod u+w ro ro/f; echo new > ro/f; chmod u-w ro ro/f; mkdir -p shut/in; echo x > shut/in/f; chmod 0 shut/in/f shut/in shut")
	u.Must("airlock", "apply")
	wantEqual(t, sh(u, modes+"; cat ro/f"), "./ro 555\n./ro/f 444\n./shut 0\nnew\n")
	u.Must("airlock", "undo")
	wantEqual(t, sh(u, modes+"; cat ro/f"), before+"old\n")
}

func TestRunsAppliedAtOnceAreAllMerged(t *testing.T) {
	t.Parallel()
	u := withRepository(testenv.NewUser(t), "seq 1000 | xargs touch")
	lines := []string{"3", "8", "13", "18"}
	for _, line := range lines {
		inside(u, "sed -i '"+line+"s/$/ edited/' a", "--name", "line"+line)
	}
	u.Must("airlock", "resume", "line3", "--", "grep", "-c", "3 edited", "a")
	for verb, want := range []string{"4\n", "0\n"} {
		var all sync.WaitGroup
		for _, line := range lines {
			all.Go(func() { wantEqual(t, u.Run("airlock", []string{"apply", "undo"}[verb], "line"+line).Code, 0) })
		}
		all.Wait()
		wantEqual(t, u.Run("grep", "-c", "edited", "a").Stdout, want)
	}
}
