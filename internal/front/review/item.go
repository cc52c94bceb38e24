package review

import (
	"slices"

	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/rules/risk"
)

// An item is one row of the list. Exactly one of its pointers is set.
type item struct {
	change *workspace.Change
	group  *workspace.Group
	branch *workspace.Branch
	skip   *workspace.Skip

	// open says that a group's members follow it, and member that this is one.
	open, member bool
}

// itemsOf lists flagged changes first, so that none hides below a long list.
func itemsOf(d *workspace.Diff) []item {
	var flagged, rest []item
	for _, c := range d.Files {
		if c.Flagged() {
			flagged = append(flagged, item{change: c})
		} else {
			rest = append(rest, item{change: c})
		}
	}
	for _, b := range d.Branches {
		rest = append(rest, item{branch: b})
	}
	for _, g := range d.Ignored {
		rest = append(rest, item{group: g})
	}
	for i := range d.Skipped {
		rest = append(rest, item{skip: &d.Skipped[i]})
	}
	return append(flagged, rest...)
}

// changes returns what the item's tick stands for. That of an ignored folder
// leaves out its flagged files, which must be ticked one by one.
func (it item) changes() []*workspace.Change {
	var all []*workspace.Change
	switch {
	case it.change != nil:
		all = append(all, it.change)
	case it.group != nil:
		all = slices.DeleteFunc(slices.Clone(it.group.Members), func(c *workspace.Change) bool {
			return c.Flagged() && it.group.Repository == ""
		})
	}
	return slices.DeleteFunc(all, func(c *workspace.Change) bool { return c.Applied })
}

func (it item) applied() bool {
	return it.change != nil && it.change.Applied || it.branch != nil && it.branch.Applied || it.group != nil && it.group.Applied()
}

func (it item) flags() []risk.Flag {
	switch {
	case it.change != nil:
		return it.change.Flags
	case it.group != nil:
		return it.group.Flags
	}
	return nil
}

// tickedAtFirst is true for what a plain airlock apply would take.
func (it item) tickedAtFirst() bool {
	return it.branch != nil || it.change != nil && !it.member && !it.change.Flagged()
}

func (it item) name() string {
	switch {
	case it.change != nil:
		return it.change.Path
	case it.group != nil:
		return it.group.Path
	case it.branch != nil:
		return "on " + it.branch.Name()
	}
	return it.skip.Path
}

func (it item) label() span {
	switch {
	case it.group != nil:
		return span{dim, "unlisted"}
	case it.branch != nil:
		return span{cyan, "commits"}
	case it.skip != nil:
		return span{yellow, "skipped"}
	case it.change.Kind == workspace.Added:
		return span{green, string(workspace.Added)}
	case it.change.Kind == workspace.Deleted:
		return span{red, string(workspace.Deleted)}
	}
	return span{plain, string(workspace.Modified)}
}
