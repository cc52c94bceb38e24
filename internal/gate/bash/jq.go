package bash

import "strings"

func (c *checker) jq(in invocation) value {
	args, t := c.arguments(in)
	files := args.operands
	if len(files) > 0 {
		t |= c.jqFilter(files[0])
		files = files[1:]
	}
	return in.output(t | c.useOperands(in.name, "read...", files))
}

// jqFilter judges a filter, and returns what it reads besides its input.
func (c *checker) jqFilter(filter value) (t taint) {
	for _, name := range jqNames(filter.text) {
		if hasWord("env ENV import include modulemeta", name) {
			c.unknown("secret-variable", "jq's %s reads more than its input; pass values with --arg", name)
			t = secret
		}
	}
	if filter.hasHole() || strings.Contains(filter.text, someName) {
		c.unknown("dynamic", "jq's filter is not known before the script runs; pass values with --arg")
	}
	return t
}

// jqNames returns the names in a filter that are neither fields nor inside a string.
func jqNames(filter string) []string {
	var names []string
	var opens []bool // for each open parenthesis, whether a string goes on after it
	// Versions of jq end a comment in different places, so after one a quote means nothing.
	inString, commented := false, false
	for i := 0; i < len(filter); i++ {
		switch b := filter[i]; {
		case inString && b == '\\':
			if i++; strings.HasPrefix(filter[i:], "(") {
				opens, inString = append(opens, true), false
			}
		case b == '"' && !commented:
			inString = !inString
		case inString:
		case b == '#':
			commented = true
		case b == '(':
			opens = append(opens, false)
		case b == ')' && len(opens) > 0:
			inString, opens = opens[len(opens)-1] && !commented, opens[:len(opens)-1]
		case b > '9' && nameLength(filter[i:i+1]) > 0:
			length := nameLength(filter[i:])
			if i == 0 || filter[i-1] != '.' {
				names = append(names, filter[i:i+length])
			}
			i += length - 1
		}
	}
	return names
}
