package bash

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	blanks    = " \t\n"
	wildcards = "*?["
)

// A quoting says what stands around the parts of a word.
type quoting int

const (
	unquoted quoting = iota
	inQuotes
	inDocument
)

// A piece is the expansion of one part of a word.
type piece struct {
	value
	split  bool // it is cut into fields at the characters of IFS
	breaks bool // a new field starts here, as between the items of "$@"
}

// expand returns each list of fields that a word may become.
func (c *checker) expand(word *syntax.Word) [][]value {
	if text := plainText(word); text != "" {
		return [][]value{{known(text)}}
	}
	choices := [][]value{nil}
	for _, parts := range c.braces(word) {
		var more [][]value
		for _, pieces := range c.pieces(parts, unquoted) {
			more = append(more, c.fields(pieces))
		}
		choices = product(c, choices, more)
	}
	return choices
}

// plainText returns a word that expands to itself, and else "".
func plainText(word *syntax.Word) string {
	if lit, ok := word.Parts[0].(*syntax.Lit); ok && len(word.Parts) == 1 && !strings.ContainsAny(lit.Value,
		wildcards+`\{~`) {
		return lit.Value
	}
	return ""
}

// expandWhole returns what a word may become where it is neither split nor matched.
func (c *checker) expandWhole(word *syntax.Word) []value {
	if word == nil {
		return []value{{}}
	}
	var choices []value
	for _, pieces := range c.pieces(word.Parts, unquoted) {
		choices = append(choices, c.whole(pieces))
	}
	return choices
}

// product returns each choice of heads followed by each of tails.
func product[T any](c *checker, heads, tails [][]T) [][]T {
	if len(tails) == 1 {
		for i := range heads {
			heads[i] = append(heads[i], tails[0]...)
		}
		c.spend(len(heads) * len(tails[0]) / 8)
		return heads
	}
	var all [][]T
	if len(heads)*len(tails) > maxChoices {
		// Each choice is still seen once, so that a harmful one is found.
		c.unknown("dynamic", "the command can take more than %d forms; use fewer variables in it", maxChoices)
		for i := range max(len(heads), len(tails)) {
			all = append(all, slices.Concat(heads[i%len(heads)], tails[i%len(tails)]))
		}
	} else {
		for _, head := range heads {
			for _, tail := range tails {
				all = append(all, slices.Concat(head, tail))
			}
		}
	}
	if len(all) == 0 || !c.spend(len(all)*(4+len(all[0]))/8) {
		return heads
	}
	return all
}

func (c *checker) pieces(parts []syntax.WordPart, q quoting) [][]piece {
	choices := [][]piece{nil}
	if !c.descend() {
		return choices
	}
	defer c.ascend()
	if q == unquoted {
		c.missedSubstitutions(parts)
	}
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok && i == 0 && q == unquoted && strings.HasPrefix(lit.Value, "~") {
			choices = c.tilde(lit.Value)
			continue
		}
		choices = product(c, choices, c.part(part, q))
	}
	return choices
}

func (c *checker) tilde(text string) [][]piece {
	user, _, _ := strings.Cut(text[1:], "/")
	var homes []value
	switch {
	case user == "":
		homes = c.lookup("HOME")
	case user == "+":
		homes = c.workingFolders()
	case user == "root":
		homes = []value{known("/root")}
	case syntax.ValidName(user):
		homes = []value{known("/home/" + user)}
	default:
		homes = []value{unknownText(0)}
	}
	return product(c, substituted(homes, inQuotes), [][]piece{{literal(text[1+len(user):], unquoted)}})
}

func (c *checker) part(part syntax.WordPart, q quoting) [][]piece {
	switch part := part.(type) {
	case *syntax.Lit:
		return [][]piece{{literal(part.Value, q)}}
	case *syntax.SglQuoted:
		if q != unquoted {
			// In "${x:-'...'}" the quotes are letters, and what they hold is expanded.
			c.expandedAgain(known(part.Value))
			return substituted([]value{unknownText(0)}, q)
		}
		if part.Dollar {
			return [][]piece{{{value: known(unescape(part.Value))}}}
		}
		return [][]piece{{{value: known(part.Value)}}}
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			return [][]piece{{{}}}
		}
		return c.pieces(part.Parts, inQuotes)
	case *syntax.ParamExp:
		return c.parameter(part, q)
	case *syntax.CmdSubst:
		return substituted(c.substitute(part), q)
	case *syntax.ArithmExp:
		c.arithmetic(part.X)
		return [][]piece{{{value: number()}}}
	case *syntax.ProcSubst:
		return [][]piece{{{value: c.processSubstitution(part)}}}
	case *syntax.ExtGlob:
		c.expandedAgain(known(part.Pattern.Value))
		return [][]piece{{{value: value{text: "*", glob: true}}}}
	}
	c.unknown("syntax", "this kind of word is not understood; write it out")
	return substituted([]value{unknownText(0)}, q)
}

