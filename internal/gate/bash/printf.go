package bash

import "strings"

func (c *checker) echo(in invocation) value {
	args, flags := in.args, ""
	for len(args) > 0 && len(args[0].text) > 1 && args[0].text[0] == '-' && strings.Trim(args[0].text[1:],
		"neE") == "" {
		args, flags = args[1:], flags+args[0].text
	}
	for _, arg := range args {
		if arg.glob {
			c.access(arg, look)
		}
	}
	out := joined(args, " ")
	if strings.Contains(out.text, `\`) {
		// Without -e, Bash prints a backslash as it is and dash decodes it.
		if plain := out; !strings.Contains(flags, "e") {
			out = oneOf([]value{plain, printedEscapes(plain)})
		} else {
			out = printedEscapes(plain)
		}
	}
	if !strings.Contains(flags, "n") {
		out.text += "\n"
	}
	return out
}

func (c *checker) printf(in invocation) value {
	args := in.args
	if len(args) > 0 && strings.HasPrefix(args[0].text, "-v") {
		name := args[0].with(args[0].text[2:])
		if args = args[1:]; name.text == "" && len(args) > 0 {
			name, args = args[0], args[1:]
		}
		out := c.printf(invocation{name: in.name, args: args})
		c.assignNamed(name, out)
		return value{}
	}
	if len(args) > 0 && args[0].text == "--" {
		args = args[1:]
	} else if len(args) > 0 && (strings.HasPrefix(args[0].text, hole) || strings.HasPrefix(args[0].text, "-"+hole)) {
		c.unknown("dynamic", "printf's format is not known before the script runs, and could be -v; write "+
			"printf '%%s' first")
	}
	if len(args) == 0 {
		return value{}
	}
	out, rest := c.format(args[0], args[1:])
	for before := len(args) - 1; len(rest) > 0 && len(rest) < before && c.spend(1); {
		var more value
		before = len(rest)
		more, rest = c.format(args[0], rest)
		out = c.concat(out, more)
	}
	return out
}

// format goes once through printf's format, and returns the arguments that are left.
func (c *checker) format(format value, args []value) (out value, rest []value) {
	for remaining := format.text; c.spend(1); {
		plain, after, found := strings.Cut(remaining, "%")
		out = c.concat(out, printedEscapes(format.with(plain)))
		verb := strings.IndexFunc(after, func(r rune) bool { return !strings.ContainsRune("-+ #0123456789.*'lh", r) })
		if !found || verb < 0 {
			break
		}
		var arg value
		if after[verb] != '%' && len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		switch conversion := after[:verb+1]; {
		case conversion == "%":
			arg = known("%")
		case conversion == "b":
			arg = printedEscapes(arg)
		case strings.HasSuffix(conversion, "n"):
			c.assignNamed(arg, number())
		case strings.HasSuffix(conversion, "d") && strings.Trim(conversion, "0123456789d") == "":
			arg = number()
		case conversion != "s":
			arg = unknownText(arg.taint | taintOf(args))
		}
		out, remaining = c.concat(out, arg), after[verb+1:]
	}
	return out, args
}
