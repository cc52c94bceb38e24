package bash

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// An invocation is one program with its arguments.
type invocation struct {
	name  string
	args  []value
	stdin value
}

// printers show their input, in some form. Other programs use a credential that they are given.
const printers = "cut paste od hexdump xxd strings base64 base32 tr rev fold fmt nl column jq yq sed awk less more bat"

// output returns text that is made from what the invocation was given.
func (in invocation) output(more taint) value {
	t := (in.stdin.taint | taintOf(in.args)) &^ (credential | wholeList)
	if in.stdin.taint&credential != 0 && hasWord(printers, in.name) {
		t |= credential
	}
	return unknownText(t | more)
}

// simple follows assignments and the command after them.
func (c *checker) simple(call *syntax.CallExpr, stdin value) value {
	choices := [][]value{make([]value, 0, len(call.Args))}
	for _, word := range call.Args {
		choices = product(c, choices, c.expand(word))
	}
	before := c.state
	for _, a := range call.Assigns {
		if len(call.Args) > 0 && !slices.Contains(c.exported, a.Name.Value) {
			c.exported = append(c.exported, a.Name.Value)
		}
		c.assignment(a)
	}
	out := c.either(len(choices), func(i int) value {
		if len(choices[i]) == 0 {
			return value{}
		}
		return c.dispatch(choices[i], stdin)
	})
	for _, a := range call.Assigns {
		if name := a.Name.Value; len(call.Args) > 0 {
			// It was for this command alone, unless that was a special builtin or no word at all.
			old := c.lookupIn(before, name)
			if name != "IFS" || call.Args[0].Lit() != "read" {
				old = c.union(old, c.lookup(name))
			}
			c.set(name, old...)
		}
	}
	return out
}

// run follows a builtin or a program, and returns what it prints.
func (c *checker) run(argv []value, stdin value) value {
	if len(argv) == 0 || !c.descend() {
		return value{}
	}
	defer c.ascend()
	c.stdin = stdin
	first := argv[0]
	in := invocation{name: first.text, args: argv[1:], stdin: stdin}
	if !first.exact() && !strings.HasPrefix(first.text, temporaryPrefix) {
		return c.runUnnamed(first, in)
	}
	if dir, base := path.Split(first.text); dir != "" {
		in.name = base
		if !c.isSystemProgram(first) {
			return c.runByPath(first, in)
		}
	}
	return c.runNamed(in)
}

func (c *checker) isSystemProgram(name value) bool {
	dir := path.Dir(name.text)
	return hasWord("/bin /usr/bin /sbin /usr/sbin /usr/local/bin /opt/homebrew/bin /usr/local/go/bin", dir) &&
		!strings.Contains(name.text, "..")
}

func (c *checker) runNamed(in invocation) value {
	in.name = usualName(in.name)
	c.checkDenied(in)
	if _, found := matchCommand(c.rules.Allow, in); found && !slices.ContainsFunc(in.args, value.hasHole) {
		c.trusted++
		defer func() { c.trusted-- }()
	}
	var row *program
	handle := handlerFor(in.name)
	if handle == nil {
		row = findProgram("", in.name)
	}
	carried := c.operation(in, handle == nil && row == nil)
	limited := c.limitedRow(in)
	if danger := c.findDanger(in); danger != nil {
		c.harmful(danger.rule, "%s %s", in.name, danger.why)
	} else if limited == nil && !c.rules.allows(in.name) && !hasWord(networkPrograms, in.name) {
		c.refuseProgram(in.name)
	}
	var out value
	switch {
	case limited != nil:
		out = c.byTable(in.name, limited, in)
	case handle != nil:
		out = handle(c, in)
	case row != nil:
		out = c.byTable(in.name, row, in)
	default:
		out = c.runWithoutTable(in)
	}
	out.taint |= carried
	return out
}

func (c *checker) refuseProgram(name string) {
	if slices.Contains(c.rules.Limited, name) {
		c.unknown("subcommand", "this is not one of the commands of %s that the policy allows; ask the user to run "+
			"it, or to allow it", name)
	} else {
		c.unknown("program", "%s is not among the policy's programs; use another, or ask the user to allow it",
			quote(name))
	}
}

// runWithoutTable judges a program whose flags the gate does not know.
func (c *checker) runWithoutTable(in invocation) value {
	if c.rules.allows(in.name) {
		row := program{operands: "inside...", traits: projectTool}
		if !c.rules.RunsProject() {
			row.traits &^= runsProject // whoever listed it has vouched for it
		}
		c.byTable(in.name, &row, in)
	}
	return c.runStranger(in)
}

// usualName maps the spellings of one program to the name in the tables.
func usualName(name string) string {
	switch base := strings.TrimRight(name, "0123456789."); {
	case base == "python" || base == "pip" || base == "perl":
		return base
	case name == "gawk" || name == "mawk" || name == "nawk":
		return "awk"
	case name == "egrep" || name == "fgrep":
		return "grep"
	case name == "nodejs":
		return "node"
	case name == "gmake":
		return "make"
	case strings.HasPrefix(name, "mkfs."):
		return "mkfs"
	}
	return name
}

// matchCommand finds an entry such as "git push" that an invocation starts with.
func matchCommand(entries []string, in invocation) (string, bool) {
	for _, entry := range entries {
		words := strings.Fields(entry)
		if len(words) == 0 || usualName(words[0]) != in.name || len(words)-1 > len(in.args) {
			continue
		}
		if slices.EqualFunc(words[1:],
			in.args[:len(words)-1], func(word string, arg value) bool { return word == arg.text }) {
			return entry, true
		}
	}
	return "", false
}

