package workspace

import (
	"fmt"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/plural"
	"github.com/airlock/airlock/internal/core/workspace/textdiff"
)

// Splits reports whether the change's hunks can be applied one by one.
func (c *Change) Splits() bool {
	return c.old.Shape.isFile() && c.now.shape.isFile() && c.whole == nil
}

// Remaining narrows each change of which an earlier version or a part has been
// applied to what is still to apply.
func (d *Diff) Remaining() {
	for _, c := range d.Files {
		last := d.standing[c.place()]
		if last == nil || c.Applied || c.IsFolder() || c.whole != nil ||
			last.Taken.Shape == absent && c.now.shape == absent {
			continue
		}
		rest := newChange(c.tree, c.name, &last.Taken, c.now)
		c.old, c.Kind = rest.old, rest.Kind
	}
}

// checkHunks returns the numbers if they name a part of the change, and nil if
// they name all of it.
func (c *Change) checkHunks(numbers []int) ([]int, error) {
	lines, err := c.Lines()
	if err != nil {
		return nil, err
	}
	total := 0
	for _, line := range lines {
		total = max(total, line.Hunk)
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(numbers)))
	for _, number := range numbers {
		if number < 1 || number > total {
			return nil, hint.Wrap(fmt.Errorf("%q has %s, so there is no hunk %d", c.Path,
				plural.Count(total, "hunk", "hunks"), number),
				"hunks count from 1, as airlock diff shows them")
		}
	}
	if len(numbers) == total {
		return nil, nil
	}
	if !c.Splits() {
		return nil, hint.Wrap(fmt.Errorf("%q is applied whole or not at all", c.Title()), "leave out --hunk")
	}
	return numbers, nil
}

// pick returns the version that adds some hunks of a change to what has been
// taken of it so far. h leads from that to the whole change.
func (r resolver) pick(c *Change, h hop, numbers []int) (entry, error) {
	text, err := textLines(storedContent(r.blobs, c.old.Blob), storedContent(r.blobs, h.from.Blob),
		storedContent(r.blobs, h.to.Blob))
	if err != nil {
		return entry{}, err
	}
	if text == nil || !h.from.Shape.isFile() {
		return entry{}, clash("it has no hunks to pick from")
	}
	picked, _ := textdiff.Pick(text[0], text[2], numbers)
	merged, conflict := textdiff.Merge(text[0], text[1], picked)
	if conflict > 0 {
		return entry{}, clash("an earlier version of that hunk has been applied; pick from what is left with " +
			"airlock review")
	}
	blob, err := r.pack.Add([]byte(merged), h.to.Blob)
	return entry{h.from.Shape, blob}, err
}
