package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
)

// ErrNotApplied is wrapped by errors about a named path that undo has no record of.
var ErrNotApplied = errors.New("not among what this run has applied")

// Undo puts back what was there before the workspace's applies: at the named
// paths, or with none everywhere, and then the branches too. Edits that the
// user has made since are kept by a merge, or reported as a conflict. dir and
// paths are as in a [Selection].
func (w *Workspace) Undo(ctx context.Context, dir string, paths []string, setting Setting) (*Outcome, error) {
	x, err := w.begin(ctx, setting, true)
	if err != nil {
		return &Outcome{}, err
	}
	defer x.end()
	if err := x.undo(dir, paths); err != nil {
		return x.outcome, withSpaceHint(fmt.Errorf("cannot undo: %w", err))
	}
	return x.outcome, nil
}

func (x *transaction) undo(dir string, paths []string) error {
	ways := map[place][]hop{} // back from the newest step to the oldest
	for _, s := range slices.Backward(x.log.Steps) {
		ways[s.place()] = append(ways[s.place()], hop{s.After, s.Before})
	}
	paths, err := x.workspace.spell(dir, paths, func(yield func(string) bool) {
		for at := range ways {
			if !yield(x.pathOf(at)) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	requests, err := x.undoRequests(ways, newNameSet(paths))
	if err != nil {
		return err
	}
	steps, err := x.plan(requests, func(at place) shape {
		if hops := ways[at]; hops != nil {
			return cmp.Or(hops[len(hops)-1].to.Shape, plainFolder)
		}
		return plainFolder
	})
	if err != nil {
		return err
	}
	var moves []*refUpdate
	var tips []string
	if len(paths) == 0 {
		moves = x.updatesBack()
	}
	for _, m := range moves {
		tips = append(tips, m.Before)
	}
	if err := x.sign(steps, tips, 0); err != nil {
		return err
	}
	if err := x.execute(steps); err != nil {
		return err
	}
	if err := x.unsync(steps, ways, moves); err != nil {
		return err
	}
	if len(paths) == 0 {
		if err := x.unregister(); err != nil {
			return err
		}
	}
	for _, m := range moves {
		if err := x.takeBack(m); err != nil {
			return err
		}
	}
	return nil
}

func (x *transaction) undoRequests(ways map[place][]hop, names nameSet) ([]request, error) {
	asked := map[place]request{}
	for at, hops := range ways {
		if _, named := names.match(x.pathOf(at)); !named {
			continue
		}
		// A folder that apply made goes too, unless something is left in it.
		for {
			r := request{at: at, hops: hops}
			r.optional = at.folder && r.goal().Shape == absent
			asked[at] = r
			at = place{at.tree, parent(at.name), true}
			if hops = ways[at]; hops == nil || hops[len(hops)-1].to.Shape != absent {
				break
			}
		}
	}
	if missing := names.unmatched(); missing != "" {
		return nil, hint.Wrap(fmt.Errorf("%q is %w", missing, ErrNotApplied),
			"airlock diff --stat marks what has been applied")
	}
	return slices.Collect(maps.Values(asked)), nil
}
