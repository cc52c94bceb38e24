package bash

import (
	"slices"
	"strings"
)

// Markers stand in a value's text for what only a run would show.
const (
	hole     = "\x00" // any text
	digits   = "\x01" // a number
	someName = "\x02" // a file's name, or a relative path that only leads down
	markers  = hole + digits + someName

	// standIn is an ordinary letter, for a byte that must not be taken for a marker.
	standIn = "\ufffd"
)

// A taint says where a value's text came from.
type taint uint8

const (
	downloaded taint = 1 << iota // the network
	decoded                      // base64 and the like, which hide text from the gate
	secret                       // a file of credentials, or the whole environment
	token                        // a variable that is named like a key
	local                        // the content of a file
	credential                   // a command that prints one, or a variable that holds one
	wholeList                    // a command that names every container, key or the like
)

// A value is partly known text: a word, a variable, or what a program prints.
type value struct {
	text  string
	taint taint
	line  int // where the text starts in the script, if not on its command's line

	glob      bool // its wildcards stand for the names that they match
	names     bool // any number of lines, each like one of the text's
	inexact   bool // the text may be there or not, and other text too
	splits    bool // an unquoted hole, which may become several words
	inherited bool // from the user's environment, which the script did not choose
	script    bool // the rest of a script that a shell is reading
	child     bool // the id of a process that the script started

	array    *array
	function *function
}

// An array is the value of an array variable, or of the positional parameters.
type array struct {
	items []value
	loose bool // the items are right, but not their order or number
	keyed bool // its subscripts are text, not arithmetic
}

func known(text string) value { return value{text: text} }

func unknownText(t taint) value { return value{text: hole, taint: t} }

func number() value { return value{text: digits} }

// with returns a value that came from where v did, with another text.
func (v value) with(text string) value {
	v.text = text
	return v
}

// exact reports whether the text is known to the last letter.
func (v value) exact() bool {
	return !v.inexact && !v.glob && !v.names && !strings.ContainsAny(v.text, markers)
}

// hasHole reports whether any text at all could be in v.
func (v value) hasHole() bool { return v.inexact || strings.Contains(v.text, hole) }

func (v value) numeric() bool {
	text := strings.TrimPrefix(strings.TrimSpace(v.text), "-")
	return !v.inexact && v.array == nil && text != "" && strings.Trim(text, "0123456789"+digits) == ""
}

func (v value) equal(w value) bool {
	if v.array == nil || w.array == nil || v.array == w.array {
		return v == w
	}
	return v.array.loose == w.array.loose && v.array.keyed == w.array.keyed && slices.EqualFunc(v.array.items,
		w.array.items, value.equal)
}

func taintOf(values []value) taint {
	var t taint
	for _, v := range values {
		t |= v.taint
		if v.array != nil {
			t |= taintOf(v.array.items)
		}
	}
	return t
}

// concat returns a followed by b.
func (c *checker) concat(a, b value) value {
	switch {
	case a == value{}:
		return b
	case b == value{}:
		return a
	case a.text == hole && b.text == hole:
		b.text = ""
	case !c.spend((len(a.text) + len(b.text)) / (16 * bytesPerStep)):
		return unknownText(a.taint | b.taint)
	}
	return value{
		text: a.text + b.text, taint: a.taint | b.taint, line: max(a.line, b.line),
		glob: a.glob || b.glob, names: a.names || b.names, inexact: a.inexact || b.inexact,
		splits: a.splits || b.splits,
	}
}

// maybe returns the output of a command that may run any number of times.
func maybe(v value) value {
	v.inexact = v.inexact || v.text != "" && !v.names
	return v
}

// joined returns the values as one, with a separator between them.
func joined(values []value, separator string) value {
	if len(values) == 1 {
		return values[0]
	}
	var all value
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.text
		all.glob, all.inexact, all.taint = all.glob || v.glob, all.inexact || v.inexact, all.taint|v.taint
	}
	return all.with(strings.Join(texts, separator))
}

// linesOf returns what one line of a stream may be.
func linesOf(stream value) []value {
	var lines []value
	for line := range strings.Lines(stream.text) {
		lines = append(lines, value{text: strings.TrimSuffix(line, "\n"), taint: stream.taint, glob: stream.glob})
	}
	if stream.inexact || len(lines) == 0 {
		lines = append(lines, unknownText(stream.taint))
	}
	return lines
}

// union returns the values that are in a or b. Where any number may stand,
// single numbers are left out, so that a counting loop comes to rest.
func (c *checker) union(a, b []value) []value {
	all := slices.Clip(a)
	for _, v := range b {
		if !c.spend(len(all)/32) || slices.ContainsFunc(all, v.equal) {
			continue
		}
		if all = append(all, v); len(all) > maxChoices {
			c.overLimit("a variable can have more than %d values; split the script up", maxChoices)
		}
	}
	if len(all) > 1 && slices.Contains(all, number()) {
		all = slices.DeleteFunc(slices.Clone(all), func(v value) bool {
			return v.numeric() && v.taint == 0 && v.text[0] != '-' && v != number()
		})
	}
	return all
}
