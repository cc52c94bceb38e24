package bash

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/airlock/airlock/internal/rules/sensitive"
)

// parameter expands $name and every form of ${name...}.
func (c *checker) parameter(p *syntax.ParamExp, q quoting) [][]piece {
	if p.Param == nil {
		c.unknown("syntax", "this form of ${...} is not understood")
		return substituted([]value{unknownText(0)}, q)
	}
	name, subscript := p.Param.Value, ""
	if word, ok := p.Index.(*syntax.Word); ok {
		subscript = word.Lit()
	}
	if name == "@" || name == "*" {
		name, subscript = "@", name
	}
	all := subscript == "@" || subscript == "*"
	if p.Index != nil && !all {
		c.subscript(name, p.Index)
	}
	values := c.read(name, all || p.Index != nil)
	if all && !p.Length && !p.Excl && p.Slice == nil && p.Repl == nil && p.Exp == nil {
		return spread(values, q, subscript == "*")
	}
	if all {
		values = elements(values)
	} else if p.Index != nil {
		values = indexed(values, p.Index)
	}
	switch {
	case p.Length, p.Excl && all && !isKeyed(c.lookup(name)):
		return substituted([]value{number()}, q)
	case p.Excl && !all:
		c.indirect(name, values)
	}
	edited := c.edit(p, values, q)
	if all || p.Excl {
		edited = []value{{text: hole, taint: taintOf(edited), splits: all}}
	}
	return substituted(edited, q)
}

// indirect denies ${!name}, which evaluates a subscript in the name that it is given.
func (c *checker) indirect(name string, values []value) {
	c.unknown("dynamic", "${!%s} names a variable at run time; name the variable directly", name)
	for _, v := range values {
		c.expandedAgain(v)
	}
}

// read returns a variable's values, or with arrays set, those of a whole array.
func (c *checker) read(name string, arrays bool) []value {
	position := 1
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		name, position = "@", n
	}
	var values []value
	for _, v := range c.lookup(name) {
		switch {
		case v.inherited && isSecretName(name):
			c.unknown("secret-variable",
				"$%s looks like a key, which must not be shown or passed on; let the program that needs it read it",
				name)
			values = append(values, unknownText(c.secretVariable(name)))
		case v.array == nil || arrays:
			values = append(values, v)
		case v.array.loose || slices.ContainsFunc(v.array.items, func(item value) bool {
			return item.glob ||
				item.splits
		}):
			values = append(values, anyItem(v)...)
		case position <= len(v.array.items):
			values = append(values, v.array.items[position-1])
		default:
			values = append(values, value{})
		}
	}
	return values
}

// secretVariable returns the taint of a variable that is named like a key. Only
// a name that leaves no doubt makes it harmful to print.
func (c *checker) secretVariable(name string) taint {
	vendor, isSecret := sensitive.Variable(name)
	if isSecret && (vendor != "" || !strings.HasSuffix(name, "_KEY") || containsAny(name, "API SECRET PRIVATE")) {
		return c.revealed("$" + name + " holds a credential")
	}
	return token
}

func isSecretName(name string) bool {
	name = strings.ToUpper(name)
	for word := range strings.SplitSeq(name, "_") {
		if hasWord("TOKEN SECRET PASSWORD PASSWD CREDENTIALS APIKEY PGPASSWORD", word) {
			return true
		}
	}
	return strings.HasSuffix(name, "_KEY") || strings.HasSuffix(name, "_KEY_ID")
}

// edit applies an expansion's operator to each value.
func (c *checker) edit(p *syntax.ParamExp, values []value, q quoting) []value {
	switch {
	case p.Slice != nil:
		c.arithmetic(p.Slice.Offset)
		c.arithmetic(p.Slice.Length)
		sliced := mapValues(values, func(v value) (string, bool) { return slice(v, p.Slice) })
		if length, fixed := constant(p.Slice.Length); fixed && length >= 0 && length <= maxGlimpse {
			for i := range sliced {
				sliced[i].taint &^= credential
			}
		}
		return sliced
	case p.Repl != nil:
		from, to := oneOf(c.expandWhole(p.Repl.Orig)), oneOf(c.expandWhole(p.Repl.With))
		return mapValues(values, func(v value) (string, bool) {
			count := map[bool]int{false: 1, true: -1}[p.Repl.All]
			plain := v.exact() && from.exact() && to.exact() && from.text != "" && len(v.text)+len(to.text) <= maxEdited
			if !plain || strings.ContainsAny(from.text, wildcards+"#%") || strings.Contains(to.text, "&") {
				return "", false
			}
			return strings.Replace(v.text, from.text, to.text, count), true
		})
	case p.Exp != nil:
		return c.operate(p, values, q)
	}
	return values
}

