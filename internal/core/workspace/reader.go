package workspace

import (
	"cmp"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// An era is one of the two states of a tree.
type era bool

const (
	atStart era = false
	inCopy  era = true // as the last scan saw it
)

// A reader reads the files that tell about other files, in either era. One
// that cannot be read counts as missing.
type reader struct {
	blobs *store.Store
	tops  map[*tree]*folder
}

func (w *Workspace) newReader() *reader {
	return &reader{blobs: store.At(w.dir), tops: map[*tree]*folder{}}
}

func (r *reader) close() {
	r.blobs.Close()
	for _, top := range r.tops {
		top.Close()
	}
}

// node returns a name's node in an era, or an absent one.
func (t *tree) node(when era, name string) *node {
	top := t.start
	if when == inCopy {
		top = t.seen.Load()
	}
	return cmp.Or(top.find(name), &noNode)
}

var noNode node

// top returns nil for a copy that was released.
func (r *reader) top(t *tree) *folder {
	if r.tops[t] == nil {
		if top, err := openTop(t.copyPath(), true); err == nil {
			r.tops[t] = top
		}
	}
	return r.tops[t]
}

// content returns that of a file or a link.
func (r *reader) content(t *tree, when era, name string) content {
	n := t.node(when, name)
	if !n.isLive() {
		return storedContent(r.blobs, n.Blob)
	}
	return (&Change{tree: t, name: name, now: n.sighting(), old: &nothing}).newContent()
}

func (r *reader) small(t *tree, when era, name string) []byte {
	content, err := r.content(t, when, name).open()
	if err != nil {
		return nil
	}
	defer content.Close()
	data, _ := readAtMost(content, maxControlSize)
	return data
}

// read returns a small regular file, or nil.
func (r *reader) read(t *tree, when era, name string) []byte {
	if !r.shape(t, when, name).isFile() {
		return nil
	}
	return r.small(t, when, name)
}

// shape returns what is at a name.
func (*reader) shape(t *tree, when era, name string) shape { return t.node(when, name).Shape }

// link returns the target of a link, or "".
func (r *reader) link(t *tree, when era, name string) string {
	if !r.shape(t, when, name).isLink() {
		return ""
	}
	return string(r.small(t, when, name))
}

// list returns the entries of a folder.
func (*reader) list(t *tree, when era, name string) (bases []string) {
	for _, child := range t.node(when, name).children {
		bases = append(bases, child.base)
	}
	return bases
}

// holdsBlob reports whether a file has the content that git names.
func (r *reader) holdsBlob(t *tree, when era, name, id string) bool {
	found := r.shape(t, when, name)
	return found != absent && !found.isFolder() && r.content(t, when, name).isBlob(id)
}
