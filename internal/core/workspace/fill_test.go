package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/testenv"
)

const mixedTree = `put a.txt 'one\n'; put src/deep/b.go 'two\n'; put empty ''; put run.sh '#!/bin/sh\n'; chmod 755 run.sh
	put shared; chmod 666 shared; mkdir hollow; ln -s a.txt link; ln -s /nowhere dangling; put 'sp ace/tab	name'
	head -c 300000 /dev/urandom > large; put locked/in; chmod 555 locked`

func inode(t testing.TB, path ...string) uint64 {
	t.Helper()
	info, err := os.Lstat(filepath.Join(path...))
	must(t, err)
	return stampOf(info).inode
}

func TestCopyEqualsProject(t *testing.T) {
	r := newRig(t, mixedTree+"; touch -d 2001-01-01 a.txt")
	want := snapshot(t, r.project)
	r.sh(r.project, "mkfifo pipe")
	w := r.run("")
	equal(t, want, snapshot(t, w.CopyDir()))
	r.wantChanges(w)

	info, err := os.Stat(filepath.Join(w.CopyDir(), "a.txt"))
	must(t, err)
	uid, _ := sandbox.Owner()
	equal(t, 2001, info.ModTime().Year())
	equal(t, uid, int(info.Sys().(*syscall.Stat_t).Uid))
	equal(t, []sandbox.Mount{{Source: w.CopyDir(), Target: r.project, Access: sandbox.Writable}}, w.Mounts())
}

func TestSparseFileStaysSparse(t *testing.T) {
	r := newRig(t, "put holes start; truncate -s 20M holes")
	w := r.run("cmp holes " + filepath.Join(r.project, "holes"))
	info, err := os.Stat(filepath.Join(w.CopyDir(), "holes"))
	must(t, err)
	if used := info.Sys().(*syscall.Stat_t).Blocks * 512; used > 1<<20 {
		t.Errorf("the copy takes %d bytes", used)
	}
}

func TestExcludedPathsAreNeverCopiedOrShown(t *testing.T) {
	r := newRig(t, "put a; put private/key; put dir/secret; put dir/other")
	r.state = filepath.Join(r.project, ".state")
	r.options = Options{Exclude: []string{r.state, filepath.Join(r.project, "private"), filepath.Join(r.project, "dir/secret")}}
	w := r.run("test ! -e .state -a ! -e private -a ! -e dir/secret -a -e dir/other")
	r.wantChanges(w)
	r.sh(w.CopyDir(), "put .state/key; put private/key changed; put dir/secret")
	r.wantChanges(w)
}

func TestSecondRunReusesAnUnchangedCopy(t *testing.T) {
	r := newRig(t, mixedTree)
	first := r.run("")
	kept := inode(t, first.CopyDir(), "large")
	r.diff(first).Release(t.Context())
	r.wantChanges(first)

	// The user's edit keeps the size and the modification time.
	r.sh(r.project, `cp -p a.txt ../time; put a.txt 'ONE\n'; touch -r ../time a.txt
		rm -r src empty; put src; put empty/now; chmod 700 run.sh; ln -sfn src link; chmod 755 locked; put locked/more; chmod 500 locked`)
	second := r.run("")
	equal(t, snapshot(t, r.project), snapshot(t, second.CopyDir()))
	equal(t, kept, inode(t, second.CopyDir(), "large"))
	r.wantChanges(second)

	// The first run can still go on from its own start.
	must(t, first.Restore(t.Context()))
	equal(t, "one\n", read(t, first.CopyDir(), "a.txt"))
	r.sh(first.CopyDir(), "put a.txt 'two\n'")
	r.wantChanges(first, "modified a.txt")
}

func TestChangedCopyIsNotReleased(t *testing.T) {
	r := newRig(t, "put a; put .gitignore out; git init -q; git add .; git commit -qm one")
	for _, script := range []string{"put a changed", "put out", "put .git/refs/notes/x"} {
		w := r.run(script)
		r.diff(w).Release(t.Context())
		if w.trees[0].released() {
			t.Errorf("after %q the copy was given away", script)
		}
	}
}

