package workspace

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// A merger works out what one tree's copy and start become.
type merger struct {
	*syncer
	tree       *tree
	end, start *node
	// steps give later applies their new base, where earlier ones had given another.
	steps []*step
}

const (
	errSameLines   = clash("the run has changed the same lines")
	errBothChanged = clash("the run has changed it too, in a way that cannot be merged")
)

func (m *merger) merge(e userEdit, quiet bool) error {
	t, at := m.tree, place{m.tree.index, e.name, e.was.Shape.isFolder() || e.now.Shape.isFolder()}
	copied := cmp.Or(m.end.find(e.name), &noNode)
	if at.folder {
		return m.mergeFolder(e, copied)
	}
	if err := m.laters[t].store(e.name, e.now, m.resolver.pack, e.was.Blob); err != nil {
		return err
	}
	h, last := hop{e.was.entry, e.now.entry}, m.standing[at]
	if last != nil {
		if h.from = last.Taken; h.from.equal(h.to) {
			return nil // it is the run's change, applied
		}
	}
	if copied.Shape.isFolder() && e.now.Shape != absent {
		return errBothChanged
	}
	result, merged := copied.entry, false
	if !copied.Shape.isFolder() {
		var err error
		result, merged, err = m.resolver.resolve(h, copied.entry)
		if _, overlaps := errors.AsType[overlap](err); overlaps {
			return errSameLines
		} else if err != nil {
			return firstError(ignoringRefusal(err), errBothChanged)
		}
	}
	if !result.equal(copied.entry) {
		if !m.end.put(e.name, &node{entry: result}, m.laters[t].now) {
			return errBothChanged
		}
		if !quiet {
			m.synced.Files = append(m.synced.Files, Result{
				Path: t.display(e.name), Kind: newChange(t, e.name, &h.from, e.now.sighting()).Kind, Merged: merged,
			})
		}
	}
	m.start.put(e.name, e.now, m.laters[t].now)
	if last != nil {
		m.steps = append(m.steps, &step{
			Tree: at.tree, Name: rawPath(at.name), Before: last.After, After: last.After, Taken: e.now.entry,
		})
	}
	return nil
}

// mergeFolder makes a folder or changes its mode, or removes it once it is empty.
func (m *merger) mergeFolder(e userEdit, copied *node) error {
	version, now := &node{entry: e.now.entry}, m.laters[m.tree].now
	if e.was.Shape != absent && !e.was.Shape.isFolder() { // a file was in its place
		if err := m.merge(userEdit{e.name, e.was, &noNode}, false); err != nil {
			return err
		}
		copied = cmp.Or(m.end.find(e.name), &noNode)
	}
	switch {
	case e.now.Shape == absent:
		if started := m.start.find(e.name); started == nil || len(started.children) > 0 {
			return nil
		}
		if copied.Shape.isFolder() && len(copied.children) == 0 {
			m.end.put(e.name, version, now)
		}
	case copied.Shape != absent && !copied.Shape.isFolder():
		return errBothChanged
	case copied.Shape == e.was.Shape || !e.was.Shape.isFolder() && copied.Shape == absent:
		m.end.put(e.name, version, now)
	}
	m.start.put(e.name, version, now)
	return nil
}

// put sets an entry of a whole tree, with the folders above it as model has
// them. It reports false if something else is in the place of one.
func (n *node) put(name string, version, model *node) bool {
	dir, base := split(name)
	for part := range strings.FieldsFuncSeq(dir, func(r rune) bool { return r == '/' }) {
		if model = model.child(part); n.child(part) == nil && version.Shape == absent {
			return true
		}
		if n = n.ensure(part); n.Shape == absent {
			n.Shape = plainFolder
			if model != nil && model.Shape.isFolder() {
				n.Shape = model.Shape
			}
		}
		if !n.Shape.isFolder() {
			return false
		}
	}
	twin := *version
	if twin.base, twin.children = base, nil; version.Shape.isFolder() {
		twin.children = n.ensure(base).children
	}
	*n.ensure(base) = twin
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.Shape == absent })
	return true
}

func ignoringRefusal(err error) error {
	if isRefusal(err) {
		return nil
	}
	return err
}
