package workspace

import (
	"io/fs"
	"slices"
)

// recover settles an apply or undo that a crash cut short, by looking at what
// it had come to. It changes none of the user's files: afterwards apply does
// the rest, and undo takes back the part that was done.
func (x *transaction) recover() error {
	var made []*step
	for _, s := range x.log.Pending.Steps {
		top, err := x.userTop(s.Tree)
		if err != nil {
			return err
		}
		if wasMade(top, s) {
			made = append(made, s)
		}
	}
	x.removeTemporaries()
	var moved []*refUpdate
	for _, m := range x.log.Pending.Moves {
		done, err := x.settleUpdate(m)
		if err != nil {
			return err
		}
		if done {
			moved = append(moved, m)
		}
	}
	return x.conclude(made, moved)
}

func wasMade(top *folder, s *step) bool {
	made := s.After.Shape == absent
	err := top.at(string(s.Name), func(dir *folder, info fs.FileInfo) error {
		switch {
		case info.IsDir() != s.Folder:
		case s.Folder && s.Before.Shape == absent && s.After.Shape != absent:
			made = finishNewFolder(dir, info.Name(), s.After.Shape) == nil
		case s.Folder || s.Before.Blob.Digest == s.After.Blob.Digest:
			made = fullShapeOf(info) == s.After.Shape
		default:
			made = dir.holds(info.Name(), s.After)
		}
		return nil
	})
	return made && (err == nil || isGone(err))
}

// removeTemporaries removes what was staged and not used. Each lies in one of
// the folders above its place.
func (x *transaction) removeTemporaries() {
	waiting := map[place][]string{}
	for i, s := range x.log.Pending.Steps {
		for name := string(s.Name); s.writes() && name != ""; {
			name = parent(name)
			at := place{s.Tree, name, true}
			waiting[at] = append(waiting[at], x.log.Pending.temporary(i))
		}
	}
	for at, temporaries := range waiting {
		dir, err := x.tops[at.tree].descend(at.name)
		if err != nil {
			continue
		}
		bases, _ := dir.names()
		for _, temporary := range temporaries {
			if _, there := slices.BinarySearch(bases, temporary); there {
				_ = dir.writing(func() error { return dir.Remove(temporary) }) // nothing depends on it
			}
		}
		dir.Close()
	}
}
