package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// Synced says what [Workspace.Sync] did.
type Synced struct {
	Files []Result `json:"files"`
	// Commits names the repositories whose new commits and refs came in. The project's own is ".".
	Commits   []string   `json:"commits"`
	Conflicts []Conflict `json:"conflicts"`
}

// Sync merges what the user has done since into the copies, which stand still:
// the named files, or with none all files. From then on those edits are no change
// of the run's. dir and paths are as in a [Selection]. The function that it returns
// brings in the commits too, once commands can run in the sandbox again.
func (w *Workspace) Sync(
	ctx context.Context, guest Guest, options Options, dir string, paths []string,
) (*Synced, func(Exec) error, error) {
	d, err := w.Freeze(ctx)
	if err != nil {
		return nil, nil, err
	}
	x, err := w.begin(ctx, Setting{}, false)
	if err != nil {
		return nil, nil, err
	}
	defer x.end()
	x.standing = w.standing(x.log)
	s := &syncer{transaction: x, diff: d, laters: map[*tree]later{}, synced: &Synced{
		Files: []Result{}, Commits: []string{}, Conflicts: []Conflict{},
	}}
	for _, t := range w.trees {
		if !t.isOriginal() {
			continue
		}
		if s.laters[t], err = w.later(ctx, t, options); err != nil {
			return nil, nil, fmt.Errorf("cannot read %q: %w", t.Source, err)
		}
	}
	if s.names, err = s.choose(dir, paths); err != nil {
		return nil, nil, err
	}
	if s.repos, err = s.planGit(len(paths) == 0); err != nil {
		return nil, nil, err
	}
	for _, t := range w.trees {
		if t.isOriginal() {
			if err := s.files(guest, t); err != nil {
				return s.synced, nil, fmt.Errorf("cannot sync %q: %w", t.Source, withSpaceHint(err))
			}
		}
	}
	if missing := s.names.unmatched(); missing != "" {
		return s.synced, nil, hint.Wrap(fmt.Errorf("%q is not among what you have changed since the run began",
			missing), "leave out --file to sync it all")
	}
	return s.synced, func(exec Exec) error { return s.commits(exec) }, nil
}

type syncer struct {
	*transaction
	diff   *Diff
	laters map[*tree]later
	names  nameSet
	repos  []*syncedRepository
	synced *Synced
}

func (s *syncer) choose(dir string, paths []string) (nameSet, error) {
	paths, err := s.workspace.spell(dir, paths, func(yield func(string) bool) {
		for t, l := range s.laters {
			for _, e := range l.edits() {
				if !yield(t.display(e.name)) {
					return
				}
			}
		}
	})
	return newNameSet(paths), err
}

// files merges the user's edits of one tree into its copy, and into its start.
func (s *syncer) files(guest Guest, t *tree) error {
	if err := t.capture(s.ctx); err != nil {
		return err
	}
	m := &merger{syncer: s, tree: t, end: t.seen.Load().clone(), start: t.start.clone()}
	for _, e := range s.laters[t].edits() {
		inGit, isGit := t.gitName(e.name)
		if isGit && !strings.Contains("/"+inGit, "/lfs/objects/") {
			continue
		}
		if _, named := s.names.match(t.display(e.name)); !named {
			continue
		}
		if err := m.merge(e, isGit); isRefusal(err) {
			s.synced.Conflicts = append(s.synced.Conflicts, Conflict{
				Path: t.display(e.name), Reason: err.Error(), Overlaps: errors.Is(err, errSameLines),
			})
		} else if err != nil && !isGone(err) && !errors.Is(err, errReplaced) { // else the next sync has it
			return err
		}
	}
	s.log.Steps = append(s.log.Steps, m.steps...)
	logged := m.settle() || len(m.steps) > 0
	if deltaOf(t.start, m.start) == nil && !logged {
		return nil
	}
	if err := s.resolver.pack.Sync(); err != nil {
		return err
	}
	s.committed = true
	// The record names the files that are masked, and the copy may be about to get another.
	if err := errors.Join(s.workspace.writeRecord(), t.write(s.ctx, guest, t.seen.Load(), m.end)); err != nil {
		return err
	}
	if logged {
		if err := s.workspace.writeJournal(s.log); err != nil {
			return err
		}
	}
	return t.setStart(m.start)
}

// settle forgets the applies that the user has committed since. They are the user's
// work from now on, which no undo takes back. It reports whether the journal has changed.
func (m *merger) settle() (changed bool) {
	for _, r := range m.repos {
		ours := func(u *refUpdate) bool { return string(u.GitDir) == r.repo.gitDir }
		if r.repo.tree != m.tree {
			continue
		}
		builtOn := r.now.Tip != r.start.Tip
		for _, u := range m.log.Moves {
			if ours(u) {
				u.Synced, changed, builtOn = true, true, builtOn && (!u.Index || u.After != r.now.Tip)
			}
		}
		if !builtOn {
			continue
		}
		m.log.Moves = slices.DeleteFunc(m.log.Moves, func(u *refUpdate) bool { return ours(u) && u.Index })
		committed, now := newMasker(m.ctx, r.repo.work()).committed, m.laters[m.tree].now
		settled := map[place]bool{}
		for at, last := range m.log.applied() {
			name, inside := below(r.repo.name, at.name)
			n := cmp.Or(now.find(at.name), &noNode)
			if at.tree != m.tree.index || at.folder || !inside || n.isLive() || !n.equal(last.Taken) {
				continue
			}
			if id := committed()[name]; id == "" && n.Shape == absent ||
				id != "" && n.Shape != absent && storedContent(m.resolver.blobs, n.Blob).isBlob(id) {
				settled[at], changed = m.start.put(at.name, n, now), true
			}
		}
		m.log.Steps = slices.DeleteFunc(m.log.Steps, func(s *step) bool { return settled[s.place()] })
	}
	return changed
}

// unsync takes back what a sync after an apply did to the start, at the places
// that an undo has put back, so that the run shows its changes there again.
func (x *transaction) unsync(steps []*step, ways map[place][]hop, moves []*refUpdate) error {
	refs := len(moves) > 0 && slices.ContainsFunc(x.log.Moves, func(u *refUpdate) bool { return u.Synced })
	for _, t := range x.workspace.trees {
		if _, err := t.manifest(); err != nil || t.start == t.base {
			continue
		}
		start := t.start.clone()
		for _, s := range steps {
			// The step that a sync leaves changes nothing.
			synced := slices.ContainsFunc(ways[s.place()], func(h hop) bool { return h.from.equal(h.to) })
			if s.Tree == t.index && !s.Folder && synced {
				start.put(string(s.Name), cmp.Or(t.base.find(string(s.Name)), &noNode), t.base)
			}
		}
		cmp.Or(deltaOf(t.base, t.start), &noNode).walk("", func(name string, n *node) {
			if _, inGit := t.gitName(name); inGit && refs && !n.Shape.isFolder() {
				start.put(name, cmp.Or(t.base.find(name), &noNode), t.base)
			}
		})
		if err := t.setStart(start); err != nil {
			return err
		}
	}
	return nil
}
