package workspace

import (
	"io"
	"io/fs"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// An era is one of the two states of a tree.
type era bool

const (
	atStart era = false
	inCopy  era = true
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

// stored returns a name's node in the manifest that stands for an era, or nil.
func (r *reader) stored(t *tree, when era, name string) *node {
	if when == atStart {
		return t.start.find(name)
	}
	end := t.end.Load()
	if end == nil {
		end, _ = t.readEnd()
	}
	return end.find(name)
}

// top returns nil for a copy that was released.
func (r *reader) top(t *tree) *folder {
	if r.tops[t] == nil && t.end.Load() == nil {
		if top, err := openTop(t.copyPath(), true); err == nil {
			r.tops[t] = top
		}
	}
	return r.tops[t]
}

// stream calls use with the content of a regular file, if there is one.
func (r *reader) stream(t *tree, when era, name string, use func(io.Reader)) {
	if when == inCopy && r.top(t) != nil {
		_ = r.top(t).at(name, func(dir *folder, info fs.FileInfo) error {
			f, err := dir.open(info)
			if err != nil {
				return err
			}
			use(f)
			return f.Close()
		})
	} else if n := r.stored(t, when, name); n != nil && n.Shape.isFile() {
		if content, err := r.blobs.Reader(n.Blob); err == nil {
			use(content)
		}
	}
}

// read returns a small regular file, or nil.
func (r *reader) read(t *tree, when era, name string) (data []byte) {
	r.stream(t, when, name, func(content io.Reader) {
		if all, err := readAtMost(content, maxControlSize); err == nil {
			data = all
		}
	})
	return data
}

// shape returns what is at a name.
func (r *reader) shape(t *tree, when era, name string) (found shape) {
	if when == inCopy && r.top(t) != nil {
		_ = r.top(t).at(name, func(_ *folder, info fs.FileInfo) error {
			found = shapeOf(info)
			return nil
		})
	} else if n := r.stored(t, when, name); n != nil {
		found = n.Shape
	}
	return found
}

// link returns the target of a link, or "".
func (r *reader) link(t *tree, when era, name string) (target string) {
	if when == inCopy && r.top(t) != nil {
		_ = r.top(t).at(name, func(dir *folder, info fs.FileInfo) (err error) {
			target, err = dir.Readlink(info.Name())
			return err
		})
	} else if n := r.stored(t, when, name); n != nil && n.Shape.isLink() {
		data, _ := r.blobs.Read(n.Blob)
		target = string(data)
	}
	return target
}

// list returns the entries of a folder.
func (r *reader) list(t *tree, when era, name string) (bases []string) {
	if when == inCopy && r.top(t) != nil {
		if dir, err := r.top(t).descend(name); err == nil {
			bases, _ = dir.names()
			dir.Close()
		}
	} else if n := r.stored(t, when, name); n != nil {
		for _, child := range n.children {
			bases = append(bases, child.base)
		}
	}
	return bases
}
