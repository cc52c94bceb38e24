package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/workspace/gitfile"
	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

// A filler makes a tree's copy equal to the user's folder. It starts from the
// manifest of an earlier run, whose nodes it reuses, and perhaps from its copy.
type filler struct {
	*walker
	tree     *tree
	out      *copyWriter
	pack     *store.Writer
	meter    *meter
	leaveOut func(name string, isFolder bool) bool
	rewrite  map[string]func([]byte) []byte
	// rewritten holds the new content of live nodes that are not copied as they are.
	rewritten map[*node][]byte
	masker    *masker // nil outside a project

	began       time.Time
	trustSource bool
	trustCopy   bool
	// learned says that the cache's manifest is out of date.
	learned atomic.Bool
}

// newFiller returns what reads a tree's source. Without a pack, it stores and
// copies nothing, and leaves each file that has changed as a live node.
func (w *Workspace) newFiller(ctx context.Context, t *tree, meter *meter) *filler {
	f := &filler{
		walker: newWalker(ctx), tree: t, meter: meter, began: time.Now(), rewrite: w.options.Rewrite,
		rewritten:   map[*node][]byte{},
		trustSource: trustIn(string(t.Source)) >= trustUser,
		trustCopy:   trustIn(t.dir) == trustAlways,
	}
	if t.Role == roleProject {
		f.leaveOut, f.masker = w.options.LeaveOut, newMasker(ctx, string(t.Source))
	}
	return f
}

// fill makes a plain copy.
func (w *Workspace) fill(ctx context.Context, t *tree, meter *meter) ([]Skip, error) {
	blobs := store.At(t.dir)
	defer blobs.Close()
	f := w.newFiller(ctx, t, meter)
	f.out, f.pack = newCopyWriter(blobs), blobs.NewWriter()
	t.base = cmp.Or(t.base, new(node))
	skipped, err := f.finish(f.top(t.base))
	t.start, t.learned = t.base, f.learned.Load()
	return skipped, errors.Join(err, f.pack.Close())
}

// seal stores the manifest of a tree that has been filled.
func (t *tree) seal() error {
	if err := writeManifest(t.manifestPath(), t.base); err != nil {
		return err
	}
	if t.learned {
		t.giveToCache(false)
	}
	return nil
}

// note adds a name to one of the tree's lists.
func (f *filler) note(list *[]rawPath, name string) {
	f.tree.mu.Lock()
	defer f.tree.mu.Unlock()
	if i, found := slices.BinarySearch(*list, rawPath(name)); !found {
		*list = slices.Insert(*list, i, rawPath(name))
	}
}

func (f *filler) top(n *node) error {
	n.Shape = shapeFolder | 0o700
	src, err := openTop(string(f.tree.Source), false)
	if f.tree.Role == roleExtra && isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	info, err := src.Lstat(".")
	if err != nil {
		src.Close()
		return err
	}
	if f.tree.Role != roleExtra {
		n.Shape |= shapeOf(info)
	}
	if f.pack == nil {
		return f.folder(src, nil, n, "", 0, false)
	}
	dst, err := openTop(f.tree.copyPath(), true)
	if err != nil {
		src.Close()
		return err
	}
	return f.folder(src, dst, n, "", 0, f.tree.reused)
}

// folder fills dst from src, and closes both. used says that dst is not new.
func (f *filler) folder(src, dst *folder, n *node, name string, depth int, used bool) error {
	defer src.Close()
	if dst != nil {
		defer dst.Close()
	}
	bases, err := f.list(src, name)
	if err != nil {
		return err
	}
	var leftovers []string
	if used {
		if leftovers, err = f.out.reuseFolder(dst); err != nil {
			return err
		}
	}
	children := make([]*node, 0, len(bases))
	for _, base := range bases {
		if err := f.stopped(); err != nil {
			return err
		}
		child := n.child(base)
		if child == nil {
			child = &node{base: base}
		}
		var old fs.FileInfo
		if _, found := slices.BinarySearch(leftovers, base); found {
			if old, err = dst.Lstat(base); err != nil {
				return err
			}
		}
		copied, err := f.entry(src, dst, child, old, join(name, base), depth)
		if err != nil {
			return err
		}
		if copied {
			children = append(children, child)
		}
	}
	if n.children = children; dst == nil {
		return nil
	}
	for _, base := range leftovers {
		if n.child(base) == nil {
			if err := removeEntry(dst, base); err != nil {
				return err
			}
		}
	}
	return f.out.finishFolder(dst, n.Shape)
}

