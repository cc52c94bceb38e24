package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// Duplicate makes a workspace in dir, which is absent, that has w's start and what
// w's copies hold: now, when they stand still, or in a snapshot. It shares
// their stored content. A tree whose copy lies in the folder from is given one in
// the folder to, where the caller has put the same files.
func (w *Workspace) Duplicate(ctx context.Context, dir, snapshot, from, to string) error {
	var s Snapshot
	_, err := w.captureAll(ctx, math.MaxInt64)
	if err == nil && snapshot != "" {
		s, err = w.snapshot(snapshot)
	}
	if err = firstError(err, os.Mkdir(dir, 0o700)); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), store.PackSuffix) { // one that is gone was never in use
			err = errors.Join(err, ignoring(os.Link(filepath.Join(w.dir, entry.Name()),
				filepath.Join(dir, entry.Name())), fs.ErrNotExist))
		}
	}
	data, jsonErr := json.Marshal(w.trees)
	var trees []*tree
	if err = errors.Join(err, jsonErr, json.Unmarshal(data, &trees)); err != nil {
		return err
	}
	fork := &Workspace{Root: w.Root, dir: dir}
	for i, twin := range trees {
		if fork.add(twin); string(twin.Copy) == from {
			twin.Copy = rawPath(to)
		}
		if err := twin.duplicate(ctx, w.trees[i], s); err != nil {
			return fmt.Errorf("cannot copy %q: %w", twin.Source, withSpaceHint(err))
		}
	}
	if len(fork.trees[0].Borrows) > 0 {
		if err := errors.Join(fork.prepareBorrowed(nil),
			linkAll(filepath.Join(w.dir, borrowedName), filepath.Join(dir, borrowedName))); err != nil {
			return err
		}
	}
	if snapshot == "" {
		if err := fork.inherit(w); err != nil {
			return err
		}
	}
	return fork.writeRecord()
}

// inherit tells a fork which files have been applied, so that it brings only the rest. It can undo none of that.
func (w *Workspace) inherit(origin *Workspace) error {
	log, err := origin.readJournal()
	if err != nil || len(log.Steps)+len(log.Signed) == 0 {
		return err
	}
	standing, newest := origin.standing(log), &journal{Version: log.Version, Signed: log.Signed}
	for _, s := range log.Steps {
		if standing[s.place()] == s {
			s.Before, newest.Steps = s.After, append(newest.Steps, s)
		}
	}
	return w.writeJournal(newest)
}

func (t *tree) duplicate(ctx context.Context, origin *tree, s Snapshot) (err error) {
	switch {
	case t.Role == roleOutside:
	case len(origin.Layers) > 0:
		err = t.standOn(origin.layerPaths())
	default:
		err = os.Link(origin.manifestPath(), t.manifestPath())
	}
	end, start := origin.seen.Load(), origin.start
	if err == nil && s.dir != "" && t.hasHistory() {
		end, start, err = s.state(origin)
	}
	t.base = origin.base
	switch {
	case err != nil:
		return err
	case t.isOriginal():
		return errors.Join(t.setStart(start), writeSynced(t.endPath(), origin.withoutLocks(end)))
	case t.Copy == "":
		if err := origin.capture(ctx); err != nil {
			return err
		}
		if !t.hasHistory() {
			end = origin.seen.Load()
		}
		end = end.clone()
		end.each(func(n *node) { n.Blob.Dir, n.Blob.Name = origin.dir, n.Blob.Pack.FileName() })
		return t.writeOut(ctx, end, t.copyPath())
	case t.hasHistory(): // the caller's copy is of how things are now
		for _, n := range origin.seen.Load().children {
			if now := end.child(n.base); deltaOf(now, n) != nil && !within(filepath.Join(string(t.Source), n.base),
				string(t.project.Source)) {
				err = errors.Join(err, Remove(filepath.Join(t.copyPath(), n.base)))
			}
		}
		for _, n := range end.children {
			if path := filepath.Join(t.copyPath(), n.base); !exists(path) {
				err = errors.Join(err, t.writeEntry(ctx, n.clone()))
			}
		}
	}
	return err
}

// writeEntry makes an entry at the top of a copy that no sandbox has.
func (t *tree) writeEntry(ctx context.Context, n *node) error {
	spare := t.path(".entry")
	err := t.writeOut(ctx, &node{entry: entry{Shape: plainFolder}, children: []*node{n}}, spare)
	if err == nil {
		err = os.Rename(filepath.Join(spare, n.base), filepath.Join(t.copyPath(), n.base))
	}
	return errors.Join(err, Remove(spare))
}

// CopyFolder copies a folder that a sandbox has had, and that stands still, to a path that is free.
func CopyFolder(ctx context.Context, from, to string) error {
	spare := to + ".partial"
	defer func() { _ = Remove(spare) }() // else it goes with the run
	w, err := Create(ctx, spare, Project{Root: from, Dir: from}, Options{})
	if err != nil {
		return err
	}
	return os.Rename(w.CopyDir(), to)
}
