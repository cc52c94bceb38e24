package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/airlock/airlock/internal/core/sandbox/wire"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// Release frees what the run no longer needs once its sandbox is gone. A plain
// copy that is unchanged or worth parking goes to the cache, so that the next run
// of the project need not copy it. No sandbox may have had the copies since the
// Diff was made. A released workspace can be compared and applied as before, and
// needs [Workspace.Restore] before another sandbox can use it or
// [Workspace.CopyDir] is read.
func (d *Diff) Release(ctx context.Context) {
	for _, t := range d.workspace.trees {
		if t.Overlay {
			_ = Remove(t.copyPath() + wire.WorkSuffix) // or else Restore does
		}
		if t.Cache == "" || t.Overlay || t.released() {
			continue
		}
		// After any failure the run simply keeps its copy.
		found := d.found[t]
		if !d.touched[t] && t.start == t.base && t.forgetEnd() == nil ||
			!found.partial && t.worthParking(found.changes) && !t.hasNewLinks(found.changes) && t.park(ctx) == nil {
			if len(t.Layers) == 0 {
				t.giveToCache(true)
			}
			_ = d.workspace.drop(t.copyPath()) // unless the cache has taken it
		}
	}
}

// drop removes a folder of the workspace so that no part of it is ever seen under its name.
func (w *Workspace) drop(path string) error {
	trash := w.temporary()
	if err := os.Rename(path, trash); err != nil {
		return err
	}
	return Remove(trash)
}

// Restore makes the copies ready for another sandbox, after [Diff.Release] or a fork.
func (w *Workspace) Restore(ctx context.Context) error {
	for _, t := range w.trees {
		if err := w.restore(ctx, t); err != nil {
			return fmt.Errorf("cannot restore the copy of %q: %w", t.Source, withSpaceHint(err))
		}
	}
	return nil
}

