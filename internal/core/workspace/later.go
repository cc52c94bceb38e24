package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io/fs"
	"slices"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A later is what the user has done to a tree since its copy was made or last synced.
type later struct {
	filler *filler
	now    *node // with live nodes for the files that have changed
}

// later walks the user's folder. options are those of a new copy.
func (w *Workspace) later(ctx context.Context, t *tree, options Options) (later, error) {
	start, err := t.manifest()
	if err != nil {
		return later{}, err
	}
	w.options = Options{LeaveOut: options.LeaveOut}
	l := later{w.newFiller(ctx, t, new(meter)), start.clone()}
	skipped, err := l.filler.finish(l.filler.top(l.now))
	keep := &node{entry: l.now.entry}
	for _, name := range t.Rewritten { // the copy must not get the user's version
		keep.set(string(name), *t.node(atStart, string(name)), l.now)
	}
	for _, skip := range skipped { // what cannot be read has not been deleted
		if name, ok := below(t.display(""), skip.Path); ok {
			t.node(atStart, name).walk(name, func(name string, n *node) { keep.set(name, *n, l.now) })
		}
	}
	l.now = l.now.with(keep)
	return l, err
}

// store gives one of the user's changed files its stored content.
func (l later) store(name string, n *node, pack *store.Writer, known store.Blob) (err error) {
	if data, rewritten := l.filler.rewritten[n]; rewritten || !n.isLive() {
		if rewritten {
			n.Blob, err = pack.Add(data, known)
		}
		return err
	}
	top, err := openTop(string(l.filler.tree.Source), false)
	if err != nil {
		return err
	}
	defer top.Close()
	return top.at(name, func(dir *folder, info fs.FileInfo) (err error) {
		if !shapeOf(info).sameType(n.Shape) {
			return errReplaced
		}
		n.Blob, err = dir.save(info, pack, known)
		return err
	})
}

// A userEdit is a place where the user's folder may differ from the start. Either version may be absent.
type userEdit struct {
	name     string
	was, now *node
}

// edits lists them, a folder before what is in it. Of a folder that is gone, it lists the files too.
func (l later) edits() (list []userEdit) {
	var visit func(name string, was, delta *node)
	visit = func(name string, was, delta *node) {
		for _, now := range delta.children {
			name, old := join(name, now.base), cmp.Or(was.child(now.base), &noNode)
			if old.Shape.isFolder() && !now.Shape.isFolder() {
				first := len(list)
				old.walk(name, func(name string, n *node) { list = append(list, userEdit{name, n, &noNode}) })
				slices.Reverse(list[first:])
				old = &noNode
			}
			if old.Shape != now.Shape || now.Shape != absent && !now.Shape.isFolder() {
				list = append(list, userEdit{name, old, now})
			}
			visit(name, old, now)
		}
	}
	if delta := deltaOf(l.filler.tree.start, l.now); delta != nil {
		visit("", l.filler.tree.start, delta)
	}
	return list
}

// Behind counts the files that the user has changed since the copies were made or
// last synced, and reports whether they have made commits since.
func (w *Workspace) Behind(ctx context.Context, options Options) (files int, commits bool, err error) {
	log, err := w.readJournal()
	if err != nil {
		return 0, false, err
	}
	applied := log.applied()
	for _, t := range w.trees {
		if !t.isOriginal() || !exists(string(t.Source)) {
			continue
		}
		l, err := w.later(ctx, t, options)
		if err != nil {
			return 0, false, err
		}
		top, err := openTop(string(t.Source), false)
		if err != nil {
			return 0, false, err
		}
		defer top.Close()
		disk := newSurvey(top)
		for _, e := range l.edits() {
			has := e.was.entry
			if last := applied[place{t.index, e.name, false}]; last != nil {
				has = last.Taken
			}
			data, rewritten := l.filler.rewritten[e.now]
			_, inGit := t.gitName(e.name)
			same := rewritten && sha256.Sum256(data) == has.Blob.Digest ||
				disk.isExactly(place{t.index, e.name, false}, has)
			if !inGit && !same && !e.was.Shape.isFolder() && !e.now.Shape.isFolder() {
				files++
			}
		}
	}
	reader := w.newReader()
	defer reader.close()
	for _, repo := range w.repositories(reader) {
		text, _ := repo.askStart(ctx, reader, "refs || true", nil) // without git there are no commits
		tip, _ := repo.home(ctx).tip(headRef)
		delivered := slices.ContainsFunc(log.Moves, func(m *refUpdate) bool { return m.After == tip })
		commits = commits || tip != "" && tip != parseReport(text).Tip && !delivered
	}
	return files, commits, nil
}
