package toolchain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A version is major, minor and patch.
type version [3]int

// endless is above every version.
var endless = version{1 << 30}

func (v version) compare(other version) int { return slices.Compare(v[:], other[:]) }

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

// after returns the first version that differs from v in its first n numbers.
func (v version) after(n int) version {
	if n == 0 {
		return endless
	}
	var next version
	copy(next[:], v[:n])
	next[n-1]++
	return next
}

// parseVersion reads a version such as v20, 3.11.x or 1.22rc1, and returns how
// many of its numbers were given. A pre-release counts as its release.
func parseVersion(text string) (v version, given int, ok bool) {
	for part := range strings.SplitSeq(strings.TrimPrefix(text, "v"), ".") {
		if part == "x" || part == "X" || part == "*" || given == len(v) {
			return v, given, true
		}
		rest := strings.TrimLeft(part, "0123456789")
		number, err := strconv.Atoi(part[:len(part)-len(rest)])
		if err != nil || number > 1<<20 {
			return version{}, 0, false
		}
		v[given] = number
		given++
		if rest != "" {
			break
		}
	}
	return v, given, true
}

// A span is the versions from one up to, but without, another.
type span struct{ from, below version }

func (s span) holds(v version) bool { return s.from.compare(v) <= 0 && v.compare(s.below) < 0 }

// A versionRange is a union of spans, newest first.
type versionRange []span

var anyVersion = versionRange{{below: endless}}

func (r versionRange) holds(v version) bool {
	return slices.ContainsFunc(r, func(s span) bool { return s.holds(v) })
}

func (r versionRange) intersect(other versionRange) versionRange {
	var both versionRange
	for _, a := range r {
		for _, b := range other {
			s := span{
				slices.MaxFunc([]version{a.from, b.from}, version.compare),
				slices.MinFunc([]version{a.below, b.below}, version.compare),
			}
			if s.from.compare(s.below) < 0 {
				both = append(both, s)
			}
		}
	}
	return both
}

// parseRange reads the ranges of npm (^, ~, x, hyphens, ||) and of Python (~=,
// ==, !=, commas), which never give one text two meanings that matter here.
func parseRange(text string) (versionRange, error) {
	if len(text) > maxRange {
		return nil, fmt.Errorf("the version is longer than %d bytes", maxRange)
	}
	var union versionRange
	for alternative := range strings.SplitSeq(text, "||") {
		if low, high, ok := strings.Cut(alternative, " - "); ok {
			alternative = ">=" + low + " <=" + high
		}
		all, operator := anyVersion, ""
		for word := range strings.FieldsSeq(strings.ReplaceAll(alternative, ",", " ")) {
			number := strings.TrimLeft(word, "<>=!~^")
			operator += word[:len(word)-len(number)]
			if number == "" {
				continue
			}
			one, ok := comparison(operator, number)
			if !ok {
				return nil, fmt.Errorf("%q is not a version", text)
			}
			all, operator = all.intersect(one), ""
		}
		if operator != "" {
			return nil, fmt.Errorf("%q is not a version", text)
		}
		union = append(union, all...)
	}
	if len(union) == 0 {
		return nil, fmt.Errorf("no version fits %q", text)
	}
	slices.SortFunc(union, func(a, b span) int { return b.from.compare(a.from) })
	return union, nil
}

func comparison(operator, number string) (versionRange, bool) {
	v, given, ok := parseVersion(number)
	switch operator {
	case "", "=", "==", "===":
		return versionRange{{v, v.after(given)}}, ok
	case "!=":
		return versionRange{{v.after(given), endless}, {below: v}}, ok
	case ">=":
		return versionRange{{v, endless}}, ok
	case ">":
		return versionRange{{v.after(given), endless}}, ok
	case "<=":
		return versionRange{{below: v.after(given)}}, ok
	case "<":
		return versionRange{{below: v}}, ok
	case "~":
		return versionRange{{v, v.after(min(given, 2))}}, ok
	case "~=", "~>":
		return versionRange{{v, v.after(max(given-1, min(given, 1)))}}, ok
	case "^":
		fixed := 1
		for fixed < given && v[fixed-1] == 0 {
			fixed++
		}
		return versionRange{{v, v.after(min(fixed, given))}}, ok
	}
	return nil, false
}
