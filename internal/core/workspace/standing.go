package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/core/workspace/textdiff"
)

// standing returns the newest step of each place, after dropping those that the
// user has taken back by other means, such as git checkout or git stash.
func (w *Workspace) standing(log *journal) map[place]*step {
	history := map[place][]*step{}
	for _, s := range log.Steps {
		history[s.place()] = append(history[s.place()], s)
	}
	disks := map[int]*survey{}
	standing := make(map[place]*step, len(history))
	for _, newest := range log.Steps { // mostly in order of name, which suits folder.descend
		steps := history[newest.place()]
		if steps[len(steps)-1] != newest {
			continue
		}
		if disks[newest.Tree] == nil {
			top, err := openTop(string(w.trees[newest.Tree].Source), false)
			if err != nil {
				continue // nothing stands in a project that is gone
			}
			defer top.Close()
			disks[newest.Tree] = newSurvey(top)
		}
		if i := slices.IndexFunc(steps, func(s *step) bool {
			return !s.Before.equal(newest.After) && disks[s.Tree].isExactly(s.place(), s.Before)
		}); i >= 0 {
			steps = steps[:i]
		}
		if len(steps) > 0 {
			standing[newest.place()] = steps[len(steps)-1]
		}
	}
	return standing
}

// isExactly reports whether a place has a version's mode and content.
func (s *survey) isExactly(at place, version entry) (same bool) {
	err := fs.ErrNotExist
	if s.isSpelled(at.name) {
		err = s.top.at(at.name, func(dir *folder, info fs.FileInfo) error {
			if info.IsDir() != at.folder {
				return fs.ErrNotExist
			}
			same = fullShapeOf(info) == version.Shape && (at.folder ||
				info.Size() == version.Blob.Size && dir.holds(info.Name(), version))
			return nil
		})
	}
	return same || version.Shape == absent && isGone(err)
}

// markCommitted marks the changes that are at home as part of a commit.
func (d *Diff) markCommitted(ctx context.Context) {
	for _, k := range d.checkouts {
		committed := k.clean
		if k.branch != nil && !k.branch.Applied {
			continue
		}
		if k.outer == nil && k.branch != nil {
			committed, _, _ = k.divide(k.repo.home(ctx), d.log.twin(k.end.Tip)) // or else they stay to be applied
		}
		for _, c := range committed {
			c.Applied, c.committed = true, true
		}
	}
}

// divide returns those of a checkout's changes that are just what its commits
// do, and for the others the version that the commits leave, if they touch them.
func (k *checkout) divide(git homeGit, tip string) (committed []*Change, rest map[*Change]treeEdit, err error) {
	list, err := git.edits(k.start.Tip, tip)
	if err != nil {
		return nil, nil, err
	}
	touched := map[string]treeEdit{}
	folders := map[string]bool{}
	for _, e := range list {
		name := join(k.repo.name, e.name)
		touched[name] = e
		for dir := parent(name); dir != "" && !folders[dir]; dir = parent(dir) {
			folders[dir] = true
		}
	}
	rest = map[*Change]treeEdit{}
	for _, c := range k.changes {
		switch e, ok := touched[c.name]; {
		case c.IsFolder() && folders[c.name] && c.Kind != Modified, ok && !c.IsFolder() && c.isVersion(e):
			committed = append(committed, c)
		case ok && !c.IsFolder() && e.mode != gitlinkMode:
			rest[c] = e
		}
	}
	return committed, rest, nil
}

// AtHome reports whether all the run's work can be shown to be in the project:
// in its files, or in what its repository keeps. Where the user has rewritten
// the very lines that were applied, that was their choice.
func (d *Diff) AtHome(ctx context.Context) bool {
	if d.log.Pending != nil || len(d.Skipped) > 0 ||
		slices.ContainsFunc(d.Branches, func(b *Branch) bool { return !b.Applied }) {
		return false
	}
	work := slices.Clone(d.Files)
	for _, g := range d.Ignored {
		for _, c := range g.Members {
			if g.Repository != Deleted && !c.rebuildable && !c.IsFolder() {
				work = append(work, c)
			}
		}
	}
	blobs := store.At(d.workspace.dir)
	defer blobs.Close()
	applied, kept := d.log.applied(), map[*checkout]map[string][]string{}
	for _, c := range work {
		last := applied[c.place()]
		switch {
		case c.committed:
			continue
		case last == nil || !c.equals(last):
			return false
		case c.Applied && isKept(c, last, blobs):
			continue
		}
		k := d.checkoutOf(c)
		if k == nil || c.now.shape == absent || c.IsFolder() {
			return false
		}
		if kept[k] == nil {
			kept[k] = k.original().repo.home(ctx).recentVersions(d.workspace.created())
		}
		name, _ := below(k.repo.name, c.name)
		if !slices.ContainsFunc(kept[k][name], storedContent(blobs, last.After.Blob).isBlob) {
			return false
		}
	}
	return true
}

// isKept reports whether the user's file still has what a step brought.
func isKept(c *Change, s *step, blobs *store.Store) (kept bool) {
	if s.After.Shape == absent || s.Folder {
		return true
	}
	top, err := openTop(string(c.tree.Source), false)
	if err != nil {
		return false
	}
	defer top.Close()
	_ = top.at(c.name, func(dir *folder, info fs.FileInfo) error {
		if kept = dir.holds(info.Name(), s.After); kept || info.IsDir() {
			return nil
		}
		text, err := textLines(storedContent(blobs, c.old.Blob), contentIn(dir, info),
			storedContent(blobs, s.Taken.Blob))
		if text != nil {
			merged, conflict := textdiff.Merge(text[0], text[1], text[2])
			kept = conflict > 0 || merged == strings.Join(text[1], "")
		}
		return err
	})
	return kept
}

// created returns when the copies were made.
func (w *Workspace) created() time.Time {
	info, err := os.Stat(w.trees[0].manifestPath())
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// LastApplied returns when there was last an apply that can still be undone, or zero.
func (d *Diff) LastApplied() time.Time {
	info, err := os.Stat(filepath.Join(d.workspace.dir, journalName))
	if err != nil || len(d.log.Steps)+len(d.log.Moves) == 0 {
		return time.Time{}
	}
	return info.ModTime()
}
