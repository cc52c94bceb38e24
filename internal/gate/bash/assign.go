package bash

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assign sets a variable, if it is one that a script may set.
func (c *checker) assign(name string, values ...value) {
	stored := make([]value, len(values))
	for i, v := range values {
		v.splits = false
		stored[i] = v
	}
	for _, v := range elements(stored) {
		c.checkVariable(name, v, slices.Contains(c.exported, name))
	}
	// Assigning to an array sets only its first item.
	if slices.ContainsFunc(c.state.vars()[name], func(v value) bool { return v.array != nil }) &&
		stored[0].array == nil {
		c.assignElement(name, stored)
		return
	}
	c.set(name, stored...)
}

// variableName checks a word that a builtin takes as the name of a variable.
// The shell would run the commands in a subscript there.
func (c *checker) variableName(name value) bool {
	if name.exact() && syntax.ValidName(name.text) {
		return true
	}
	c.unknown("dynamic", "%s is not a plain variable name; name the variable directly", quote(name.text))
	c.expandedAgain(name)
	return false
}

func (c *checker) assignNamed(name value, values ...value) {
	if c.variableName(name) {
		c.assign(name.text, values...)
	}
}

// assignElement adds to what an array may hold, at places that are not followed.
func (c *checker) assignElement(name string, values []value) {
	for _, v := range values {
		c.checkVariable(name, v, false)
	}
	old := c.lookup(name)
	items := slices.DeleteFunc(elements(old), func(v value) bool { return v.inherited || v.text == "" })
	c.set(name, value{array: &array{items: c.union(items, values), loose: true, keyed: isKeyed(old)}})
}

// assignment follows name=value in all its forms.
func (c *checker) assignment(a *syntax.Assign) {
	name := a.Name.Value
	switch {
	case a.Array != nil:
		c.assignArray(a)
	case a.Index != nil:
		c.subscript(name, a.Index)
		values := c.expandWhole(a.Value)
		if a.Append {
			values = []value{unknownText(taintOf(values))}
		}
		c.assignElement(name, values)
	case a.Append:
		var values []value
		for _, tail := range c.expandWhole(a.Value) {
			for _, head := range c.read(name, false) {
				values = c.union(values, []value{c.concat(head, tail)})
			}
		}
		if len(values) > 0 {
			c.assign(name, values...)
		}
	default:
		c.assign(name, c.expandWhole(a.Value)...)
	}
}

func (c *checker) assignArray(a *syntax.Assign) {
	name := a.Name.Value
	choices, ordered := [][]value{nil}, !a.Append && !isKeyed(c.lookup(name))
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			c.subscript(name, element.Index)
			ordered = false
			choices = product(c, choices, [][]value{c.expandWhole(element.Value)})
		} else if element.Value != nil {
			choices = product(c, choices, c.expand(element.Value))
		}
	}
	if !ordered {
		c.assignElement(name, slices.Concat(choices...))
		return
	}
	values := make([]value, len(choices))
	for i, items := range choices {
		values[i].array = &array{items: items}
	}
	c.assign(name, values...)
}

// declare follows declare, export, local, readonly and typeset.
func (c *checker) declare(decl *syntax.DeclClause) value {
	variant, flags, named := decl.Variant.Value, "", false
	if c.state.vars()[variant+"()"] != nil {
		c.unknown("function", "a function named %s is not understood; give it another name", variant)
	}
	for _, a := range decl.Args {
		if a.Name != nil {
			named = true
			c.declareOne(variant, flags, a.Name.Value, func() {
				if !a.Naked || a.Index != nil {
					c.assignment(a)
				}
			})
			continue
		}
		for _, arg := range c.redirectWord(a.Value) {
			if arg.exact() && strings.HasPrefix(arg.text, "-") {
				flags += arg.text[1:]
				continue
			}
			named = true
			c.declareWord(variant, flags, arg)
		}
	}
	if strings.Trim(flags, "aAigrx-") != "" {
		c.unknown("flag", "%s -%s is not understood; use plain variables", variant, flags)
	}
	if !named {
		return c.printEnvironment(variant)
	}
	return value{}
}

// declareWord follows an argument that became name=value only by expansion.
func (c *checker) declareWord(variant, flags string, arg value) {
	name, text, assigned := strings.Cut(arg.text, "=")
	if !c.variableName(value{text: name, inexact: arg.splits}) {
		return
	}
	c.declareOne(variant, flags, name, func() {
		if assigned {
			c.assign(name, arg.with(text))
		}
	})
}

func (c *checker) declareOne(variant, flags, name string, assign func()) {
	local := len(c.calls) > 0 && variant != "export" && variant != "readonly" && !strings.Contains(flags, "g")
	if local {
		current := c.calls[len(c.calls)-1]
		current.locals = append(current.locals, name)
	}
	before := c.lookup(name)
	if strings.ContainsAny(flags, "aA") {
		keyed := strings.Contains(flags, "A") && (isKeyed(before) || c.state.vars()[name] == nil)
		items := slices.DeleteFunc(elements(before), func(v value) bool { return v.inherited })
		c.set(name, value{array: &array{items: items, loose: true, keyed: keyed}})
	}
	declared := c.state.scope
	assign()
	if local && c.state.scope == declared && !strings.ContainsAny(flags, "aA") {
		c.set(name, c.union([]value{{}},
			slices.DeleteFunc(slices.Clone(before), func(v value) bool { return v.inherited }))...)
	}
	if variant == "local" && len(c.calls) == 0 {
		c.set(name, c.union(before, c.lookup(name))...) // outside a function it fails
	}
	for _, v := range elements(c.lookup(name)) {
		// declare reads text in parentheses as the items of an array.
		isArray := slices.ContainsFunc(c.lookup(name), func(v value) bool { return v.array != nil })
		if isArray && c.state.scope != declared && (strings.HasPrefix(v.text, "(") || strings.HasPrefix(v.text, hole)) {
			c.unknown("dynamic", "%s may read %s as code; assign the array on a line of its own", variant,
				quote(v.text))
			c.expandedAgain(v)
		}
	}
	if strings.Contains(flags, "i") {
		c.integers = append(c.integers, name)
		for _, v := range elements(c.lookup(name)) {
			c.operand(v)
		}
	}
	if variant == "readonly" || strings.Contains(flags, "r") {
		c.frozen = append(c.frozen, name)
	}
	if variant == "export" || strings.Contains(flags, "x") {
		c.export(name)
	}
}

func (c *checker) export(name string) {
	if !slices.Contains(c.exported, name) {
		c.exported = append(c.exported, name)
	}
	for _, v := range elements(c.state.vars()[name]) {
		if c.state.vars()[name] != nil && !v.inherited {
			c.checkVariable(name, v, true)
		}
	}
}
