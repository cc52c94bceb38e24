package bash

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// elements returns what one item of the arrays may be.
func elements(values []value) []value {
	var items []value
	for _, v := range values {
		if v.array == nil {
			items = append(items, v)
		} else {
			items = append(items, v.array.items...)
		}
	}
	if len(items) == 0 {
		return []value{{}}
	}
	return items
}

func isKeyed(values []value) bool {
	return !slices.ContainsFunc(values, func(v value) bool { return v.array == nil || !v.array.keyed })
}

// spread expands "$@" and "${name[@]}".
func spread(values []value, q quoting, asOne bool) [][]piece {
	var choices [][]piece
	for _, v := range values {
		items := []value{v}
		if v.array != nil {
			items = v.array.items
		}
		if v.array != nil && v.array.loose &&
			slices.ContainsFunc(items, func(item value) bool { return !item.numeric() && !item.glob }) {
			// Any item may come first, or last.
			more := []value{{text: hole, taint: taintOf(items), splits: true}}
			items = slices.Concat(more, items, more)
		}
		var pieces []piece
		for i, item := range items {
			if i > 0 && asOne {
				pieces = append(pieces, piece{value: known(" "), split: q == unquoted})
			}
			pieces = append(pieces, piece{value: item, split: q == unquoted, breaks: i > 0 && !asOne})
		}
		choices = append(choices, pieces)
	}
	return choices
}

// anyItem returns what an array holds at a place that is not followed, which may be nothing.
func anyItem(v value) []value {
	items := elements([]value{v})
	if slices.ContainsFunc(items, func(item value) bool { return item.text == hole || item.text == "" }) {
		return items
	}
	return append(items, value{})
}

// indexed returns what ${name[index]} may be.
func indexed(values []value, index syntax.ArithmExpr) []value {
	var items []value
	n, fixed := constant(index)
	for _, v := range values {
		if fixed && v.array != nil && !v.array.loose && n >= 0 && n < len(v.array.items) &&
			!slices.ContainsFunc(v.array.items[:n+1], func(item value) bool { return !item.exact() }) {
			items = append(items, v.array.items[n])
		} else {
			items = append(items, anyItem(v)...)
		}
	}
	return items
}
