package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace/store"
)

// A request asks for one place to be taken through some hops.
type request struct {
	at   place
	hops []hop
	// optional marks a folder that is to go only if nothing is left in it.
	optional bool
	// whole is shared by requests that are granted together or not at all.
	whole *[]*Change
	// change is what an apply asks for. An undo has none.
	change *Change
}

func (r request) goal() entry { return r.hops[len(r.hops)-1].to }

// rank puts requests in an order in which they can be made.
func (r request) rank() int {
	switch {
	case r.goal().Shape == absent && !r.at.folder:
		return 0
	case r.goal().Shape == absent:
		return 1
	case r.at.folder:
		return 2
	}
	return 3
}

func compareRequests(a, b request) int {
	byName := strings.Compare(a.at.name, b.at.name)
	if a.rank() == 1 {
		byName = -byName // a folder goes after those in it
	}
	return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.at.tree, b.at.tree), byName)
}

// A planner turns requests into steps and conflicts. It only reads the user's
// folders, and stores every version that a step would replace.
type planner struct {
	*transaction
	// folderShape says with what mode a missing folder is made.
	folderShape func(place) shape

	surveys map[int]*survey
	steps   []*step
	refused map[place]error
	// arriving holds the ends of moves that are to be made, and carried the user's version of each, with its base.
	arriving map[*Change]bool
	carried  map[*Change]hop
}

// plan returns the steps for the requests that can be granted, and reports the others.
func (x *transaction) plan(requests []request, folderShape func(place) shape) ([]*step, error) {
	slices.SortFunc(requests, compareRequests)
	for {
		p := &planner{transaction: x, folderShape: folderShape, surveys: map[int]*survey{}, refused: map[place]error{}}
		if err := p.grant(requests); err != nil {
			return nil, err
		}
		broken := map[*[]*Change]place{}
		for _, r := range requests {
			if p.refused[r.at] != nil && r.whole != nil {
				broken[r.whole] = r.at
			}
		}
		// What is left is planned anew, since it may have counted on the room that these made.
		requests = slices.DeleteFunc(requests, func(r request) bool {
			cause, isBroken := broken[r.whole]
			if err := p.refused[r.at]; err != nil {
				x.conflict(r.at, err)
			} else if isBroken && !r.at.folder {
				x.conflict(r.at, clash(fmt.Sprintf("it goes together with %q", x.pathOf(cause))))
			}
			return isBroken || p.refused[r.at] != nil
		})
		if len(broken) == 0 {
			return p.steps, nil
		}
	}
}

func (p *planner) grant(requests []request) error {
	p.arriving, p.carried = map[*Change]bool{}, map[*Change]hop{}
	for _, r := range requests {
		if r.change != nil && r.change.MovedFrom != nil && r.hops[0].from.Shape == absent {
			p.arriving[r.change] = true
		}
	}
	for _, r := range requests {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		if p.surveys[r.at.tree] == nil {
			top, err := p.userTop(r.at.tree)
			if err != nil {
				return err
			}
			p.surveys[r.at.tree] = newSurvey(top)
		}
		err := p.request(p.surveys[r.at.tree], r)
		switch _, clashed := errors.AsType[clash](err); {
		case err == nil, clashed && r.optional:
		case clashed, errors.Is(err, fs.ErrPermission):
			p.refused[r.at] = err
		default:
			return fmt.Errorf("%q: %w", p.pathOf(r.at), err)
		}
	}
	return nil
}

