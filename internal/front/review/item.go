package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/workspace"
	"github.com/airlock/airlock/internal/front/review/highlight"
	"github.com/airlock/airlock/internal/rules/risk"
)

// An item is one row of the list: a change, a group, a branch or a skip.
type item struct {
	change *workspace.Change
	group  *workspace.Group
	branch *workspace.Branch
	skip   *workspace.Skip

	// hunk narrows the item to a part of its change.
	hunk *hunk
	// depth counts the open rows that it lies in.
	depth int
}

// A hunk is a part of a change that can be ticked by itself.
type hunk struct {
	// number counts from 1, among as many hunks as of says.
	number, of int
	// from and to bound it in the change's lines.
	from, to int
	// summary is hostile.
	summary string
}

// itemsOf lists what is flagged first, so that none of it hides below a long
// list, and what has been applied last.
func itemsOf(d *workspace.Diff) []item {
	items := changeItems(d.Files, 0)
	for _, b := range d.Branches {
		items = append(items, item{branch: b})
	}
	for _, g := range d.Ignored {
		items = append(items, item{group: g})
	}
	for i := range d.Skipped {
		items = append(items, item{skip: &d.Skipped[i]})
	}
	var flagged, rest, applied []item
	for _, it := range items {
		switch {
		case it.applied():
			applied = append(applied, it)
		case it.group == nil && len(it.flags()) > 0:
			flagged = append(flagged, it)
		default:
			rest = append(rest, it)
		}
	}
	return slices.Concat(flagged, rest, applied)
}

// changeItems gives a move one row, that of its destination.
func changeItems(changes []*workspace.Change, depth int) (items []item) {
	listed := make(map[*workspace.Change]bool, len(changes))
	for _, c := range changes {
		listed[c] = true
	}
	for _, c := range changes {
		if !listed[c.MovedTo] {
			items = append(items, item{change: c, depth: depth})
		}
	}
	return items
}

// hunkItems returns nil for a change that can only be applied whole.
func hunkItems(parent item, lines []workspace.Line) (items []item) {
	if !parent.splits() {
		return nil
	}
	for from, to := 0, 0; from < len(lines); from = to {
		for to = from + 1; to < len(lines) && lines[to].Kind != workspace.LineHunk; {
			to++
		}
		if lines[from].Kind == workspace.LineHunk {
			h := &hunk{number: lines[from].Hunk, from: from, to: to, summary: summarise(lines[from:to])}
			items = append(items, item{change: parent.change, hunk: h, depth: parent.depth + 1})
		}
	}
	for _, it := range items {
		it.hunk.of = len(items)
	}
	return items
}

// summarise gives a hunk's size, and the first text that it adds or else removes.
func summarise(lines []workspace.Line) string {
	count, first := map[workspace.LineKind]int{}, map[workspace.LineKind]string{}
	for _, l := range lines {
		if count[l.Kind]++; first[l.Kind] == "" {
			first[l.Kind] = strings.TrimSpace(l.Text[1:])
		}
	}
	return fmt.Sprintf("-%d +%d  %.200s", count[workspace.LineRemoved], count[workspace.LineAdded],
		cmp.Or(first[workspace.LineAdded], first[workspace.LineRemoved]))
}

func (it item) splits() bool { return it.change != nil && !it.applied() && it.change.Splits() }

// changes returns what the item's tick stands for. That of an ignored folder
// leaves out its flagged files, which must be ticked one by one.
func (it item) changes() (all []*workspace.Change) {
	switch {
	case it.change != nil:
		all = []*workspace.Change{it.change, it.change.MovedFrom}
	case it.group != nil:
		all = slices.DeleteFunc(slices.Clone(it.group.Members), func(c *workspace.Change) bool {
			return c.Flagged() && !it.isWhole()
		})
	}
	return slices.DeleteFunc(all, func(c *workspace.Change) bool { return c == nil || c.Applied })
}

// isWhole is true for a repository or a worktree, which is of no use in part.
func (it item) isWhole() bool {
	return it.group != nil && (it.group.Repository != "" || it.group.Worktree)
}

// companions returns the other files that the item's tick takes along, each move once.
func (it item) companions() []*workspace.Change {
	own := it.changes()
	if len(own) == 0 {
		return nil
	}
	isOwn := make(map[*workspace.Change]bool, len(own))
	for _, c := range own {
		isOwn[c] = true
	}
	return slices.DeleteFunc(slices.Clone(own[0].Together()), func(c *workspace.Change) bool {
		return isOwn[c] || c.MovedTo != nil || c.IsFolder() || c.Applied
	})
}

func (it item) applied() bool {
	switch {
	case it.change != nil:
		return len(it.changes()) == 0
	case it.group != nil:
		return it.group.Applied()
	}
	return it.branch != nil && it.branch.Applied
}

func (it item) toReview() bool { return it.depth == 0 && !it.applied() }

func (it item) flags() []risk.Flag {
	switch {
	case it.change != nil:
		return it.change.Flags
	case it.group != nil:
		return it.group.Flags
	case it.branch != nil:
		return it.branch.Flags
	}
	return nil
}

// tickedAtFirst is true for what a plain airlock apply would take.
func (it item) tickedAtFirst() bool {
	return it.toReview() && (it.branch != nil || it.change != nil) && len(it.flags()) == 0
}

// name is hostile.
func (it item) name() string {
	switch {
	case it.change != nil:
		return it.change.Title()
	case it.group != nil:
		return it.group.Path
	case it.branch != nil:
		return "on " + it.branch.Name()
	}
	return it.skip.Path
}

func (it item) label() span {
	switch {
	case it.hunk != nil:
		return span{highlight.Cyan, fmt.Sprint("hunk ", it.hunk.number)}
	case it.group != nil:
		return span{highlight.Faint, "unlisted"}
	case it.branch != nil:
		return span{highlight.Cyan, "commits"}
	case it.skip != nil:
		return span{highlight.Yellow, "skipped"}
	}
	label := it.change.Label()
	return span{labelStyles[label], label}
}

var labelStyles = map[string]highlight.Style{
	string(workspace.Added): highlight.Green, string(workspace.Deleted): highlight.Red,
}
