package workspace

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
)

func newLargeRig(t *testing.T) *rig {
	script := fmt.Sprintf("put a 'one\n'; put gone; put kept 'content'; put .gitignore out; mkdir many; cd many; seq %d | xargs touch", minParkedEntries)
	return newRigIn(t, tempDir(t, fastFolder()), script)
}

func TestParkedCopyServesTheNextRunAndKeepsItsWork(t *testing.T) {
	r := newLargeRig(t)
	first := r.run("put a 'two\n'; rm gone; put new/Makefile all:; touch -d 2001-01-01 new/Makefile; put out/x built; ln -s /etc link")
	left, kept := snapshot(t, first.CopyDir()), inode(t, first.CopyDir(), "kept")
	shown := r.diff(first)
	r.diff(first).Release(t.Context())

	second := r.run("")
	equal(t, kept, inode(t, second.CopyDir(), "kept"))
	equal(t, snapshot(t, r.project), snapshot(t, second.CopyDir()))
	must(t, Remove(second.dir))
	prune(t, r.options.Cache, 0)

	r.wantChanges(first, "modified a", "deleted gone", "added link [link]", "added new/Makefile [build-script]", "ignored out/ 1")
	equal(t, shown.Digest(), r.diff(first).Digest())
	_, err := shown.Apply(t.Context(), Choice{Changes: shown.Files[:1]}, r.setting())
	must(t, err)
	equal(t, "two\n", read(t, r.project, "a"))

	must(t, first.Restore(t.Context()))
	equal(t, left, snapshot(t, first.CopyDir()))
	equal(t, "2001\n", r.sh(first.CopyDir(), "date -r new/Makefile +%Y"))
}

func TestResumeThatRevertsAllForgetsTheParkedWork(t *testing.T) {
	r := newLargeRig(t)
	w := r.run("put new")
	r.diff(w).Release(t.Context())
	must(t, w.Restore(t.Context()))
	prune(t, r.options.Cache, 0)
	r.sh(w.CopyDir(), "rm new")
	r.diff(w).Release(t.Context())
	equal(t, true, w.trees[0].released())
	r.wantChanges(w)
}

func TestCopyIsParkedOnlyIfCheapAndLossless(t *testing.T) {
	r := newLargeRig(t)
	r.options.Exclude = []string{filepath.Join(r.project, "private")}
	for _, script := range []string{
		"rm -r many", fmt.Sprint("truncate -s ", maxParkedSize+1, " huge"), "put new; put private",
		fmt.Sprintf("mkdir -p $(seq %d | sed s,.*,d/, | tr -d '\n')", maxDepth+1),
	} {
		w := r.run(script)
		r.diff(w).Release(t.Context())
		if w.trees[0].released() {
			t.Errorf("after %q the copy was given away", script)
		}
	}
}

func TestDamagedEndIsAnErrorAndNotAnEmptyDiff(t *testing.T) {
	r := newRig(t, "put a")
	w := r.run("put a changed")
	r.park(w)
	r.sh(w.dir, "truncate -s -1 0.end")
	if d, err := w.Diff(t.Context()); !errors.Is(err, errBadManifest) {
		t.Errorf("got %v, %v", d, err)
	}
}
