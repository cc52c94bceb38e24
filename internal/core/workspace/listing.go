package workspace

import (
	"slices"

	"github.com/airlock/airlock/internal/rules/risk"
)

// A Listing is the part of a [Diff] that is shown, in the form of its JSON.
type Listing struct {
	Files    []*Change `json:"files"`
	Ignored  []*Group  `json:"ignored"`
	Branches []*Branch `json:"branches"`
	Skipped  []Skip    `json:"skipped"`
}

// Listing returns what a selection's Paths and Ignored ask to see: with
// neither, the whole diff. Flagged changes are always shown.
func (d *Diff) Listing(s Selection) (Listing, error) {
	l := Listing{d.Files, []*Group{}, []*Branch{}, append([]Skip{}, d.Skipped...)}
	if len(s.Paths) == 0 {
		l.Ignored, l.Branches = append(l.Ignored, d.Ignored...), append(l.Branches, d.Branches...)
		if !s.Ignored {
			return l, nil
		}
	}
	s.Flagged, s.NoCommits = true, true
	choice, err := d.Select(s)
	if err != nil {
		return Listing{}, err
	}
	// A worktree's committed files come with any other of it, and are shown only by name.
	names := newNameSet(s.Paths)
	shown := slices.DeleteFunc(append([]*Change{}, choice.Changes...), func(c *Change) bool {
		_, listed := slices.BinarySearchFunc(d.Files, c, byPath)
		_, named := names.match(c.Path)
		return slices.Contains(c.Flags, risk.InWorktree()) && (!named || !listed && !c.ignored && len(s.Paths) == 0)
	})
	l.Files = withoutImplied(shown, choice.Changes)
	l.Ignored = slices.DeleteFunc(l.Ignored, func(g *Group) bool { return g.Repository != Deleted && !g.Worktree })
	return l, nil
}