// byTable judges an invocation by its row.
func (c *checker) byTable(label string, row *program, in invocation) value {
	if row.traits&inert != 0 {
		return row.output(in, 0)
	}
	args := c.parse(label, row, in.args)
	t := c.useOptions(label, args)
	if row.traits&runsProject != 0 {
		c.needProject(label)
	}
	if row.operands == "subcommand" {
		return c.subcommand(label, in, args)
	}
	if row.traits&open != 0 {
		c.handedOn(in, args.operands)
		c.outsideCode(args.operands)
	}
	if row.traits&takesSource != 0 && slices.ContainsFunc(args.operands, isStdin) && !args.has("-E -fsyntax-only") {
		c.foreignCode(label, in.stdin)
	}
	return row.output(in, t|c.useOperands(label, row.operands, args.operands))
}

func (p *program) output(in invocation, t taint) value {
	switch p.prints {
	case printsNothing:
		return value{}
	case printsNumber:
		return known(digits + "\n")
	case printsName:
		return known(someName + "\n")
	case printsNames:
		return value{text: someName + "\n", names: true}
	}
	return in.output(t)
}

// subcommand goes on with the row of the first operand.
func (c *checker) subcommand(label string, in invocation, args arguments) value {
	if len(args.operands) == 0 {
		return in.output(0)
	}
	sub := args.operands[0].text
	in.args = args.operands[1:]
	c.checkDenied(invocation{name: label, args: args.operands}) // flags before the subcommand must not hide it
	if handle := subcommandHandler(label, sub); handle != nil {
		in.name = label + " " + sub
		return handle(c, in)
	}
	row := findProgram(strings.ReplaceAll(label, " ", "-"), sub)
	if script, _, isVariant := strings.Cut(sub, ":"); row == nil && isVariant && hasWord("pnpm yarn bun", label) &&
		hasWord("test build lint dev format check typecheck", script) {
		row = findProgram("npm", "run") // a script such as test:unit
	}
	if label == "bun" && hasWord(".ts .tsx .js .mjs", path.Ext(sub)) {
		row, in.args = findProgram("bun", "run"), args.operands
	}
	if row == nil {
		c.unknown("subcommand",
			"%s %s is not a command that the gate knows; ask the user to run it, or to allow it", label, quote(sub))
		if hasWord("pnpm yarn bun", label) { // they take any other word for a program
			in.args = args.operands
		}
		return c.runStranger(in)
	}
	return c.byTable(label+" "+sub, row, in)
}

// needProject judges a command that runs whatever code is in its folder.
func (c *checker) needProject(label string) {
	if !c.rules.RunsProject() {
		c.unknown("project-code",
			"%s runs code that the gate has not seen; use the dev policy, or set project_code = true", label)
	}
	if c.access(known("."), inside); label != "git" {
		c.writtenProject()
	}
}

// runByPath follows a program that is named by a path outside the system's folders.
func (c *checker) runByPath(name value, in invocation) value {
	out := c.runFile(name, func(content value) value { return c.runScript(name, content, in) })
	usual := usualName(in.name)
	c.checkDenied(invocation{name: usual, args: in.args})
	if handlerFor(usual) == nil && findProgram("", usual) == nil {
		if out.taint |= c.operation(in, true); !c.rules.RunsProject() {
			return out // it was the script's own, and has been followed
		}
		c.byTable(quote(name.text), &program{operands: "inside...", traits: open | wordFlags}, in)
		c.wrappedCommands(in)
		return c.concat(out, in.output(0))
	}
	// A virtual environment and node_modules hold the usual tools.
	if strings.HasSuffix(path.Dir(name.text), "bin") || hasWord("gradlew mvnw", in.name) {
		return c.inSubshell(func() value { return c.runNamed(in) })
	}
	c.guess(func() { c.runNamed(in) })
	c.byTable(quote(name.text), &program{operands: "inside...", traits: open | wordFlags}, in)
	return in.output(out.taint)
}

// runScript follows a file that the script wrote and now runs by its path.
func (c *checker) runScript(name, content value, in invocation) value {
	first, _, _ := strings.Cut(content.text, "\n")
	interpreter, hasShebang := strings.CutPrefix(first, "#!")
	if !hasShebang {
		return c.childShell("sh", content, in.args, in.stdin)
	}
	var argv []value
	for word := range strings.FieldsSeq(interpreter) {
		argv = append(argv, known(word))
	}
	return c.inSubshell(func() value { return c.run(slices.Concat(argv, []value{name}, in.args), in.stdin) })
}

// runUnnamed follows a command whose name is not known to the last letter.
func (c *checker) runUnnamed(name value, in invocation) value {
	if !c.taintedCode("the command's name", name) {
		c.unknown("dynamic", "the command's name %s is not known before the script runs; write it out",
			quote(name.text))
	}
	c.guess(func() {
		base := path.Base(name.text)
		if strings.Contains(name.text, "/") {
			c.runFile(name, func(content value) value { return c.runScript(name, content, in) })
		}
		if name.hasHole() && base == name.text {
			c.run(in.args, in.stdin) // it may be empty, or a wrapper
		}
		c.operation(invocation{name: base, args: in.args, stdin: in.stdin}, false)
		for suspect := range strings.FieldsSeq(suspects) {
			if base != "*" && matchPart(base, suspect, name.glob) {
				c.runNamed(invocation{name: suspect, args: in.args, stdin: in.stdin})
			}
		}
	})
	return c.runStranger(in)
}