// mapValues edits each value, and leaves a hole where edit cannot.
func mapValues(values []value, edit func(value) (string, bool)) []value {
	out := make([]value, len(values))
	for i, v := range values {
		out[i] = unknownText(v.taint)
		if text, ok := edit(v); ok {
			out[i] = v.with(text)
			out[i].child = false
		}
	}
	return out
}

func slice(v value, s *syntax.Slice) (string, bool) {
	from, fromOK := constant(s.Offset)
	length, lengthOK := constant(s.Length)
	if s.Length == nil {
		length, lengthOK = len(v.text), true
	}
	if !v.exact() || !fromOK || !lengthOK || strings.ContainsFunc(v.text, func(r rune) bool { return r > '~' }) {
		return digits, v.numeric() && v.text[0] != '-'
	}
	rest := v.text[min(from, len(v.text)):]
	return rest[:min(length, len(rest))], true
}

func (c *checker) operate(p *syntax.ParamExp, values []value, q quoting) []value {
	var operands []value
	if p.Exp.Word == nil || p.Exp.Op > syntax.AssignUnsetOrNull {
		operands = c.expandWhole(p.Exp.Word)
	} else {
		for _, pieces := range c.pieces(p.Exp.Word.Parts, q) {
			operands = append(operands, c.whole(pieces))
		}
	}
	operand := oneOf(operands)
	switch op := p.Exp.Op; op {
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return append(operands, value{})
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if !slices.ContainsFunc(values, func(v value) bool {
			return v.text == "" ||
				!v.exact() && v.text != digits
		}) && p.Index == nil {
			return values
		}
		if op == syntax.DefaultUnsetOrNull || op == syntax.AssignUnsetOrNull {
			values = slices.DeleteFunc(slices.Clone(values), func(v value) bool { return v.text == "" })
		}
		if values = c.union(values, operands); op >= syntax.AssignUnset {
			c.assign(p.Param.Value, c.union(c.lookup(p.Param.Value), operands)...)
		}
		return values
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return mapValues(values, func(v value) (string, bool) { return trim(v, operand, op) })
	case syntax.UpperAll:
		return mapValues(values, func(v value) (string, bool) { return strings.ToUpper(v.text), operand.text == "" })
	case syntax.LowerAll:
		return mapValues(values, func(v value) (string, bool) { return strings.ToLower(v.text), operand.text == "" })
	case syntax.OtherParamOps:
		if operand.text == "P" {
			c.indirect(p.Param.Value+"@P", values)
		}
	}
	return []value{unknownText(taintOf(values))}
}

// trim applies ${name%pattern} and its three kin.
func trim(v, pattern value, op syntax.ParExpOperator) (string, bool) {
	suffix := op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix
	quotedWildcard := !pattern.glob && strings.ContainsAny(pattern.text, wildcards)
	if v.hasHole() || pattern.inexact || quotedWildcard || strings.ContainsAny(pattern.text, markers+`[\`) ||
		len(v.text)+len(pattern.text) > maxEdited {
		return "", false
	}
	if !v.exact() {
		// Of a file's name, only the loss of its folder or its extension is understood.
		if op == syntax.RemLargePrefix && pattern.text == "*/" {
			return v.text[strings.LastIndexByte(v.text, '/')+1:], true
		}
		isExtension := op == syntax.RemSmallSuffix && strings.HasPrefix(pattern.text, ".") &&
			!strings.Contains(pattern.text, "/")
		stem := strings.TrimSuffix(v.text, path.Ext(v.text))
		matched, _ := path.Match(pattern.text, path.Ext(v.text)) // a bad pattern matches nothing
		return stem, isExtension && matched && stem != v.text
	}
	flat := strings.NewReplacer("/", hole) // in these patterns a wildcard matches a slash too
	for i := range len(v.text) + 1 {
		if op == syntax.RemLargeSuffix || op == syntax.RemLargePrefix {
			i = len(v.text) - i
		}
		removed, kept := v.text[:i], v.text[i:]
		if suffix {
			kept, removed = v.text[:len(v.text)-i], v.text[len(v.text)-i:]
		}
		if matched, _ := path.Match(flat.Replace(pattern.text), flat.Replace(removed)); matched {
			return kept, true
		}
	}
	return v.text, true
}