func TestNothingInvisiblePassesToTheNextRun(t *testing.T) {
	r := newRig(t, "put dir/a same; put dir/b same; touch -r dir/a dir/b; put c; put d")
	first := r.run("ln -f dir/a dir/b; mkfifo dir/pipe; chmod u+s c; chmod g+s dir; touch -d 2001-01-01 d")
	for _, name := range []string{".", "dir", "d"} {
		if err := unix.Setxattr(filepath.Join(first.CopyDir(), name), "user.note", []byte("x"), 0); err != nil {
			testenv.Missing(t, "extended attributes: %v", err)
		}
	}
	r.wantChanges(first)
	r.diff(first).Release(t.Context())
	second := r.run("")
	equal(t, true, second.trees[0].reused)
	equal(t, snapshot(t, r.project), snapshot(t, second.CopyDir()))
	if inode(t, second.CopyDir(), "dir/a") == inode(t, second.CopyDir(), "dir/b") {
		t.Error("two files are still one")
	}
	for _, name := range []string{".", "dir", "d"} {
		if _, err := unix.Getxattr(filepath.Join(second.CopyDir(), name), "user.note", nil); err == nil {
			t.Errorf("%s kept its attribute", name)
		}
	}
}

func TestEditInTheSameTickIsSeen(t *testing.T) {
	r := newRig(t, "")
	for i := range 30 {
		content := fmt.Sprintf("%03d", i)
		must(t, os.WriteFile(filepath.Join(r.project, "f"), []byte(content), 0o644))
		must(t, os.Chtimes(filepath.Join(r.project, "f"), time.Time{}, time.Unix(1, 0)))
		w := r.run("")
		equal(t, content, read(t, w.CopyDir(), "f"))
		must(t, os.WriteFile(filepath.Join(w.CopyDir(), "f"), []byte("xxx"), 0o644))
		r.wantChanges(w, "modified f")
	}
}

func TestLateStampsAreNotTrusted(t *testing.T) {
	r := newRig(t, "put f")
	info, err := os.Lstat(filepath.Join(r.project, "f"))
	must(t, err)
	changed := time.Unix(0, stampOf(info).changed)
	equal(t, false, settledStamp(info, changed.Add(time.Millisecond)).matches(info))
	equal(t, true, settledStamp(info, changed.Add(time.Minute)).matches(info))

	future := &node{base: "f", entry: entry{Shape: shapeFile}, copied: stamp{1, time.Now().Add(time.Hour).UnixNano()}}
	must(t, writeManifest(filepath.Join(r.project, "manifest"), &node{entry: entry{Shape: shapeFolder}, children: []*node{future}}))
	equal(t, true, future.copied.changed == 0)
}

func TestRunsAtOnceAndAfterPruning(t *testing.T) {
	r := newRig(t, mixedTree)
	r.diff(r.run("")).Release(t.Context())
	want := snapshot(t, r.project)
	var runs sync.WaitGroup
	all, errs := make([]*Workspace, 8), make([]error, 8)
	for i := range all {
		runs.Go(func() {
			all[i], errs[i] = Create(t.Context(), filepath.Join(r.state, fmt.Sprint("twin", i)), Project{Root: r.project}, r.options)
			_, pruned := Prune(r.options.Cache, 0, false)
			errs[i] = errors.Join(errs[i], pruned)
		})
	}
	runs.Wait()
	must(t, errors.Join(errs...))
	for i, w := range all {
		equal(t, want, snapshot(t, w.CopyDir()))
		fork, err := w.Fork(t.Context(), filepath.Join(r.state, fmt.Sprint("fork", i)))
		must(t, err)
		equal(t, want, snapshot(t, fork.CopyDir()))
	}
}

func TestPruneKeepsWhatIsInUse(t *testing.T) {
	r := newRig(t, "put a")
	r.diff(r.run("")).Release(t.Context())
	slot := cacheSlot(r.options.Cache, r.project)
	prune(t, r.options.Cache, time.Hour)
	equal(t, true, exists(slot))
	must(t, os.Chtimes(slot, time.Time{}, time.Now().Add(-2*time.Hour)))
	prune(t, r.options.Cache, time.Hour)
	equal(t, false, exists(slot))
}