// literal removes the backslashes that quote.
func literal(text string, q quoting) piece {
	var out strings.Builder
	glob := false
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '\\' && i+1 < len(text) {
			next := text[i+1]
			if q == unquoted || next == '$' || next == '`' || next == '\\' || next == '"' && q == inQuotes {
				b = next
				i++
			}
		} else if q == unquoted && (b == '*' || b == '?' || b == '[' && text != "[" && text != "[[") {
			glob = true
		}
		out.WriteByte(b)
	}
	return piece{value: value{text: out.String(), glob: glob}}
}

// substituted returns the pieces for an expansion that yields one of the values.
func substituted(values []value, q quoting) [][]piece {
	choices := make([][]piece, 0, len(values))
	for _, v := range values {
		if v.inexact {
			choices = append(choices, []piece{{value: unknownText(v.taint), split: q == unquoted}})
			v.inexact = false
		}
		choices = append(choices, []piece{{value: v, split: q == unquoted}})
	}
	return choices
}

func (c *checker) substitute(subst *syntax.CmdSubst) []value {
	if subst.TempFile || subst.ReplyVar {
		c.unknown("syntax", "${ command; } is not understood; use $(command)")
	}
	stdin, line := c.stdin, c.line
	out := c.inSubshell(func() value { return c.statements(subst.Stmts, stdin) })
	c.stdin, c.line = stdin, line
	out.text = strings.TrimRight(out.text, "\n")
	return []value{out}
}

// processSubstitution returns the path of a pipe to or from some commands.
func (c *checker) processSubstitution(subst *syntax.ProcSubst) value {
	stdin, line := c.stdin, c.line
	c.forks++
	out := c.inSubshell(func() value { return c.statements(subst.Stmts, stdin) })
	c.forks--
	c.stdin, c.line = stdin, line
	path := known("/dev/fd/" + strconv.Itoa(100+c.steps))
	if subst.Op == syntax.CmdOut {
		c.fileAt(path.text).reader = subst.Stmts
	} else {
		c.store(path, out, false)
	}
	return path
}

// expandedAgain denies text that the shell would expand a second time.
func (c *checker) expandedAgain(v value) {
	if !strings.ContainsAny(v.text, "$`") && !strings.Contains(v.text, "<(") && !strings.Contains(v.text, ">(") {
		return
	}
	c.unknown("dynamic", "the shell would expand %s a second time; write the value out", quote(v.text))
	c.guessScript(v.with(`: "` + strings.ReplaceAll(strings.ReplaceAll(v.text, "<(", "$("), ">(", "$(") + `"`))
}

// whole joins pieces into one value.
func (c *checker) whole(pieces []piece) value {
	if len(pieces) == 1 && !pieces[0].breaks {
		return pieces[0].value
	}
	values := make([]value, len(pieces))
	size := 0
	for i, p := range pieces {
		if values[i] = p.value; p.breaks {
			values[i].text = " " + p.text
		}
		size += len(p.text)
	}
	if !c.spend(size / bytesPerStep) {
		return unknownText(0)
	}
	return joined(values, "")
}

// fields cuts pieces into the arguments that a program receives.
func (c *checker) fields(pieces []piece) []value {
	var fields []value
	open := false
	add := func(v value) {
		if open {
			fields[len(fields)-1] = c.concat(fields[len(fields)-1], v)
		} else {
			fields, open = append(fields, v), true
		}
	}
	for _, p := range pieces {
		if open = open && !p.breaks; !p.split {
			add(p.value)
			continue
		}
		separators := c.lookup("IFS")
		if len(separators) != 1 || !separators[0].exact() ||
			p.text != digits && strings.ContainsAny(separators[0].text, "0123456789./") && !p.exact() {
			p.text, separators = hole, []value{{}}
		}
		for rest := p.text; c.spend(1); {
			field := value{text: rest, taint: p.taint, inherited: p.inherited, child: p.child && p.text == digits}
			cut := strings.IndexAny(rest, separators[0].text)
			if cut >= 0 {
				field.text = rest[:cut]
			}
			field.glob, field.splits = strings.ContainsAny(field.text, wildcards), field.hasHole()
			if field.text != "" {
				add(field)
			}
			if cut < 0 {
				break
			}
			rest, open = rest[cut+1:], false
		}
	}
	return fields
}