func (p *planner) request(disk *survey, r request) error {
	if r.at.folder && disk.made[r.at.name] {
		return nil
	}
	if r.hops[0].from.Shape == absent && r.goal().Shape == absent {
		// One apply made it and another removed it, so all that is there is the user's.
		p.steps = append(p.steps, &step{Tree: r.at.tree, Name: rawPath(r.at.name), Folder: r.at.folder})
		return nil
	}
	yours, err := p.yours(disk, r)
	if err != nil {
		return err
	}
	s := &step{
		Tree: r.at.tree, Name: rawPath(r.at.name), Folder: r.at.folder, Before: yours, After: yours,
		Taken: r.goal(), change: r.change,
	}
	hops, masked := r.hops, !p.undoing && p.workspace.trees[r.at.tree].isMasked(r.at.name)
	if carried, ok := p.carried[r.change]; ok && yours.Shape == absent {
		from := r.change.MovedFrom
		hops, s.After, masked = []hop{{carried.from, r.goal()}}, carried.to, from.tree.isMasked(from.name)
	} else if ok {
		return clash("you have a file here, and have changed the one that moves here")
	} else if p.carries(r, yours) {
		p.carried[r.change.MovedTo], hops, s.After = hop{r.hops[0].from, yours}, nil, entry{}
	}
	for _, h := range hops {
		var merged bool
		if masked {
			s.After, merged, err = p.resolver.resolveMasked(r.at.name, h, s.After)
		} else if err = p.resolver.checkPlaceholders(r.change, h, yours); err == nil {
			s.After, merged, err = p.resolver.resolve(h, s.After)
		}
		if _, s.marked = errors.AsType[overlap](err); err != nil && (!s.marked || !p.resolver.markers) {
			return err
		}
		s.merged = s.merged || merged
	}
	switch {
	case s.After.equal(s.Before) && p.undoing && !r.hops[0].from.equal(r.goal()):
		return nil // the change is gone for now, as after git stash, and may come back
	case s.After.equal(s.Before):
	case s.After.Shape == absent:
		if err := checkEmpty(disk, r.at); err != nil {
			return err
		}
		disk.remove(r.at.name)
	default:
		p.makeRoom(disk, s)
	}
	p.steps = append(p.steps, s)
	return nil
}

// carries reports whether the user has changed a file that moves, so that their
// version goes along. A masked file takes its secrets only to a file of its own name.
func (p *planner) carries(r request, yours entry) bool {
	c := r.change
	return c != nil && p.arriving[c.MovedTo] && yours.Shape.isFile() && !yours.equal(r.hops[0].from) &&
		(!c.tree.isMasked(c.name) || path.Base(c.name) == path.Base(c.MovedTo.name))
}

// yours stores and returns what the user has at a place.
func (p *planner) yours(disk *survey, r request) (entry, error) {
	info, err := disk.look(r.at.name)
	if info == nil {
		return entry{}, err
	}
	found := entry{Shape: fullShapeOf(info)}
	if found.Shape == absent || found.Shape.isFolder() != r.at.folder {
		if r.goal().Shape == absent {
			return entry{}, nil // what was to go has gone, and something else has come
		}
		return entry{}, clash("something of another type is in its place")
	}
	if r.at.folder {
		return found, nil
	}
	// The content at the start was never synced, so undo cannot rely on it.
	var known store.Blob
	if p.undoing {
		known = r.hops[0].from.Blob
	}
	err = disk.top.at(r.at.name, func(dir *folder, info fs.FileInfo) error {
		found.Blob, err = dir.save(info, p.resolver.pack, known)
		return err
	})
	return found, err
}

func checkEmpty(disk *survey, at place) error {
	if !at.folder {
		return nil
	}
	empty, err := disk.willBeEmpty(at.name)
	if err == nil && !empty {
		return clash("the folder is not empty")
	}
	return err
}

// makeRoom plans the folders that a step needs above it.
func (p *planner) makeRoom(disk *survey, s *step) {
	var missing []string
	missing, s.anchor = disk.missingAbove(string(s.Name))
	for _, name := range missing {
		made := entry{Shape: p.folderShape(place{s.Tree, name, true})}
		p.steps = append(p.steps, &step{Tree: s.Tree, Name: rawPath(name), Folder: true, After: made, Taken: made})
		disk.made[name] = true
	}
	if s.Folder && s.Before.Shape == absent {
		disk.made[string(s.Name)] = true
	}
}