// Flatten turns overlays into plain copies, for a sandbox that cannot work on one.
func (w *Workspace) Flatten(ctx context.Context) error {
	for _, t := range w.trees {
		if !t.Overlay {
			continue
		}
		if !t.released() {
			found, err := t.scan(ctx)
			if err == nil && found.partial {
				err = clash("it holds more than can be compared")
			}
			if err = firstError(err, t.park(ctx)); err == nil {
				err = w.drop(t.copyPath())
			}
			if err != nil {
				return fmt.Errorf("cannot make a plain copy of %q: %w", t.Source, err)
			}
		}
		t.Overlay = false
		if err := w.writeRecord(); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) released() bool {
	_, err := os.Lstat(t.copyPath())
	return isGone(err)
}

// Fork makes a workspace in dir, which is absent or empty, that holds what w
// held at its start, whatever has happened to the project or to w's copy since.
// Extra files are left out.
func (w *Workspace) Fork(ctx context.Context, dir string) (*Workspace, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	fork := &Workspace{Root: w.Root, dir: dir}
	for _, t := range w.trees {
		if !t.isOriginal() {
			continue
		}
		twin := &tree{Role: t.Role, Source: t.Source, Target: t.Target, Excluded: t.Excluded, LeftOut: t.LeftOut}
		fork.add(twin)
		if err := twin.forkFrom(ctx, t); err != nil {
			return nil, fmt.Errorf("cannot copy %q: %w", t.Source, withSpaceHint(err))
		}
	}
	return fork, fork.writeRecord()
}

func (t *tree) forkFrom(ctx context.Context, origin *tree) (err error) {
	if t.base, _, err = readManifest(origin.manifestPath()); err != nil {
		return err
	}
	t.start = t.base
	for pack := range packUse(t.start) {
		if err := os.Link(filepath.Join(origin.dir, pack.FileName()),
			filepath.Join(t.dir, pack.FileName())); err != nil {
			return err
		}
	}
	if err := t.writeOut(ctx, t.start, t.copyPath()); err != nil {
		return err
	}
	return writeManifest(t.manifestPath(), t.start)
}

// restore writes a released copy as it was. The stamps in the manifest match no
// file of the new copy, which makes later comparisons slower and never wrong.
func (w *Workspace) restore(ctx context.Context, t *tree) error {
	if t.Overlay {
		if err := errors.Join(Remove(t.copyPath()+wire.WorkSuffix),
			makeForSandbox(t.copyPath()+wire.WorkSuffix)); err != nil {
			return err
		}
	}
	if !t.isOriginal() || !t.released() {
		return nil
	}
	end, err := t.readEnd()
	if err != nil {
		return err
	}
	if t.Overlay {
		return t.writeOut(ctx, cmp.Or(deltaOf(t.base, end), &node{entry: end.entry}).clone(), t.copyPath())
	}
	end = end.clone()
	end.each(func(n *node) { n.seen = n.copied })
	if err := t.writeOut(ctx, end, t.copyPath()); err != nil {
		return err
	}
	t.seen.Store(end)
	w.refreshIndexes(t, end)
	return nil
}

// writeOut makes a folder of the workspace from a manifest or a delta, and stamps its nodes.
// The folder gets its name only once it is whole: a part would show as deletions.
func (t *tree) writeOut(ctx context.Context, top *node, path string) error {
	blobs := store.At(t.dir)
	defer blobs.Close()
	home, err := openTop(t.dir, true)
	if err != nil {
		return err
	}
	defer home.Close()
	partial := filepath.Base(path) + ".partial"
	if err := removeEntry(home, partial); err != nil {
		return err
	}
	out := newCopyWriter(blobs)
	r := restorer{newWalker(ctx), out, func(dir *folder, _ string, n *node) error {
		if err := blobs.Verify(n.Blob); err != nil {
			return fmt.Errorf("%q: %w", n.base, err)
		}
		return out.file(dir, n)
	}}
	if _, err := r.finish(r.folder(home, partial, "", top)); err != nil {
		return errors.Join(err, removeEntry(home, partial))
	}
	return home.Rename(partial, filepath.Base(path))
}

// A restorer writes a tree or a delta into a new folder.
type restorer struct {
	*walker
	out *copyWriter
	// file makes a file or a link, whose name in the tree is given.
	file func(dir *folder, name string, n *node) error
}

func (r restorer) folder(above *folder, base, name string, n *node) error {
	dir, _, err := r.out.folder(above, base, nil, false)
	if err != nil {
		return err
	}
	r.do(func() error {
		defer dir.Close()
		for _, child := range n.children {
			if err := firstError(r.stopped(), r.entry(dir, join(name, child.base), child)); err != nil {
				return err
			}
		}
		return r.out.finishFolder(dir, n.Shape)
	})
	return nil
}

func (r restorer) entry(dir *folder, name string, n *node) error {
	switch {
	case n.Shape == absent:
		return dir.whiteOut(n.base)
	case n.Shape.isFolder():
		return r.folder(dir, n.base, name, n)
	}
	return r.file(dir, name, n)
}

// Digest identifies what the project held at the start: names, modes, link
// targets and content, without times and without git's own folders.
func (w *Workspace) Digest() (string, error) {
	top, err := w.trees[0].manifest()
	if err != nil {
		return "", err
	}
	h := sha256.New()
	var line []byte
	var visit func(name []byte, dir *node)
	visit = func(name []byte, dir *node) {
		for _, n := range dir.children {
			if n.base == ".git" {
				continue
			}
			name := append(name, n.base...)
			line = append(binary.AppendUvarint(line[:0], uint64(len(name))), name...)
			line = append(binary.BigEndian.AppendUint16(line, uint16(n.Shape)), n.Blob.Digest[:]...)
			h.Write(line)
			if len(n.children) > 0 {
				visit(append(name, '/'), n)
			}
		}
	}
	visit(make([]byte, 0, 256), top)
	return store.Digest(h.Sum(nil)).String(), nil
}
