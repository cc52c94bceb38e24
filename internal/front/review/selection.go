package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/core/workspace"
)

// A selection is what is ticked.
type selection struct {
	// changes maps each to the numbers of its ticked hunks, in order, or to nil
	// if it is ticked whole.
	changes  map[*workspace.Change][]int
	branches map[*workspace.Branch]bool
}

func newSelection() selection {
	return selection{map[*workspace.Change][]int{}, map[*workspace.Branch]bool{}}
}

func (s selection) empty() bool { return len(s.changes)+len(s.branches) == 0 }

func (s selection) set(it item, on bool) {
	switch {
	case it.hunk != nil:
		s.setHunk(it.change, it.hunk, on)
	case it.branch != nil:
		if delete(s.branches, it.branch); on && !it.applied() {
			s.branches[it.branch] = true
		}
	case it.group != nil && !on:
		s.setWhole(it.group.Members, false)
	default:
		s.setWhole(it.changes(), on)
	}
}

// setWhole takes along all that moved with the changes.
func (s selection) setWhole(changes []*workspace.Change, on bool) {
	for _, chosen := range changes {
		if numbers, ticked := s.changes[chosen]; ticked == on && numbers == nil {
			continue // and so is the rest of its move, which may be a large folder
		}
		for _, c := range chosen.Together() {
			if delete(s.changes, c); on && !c.Applied {
				s.changes[c] = nil
			}
		}
	}
}

func (s selection) setHunk(c *workspace.Change, h *hunk, on bool) {
	var numbers []int
	for number := 1; number <= h.of; number++ {
		if number == h.number && on || number != h.number && s.hasHunk(c, number) {
			numbers = append(numbers, number)
		}
	}
	switch len(numbers) {
	case 0:
		delete(s.changes, c)
	case h.of:
		s.changes[c] = nil
	default:
		s.changes[c] = numbers
	}
}

func (s selection) hasHunk(c *workspace.Change, number int) bool {
	numbers, ticked := s.changes[c]
	_, found := slices.BinarySearch(numbers, number)
	return ticked && (numbers == nil || found)
}

// count compares what is ticked with all that an item stands for. A file counts
// two, so that one with some hunks ticked can count one.
func (s selection) count(it item) (have, of int) {
	switch {
	case it.hunk != nil && s.hasHunk(it.change, it.hunk.number), s.branches[it.branch]:
		return 1, 1
	case it.hunk != nil, it.branch != nil && !it.applied():
		return 0, 1
	}
	for _, c := range it.changes() {
		of += 2
		if numbers, ticked := s.changes[c]; numbers != nil {
			have++
		} else if ticked {
			have += 2
		}
	}
	return have, of
}

// String counts a move as one file.
func (s selection) String() string {
	var files, folders, hunks, flagged int
	for c, numbers := range s.changes {
		switch {
		case c.MovedTo != nil && !c.MovedTo.Applied:
			continue
		case numbers != nil:
			hunks += len(numbers)
		case c.IsFolder():
			folders++
		default:
			files++
		}
		if c.Flagged() {
			flagged++
		}
	}
	text := withFlagged(strings.Join(counts(files, hunks, folders), ", "), flagged)
	if len(s.branches) == 0 {
		return text
	}
	flagged = 0
	for b := range s.branches {
		flagged += min(len(b.Flags), 1)
	}
	return text + " and " + withFlagged(plural.Count(len(s.branches), "branch", "branches"), flagged)
}

func counts(files, hunks, folders int) (texts []string) {
	if files > 0 || hunks+folders == 0 {
		texts = append(texts, plural.Count(files, "file", "files"))
	}
	if hunks > 0 {
		texts = append(texts, plural.Count(hunks, "hunk", "hunks"))
	}
	if folders > 0 {
		texts = append(texts, plural.Count(folders, "folder", "folders"))
	}
	return texts
}

func withFlagged(text string, flagged int) string {
	if flagged == 0 {
		return text
	}
	return fmt.Sprintf("%s (%d flagged)", text, flagged)
}

func (s selection) choice(d *workspace.Diff) *workspace.Choice {
	byPath := func(a, b *workspace.Change) int { return strings.Compare(a.Path, b.Path) }
	hunks := maps.Clone(s.changes)
	maps.DeleteFunc(hunks, func(_ *workspace.Change, numbers []int) bool { return numbers == nil })
	return &workspace.Choice{
		Changes:  slices.SortedFunc(maps.Keys(s.changes), byPath),
		Hunks:    hunks,
		Branches: slices.DeleteFunc(slices.Clone(d.Branches), func(b *workspace.Branch) bool { return !s.branches[b] }),
	}
}
