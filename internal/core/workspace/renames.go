package workspace

import (
	"path"
	"slices"

	"github.com/airlock/airlock/internal/core/workspace/store"
	"github.com/airlock/airlock/internal/rules/risk"
)

// pairMoves finds the deletions and additions that are moves, and ties together
// those of a folder that was moved. changes is sorted by path.
func (d *Diff) pairMoves(changes []*Change) {
	var gone, come []*Change
	for _, c := range changes {
		switch {
		case c.IsFolder() || c.whole != nil:
		case c.Kind == Deleted && !c.rebuildable:
			gone = append(gone, c)
		case c.Kind == Added:
			come = append(come, c)
		}
	}
	if len(gone) == 0 || len(come) == 0 {
		return
	}
	pairSame(gone, come)
	pairSimilar(gone, come)
	folders := map[[2]string]*[]*Change{}
	for _, from := range gone {
		if from.MovedTo == nil {
			continue
		}
		key := d.movedFolder(from)
		if folders[key] == nil {
			folders[key] = new([]*Change)
		}
		from.whole, from.MovedTo.whole = folders[key], folders[key]
		*from.whole = append(*from.whole, from, from.MovedTo)
	}
}

func pair(from, to *Change) { from.MovedTo, to.MovedFrom = to, from }

// pairSame pairs files of equal content, those of equal name first. Empty files
// pair by name alone.
func pairSame(gone, come []*Change) {
	type identity struct {
		digest store.Digest
		link   bool
		base   string
	}
	sizes := map[int64]bool{}
	for _, c := range gone {
		sizes[c.old.Blob.Size] = true
	}
	digests := map[*Change]store.Digest{}
	for _, c := range come {
		if sizes[c.now.size] {
			digests[c], _ = c.digest() // zeros match nothing
		}
	}
	for _, base := range []func(string) string{path.Base, func(string) string { return "" }} {
		waiting := map[identity][]*Change{}
		for _, c := range gone {
			key := identity{c.old.Blob.Digest, c.old.Shape.isLink(), base(c.name)}
			if c.MovedTo == nil && (key.base != "" || c.old.Blob.Size > 0) {
				waiting[key] = append(waiting[key], c)
			}
		}
		for _, c := range come {
			// A package often has a file, such as a licence, in common with the project.
			key := identity{digests[c], c.now.shape.isLink(), base(c.name)}
			if c.MovedFrom == nil && len(waiting[key]) > 0 && (!c.rebuildable || c.now.size > 0 && key.base != "") {
				pair(waiting[key][0], c)
				waiting[key] = waiting[key][1:]
			}
		}
	}
}

// pairSimilar pairs each text file with the one that shares most lines with it,
// if that is at least half of them, as git does.
func pairSimilar(gone, come []*Change) {
	unfit := func(c *Change) bool {
		return c.MovedTo != nil || c.MovedFrom != nil || c.rebuildable || !c.old.Shape.isFile() && !c.now.shape.isFile()
	}
	gone, come = slices.DeleteFunc(slices.Clone(gone), unfit), slices.DeleteFunc(slices.Clone(come), unfit)
	byBase := map[string][]*Change{}
	for _, c := range come {
		byBase[path.Base(c.name)] = append(byBase[path.Base(c.name)], c)
	}
	sets, room := map[*Change]map[string]bool{}, int64(maxSimilarSize)
	linesOf := func(c *Change) map[string]bool {
		if size := c.old.Blob.Size + c.now.size; sets[c] == nil && size <= min(room, maxTextSize) {
			sets[c], room = map[string]bool{}, room-size
			text, _ := c.text(*c.old) // what cannot be read is like nothing else
			for _, line := range slices.Concat(text...) {
				sets[c][line] = true
			}
		}
		return sets[c]
	}
	for _, from := range gone {
		candidates := come
		if len(gone)*len(come) > maxSimilarPairs {
			candidates = byBase[path.Base(from.name)]
			candidates = candidates[:min(len(candidates), maxSimilarPairs/len(gone)+1)]
		}
		var best *Change
		most := 0
		for _, to := range candidates {
			old, now, shared := linesOf(from), linesOf(to), 0
			for line := range old {
				if now[line] {
					shared++
				}
			}
			if to.MovedFrom == nil && shared > most && 2*shared >= max(len(old), len(now)) {
				best, most = to, shared
			}
		}
		if best != nil {
			pair(from, best)
		}
	}
}

// movedFolder returns both paths of the highest folder that a file moved with,
// or else its own.
func (d *Diff) movedFolder(c *Change) [2]string {
	from, to := c.name, c.MovedTo.name
	for path.Base(from) == path.Base(to) {
		if above := d.folders[place{c.tree.index, parent(from), true}]; above == nil || above.Kind != Deleted {
			break
		}
		from, to = parent(from), parent(to)
	}
	return [2]string{c.tree.display(from), c.MovedTo.tree.display(to)}
}

// shareFlags flags every part of a move if any is flagged.
func shareFlags(changes []*Change) {
	flagged := map[*[]*Change]bool{}
	for _, c := range changes {
		if c.MovedTo != nil {
			c.flag(c.MovedTo.Flags...)
			c.MovedTo.flag(c.Flags...)
			flagged[c.whole] = flagged[c.whole] || c.Flagged()
		}
	}
	for _, c := range changes {
		if flagged[c.whole] && !c.Flagged() {
			c.flag(risk.PartOfMove())
		}
	}
}
