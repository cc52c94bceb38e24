package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
func (w *Workspace) Sync(ctx context.Context, guest Guest, options Options, dir string, paths []string) (*Synced, func(Exec) error, error) {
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
	s := &syncer{transaction: x, diff: d, laters: map[*tree]later{}, synced: &Synced{Files: []Result{}, Commits: []string{}, Conflicts: []Conflict{}}}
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
	var repos []*syncedRepository
	if repos, err = s.planGit(len(paths) == 0); err != nil {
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
		return s.synced, nil, hint.Wrap(fmt.Errorf("%q is not among what you have changed since the run began", missing), "leave out --file to sync it all")
	}
	return s.synced, func(exec Exec) error { return s.commits(exec, repos) }, nil
}

type syncer struct {
	*transaction
	diff   *Diff
	laters map[*tree]later
	names  nameSet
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
			s.synced.Conflicts = append(s.synced.Conflicts, Conflict{Path: t.display(e.name), Reason: err.Error()})
		} else if err != nil && !isGone(err) && !errors.Is(err, errReplaced) { // else the next sync has it
			return err
		}
	}
	if deltaOf(t.start, m.start) == nil && len(m.steps) == 0 {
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
	if s.log.Steps = append(s.log.Steps, m.steps...); len(m.steps) > 0 {
		if err := s.workspace.writeJournal(s.log); err != nil {
			return err
		}
	}
	return t.setStart(m.start)
}

// unsync takes back what a sync did to the start at the places that an undo has
// put back, so that the run shows its changes there again.
func (x *transaction) unsync(steps []*step, refs bool) error {
	for _, t := range x.workspace.trees {
		if _, err := t.manifest(); err != nil || t.start == t.base {
			continue
		}
		start := t.start.clone()
		for _, s := range steps {
			if s.Tree == t.index && !s.Folder {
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
