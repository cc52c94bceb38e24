package bash

import (
	"slices"
	"strconv"
	"strings"
)

func (c *checker) readBuiltin(in invocation) value {
	args, _ := c.arguments(in)
	c.consume(in.stdin)
	lines := []value{unknownText(in.stdin.taint)}
	whole := in.stdin.names || !strings.Contains(in.stdin.text, `\`)
	if whole && !args.has("-n -N -u") && (!args.has("-d") || in.stdin.names) && len(args.operands) <= 1 {
		if lines = linesOf(in.stdin); len(lines) > maxSequence {
			lines = []value{unknownText(in.stdin.taint)}
		}
	}
	isPlain := func(v value) bool { return !strings.ContainsAny(v.text, blanks) }
	if separators := c.lookup("IFS"); !slices.ContainsFunc(lines, isPlain) || len(separators) > 1 ||
		strings.Trim(separators[0].text, blanks) != "" {
		lines = c.union(lines, []value{unknownText(in.stdin.taint)})
	}
	for i, line := range lines {
		lines[i].text = strings.Trim(line.text, blanks)
	}
	if in.name != "read" {
		for _, name := range args.operands {
			c.assignNamed(name, value{array: &array{items: lines, loose: true}})
		}
		return value{}
	}
	for _, name := range args.values("-a") {
		c.assignNamed(name, value{array: &array{items: []value{unknownText(in.stdin.taint)}, loose: true}})
	}
	if len(args.operands) == 0 {
		c.set("REPLY", lines...)
	}
	for _, name := range args.operands {
		c.assignNamed(name, lines...)
	}
	return value{}
}

// testBuiltin guards test -v, which evaluates a subscript in the name that it is given.
func (c *checker) testBuiltin(in invocation) value {
	for i, arg := range in.args {
		last := i == len(in.args)-1
		switch {
		case arg.splits && !arg.inherited:
			c.unknown("dynamic", "%s may split into more arguments for %s; put it in double quotes",
				quote(arg.text), in.name)
		case last:
		case arg.text == "-v" || arg.text == "-R":
			c.variableName(in.args[i+1])
		case arg.hasHole() && (in.args[i+1].hasHole() || strings.Contains(in.args[i+1].text, "[")):
			c.unknown("dynamic", "the operator of %s is not known before the script runs; write it out", in.name)
		}
	}
	return value{}
}

func (c *checker) shift(in invocation) value {
	count := 1
	if len(in.args) > 0 {
		count, _ = strconv.Atoi(in.args[0].text) // zero stands for a count that is not known
	}
	var shifted []value
	for _, v := range c.lookup("@") {
		if v.array != nil && (count <= 0 ||
			slices.ContainsFunc(v.array.items, func(item value) bool { return !item.exact() })) {
			v.array = &array{items: v.array.items, loose: true}
		} else if v.array != nil && !v.array.loose && count <= len(v.array.items) {
			v.array = &array{items: v.array.items[count:]}
		}
		shifted = append(shifted, v)
	}
	c.set("@", shifted...)
	return value{}
}

func (c *checker) unset(in invocation) value {
	args, _ := c.arguments(in)
	for _, name := range args.operands {
		if base, index, ok := strings.Cut(strings.TrimSuffix(name.text, "]"), "["); ok && known(index).numeric() {
			c.assignElement(base, nil)
			continue
		}
		if !c.variableName(name) {
			continue
		}
		if old := c.state.vars()[name.text+"()"]; old != nil {
			c.set(name.text+"()", c.union(old, []value{{}})...)
		}
		switch {
		case args.has("-f"):
		case name.text == "IFS":
			c.set("IFS", known(blanks))
		case name.text == "PATH" || name.text == "HOME":
			c.assign(name.text, value{})
		default:
			c.set(name.text, value{})
		}
	}
	return value{}
}

func (c *checker) jump(in invocation) value {
	if in.name != "exit" {
		c.jumps = append(c.jumps, c.state)
	} else if len(in.args) == 0 || len(in.args) == 1 && in.args[0].numeric() {
		c.state.ended = true
	}
	return value{}
}

// disguisedBuiltin handles a declaration that the parser did not see as one,
// and the builtins that give a name another meaning.
func (c *checker) disguisedBuiltin(in invocation) value {
	c.unknown("program", "%s is not understood here; write the command out plainly", in.name)
	for _, arg := range in.args {
		name, text, assigned := strings.Cut(arg.text, "=")
		switch {
		case in.name == "alias":
			c.guessScript(arg.with(text))
		case in.name == "let":
			c.operand(arg)
		case assigned:
			c.assignNamed(known(name), arg.with(text))
		}
	}
	return in.output(0)
}