// list returns the entries of a folder that are to be copied.
func (f *filler) list(src *folder, name string) ([]string, error) {
	bases, err := src.names()
	if len(f.tree.Excluded) > 0 || f.tree.Role == roleExtra {
		bases = slices.DeleteFunc(bases, func(base string) bool { return !f.tree.covers(join(name, base)) })
	}
	return bases, err
}

// entry copies one entry of src, over old if that is there, and reports
// whether it is now in the copy.
func (f *filler) entry(src, dst *folder, n *node, old fs.FileInfo, name string, depth int) (bool, error) {
	info, err := src.Lstat(n.base)
	if err == nil && shapeOf(info).isLink() && f.tree.leadsToChoice(name) {
		if src, info, err = followChoice(filepath.Join(string(f.tree.Source), name)); err == nil {
			defer src.Close()
		}
	}
	switch {
	case err != nil:
		return false, f.unreadable(name, err)
	case shapeOf(info) == absent:
		return false, nil
	case f.leaveOut != nil && !f.isInGit(name) && f.leaveOut(name, info.IsDir()):
		f.note(&f.tree.LeftOut, name)
		return false, nil
	case info.IsDir():
		return f.subfolder(src, dst, n, info, old, name, depth+1)
	}
	return f.file(src, dst, n, info, old, name)
}

// followChoice opens what a link of the user's points to. People keep their
// agents' instructions in a dotfiles repository, and link to them.
func followChoice(link string) (*folder, fs.FileInfo, error) {
	target, err := filepath.EvalSymlinks(link)
	if err != nil {
		return nil, nil, err
	}
	info, err := os.Lstat(target)
	if err != nil {
		return nil, nil, err
	}
	dir, err := openTop(filepath.Dir(target), false)
	return dir, info, err
}

// unreadable reports a file of the user's that cannot be read. It returns err
// if that is no fault of the one file.
func (f *filler) unreadable(name string, err error) error {
	switch {
	case isGone(err):
	case errors.Is(err, fs.ErrPermission), errors.Is(err, errReplaced), errors.Is(err, errTooLarge),
		errors.Is(err, syscall.ELOOP):
		f.skip(f.tree.display(name), reason(err))
	default:
		return fmt.Errorf("%q: %w", name, err)
	}
	return nil
}

func (f *filler) subfolder(src, dst *folder, n *node, info, old fs.FileInfo, name string, depth int) (bool, error) {
	if depth > maxDepth {
		f.skip(f.tree.display(name), tooDeep())
		return false, nil
	}
	from, err := src.enter(info)
	if err != nil {
		return false, f.unreadable(name, err)
	}
	if !n.Shape.isFolder() {
		*n = node{base: n.base}
	}
	n.Shape = shapeOf(info)
	if dst == nil {
		f.do(func() error { return f.folder(from, nil, n, name, depth, false) })
		return true, nil
	}
	to, used, err := f.out.folder(dst, n.base, old, f.tree.Copy != "")
	if err != nil {
		from.Close()
		return false, err
	}
	f.do(func() error { return f.folder(from, to, n, name, depth, used) })
	return true, nil
}

func tooDeep() string { return fmt.Sprintf("it lies more than %d folders deep", maxDepth) }

func (f *filler) file(src, dst *folder, n *node, info, old fs.FileInfo, name string) (bool, error) {
	was, wasModified := n.entry, n.modified
	n.Shape, n.modified, n.children = shapeOf(info), info.ModTime().UnixNano(), nil
	n.seen = stampOf(info)
	isNew := !f.trustSource || !n.source.matches(info) || was.Shape != n.Shape || wasModified != n.modified
	if rewrite := f.rewriter(src, info, name, isNew); rewrite != nil || isNew {
		save := f.save
		if dst == nil {
			save = func(*folder, fs.FileInfo, func([]byte) []byte, store.Blob) (store.Blob, error) {
				return f.compare(src, info, n, rewrite, was, wasModified)
			}
		}
		blob, err := save(src, info, rewrite, was.Blob)
		if err != nil {
			return false, f.unreadable(name, err)
		}
		source := settledStamp(info, f.began)
		if rewrite != nil { // another run may want it as it is
			source, n.seen = stamp{}, stamp{}
		}
		if blob != was.Blob || dst == nil && f.trustSource && source != n.source {
			f.learned.Store(true)
		}
		n.Blob, n.source = blob, source
	}
	if dst == nil {
		return true, nil
	}
	f.meter.count(n.Blob.Size)
	if old != nil {
		if was.equal(n.entry) && f.stillGood(dst, n, old) {
			n.copied = stampOf(old)
			return true, nil
		}
		if err := removeEntry(dst, n.base); err != nil {
			return false, err
		}
	}
	return true, f.out.file(dst, n)
}

