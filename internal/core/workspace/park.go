package workspace

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A large copy with few changes is parked: its changed content goes into a
// pack, and a second manifest, the end, says what it held. The copy itself is
// then free for the next run, which repairs a few files and copies no others.
// An end counts only while the copy is absent.

func (t *tree) endPath() string { return filepath.Join(t.dir, strconv.Itoa(t.index)+".end") }

// worthParking weighs storing the changes now against copying the project later.
func (t *tree) worthParking(changes []*Change) bool {
	var entries int
	var size int64
	t.start.each(func(*node) { entries++ })
	for _, c := range changes {
		if size += c.now.size; size > maxParkedSize || size < 0 {
			return false
		}
	}
	return entries >= minParkedEntries && len(changes) <= entries/parkedShare &&
		!exists(filepath.Join(string(t.Cache), slotSpare))
}

// park stores the end of a copy with the given changes. It is about to be the
// only record of the run's work, so it is synced.
func (t *tree) park(changes []*Change) error {
	blobs := store.At(t.dir)
	defer blobs.Close()
	pack := blobs.NewWriter()
	end, err := t.endWith(changes, pack)
	var encoded bytes.Buffer
	if err == nil {
		err = errors.Join(pack.Sync(), encodeManifest(&encoded, end, bootID()))
	}
	if err != nil {
		return errors.Join(err, pack.Discard())
	}
	if err := pack.Close(); err != nil {
		return err
	}
	return atomicfile.Write(t.endPath(), encoded.Bytes(), 0o600)
}

// endWith returns the start with the changes made to it.
func (t *tree) endWith(changes []*Change, pack *store.Writer) (*node, error) {
	earlier, _, _ := readManifest(t.endPath()) // after a resume, it saves storing the same again
	top, err := openTop(t.copyPath(), true)
	if err != nil {
		return nil, err
	}
	defer top.Close()
	gone := map[*node]bool{}
	for _, c := range changes {
		if c.Kind == Deleted {
			gone[t.start.find(c.name)] = true
		}
	}
	end := t.start.without(gone)
	for _, c := range slices.SortedFunc(slices.Values(changes), byPath) { // a folder before what is in it
		if c.Kind == Deleted {
			continue
		}
		dir, base := split(c.name)
		n := end.find(dir).ensure(base)
		if n.Shape = c.now.shape; c.IsFolder() {
			continue
		}
		var known store.Blob
		if was := earlier.find(c.name); was != nil {
			known = was.Blob
		}
		err := c.below(top, func(dir *folder, info fs.FileInfo) (err error) {
			n.modified, n.source, n.copied = info.ModTime().UnixNano(), stamp{}, c.now.stamp
			n.Blob, err = dir.save(info, pack, known)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return end, nil
}

// without returns a deep copy of n that lacks some nodes.
func (n *node) without(gone map[*node]bool) *node {
	twin := *n
	twin.children = make([]*node, 0, len(n.children))
	for _, child := range n.children {
		if !gone[child] {
			twin.children = append(twin.children, child.without(gone))
		}
	}
	return &twin
}

// ensure returns an entry of the folder n, after adding it if it is missing.
func (n *node) ensure(base string) *node {
	i, found := slices.BinarySearchFunc(n.children, base, func(c *node, base string) int { return strings.Compare(c.base, base) })
	if !found {
		n.children = slices.Insert(n.children, i, &node{base: base})
	}
	return n.children[i]
}

// readEnd returns what a released copy held, which is its start unless it was parked.
func (t *tree) readEnd() (*node, error) {
	end, _, err := readManifest(t.endPath())
	if errors.Is(err, fs.ErrNotExist) {
		end, err = t.manifest()
	}
	if err == nil {
		t.end.Store(end)
	}
	return end, err
}

// forgetEnd removes an end that a resume has overtaken.
func (t *tree) forgetEnd() error {
	if err := os.Remove(t.endPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// sighting returns what a scan of the copy saw of n, which may be nil.
func (n *node) sighting() sighting {
	switch {
	case n == nil:
		return sighting{}
	case n.Shape.isFolder():
		return sighting{shape: n.Shape}
	}
	return sighting{n.Shape, n.Blob.Size, n.copied}
}

// scanReleased is [tree.scan] for a tree without a copy.
func (t *tree) scanReleased() (changes []*Change, err error) {
	end, err := t.readEnd()
	if err != nil || end == t.start {
		return nil, err
	}
	var compare func(was, now *node, name string)
	compare = func(was, now *node, name string) {
		if was != nil {
			for _, old := range was.children {
				if child := now.child(old.base); child == nil || child.Shape.isFolder() != old.Shape.isFolder() {
					old.walk(join(name, old.base), func(name string, n *node) {
						changes = append(changes, newChange(t, name, &n.entry, sighting{}))
					})
				}
			}
		}
		for _, child := range now.children {
			old := was.child(child.base)
			if old == nil || old.Shape.isFolder() != child.Shape.isFolder() {
				old = &node{}
			}
			if !old.equal(child.entry) {
				changes = append(changes, newChange(t, join(name, child.base), &old.entry, child.sighting()))
			}
			if child.Shape.isFolder() {
				compare(old, child, join(name, child.base))
			}
		}
	}
	compare(t.start, end, "")
	return changes, nil
}

// parked returns the stored form of a change's new version, if its copy is gone.
// That may have happened since the change was listed.
func (c *Change) parked() (blob store.Blob, ok bool, err error) {
	end := c.tree.end.Load()
	if end == nil {
		if !c.tree.released() {
			return blob, false, nil
		}
		if end, err = c.tree.readEnd(); err != nil {
			return blob, false, err
		}
	}
	n := end.find(c.name)
	if n.sighting() != c.now {
		return blob, false, errStale
	}
	return n.Blob, true, nil
}
