package workspace

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A delta is a sparse tree that tells how one tree differs from another. It has
// the files that are new or changed, an absent node for what is gone, and the
// folders above those.

// with returns n with a delta laid over it. The two share all that the delta leaves alone.
func (n *node) with(delta *node) *node {
	if delta == nil {
		return n
	}
	if n == nil || !n.Shape.isFolder() || !delta.Shape.isFolder() {
		n = new(node)
	}
	twin := *delta
	twin.children = slices.Clone(n.children)
	gone := false
	for _, change := range delta.children {
		i, found := twin.search(change.base)
		switch {
		case found:
			twin.children[i], gone = twin.children[i].with(change), gone || change.Shape == absent
		case change.Shape != absent:
			twin.children = slices.Insert(twin.children, i, (*node)(nil).with(change))
		}
	}
	if gone {
		twin.children = slices.DeleteFunc(twin.children, func(child *node) bool { return child.Shape == absent })
	}
	return &twin
}

// deltaOf returns what turns was, which may be nil, into now, or nil if nothing
// differs. It shares the nodes of files with now.
func deltaOf(was, now *node) *node {
	switch {
	case was == now:
		return nil
	case !now.Shape.isFolder():
		if was != nil && was.entry == now.entry && was.modified == now.modified && !now.isLive() {
			return nil
		}
		return now
	case was == nil || !was.Shape.isFolder():
		was = new(node)
	}
	delta := &node{base: now.base, entry: now.entry}
	old := was.children
	for _, child := range now.children {
		for ; len(old) > 0 && old[0].base < child.base; old = old[1:] {
			delta.children = append(delta.children, &node{base: old[0].base})
		}
		var before *node
		if len(old) > 0 && old[0].base == child.base {
			before, old = old[0], old[1:]
		}
		if change := deltaOf(before, child); change != nil {
			delta.children = append(delta.children, change)
		}
	}
	for _, gone := range old {
		delta.children = append(delta.children, &node{base: gone.base})
	}
	if len(delta.children) == 0 && was.Shape == now.Shape {
		return nil
	}
	return delta
}

// set puts a version into the delta n of the tree under, which gives the modes
// of the folders on the way. Below something that is no folder it does nothing.
func (n *node) set(name string, version node, under *node) {
	dir, base := split(name)
	for part := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		under = under.child(part)
		next := n.child(part)
		if next == nil {
			if next = n.ensure(part); under != nil && under.Shape.isFolder() {
				next.Shape = under.Shape
			} else if version.Shape != absent {
				next.Shape = plainFolder
			}
		}
		if n = next; !n.Shape.isFolder() {
			return
		}
	}
	target := n.ensure(base)
	version.base, version.children = base, nil
	if version.Shape.isFolder() {
		version.children = target.children
	}
	*target = version
}

// isLive reports whether a node stands for a file of a copy that has not been stored.
func (n *node) isLive() bool {
	return n.Shape != absent && !n.Shape.isFolder() && n.Blob.Digest == store.Digest{}
}

// changesBetween lists what differs between two states of a tree.
func (t *tree) changesBetween(was, now *node, name string) (changes []*Change) {
	if was == now {
		return nil
	}
	for _, old := range was.children {
		if child := now.child(old.base); child == nil || child.Shape.isFolder() != old.Shape.isFolder() {
			old.walk(join(name, old.base), func(name string, n *node) {
				changes = append(changes, newChange(t, name, &n.entry, sighting{}))
			})
		}
	}
	for _, child := range now.children {
		old := was.child(child.base)
		if old == child {
			continue
		}
		if old == nil || old.Shape.isFolder() != child.Shape.isFolder() {
			old = new(node)
		}
		c := newChange(t, join(name, child.base), &old.entry, child.sighting())
		same := old.equal(child.entry)
		if child.isLive() && old.Shape == child.Shape && old.Blob.Size == child.Blob.Size {
			digest, err := c.digest()
			same = err == nil && digest == old.Blob.Digest
		}
		if !same {
			changes = append(changes, c)
		}
		if child.Shape.isFolder() {
			changes = append(changes, t.changesBetween(old, child, c.name)...)
		}
	}
	return changes
}
