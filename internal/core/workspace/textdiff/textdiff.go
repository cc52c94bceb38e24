// Package textdiff compares and merges text line by line. A line keeps its
// line end, so every byte survives, whatever the encoding.
package textdiff

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Split returns the lines of text.
func Split(text string) []string { return slices.Collect(strings.Lines(text)) }

// An edit replaces the old lines [start, end) with the new [newStart, newEnd).
type edit struct{ start, end, newStart, newEnd int }

// edits returns what turns old into new, in order, with a common line between
// any two.
//
// The library's search gives up after a hundred edits, which a formatter's
// pass exceeds. So it only gets the stretches between lines that are unique on
// both sides, which also keeps hunks from matching stray braces.
func edits(old, now []string) []edit {
	var all []edit
	from := pair{}
	for _, anchor := range append(anchors(old, now), pair{len(old), len(now)}) {
		all = appendEdits(all, old[from.old:anchor.old], now[from.now:anchor.now], from)
		from = pair{anchor.old + 1, anchor.now + 1}
	}
	return all
}

func appendEdits(all []edit, old, now []string, at pair) []edit {
	for len(old) > 0 && len(now) > 0 && old[0] == now[0] {
		old, now, at = old[1:], now[1:], pair{at.old + 1, at.now + 1}
	}
	for len(old) > 0 && len(now) > 0 && old[len(old)-1] == now[len(now)-1] {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	switch {
	case len(old)+len(now) == 0:
		return all
	case len(old) <= 1 && len(now) <= 1 || len(old) == 0 || len(now) == 0:
		return append(all, edit{at.old, at.old + len(old), at.now, at.now + len(now)})
	}
	for _, d := range lcs.DiffLines(old, now) {
		e := edit{at.old + d.Start, at.old + d.End, at.now + d.ReplStart, at.now + d.ReplEnd}
		if last := len(all) - 1; last >= 0 && all[last].end == e.start {
			all[last].end, all[last].newEnd = e.end, e.newEnd
		} else {
			all = append(all, e)
		}
	}
	return all
}

// A pair is a line's position on both sides.
type pair struct{ old, now int }

// anchors returns the longest run of lines that occur once on each side and in
// the same order on both.
func anchors(old, now []string) []pair {
	type tally struct {
		inOld, inNow uint8
		now          int32
	}
	tallies := make(map[string]tally, len(old))
	for _, line := range old {
		tallies[line] = tally{inOld: min(tallies[line].inOld+1, 2)}
	}
	for i, line := range now {
		if t, ok := tallies[line]; ok {
			tallies[line] = tally{t.inOld, min(t.inNow+1, 2), int32(i)}
		}
	}
	var unique []pair
	for i, line := range old {
		if t := tallies[line]; t.inOld == 1 && t.inNow == 1 {
			unique = append(unique, pair{i, int(t.now)})
		}
	}
	return longestIncreasing(unique)
}

func longestIncreasing(pairs []pair) []pair {
	var ends []int // of the best run of each length
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length := sort.Search(len(ends), func(k int) bool { return pairs[ends[k]].now > p.now })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	if len(ends) == 0 {
		return nil
	}
	run := make([]pair, len(ends))
	for k, i := len(run)-1, ends[len(ends)-1]; k >= 0; k, i = k-1, previous[i] {
		run[k] = pairs[i]
	}
	return run
}

// Replacements yields each stretch of old that now lacks, with what stands in its place.
func Replacements(old, now []string) iter.Seq2[[]string, []string] {
	return func(yield func(removed, added []string) bool) {
		for _, e := range edits(old, now) {
			if !yield(old[e.start:e.end], now[e.newStart:e.newEnd]) {
				return
			}
		}
	}
}
