package bash

import (
	"slices"
	"strings"
)

// A role says what a program does with an argument.
type role string

const (
	text    role = "text"    // nothing
	look    role = "look"    // sees that the path is there, or lists it
	read    role = "read"    // reads the file, or everything in the folder
	inside  role = "inside"  // may read or write it, in a way that is not known
	build   role = "build"   // writes a program there that was built from the project
	amend   role = "amend"   // changes it, and may leave what it held
	write   role = "write"   // writes to it
	remove  role = "remove"  // removes it
	wipe    role = "wipe"    // removes it and all that it holds
	code    role = "code"    // runs the file
	command role = "command" // runs the argument as a shell command
	pkg     role = "package" // asks the project's registry about the package of that name
	repo    role = "repo"    // asks GitHub about the repository of that name
	jqCode  role = "jq"      // runs it as a filter of jq
	fetched role = "fetched" // downloads the package of that name, and runs its code
	refused role = "no"      // something that the gate does not follow
)

func (r role) changes() bool {
	return r == build || r == amend || r == write || r == remove || r == wipe
}

// useOptions judges the flags' values, and returns where what they read came from.
func (c *checker) useOptions(label string, args arguments) taint {
	var t taint
	for _, o := range args.options {
		if o.role != "" {
			t |= c.use(label+" "+o.name, o.value, o.role)
		}
	}
	return t
}

// useOperands judges the operands by a list of roles.
func (c *checker) useOperands(label, roles string, operands []value) taint {
	var t taint
	list := strings.Fields(roles)
	if len(operands) == 0 && strings.HasPrefix(roles, string(code)) {
		c.foreignCode(label, c.stdin)
	}
	if len(operands) == 0 && strings.HasPrefix(roles, string(read)) && !strings.HasPrefix(label, "git ") ||
		slices.Contains(operands, known("-")) {
		c.consume(c.stdin)
	}
	for i, operand := range operands {
		if len(list) == 0 {
			c.unknown("operand", "%s is one argument more than the gate knows for %s; leave it out",
				quote(operand.text), label)
			return t | c.loosePath(operand)
		}
		how, repeats := strings.CutSuffix(list[0], "...")
		if repeats && len(operands)-i < len(list) {
			list = list[1:]
			how, repeats = list[0], false
		}
		if !repeats {
			list = list[1:]
		}
		t |= c.use(label, operand, role(how))
	}
	return t
}

// use judges one argument in its role.
func (c *checker) use(label string, v value, how role) taint {
	switch how {
	case text:
	case refused:
		c.unknown("flag", "%s can run or change things that the gate does not follow; leave it out", label)
		c.guessScript(v)
	case fetched:
		c.unknown("install", "%s would fetch and run %s; ask the user, or add it to the project's manifest", label,
			quote(v.text))
	case jqCode:
		return c.jqFilter(v)
	case repo:
		if name := strings.TrimPrefix(v.text, "https://github.com/"); strings.Count(name, "/") > 1 ||
			strings.Contains(name, ":") {
			c.unknown("network", "%s may take %s for another host; give OWNER/NAME", label, quote(v.text))
		}
	case pkg:
		name := strings.TrimPrefix(v.text, "@")
		if !v.exact() || strings.Contains(name, ":") || name == v.text && strings.Contains(name, "/") {
			c.unknown("network", "%s may take %s for an address; give a package's name", label, quote(v.text))
		}
	case command:
		c.commandOption(label, v)
	case code:
		if scheme, _, ok := strings.Cut(v.text, ":"); ok && hasWord("data file http https node npm jsr blob",
			strings.ToLower(strings.TrimSpace(scheme))) || isStdin(v) {
			c.unknown("foreign-code", "%s would load %s, which is not a file of the project", label, quote(v.text))
		}
		c.runFile(v, func(content value) value { return c.foreignCode(label, content) })
	case inside:
		if containsAny(strings.ToLower(v.text),
			"data:text/javascript data:application/javascript data:application/wasm") {
			c.foreignCode(label, v) // Node imports such a URL wherever a tool takes a module's name
		}
		return c.loosePath(v)
	default:
		if v.text == "-" {
			break
		}
		content := c.access(v, how)
		if how == write {
			c.store(v, unknownText(c.stdin.taint), false)
		}
		if how == build {
			for _, name := range c.resolveAll(v) {
				c.fileAt(name).built = true
			}
		}
		if how == read {
			return content.taint
		}
	}
	return 0
}
