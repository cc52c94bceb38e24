package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// Apply makes the chosen changes in the user's folders, and brings the chosen
// commits home. A file that the user has changed meanwhile is merged, or left
// alone and reported as a conflict; the others are applied all the same.
//
// It applies the versions that the Diff listed, or fails. Whatever stops it,
// nothing is lost, and the Outcome says how far it came.
func (d *Diff) Apply(ctx context.Context, choice Choice, setting Setting) (*Outcome, error) {
	x, err := d.workspace.begin(ctx, setting, false)
	if err != nil {
		return &Outcome{}, err
	}
	defer x.end()
	x.resolver.markers, x.outcome.Skipped = choice.Merge, d.Skipped
	defer func() {
		x.outcome.Held = slices.DeleteFunc(slices.Clone(choice.Held), func(c *Change) bool { return c.committed })
	}()
	if err := d.apply(x, choice); err != nil {
		return x.outcome, withSpaceHint(fmt.Errorf("cannot apply: %w", err))
	}
	return x.outcome, nil
}

func (d *Diff) apply(x *transaction, choice Choice) error {
	for _, t := range d.workspace.trees {
		if err := d.checkProject(x, t, choice); err != nil {
			return err
		}
	}
	x.standing = d.workspace.standing(x.log)
	r, err := d.route(x, choice)
	if err != nil {
		return err
	}
	requests, flagged, err := d.requests(x, r, choice.Hunks)
	if err != nil {
		return err
	}
	steps, err := x.plan(requests, d.folderShape)
	if err != nil {
		return err
	}
	var tips []string
	for _, a := range r.arrivals {
		if !a.Applied && !a.unasked || a.forward != nil && (len(steps) > 0 || choice.Flagged) ||
			choice.BranchName != "" {
			tips = append(tips, cmp.Or(a.To, a.From))
		} else {
			a.forward = nil // nothing has changed since it was last tried
		}
	}
	if err := x.sign(steps, tips, flagged); err != nil {
		return err
	}
	// Signing comes first, since it runs a program that an applied file could name.
	for _, a := range r.arrivals {
		if err := x.signCommits(a); err != nil {
			return err
		}
	}
	r.worktrees = slices.DeleteFunc(r.worktrees, func(k *checkout) bool {
		return !x.log.made(k) && !slices.ContainsFunc(steps, func(s *step) bool {
			return s.place() == place{k.repo.tree.index, k.repo.name, true}
		})
	})
	for _, k := range r.worktrees {
		if !x.log.made(k) {
			x.log.Worktrees = append(x.log.Worktrees, madeWorktree{
				rawPath(k.repo.work()), rawPath(k.repo.common), x.log.twin(k.end.Tip),
			})
		}
	}
	if err := x.execute(steps); err != nil {
		return err
	}
	return d.deliverAll(x, r, choice)
}

// deliverAll brings the commits home, those of submodules first, and then makes the worktrees.
func (d *Diff) deliverAll(x *transaction, r *route, choice Choice) error {
	slices.SortStableFunc(r.arrivals, func(a, b *arrival) int { return cmp.Compare(len(b.git.work), len(a.git.work)) })
	defer func() { // the command that ends on the run's branch is to be typed last
		slices.SortStableFunc(x.outcome.Commits, func(a, b Delivery) int { return cmp.Compare(a.order, b.order) })
	}()
	for _, a := range r.arrivals {
		var err error
		for _, k := range d.checkouts {
			if k.repo.common == a.checkout.repo.common && x.outcome.Receipt != nil {
				err = errors.Join(err, k.fetchLFS())
			}
		}
		if err == nil {
			err = d.deliver(x, a, choice)
		}
		if isRefusal(err) {
			x.branchConflict(a.Name(), err)
		} else if err != nil {
			return fmt.Errorf("the files are done, but not the commits of %q: %w", a.Name(), err)
		}
	}
	for _, k := range r.worktrees {
		if err := x.register(k); isRefusal(err) {
			x.outcome.Conflicts = append(x.outcome.Conflicts, Conflict{Path: k.repo.path() + "/", Reason: err.Error()})
		} else if err != nil {
			return fmt.Errorf("cannot make %q a worktree: %w", k.repo.path(), err)
		}
	}
	return nil
}

// requests takes the chosen versions out of the copy, and counts the flagged.
// The base of each is what was applied last, or else what was there at the start.
func (d *Diff) requests(
	x *transaction, r *route, hunks map[*Change][]int,
) (requests []request, flagged int, err error) {
	chosen, applied := r.changes, x.standing
	files := d.workspace.newReader()
	defer files.close()
	asked := map[place]bool{}
	ask := func(c *Change, optional bool) error {
		asked[c.place()] = true
		h := hop{from: c.tree.startOf(c.place())}
		if last := applied[c.place()]; last != nil {
			h.from = last.Taken
		} else if base, ok := r.bases[c]; ok {
			h.from = base
		}
		if h.to, err = c.take(files, x.resolver, applied[c.place()]); err != nil {
			return fmt.Errorf("%q: %w", c.Path, err)
		}
		if numbers := hunks[c]; numbers != nil {
			if h.to, err = x.resolver.pick(c, h, numbers); isRefusal(err) {
				x.conflict(c.place(), err)
				return nil
			} else if err != nil {
				return fmt.Errorf("%q: %w", c.Path, err)
			}
		}
		if !h.from.equal(h.to) {
			requests = append(requests, request{
				at: c.place(), hops: []hop{h}, optional: optional, whole: c.whole, change: c,
			})
			if c.Flagged() {
				flagged++
			}
		}
		return x.ctx.Err()
	}
	for _, c := range chosen {
		if asked[c.place()] {
			continue
		}
		if err := ask(c, c.Kind == Deleted && d.isImplied(c)); err != nil {
			return nil, 0, err
		}
	}
	// A folder that the run removed goes with the last thing in it.
	for _, c := range chosen {
		for name := parent(c.name); name != ""; name = parent(name) {
			above := d.folders[place{c.tree.index, name, true}]
			if above == nil || above.Kind != Deleted || asked[above.place()] {
				break
			}
			if err := ask(above, true); err != nil {
				return nil, 0, err
			}
		}
	}
	return requests, flagged, nil
}

// take stores a change's new version, unless the last step has.
func (c *Change) take(files *reader, resolver resolver, last *step) (entry, error) {
	taken := entry{Shape: c.now.shape}
	if taken.Shape == absent || c.IsFolder() {
		return taken, nil
	}
	var known store.Blob
	if last != nil {
		known = last.Taken.Blob
	}
	blob, isParked, err := c.parked()
	if err != nil {
		return entry{}, err
	}
	if isParked { // but perhaps where nothing was synced
		taken.Blob, err = resolver.keep(blob, known)
		return taken, err
	}
	top := files.top(c.tree)
	if top == nil {
		return entry{}, errStale
	}
	err = c.below(top, func(dir *folder, info fs.FileInfo) (err error) {
		taken.Blob, err = dir.save(info, resolver.pack, known)
		return err
	})
	if err == nil { // and nothing wrote to it meanwhile
		err = c.below(top, func(*folder, fs.FileInfo) error { return nil })
	}
	return taken, err
}

// plainFolder is the mode of a folder about which nothing is known.
const plainFolder = shapeFolder | 0o755

func (d *Diff) folderShape(at place) shape {
	if c := d.folders[at]; c != nil && c.Kind == Added {
		return c.now.shape
	}
	return cmp.Or(d.workspace.trees[at.tree].startOf(at).Shape, plainFolder)
}
