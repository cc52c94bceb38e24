package workspace

import (
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A shape is a file's type and permissions, as st_mode has them. Zero means
// that there is nothing, or nothing that is copied.
type shape uint16

const (
	absent      shape = 0
	shapeFolder shape = 0o040000
	shapeFile   shape = 0o100000
	shapeLink   shape = 0o120000

	typeBits    shape = 0o170000
	specialBits shape = 0o007000 // set-user-id, set-group-id, sticky
	permBits    shape = 0o000777
)

// shapeOf leaves out the special bits, which never enter or leave a sandbox.
func shapeOf(info fs.FileInfo) shape { return fullShapeOf(info) &^ specialBits }

func fullShapeOf(info fs.FileInfo) shape {
	switch s := shape(info.Sys().(*syscall.Stat_t).Mode); s & typeBits {
	case shapeFile, shapeFolder:
		return s
	case shapeLink:
		return shapeLink
	}
	return absent
}

func (s shape) isFile() bool   { return s&typeBits == shapeFile }
func (s shape) isFolder() bool { return s&typeBits == shapeFolder }
func (s shape) isLink() bool   { return s&typeBits == shapeLink }

func (s shape) isExecutable() bool { return s.isFile() && s&0o111 != 0 }

func (s shape) sameType(other shape) bool { return s&typeBits == other&typeBits }

// mode returns the permissions and special bits, for chmod.
func (s shape) mode() fs.FileMode {
	mode := fs.FileMode(s & permBits)
	for i, bit := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if s&(0o1000<<i) != 0 {
			mode |= bit
		}
	}
	return mode
}

// An entry is one version of a file, link or folder. A link's content is its target.
type entry struct {
	Shape shape      `json:"mode"`
	Blob  store.Blob `json:"content,omitzero"`
}

func (e entry) equal(other entry) bool {
	return e.Shape == other.Shape && e.Blob.Digest == other.Blob.Digest
}

// A stamp proves that a file has not been touched. No unprivileged process can
// set a change time, and every write, chmod, link and rename moves it. The zero
// stamp proves nothing.
type stamp struct {
	inode   uint64
	changed int64
}

func stampOf(info fs.FileInfo) stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return stamp{stat.Ino, changeTime(stat)}
}

func (s stamp) matches(info fs.FileInfo) bool { return s != stamp{} && s == stampOf(info) }

// A node is an entry of a manifest.
type node struct {
	base string
	entry
	modified int64   // kept for make and its like, and never trusted
	source   stamp   // of the user's file when it was read
	copied   stamp   // of the copy when it was written
	seen     stamp   // of the file that this was copied from, however recent; never stored
	children []*node // sorted by base
}

// child returns an entry of the folder n, or nil. n may be nil.
func (n *node) child(base string) *node {
	if n == nil {
		return nil
	}
	i, found := n.search(base)
	if !found {
		return nil
	}
	return n.children[i]
}

func (n *node) search(base string) (int, bool) {
	return slices.BinarySearchFunc(n.children, base, func(c *node, base string) int {
		return strings.Compare(c.base, base)
	})
}

// ensure returns an entry of the folder n, after adding it if it is missing.
func (n *node) ensure(base string) *node {
	i, found := n.search(base)
	if !found {
		n.children = slices.Insert(n.children, i, &node{base: base})
	}
	return n.children[i]
}

// clone returns a deep copy.
func (n *node) clone() *node {
	twin := *n
	twin.children = slices.Clone(n.children)
	for i, child := range twin.children {
		twin.children[i] = child.clone()
	}
	return &twin
}

// sighting returns what a scan of the copy saw of n, which may be nil.
func (n *node) sighting() sighting {
	switch {
	case n == nil:
		return sighting{}
	case n.Shape.isFolder():
		return sighting{shape: n.Shape}
	}
	return sighting{n.Shape, n.Blob.Size, n.copied, n.Blob}
}

// find returns the node with a name below n, or nil.
func (n *node) find(name string) *node {
	if name == "" {
		return n
	}
	for base := range strings.SplitSeq(name, "/") {
		n = n.child(base)
	}
	return n
}

// walk visits n, whose name is given, and then all below it.
func (n *node) walk(name string, visit func(name string, n *node)) {
	visit(name, n)
	for _, child := range n.children {
		child.walk(join(name, child.base), visit)
	}
}

// each is [node.walk] without the cost of names.
func (n *node) each(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.each(visit)
	}
}