// compare returns the blob of an earlier version if the user's file still is
// that version, and else a live one.
func (f *filler) compare(
	src *folder, info fs.FileInfo, n *node, rewrite func([]byte) []byte, was entry, modified int64,
) (store.Blob, error) {
	same := was.Shape == n.Shape && modified == n.modified
	if rewrite == nil {
		if same && was.Blob.Size == info.Size() {
			if digest, err := src.digest(info); err != nil || digest == was.Blob.Digest {
				return was.Blob, err
			}
		}
		return store.Blob{Size: info.Size()}, nil
	}
	data, err := src.read(info)
	if data = rewrite(data); err != nil || same && sha256.Sum256(data) == was.Blob.Digest {
		return was.Blob, err
	}
	f.tree.mu.Lock()
	defer f.tree.mu.Unlock()
	f.rewritten[n] = data
	return store.Blob{Size: int64(len(data))}, nil
}

func (f *filler) isInGit(name string) bool {
	_, isGit := f.tree.gitName(name)
	return isGit
}

// rewriter returns what takes the secrets out of a file, or nil if it has none.
// A file that has one gets no stamp, so one that is not new needs no second look.
func (f *filler) rewriter(src *folder, info fs.FileInfo, name string, isNew bool) func([]byte) []byte {
	if !info.Mode().IsRegular() {
		return nil
	}
	var rewrite func([]byte) []byte
	if len(f.rewrite) > 0 {
		if rewrite = f.rewrite[string(f.tree.Source)+"/"+name]; rewrite != nil {
			f.note(&f.tree.Rewritten, name)
		}
	}
	if inGit, ok := f.tree.gitName(name); ok && rewrite == nil {
		return gitfile.Scrubber(inGit)
	} else if ok || f.masker == nil || !isNew {
		return rewrite
	}
	var data []byte
	read := func() []byte {
		if data == nil {
			data, _ = src.read(info) // the copy will say so
		}
		return data
	}
	text := func() string { return string(textfile.Clean(read())) }
	if !hasSecrets(name, info.Size(), text) || sensitive.InProject(name) == nil && f.masker.isCommitted(name, read()) {
		return rewrite
	}
	return func(data []byte) []byte {
		if rewrite != nil {
			data = rewrite(data)
		}
		if !f.tree.Masks || f.masker.isCommitted(name, data) {
			return data
		}
		masked := f.masker.mask(name, data)
		if !bytes.Equal(masked, data) {
			f.note(&f.tree.Masked, name)
		}
		return masked
	}
}

func (f *filler) save(
	src *folder, info fs.FileInfo, rewrite func([]byte) []byte, known store.Blob,
) (store.Blob, error) {
	if rewrite == nil {
		return src.save(info, f.pack, known)
	}
	data, err := src.read(info)
	if err != nil {
		return store.Blob{}, err
	}
	return f.pack.Add(rewrite(data), known)
}

// settledStamp returns a file's stamp, unless it changed so lately that it
// could change again within the same tick of the file system's clock.
func settledStamp(info fs.FileInfo, now time.Time) stamp {
	s := stampOf(info)
	tick := 20 * time.Millisecond // two of the kernel's longest
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // a file system that keeps no fractions
	}
	if s.changed > now.Add(-tick).UnixNano() {
		return stamp{}
	}
	return s
}

// stillGood reports whether a file of an earlier run's copy is what n describes.
func (f *filler) stillGood(dst *folder, n *node, old fs.FileInfo) bool {
	if fullShapeOf(old) != n.Shape || old.Size() != n.Blob.Size ||
		n.Shape.isFile() && old.ModTime().UnixNano() != n.modified {
		return false
	}
	if f.trustCopy && n.copied.matches(old) {
		return true
	}
	return isPlainCopy(dst, old, n.Blob.Digest)
}
