package workspace

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/airlock/airlock/internal/base/atomicfile"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

const snapshotsName = "snapshots"

// ErrNoSnapshot is wrapped by errors about a snapshot that does not exist.
var ErrNoSnapshot = errors.New("no such snapshot")

// ErrTooLarge says that an automatic snapshot was not taken.
var ErrTooLarge = fmt.Errorf("more than %s has changed since the last one", sandbox.Size(maxCaptured))

// A Snapshot is a point in the history of the copies. It holds what differed from their base.
type Snapshot struct {
	Name string    `json:"name"`
	Time time.Time `json:"time"`
	// Note says why Airlock took it. It may quote a prompt.
	Note string `json:"note,omitempty"`
	// Files counts those that differed from the start, outside git's own folders.
	Files int `json:"files"`

	dir string
}

// hasHistory reports whether snapshots cover the tree.
func (t *tree) hasHistory() bool { return t.Role != roleExtra }

// Snapshots returns them all, oldest first.
func (w *Workspace) Snapshots() (all []Snapshot, err error) {
	entries, err := os.ReadDir(filepath.Join(w.dir, snapshotsName))
	for _, entry := range entries {
		s := Snapshot{dir: filepath.Join(w.dir, snapshotsName, entry.Name())}
		data, err := os.ReadFile(filepath.Join(s.dir, "snapshot.json"))
		if err = firstError(err, json.Unmarshal(data, &s)); err != nil {
			return nil, fmt.Errorf("cannot read the snapshot in %q: %w", s.dir, err)
		}
		all = append(all, s)
	}
	slices.SortFunc(all, func(a, b Snapshot) int { return a.Time.Compare(b.Time) })
	return all, ignoring(err, fs.ErrNotExist)
}

func (w *Workspace) snapshot(name string) (Snapshot, error) {
	all, err := w.Snapshots()
	if i := slices.IndexFunc(all, func(s Snapshot) bool { return s.Name == name }); i >= 0 || err != nil {
		return append(all, Snapshot{})[max(i, 0)], err
	}
	return Snapshot{}, hint.Wrap(fmt.Errorf("%w: %q", ErrNoSnapshot, name), "airlock snapshot ls lists them")
}

// captureAll scans the copies, which stand still, and stores what has changed.
// It returns how many files differ from the start.
func (w *Workspace) captureAll(ctx context.Context, limit int64) (files int, err error) {
	found, err := w.scan(ctx)
	if err != nil {
		return 0, err
	}
	for t, finding := range found {
		if !t.hasHistory() {
			continue
		}
		if limit < math.MaxInt64 && t.unstored() > limit {
			return 0, ErrTooLarge
		}
		if len(finding.skipped) > 0 {
			return 0, fmt.Errorf("cannot store %q: %s", finding.skipped[0].Path, finding.skipped[0].Reason)
		}
		if err := t.capture(ctx); err != nil {
			return 0, err
		}
		for _, c := range finding.changes {
			if _, inGit := t.gitName(c.name); !inGit && !c.IsFolder() && !t.isScaffolding(c) {
				files++
			}
		}
	}
	return files, nil
}

// Save takes a snapshot of copies that stand still. One with a note is Airlock's
// own: a number is added to its name, and it fails with [ErrTooLarge] rather than take long.
func (w *Workspace) Save(ctx context.Context, name, note string) (Snapshot, error) {
	limit := int64(math.MaxInt64)
	if note != "" {
		limit = maxCaptured
	}
	files, err := w.captureAll(ctx, limit)
	if err != nil {
		return Snapshot{}, err
	}
	return w.save(Snapshot{Name: name, Note: note, Files: files})
}

// save writes a snapshot of what has been captured.
func (w *Workspace) save(s Snapshot) (Snapshot, error) {
	folder := func(name string) string { return filepath.Join(w.dir, snapshotsName, hex.EncodeToString([]byte(name))) }
	for stem, n := s.Name, 1; s.Note != "" && (n == 1 || exists(folder(s.Name))); n++ {
		s.Name = fmt.Sprint(stem, "-", n)
	}
	if s.Time, s.dir = time.Now().UTC(), folder(s.Name); exists(s.dir) {
		return Snapshot{}, hint.Wrap(fmt.Errorf("there is a snapshot called %q already", s.Name), "choose another name")
	}
	partial := w.temporary()
	defer func() { _ = Remove(partial) }() // unless it has its name by then
	data, err := json.Marshal(s)
	err = errors.Join(err, os.Mkdir(partial, 0o700), os.MkdirAll(filepath.Dir(s.dir), 0o700))
	var writes errgroup.Group // the file system folds their syncs into one
	writes.Go(func() error { return atomicfile.Write(filepath.Join(partial, "snapshot.json"), data, 0o600) })
	for _, t := range w.trees {
		for suffix, state := range map[string]*node{".end": t.seen.Load(), ".synced": t.start} {
			if delta := deltaOf(t.base, state); delta != nil && t.hasHistory() {
				writes.Go(func() error {
					return writeSynced(filepath.Join(partial, strconv.Itoa(t.index)+suffix), delta)
				})
			}
		}
	}
	if err = errors.Join(err, writes.Wait()); err != nil {
		return Snapshot{}, withSpaceHint(err)
	}
	return s, os.Rename(partial, s.dir)
}