func TestPacksStayFew(t *testing.T) {
	r := newRig(t, "")
	for i := range 3 * maxPacks {
		must(t, os.WriteFile(filepath.Join(r.project, fmt.Sprint(i)), []byte(fmt.Sprint("content ", i)), 0o644))
		w := r.run("")
		equal(t, snapshot(t, r.project), snapshot(t, w.CopyDir()))
		if packs, _ := filepath.Glob(filepath.Join(w.dir, "*.pack")); len(packs) > maxPacks {
			t.Fatalf("run %d has %d packs", i, len(packs))
		}
		r.diff(w).Release(t.Context())
	}
}

func TestDamagedCacheCostsOnlyTime(t *testing.T) {
	for _, damage := range []string{"rm " + slotManifest + "; put " + slotManifest + " junk", "rm *.pack", "put spare/a.txt 'ONE\n'; put spare/extra"} {
		r := newRig(t, mixedTree)
		r.diff(r.run("")).Release(t.Context())
		r.sh(cacheSlot(r.options.Cache, r.project), damage)
		equal(t, snapshot(t, r.project), snapshot(t, r.run("").CopyDir()))
	}
}

func TestForkAndDigestFreezeTheStart(t *testing.T) {
	r := newRig(t, mixedTree)
	want := snapshot(t, r.project)
	w := r.run("put a.txt inside")
	r.sh(r.project, "put a.txt outside")
	fork, err := w.Fork(t.Context(), filepath.Join(r.state, "fork"))
	must(t, err)
	equal(t, want, snapshot(t, fork.CopyDir()))
	r.wantChanges(fork)

	var digests []string
	for _, each := range []*Workspace{w, fork, r.run("")} {
		digest, err := each.Digest()
		must(t, err)
		digests = append(digests, digest)
	}
	if digests[0] != digests[1] || digests[0] == digests[2] {
		t.Errorf("digests of the start, its fork and an edited project: %q", digests)
	}
}

func TestGitCredentialsStayOutside(t *testing.T) {
	r := newRig(t, `git init -q; git remote add origin https://me:SECRET1@example.invalid/r.git
		git config http.https://example.invalid/.extraheader 'AUTHORIZATION: basic SECRET2'
		git config url.https://SECRET3@example.invalid/.insteadOf gh:; put .git/modules/m/config '[remote "o"]\nurl = https://SECRET4@h.invalid/\n'`)
	w := r.run("")
	if out := r.sh(w.dir, "grep -ra SECRET . || true"); out != "" {
		t.Errorf("the workspace holds %s", out)
	}
	equal(t, "https://example.invalid/r.git\n", r.sh(w.CopyDir(), "git config -f .git/config remote.origin.url"))
	r.wantChanges(w)
}

func TestCancelledCopyCannotBeOpened(t *testing.T) {
	r := newRig(t, mixedTree)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Create(ctx, r.state, Project{Root: r.project}, Options{})
	equal(t, true, errors.Is(err, context.Canceled))
	_, err = Open(r.state)
	equal(t, true, errors.Is(err, ErrIncomplete))
}

func TestProgressIsReported(t *testing.T) {
	reports := make(chan Progress, 1)
	m := startMeter(func(p Progress) {
		select {
		case reports <- p:
		default:
		}
	})
	defer m.stop()
	m.count(5)
	<-reports // it may be older than the count
	<-reports
	equal(t, Progress{1, 5}, <-reports)
}

func TestVeryDeepAndLockedFoldersAreRemoved(t *testing.T) {
	r := newRig(t, "put a")
	w := r.run("put locked/in/f; chmod 0 locked/in/f locked/in locked")
	dir, err := os.OpenRoot(w.CopyDir())
	must(t, err)
	for range 2100 { // beyond PATH_MAX
		must(t, dir.Mkdir("d", 0o700))
		next, err := dir.OpenRoot("d")
		must(t, errors.Join(err, dir.Close()))
		dir = next
	}
	must(t, dir.Close())
	d := r.diff(w)
	if len(d.Skipped) != 1 || !strings.Contains(d.Skipped[0].Reason, "folders deep") || !d.Unapplied() {
		t.Errorf("skipped: %v", d.Skipped)
	}
	must(t, Remove(w.dir))
	equal(t, false, exists(w.dir))
	must(t, Remove(w.dir))
}
