package workspace

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
)

// A scanner finds every entry of a copy that differs from its manifest.
type scanner struct {
	*walker
	tree      *tree
	trustCopy bool
	uncovered atomic.Bool

	mu      sync.Mutex
	changes []*Change
}

// A finding is what a scan found.
type finding struct {
	changes []*Change // in no order, with one for each folder too
	skipped []Skip
	// partial says that the copy holds more than its start and the changes tell.
	partial bool
}

// scan lists what differs from the start, and sets t.seen.
func (t *tree) scan(ctx context.Context) (finding, error) {
	if _, err := t.manifest(); err != nil {
		return finding{}, err
	}
	s := &scanner{walker: newWalker(ctx), tree: t, trustCopy: !t.Overlay && trustIn(t.copyPath()) == trustAlways}
	dir, err := openTop(t.copyPath(), true)
	if err == nil {
		err = s.folder(dir, t.base, "", 0, t.Overlay)
	}
	skipped, err := s.finish(err)
	if t.isOriginal() && (t.Cache != "" || exists(t.endPath())) && t.released() { // also if it went to another run during the scan
		end, err := t.readEnd()
		if err != nil {
			return finding{}, err
		}
		t.seen.Store(end)
		return finding{changes: t.changesBetween(t.start, end, "")}, nil
	}
	slices.SortFunc(s.changes, byPath)
	delta := &node{entry: t.base.entry}
	for _, c := range s.changes {
		if old := delta.find(c.name); c.Kind != Deleted || old == nil { // else something of another type has its name
			delta.set(c.name, node{entry: entry{c.now.shape, c.now.blob}, copied: c.now.stamp}, t.base)
		}
	}
	t.seen.Store(t.base.with(delta))
	if t.start != t.base {
		s.changes = t.changesBetween(t.start, t.seen.Load(), "")
	}
	return finding{s.changes, skipped, len(skipped) > 0 || s.uncovered.Load()}, err
}

// folder compares dir with was, which is nil for a new folder, and closes dir.
// If it is merged, it is the upper folder of an overlay, and what it lacks is unchanged.
func (s *scanner) folder(dir *folder, was *node, name string, depth int, merged bool) error {
	defer dir.Close()
	bases, err := dir.names()
	if isGone(err) {
		err = nil // a live sandbox has just removed it
	}
	if err != nil {
		return err
	}
	for _, base := range bases {
		if err := s.stopped(); err != nil {
			return err
		}
		childName := join(name, base)
		if !s.tree.covers(childName) {
			s.uncovered.Store(true)
			continue
		}
		err := s.entry(dir, base, was.child(base), childName, depth, merged)
		if isGone(err) || errors.Is(err, errReplaced) {
			s.skip(s.tree.display(childName), "it is changing right now")
		} else if err != nil {
			return err
		}
	}
	if was != nil && !merged {
		for _, child := range was.children {
			if _, found := slices.BinarySearch(bases, child.base); !found {
				s.deleted(child, join(name, child.base))
			}
		}
	}
	return nil
}

func (s *scanner) entry(dir *folder, base string, was *node, name string, depth int, merged bool) error {
	info, err := dir.Lstat(base)
	if err != nil {
		return err
	}
	now := shapeOf(info)
	if was != nil && (now == absent || now.isFolder() != was.Shape.isFolder()) {
		s.deleted(was, name)
		was = nil
	}
	switch {
	case now == absent:
		return nil
	case now.isFolder():
		return s.subfolder(dir, info, was, name, depth+1, merged)
	case was != nil && was.Shape == now && was.Blob.Size == info.Size():
		if s.trustCopy && was.copied.matches(info) {
			return nil
		}
		if digest, err := dir.digest(info); err != nil || digest == was.Blob.Digest {
			return err
		}
	}
	s.record(name, was, info)
	return nil
}

func (s *scanner) subfolder(dir *folder, info fs.FileInfo, was *node, name string, depth int, merged bool) error {
	if depth > maxDepth {
		s.skip(s.tree.display(name), tooDeep())
		return nil
	}
	if was == nil || was.Shape != shapeOf(info) {
		s.record(name, was, info)
	}
	child, err := dir.enter(info)
	if err == nil {
		s.do(func() error { return s.folder(child, was, name, depth, merged && was != nil && !child.isOpaque()) })
	}
	return err
}

func (s *scanner) deleted(was *node, name string) {
	was.walk(name, func(name string, n *node) { s.record(name, n, nil) })
}

// record notes a change. was is nil for an addition and info for a deletion.
func (s *scanner) record(name string, was *node, info fs.FileInfo) {
	old := &nothing
	if was != nil {
		old = &was.entry
	}
	change := newChange(s.tree, name, old, sightingOf(info))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = append(s.changes, change)
}
