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

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// Release hands to the cache each copy that is unchanged or worth parking, so
// that the next run of the project need not copy it. No sandbox may have had
// them since the Diff was made. A released workspace can be compared and
// applied as before, and needs [Workspace.Restore] before another sandbox can
// use it or [Workspace.CopyDir] is read.
func (d *Diff) Release() {
	for _, t := range d.workspace.trees {
		if t.Cache == "" || t.released() {
			continue
		}
		// After any failure the run simply keeps its copy.
		found := d.found[t]
		if !d.touched[t] && t.forgetEnd() == nil ||
			d.touched[t] && !found.partial && t.worthParking(found.changes) && t.park(found.changes) == nil {
			t.giveToCache(true)
		}
	}
}

// Restore makes again the copies that [Diff.Release] gave away.
func (w *Workspace) Restore(ctx context.Context) error {
	var project *node
	for _, t := range w.trees {
		if t.isOriginal() && t.released() {
			top, err := t.restore(ctx)
			if err != nil {
				return fmt.Errorf("cannot restore the copy of %q: %w", t.Source, withSpaceHint(err))
			}
			project = cmp.Or(project, top)
		}
	}
	if project == nil {
		return nil
	}
	if _, err := w.trees[0].manifest(); err != nil {
		return err
	}
	w.refreshIndexes(project)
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
		twin := &tree{Role: t.Role, Source: t.Source, Target: t.Target, Excluded: t.Excluded}
		fork.add(twin)
		if err := twin.forkFrom(ctx, t); err != nil {
			return nil, fmt.Errorf("cannot copy %q: %w", t.Source, withSpaceHint(err))
		}
	}
	return fork, fork.writeRecord()
}

func (t *tree) forkFrom(ctx context.Context, origin *tree) (err error) {
	if t.start, _, err = readManifest(origin.manifestPath()); err != nil {
		return err
	}
	for pack := range packUse(t.start) {
		if err := os.Link(filepath.Join(origin.dir, pack.FileName()), filepath.Join(t.dir, pack.FileName())); err != nil {
			return err
		}
	}
	if err := t.writeOut(ctx, t.start, t.copyPath()); err != nil {
		return err
	}
	return writeManifest(t.manifestPath(), t.start)
}

// restore writes the copy as it was released. The stamps in the manifest match
// no file of the new copy, which makes later comparisons slower and never wrong.
func (t *tree) restore(ctx context.Context) (*node, error) {
	end, err := t.readEnd()
	if err != nil {
		return nil, err
	}
	defer t.end.Store(nil)
	end = end.without(nil)
	end.each(func(n *node) { n.seen = n.copied })
	return end, t.writeOut(ctx, end, t.copyPath())
}

// writeOut makes a folder of the workspace from a manifest, and stamps its nodes.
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
	r := restorer{newWalker(ctx), newCopyWriter(blobs)}
	if _, err := r.finish(r.folder(home, partial, top)); err != nil {
		return errors.Join(err, removeEntry(home, partial))
	}
	return home.Rename(partial, filepath.Base(path))
}

type restorer struct {
	*walker
	out *copyWriter
}

func (r restorer) folder(above *folder, base string, n *node) error {
	dir, _, err := r.out.folder(above, base, nil, false)
	if err != nil {
		return err
	}
	r.do(func() error {
		defer dir.Close()
		for _, child := range n.children {
			if err := firstError(r.stopped(), r.entry(dir, child)); err != nil {
				return err
			}
		}
		return r.out.finishFolder(dir, n.Shape)
	})
	return nil
}

func (r restorer) entry(dir *folder, n *node) error {
	if n.Shape.isFolder() {
		return r.folder(dir, n.base, n)
	}
	if err := r.out.blobs.Verify(n.Blob); err != nil {
		return fmt.Errorf("%q: %w", n.base, err)
	}
	return r.out.file(dir, n)
}

// Digest identifies what the project held at the start: names, modes, link
// targets and content, without times and without git's own folders.
func (w *Workspace) Digest() (string, error) {
	top, err := w.trees[0].manifest()
	if err != nil {
		return "", err
	}
	h := sha256.New()
	top.walk("", func(name string, n *node) {
		if _, inGit := w.trees[0].gitName(name); name != "" && !inGit {
			h.Write(binary.BigEndian.AppendUint16(appendString(nil, name), uint16(n.Shape)))
			h.Write(n.Blob.Digest[:])
		}
	})
	return store.Digest(h.Sum(nil)).String(), nil
}
