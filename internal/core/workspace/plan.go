package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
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
}

func (x *transaction) plan(requests []request, folderShape func(place) shape) ([]*step, error) {
	p := &planner{transaction: x, folderShape: folderShape, surveys: map[int]*survey{}}
	slices.SortFunc(requests, compareRequests)
	for _, r := range requests {
		if err := x.ctx.Err(); err != nil {
			return nil, err
		}
		if p.surveys[r.at.tree] == nil {
			top, err := x.userTop(r.at.tree)
			if err != nil {
				return nil, err
			}
			p.surveys[r.at.tree] = newSurvey(top)
		}
		err := p.request(p.surveys[r.at.tree], r)
		switch _, clashed := errors.AsType[clash](err); {
		case err == nil, clashed && r.optional:
		case clashed, errors.Is(err, fs.ErrPermission):
			x.conflict(r.at, reason(err))
		default:
			return nil, fmt.Errorf("%q: %w", x.pathOf(r.at), err)
		}
	}
	return p.steps, nil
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
	s := &step{Tree: r.at.tree, Name: rawPath(r.at.name), Folder: r.at.folder, Before: yours, After: yours, Taken: r.goal()}
	for _, h := range r.hops {
		var merged bool
		if s.After, merged, err = p.resolver.resolve(h, s.After); err != nil {
			return err
		}
		s.merged = s.merged || merged
	}
	switch {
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