// state returns what a tree held in a snapshot, and what its start was.
func (s Snapshot) state(t *tree) (end, start *node, err error) {
	if _, err := t.manifest(); err != nil {
		return nil, nil, err
	}
	var states [2]*node
	for i, suffix := range []string{".end", ".synced"} {
		delta, err := t.read(filepath.Join(s.dir, strconv.Itoa(t.index)+suffix))
		if ignoring(err, fs.ErrNotExist) != nil {
			return nil, nil, err
		}
		states[i] = t.base.with(delta)
	}
	return t.withoutLocks(states[0]), states[1], nil
}

// withoutLocks returns a state of the copy without the lock files of a git that was at work in it.
func (t *tree) withoutLocks(state *node) *node {
	gone := &node{entry: state.entry}
	cmp.Or(deltaOf(t.base, state), &noNode).walk("", func(name string, n *node) {
		if _, inGit := t.gitName(name); inGit && n.Shape.isFile() && strings.HasSuffix(name, ".lock") {
			gone.set(name, noNode, state)
		}
	})
	return state.with(gone)
}

// Since compares the copies with a snapshot. The Diff is for reading, and the
// workspace is of no other use afterwards.
func (w *Workspace) Since(ctx context.Context, name string) (*Diff, error) {
	s, err := w.snapshot(name)
	if err != nil {
		return nil, err
	}
	return w.relativeTo(ctx, func(t *tree) (*node, error) {
		end, _, err := s.state(t)
		return end, err
	})
}

// Against is [Workspace.Since] for the copies of another run, which stand still.
func (w *Workspace) Against(ctx context.Context, other *Workspace) (*Diff, error) {
	if _, err := other.captureAll(ctx, math.MaxInt64); err != nil {
		return nil, err
	}
	return w.relativeTo(ctx, func(t *tree) (*node, error) {
		i := slices.IndexFunc(other.trees, func(theirs *tree) bool {
			return theirs.Role == t.Role && (t.index == 0 || theirs.Source == t.Source)
		})
		if i < 0 {
			return t.manifest()
		}
		end := other.trees[i].seen.Load().clone()
		end.each(func(n *node) {
			if n.Blob.Dir == "" {
				n.Blob.Dir, n.Blob.Name = other.dir, n.Blob.Pack.FileName()
			}
		})
		return end, nil
	})
}

func (w *Workspace) relativeTo(ctx context.Context, state func(*tree) (*node, error)) (*Diff, error) {
	w.relative = true
	found, err := w.scan(ctx)
	if err != nil {
		return nil, err
	}
	for t, finding := range found {
		finding.changes = nil
		if t.hasHistory() {
			if t.start, err = state(t); err != nil {
				return nil, err
			}
			finding.changes = t.changesBetween(t.start, t.seen.Load(), "")
		}
		found[t] = finding
	}
	return w.diff(ctx, found)
}

// Revert makes the copies, which stand still, what they were in a snapshot. It
// first takes one of them as they are, and returns that.
func (w *Workspace) Revert(ctx context.Context, guest Guest, name string) (before Snapshot, err error) {
	s, err := w.snapshot(name)
	if err != nil {
		return before, err
	}
	files, err := w.captureAll(ctx, math.MaxInt64)
	if err != nil {
		return before, err
	}
	if before, err = w.save(Snapshot{
		Name: "before-restore", Note: "before " + name + " was restored", Files: files,
	}); err != nil {
		return before, err
	}
	for _, t := range w.trees {
		if !t.hasHistory() {
			continue
		}
		end, start, err := s.state(t)
		if err == nil {
			err = t.write(ctx, guest, t.seen.Load(), end)
		}
		if err == nil {
			err = t.setStart(start)
		}
		if err != nil {
			return before, hint.Wrap(fmt.Errorf("cannot restore %q in full: %w", name, err),
				"the snapshot %s has all that was there", before.Name)
		}
	}
	return before, nil
}

// setStart changes what a tree's changes are counted from.
func (t *tree) setStart(start *node) error {
	t.start = start
	if delta := deltaOf(t.base, start); delta != nil {
		return writeSynced(t.path(".synced"), delta)
	}
	t.start = t.base
	return ignoring(os.Remove(t.path(".synced")), fs.ErrNotExist)
}
