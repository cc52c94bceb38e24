package timeline

import (
	"cmp"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/visible"
)

// A group is one line of a printed tree: a single program, or many siblings
// that ran the same one.
type group []*node

func (n *node) size() int {
	size := 1
	for _, child := range n.children {
		size += child.size()
	}
	return size
}

// job names a program, with its subcommand if that says more than the name.
func (n *node) job() string {
	program := n.Program()
	if !slices.Contains([]string{"git", "gh", "npm", "pnpm", "yarn", "pip", "uv", "go", "cargo", "docker"}, program) {
		return program
	}
	for i, arg := range n.Argv[1:] {
		if before := n.Argv[i]; !strings.HasPrefix(arg, "-") && before != "-c" && before != "-C" {
			return program + " " + Shorten(visible.Line(arg), 20)
		}
	}
	return program
}

// fold gathers siblings that ran the same program, in order of first
// appearance. The children of a group are folded in turn, so the one curl among
// five hundred compiler runs still gets a line of its own. Branches that lead
// to a flagged event stay apart.
func fold(siblings []*node) []group {
	runs := make(map[string]int)
	for _, n := range siblings {
		runs[n.job()]++
	}
	var groups []group
	place, apart := make(map[string]int), 0
	for _, n := range siblings {
		program := n.job()
		i, open := place[program]
		switch {
		case n.step != "" || n.isCall():
			clear(place) // nothing is folded across a step
			groups = append(groups, group{n})
		case runs[program] <= foldAbove:
			groups = append(groups, group{n})
		case n.alarmed && apart < maxApart:
			apart++
			groups = append(groups, group{n})
		case open:
			groups[i] = append(groups[i], n)
		default:
			place[program] = len(groups)
			groups = append(groups, group{n})
		}
	}
	return groups
}

func singly(siblings []*node) []group {
	groups := make([]group, len(siblings))
	for i, n := range siblings {
		groups[i] = group{n}
	}
	return groups
}

func (g group) children() []*node {
	var children []*node
	for _, n := range g {
		children = append(children, n.children...)
	}
	return children
}

// files yields the group's distinct file events of one kind for which wanted is true.
func (g group) files(kind Kind, wanted func(fileEvent) bool) iter.Seq[fileEvent] {
	return func(yield func(fileEvent) bool) {
		// The seed is random, so a sandbox cannot choose names that hide each other.
		seed, seen := maphash.MakeSeed(), make(map[uint64]struct{})
		for _, n := range g {
			for file := range n.files.of(kind) {
				if !wanted(file) {
					continue
				}
				before := len(seen)
				if seen[maphash.Comparable(seed, file)] = struct{}{}; len(seen) > before && !yield(file) {
					return
				}
			}
		}
	}
}

// A tally is one thing and how often it occurred.
type tally[T comparable] struct {
	item  T
	count int
}

// tallies counts equal items, in order of first appearance.
func tallies[T comparable](items iter.Seq[T]) []tally[T] {
	var counted []tally[T]
	place := make(map[T]int)
	for item := range items {
		if _, seen := place[item]; !seen {
			place[item] = len(counted)
			counted = append(counted, tally[T]{item: item})
		}
		counted[place[item]].count++
	}
	return counted
}

// contacts returns the group's contacts, flagged ones first. A lookup is left
// out when a connection to the same host says as much.
func (g group) contacts() []tally[contact] {
	var all []contact
	connected := make(map[contact]bool)
	for _, n := range g {
		all = append(all, n.contacts...)
	}
	for _, c := range all {
		if c.kind == Connect {
			connected[contact{what: hostOf(c.what), flagged: c.flagged, refused: c.refused}] = true
		}
	}
	counted := tallies(slices.Values(slices.DeleteFunc(all, func(c contact) bool {
		return c.kind == DNS && connected[contact{what: c.what, flagged: c.flagged, refused: c.refused}]
	})))
	rank := func(c contact) int {
		if c.flagged || c.refused {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(counted, func(a, b tally[contact]) int { return cmp.Compare(rank(a.item), rank(b.item)) })
	return counted
}
