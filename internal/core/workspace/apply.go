package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"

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
	x.outcome.Held = choice.Held
	if err := d.apply(x, choice); err != nil {
		return x.outcome, withSpaceHint(fmt.Errorf("cannot apply: %w", err))
	}
	return x.outcome, nil
}

func (d *Diff) apply(x *transaction, choice Choice) error {
	requests, flagged, err := d.requests(x, choice.Changes)
	if err != nil {
		return err
	}
	steps, err := x.plan(requests, d.folderShape)
	if err != nil {
		return err
	}
	var branches []*Branch
	var tips []string
	for _, b := range choice.Branches {
		// One that went to a side branch may now be fit to fast-forward.
		last := x.log.delivered(b)
		if isNew := last == nil || last.After != b.To; isNew || b.checkedOut && !last.Index && (len(steps) > 0 || choice.Flagged) {
			branches, tips = append(branches, b), append(tips, b.To)
		}
	}
	if err := x.sign(steps, tips, flagged); err != nil {
		return err
	}
	if err := x.execute(steps); err != nil {
		return err
	}
	for _, b := range branches {
		if err := d.deliver(x, b, choice.Flagged); err != nil {
			return fmt.Errorf("the files are done, but not the commits of %q: %w", b.Name(), err)
		}
	}
	return nil
}

// requests takes the chosen versions out of the copy, and counts the flagged.
// The base of each is what was applied last, or else what was there at the start.
func (d *Diff) requests(x *transaction, chosen []*Change) (requests []request, flagged int, err error) {
	applied := x.log.applied()
	files := d.workspace.newReader()
	defer files.close()
	asked := map[place]bool{}
	ask := func(c *Change, optional bool) error {
		asked[c.place()] = true
		h := hop{from: *c.old}
		if last := applied[c.place()]; last != nil {
			h.from = last.Taken
		}
		if h.to, err = c.take(files, x.resolver, applied[c.place()]); err != nil {
			return fmt.Errorf("%q: %w", c.Path, err)
		}
		if !h.from.equal(h.to) {
			requests = append(requests, request{c.place(), []hop{h}, optional})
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
	if isParked {
		taken.Blob = blob
		if blob != c.tree.startOf(c.place()).Blob { // else it is in a pack that was never synced
			return taken, nil
		}
		taken.Blob, err = resolver.keep(blob, known)
		return taken, err
	}
	top := files.top(c.tree)
	if top == nil {
		return entry{}, errMoved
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
