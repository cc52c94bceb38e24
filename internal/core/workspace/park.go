package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A large plain copy with few changes is parked: its changed content goes into a
// pack, and the manifest N.end says what it held. The copy itself is then free
// for the next run, which repairs a few files and copies no others. N.end is
// read only while the folder N.copy is absent.

func (t *tree) endPath() string { return t.path(".end") }

// worthParking weighs storing the changes now against copying the project later.
func (t *tree) worthParking(changes []*Change) bool {
	var entries int
	var size, total int64
	t.base.each(func(n *node) { entries, total = entries+1, total+n.Blob.Size })
	for _, c := range changes {
		if size += c.now.size; size > maxParkedSize || size < 0 {
			return false
		}
	}
	return entries >= minParkedEntries && len(changes) <= entries/parkedShare ||
		total >= largeBytes && size <= total/parkedShare
}

// hasNewLinks reports whether a changed file has a second name, which a parked copy would not keep.
func (t *tree) hasNewLinks(changes []*Change) (linked bool) {
	top, err := openTop(t.copyPath(), true)
	if err != nil {
		return false // nor can it be parked
	}
	defer top.Close()
	for _, c := range changes {
		if _, inGit := t.gitName(c.name); !linked && !inGit && !c.rebuildable && c.now.shape.isFile() {
			_ = top.at(c.name, func(_ *folder, info fs.FileInfo) error { // parking reports what cannot be read
				linked = info.Sys().(*syscall.Stat_t).Nlink > 1
				return nil
			})
		}
	}
	return linked
}

// park stores what the last scan saw. It is about to be the only record of the
// run's work, so it is synced.
func (t *tree) park(ctx context.Context) error {
	if err := t.capture(ctx); err != nil {
		return err
	}
	return writeSynced(t.endPath(), t.seen.Load())
}

func writeSynced(path string, top *node) error {
	return atomicfile.Stream(path, 0o600, func(w io.Writer) error { return encodeManifest(w, top, bootID()) })
}

// capture stores the files that the last scan saw changed, so that what it saw
// no longer depends on the copy. N.stored remembers them, and a file that has
// not been touched since is not stored again.
func (t *tree) capture(ctx context.Context) error {
	delta := deltaOf(t.base, t.seen.Load())
	var live []string
	if delta != nil {
		delta = delta.clone()
		delta.walk("", func(name string, n *node) {
			if n.isLive() {
				live = append(live, name)
			}
		})
	}
	if len(live) == 0 {
		return nil
	}
	top, err := openTop(t.copyPath(), true)
	if err != nil {
		return err
	}
	defer top.Close()
	blobs := store.At(t.dir)
	defer blobs.Close()
	pack := blobs.NewWriter()
	earlier, boot, _ := readManifest(t.path(".stored")) // without it, all is stored again
	trusted := boot == bootID() && trustIn(t.copyPath()) == trustAlways
	began := time.Now()
	for _, name := range live {
		n, was := delta.find(name), cmp.Or(earlier.find(name), new(node))
		if trusted && was.source == n.copied && was.Blob.Size == n.Blob.Size {
			n.Blob, n.modified, n.source = was.Blob, was.modified, was.source
			continue
		}
		c := &Change{tree: t, name: name, now: n.sighting()}
		err := c.below(top, func(dir *folder, info fs.FileInfo) (err error) {
			n.modified, n.source = info.ModTime().UnixNano(), settledStamp(info, began)
			n.Blob, err = dir.save(info, pack, was.Blob)
			return err
		})
		if err == nil { // and nothing wrote to it meanwhile
			err = c.below(top, func(*folder, fs.FileInfo) error { return ctx.Err() })
		}
		if err != nil {
			return errors.Join(fmt.Errorf("cannot store %q: %w", t.display(name), withSpaceHint(err)), pack.Discard())
		}
	}
	if err := errors.Join(pack.Sync(), pack.Close()); err != nil {
		return withSpaceHint(err)
	}
	var encoded bytes.Buffer
	if encodeManifest(&encoded, delta, bootID()) == nil {
		_ = atomicfile.WriteUnsynced(t.path(".stored"), encoded.Bytes(), 0o600)
	}
	delta.each(func(n *node) {
		if !n.Blob.Pack.IsFolder() {
			n.source = stamp{} // it was the copy's, and elsewhere means the user's
		}
	})
	t.seen.Store(t.base.with(delta))
	return nil
}

// readEnd returns what a released copy held, which is its base unless it was parked.
func (t *tree) readEnd() (*node, error) {
	if _, err := t.manifest(); err != nil {
		return nil, err
	}
	end, err := t.read(t.endPath())
	if errors.Is(err, fs.ErrNotExist) {
		return t.base, nil
	}
	if err != nil {
		return nil, err
	}
	return t.base.with(deltaOf(t.base, end)), nil
}

// forgetEnd removes an end that a resume has overtaken.
func (t *tree) forgetEnd() error {
	if err := os.Remove(t.endPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// parked returns the stored form of a change's new version, if it has one. Its
// copy may have been parked since the change was listed.
func (c *Change) parked() (blob store.Blob, ok bool, err error) {
	if c.now.isStored() || !c.tree.released() {
		return c.now.blob, c.now.isStored(), nil
	}
	n := c.tree.seen.Load().find(c.name)
	if n == nil || n.isLive() {
		end, err := c.tree.readEnd()
		if err != nil {
			return blob, false, err
		}
		c.tree.seen.Store(end)
		n = end.find(c.name)
	}
	if now := n.sighting(); now.shape != c.now.shape || now.size != c.now.size || now.stamp != c.now.stamp {
		return blob, false, errStale
	}
	return n.Blob, true, nil
}

// unstored returns how many bytes a capture would have to store, at most.
func (t *tree) unstored() (size int64) {
	earlier, _, _ := readManifest(t.path(".stored"))
	cmp.Or(deltaOf(t.base, t.seen.Load()), &noNode).walk("", func(name string, n *node) {
		if was := earlier.find(name); n.isLive() && (was == nil || was.source != n.copied) {
			size += min(n.Blob.Size, maxCaptured+1)
		}
	})
	return size
}
