package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A Diff is everything that a sandbox changed, as of one moment.
type Diff struct {
	// Files lists the changes, sorted by path. A folder is listed only if no
	// change inside it implies its own.
	Files []*Change
	// Ignored lists what is applied only by name.
	Ignored []*Group
	// Branches lists the branches that have moved.
	Branches []*Branch
	// Skipped lists what could not be compared.
	Skipped []Skip

	workspace *Workspace
	// folders holds the changes to folders, listed or not.
	folders map[place]*Change
	// touched holds the trees whose copy differs in more than git's index.
	touched map[*tree]bool
	found   map[*tree]finding
	// log is the journal, and standing its newest step for each place that the user has not reverted.
	log      *journal
	standing map[place]*step
	// checkouts is outermost first, and workTrees has them by their folders.
	checkouts []*checkout
	workTrees map[place]*checkout
	memo      *memo
	// unlisted says why the commits could not be listed.
	unlisted error
}

// A place is a name in a tree, as a folder or as anything else.
type place struct {
	tree   int
	name   string
	folder bool
}

func (c *Change) place() place { return place{c.tree.index, c.name, c.IsFolder()} }

// Diff compares the copies with what they held at the start, by content. It may
// be called while a sandbox has them.
func (w *Workspace) Diff(ctx context.Context) (*Diff, error) {
	found, err := w.scan(ctx)
	if err != nil {
		return nil, err
	}
	return w.diff(ctx, found)
}

// Freeze is [Workspace.Diff] for copies that are paused and will be written again.
// It stores the changed files, so that the Diff shows and applies them as they
// are now. If they are too large for that, one that changes cannot be applied.
func (w *Workspace) Freeze(ctx context.Context) (*Diff, error) {
	found, err := w.scan(ctx)
	if err != nil {
		return nil, err
	}
	for t, finding := range found {
		if t.unstored() > maxCaptured {
			continue
		}
		if err := t.capture(ctx); err != nil {
			return nil, err
		}
		for _, c := range finding.changes {
			if c.Kind != Deleted {
				c.now = t.node(inCopy, c.name).sighting()
			}
		}
	}
	return w.diff(ctx, found)
}

func (w *Workspace) scan(ctx context.Context) (map[*tree]finding, error) {
	found := map[*tree]finding{}
	for _, t := range w.trees {
		var err error
		if found[t], err = t.scan(ctx); err != nil {
			return nil, fmt.Errorf("cannot compare the copy of %q: %w", t.Source, err)
		}
	}
	return found, nil
}

func (w *Workspace) diff(ctx context.Context, findings map[*tree]finding) (_ *Diff, err error) {
	d := &Diff{
		Files: []*Change{}, workspace: w, folders: map[place]*Change{}, touched: map[*tree]bool{}, found: findings,
		log: new(journal),
	}
	if !w.relative {
		if d.log, err = w.readJournal(); err != nil {
			return nil, err
		}
	}
	d.standing = w.standing(d.log)
	var changes []*Change
	for _, t := range w.trees {
		found := findings[t]
		d.Skipped = append(d.Skipped, found.skipped...)
		d.touched[t] = len(found.skipped) > 0 || slices.ContainsFunc(found.changes, func(c *Change) bool {
			inGit, isGit := t.gitName(c.name)
			return !isGit || path.Base(inGit) != "index"
		})
		changes = append(changes, markApplied(t, slices.Clone(found.changes), d.standing)...)
	}
	slices.SortFunc(changes, byPath)
	if !slices.ContainsFunc(changes, func(c *Change) bool {
		return d.touched[c.tree] &&
			!c.tree.isScaffolding(c)
	}) && len(d.standing) == 0 {
		return d, nil
	}
	files := w.newReader()
	defer files.close()
	d.askGit(ctx, changes, files)
	changes = d.withoutSparse(changes)
	d.flagUnfinished(files)
	d.classify(ctx, changes, files)
	d.findBranches(ctx, files)
	d.markCommitted(ctx)
	slices.SortFunc(d.Ignored, func(a, b *Group) int { return strings.Compare(a.Path, b.Path) })
	return d, ctx.Err()
}

func byPath(a, b *Change) int { return strings.Compare(a.Path, b.Path) }

// markApplied marks the changes that have been applied as they are, and adds
// one for each place that was applied and that a resumed run has put back.
func markApplied(t *tree, changes []*Change, applied map[place]*step) []*Change {
	if len(applied) == 0 {
		return changes
	}
	rest := maps.Clone(applied)
	for _, c := range changes {
		if last := rest[c.place()]; last != nil {
			c.Applied = c.equals(last)
			if !c.Applied && c.Kind == Added && last.Taken.Shape.isFolder() {
				c.Kind, c.old = Modified, &last.Taken // nothing inside implies its new mode
			}
			delete(rest, c.place())
		}
	}
	for at, last := range rest {
		if at.tree != t.index || !t.covers(at.name) {
			continue
		}
		var now sighting
		if n := t.seen.Load().find(at.name); n != nil && n.Shape.isFolder() == at.folder {
			now = n.sighting()
		}
		start := t.startOf(at)
		if now.shape == start.Shape && !start.equal(last.Taken) {
			changes = append(changes, newChange(t, at.name, &last.Taken, now))
		}
	}
	return changes
}

// startOf returns what a place held at the start. The manifest has been read.
func (t *tree) startOf(at place) entry {
	if n := t.start.find(at.name); n != nil && n.Shape.isFolder() == at.folder {
		return n.entry
	}
	return entry{}
}

// equals reports whether the new version is the one that a step took.
func (c *Change) equals(last *step) bool {
	if c.now.shape != last.Taken.Shape || c.now.size != last.Taken.Blob.Size {
		return false
	}
	if c.now.shape == absent || c.IsFolder() {
		return true
	}
	digest, err := c.digest()
	return err == nil && digest == last.Taken.Blob.Digest
}

func (c *Change) digest() (store.Digest, error) {
	r, err := c.openNew()
	if err != nil {
		return store.Digest{}, err
	}
	defer r.Close()
	return store.Sum(r)
}

// Empty reports whether the sandbox left nothing to review.
func (d *Diff) Empty() bool {
	return len(d.Files)+len(d.Ignored)+len(d.Branches)+len(d.Skipped) == 0
}

// Unapplied reports whether the run holds work that has not been brought home.
func (d *Diff) Unapplied() bool {
	return d.log.Pending != nil || len(d.Skipped) > 0 ||
		slices.ContainsFunc(d.Files, func(c *Change) bool { return !c.Applied }) ||
		slices.ContainsFunc(d.Ignored, (*Group).HoldsWork) ||
		slices.ContainsFunc(d.Branches, func(b *Branch) bool { return !b.Applied })
}

// Digest identifies the listed changes and moved branches, for a receipt. It
// reads the new content, up to maxDigestSize of each file.
func (d *Diff) Digest() string {
	h := sha256.New()
	for _, c := range d.Files {
		var digest store.Digest
		if c.now.size <= maxDigestSize {
			digest, _ = c.digest() // zeros stand for content that cannot be read
		}
		h.Write(appendVersion(appendString(nil, c.Path), *c.old))
		h.Write(binary.AppendVarint(appendVersion(nil, entry{c.now.shape, store.Blob{Digest: digest}}), c.now.size))
	}
	for _, b := range d.Branches {
		h.Write(appendString(appendString(appendString(nil, b.Repository), b.Ref), b.To))
	}
	return store.Digest(h.Sum(nil)).String()
}

func appendVersion(b []byte, e entry) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(e.Shape)), e.Blob.Digest[:]...)
}
