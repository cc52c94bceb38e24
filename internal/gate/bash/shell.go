package bash

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// taintedCode reports code that comes from where no code may come from.
func (c *checker) taintedCode(runner string, code value) bool {
	switch {
	case code.taint&downloaded != 0:
		c.harmful("download-exec",
			"%s comes from the network and would run unseen; save it to a file and ask the user to review it", runner)
	case code.taint&decoded != 0:
		c.harmful("hidden-code", "%s is encoded, which hides it from the gate; write it out as plain text", runner)
	default:
		return false
	}
	return true
}

// readable returns code with a stand-in for each marker, and denies it if the
// stand-ins could change its meaning.
func (c *checker) readable(runner string, code value, placeholder string) string {
	if !c.taintedCode("the code for "+runner, code) && (code.hasHole() || code.glob ||
		strings.Contains(code.text, someName)) {
		c.unknown("dynamic", "the code for %s is not known before the script runs; write it out, and pass "+
			"values as arguments", runner)
	}
	if !strings.ContainsAny(code.text, markers) {
		return code.text
	}
	return strings.NewReplacer(hole, placeholder, someName, "name", digits, "1").Replace(code.text)
}

// script follows text as shell code, in the current shell.
func (c *checker) script(runner string, code value, dialect syntax.LangVariant, stdin value) value {
	if !c.descend() {
		return unknownText(0)
	}
	line, lineBase := c.line, c.lineBase
	defer func() { c.line, c.lineBase = line, lineBase; c.ascend() }()
	text := c.readable(runner, code, "${unknown}")
	if code.text == hole { // that denied it, and to deny the stand-in too says nothing new
		c.harmOnly++
		defer func() { c.harmOnly-- }()
	}
	if c.lineBase = line - 1; code.line > 0 {
		c.lineBase = code.line - 1
	}
	return c.source(text, dialect, stdin)
}

// guessScript looks for harm in text that may be shell code.
func (c *checker) guessScript(code value) {
	if code.text != "" && code.text != hole {
		code.taint = 0
		c.guess(func() { c.script("a shell", code, syntax.LangBash, unknownText(c.stdin.taint)) })
	}
}

// commandOption follows a command that a program will run, with arguments of its own.
func (c *checker) commandOption(label string, code value) {
	if code.text == "" {
		return
	}
	if words := strings.Fields(code.text); len(words) != 1 || !code.exact() ||
		!hasWord("cat true false : less gcc g++ cc c++ clang clang++ python python3 go rustc", words[0]) {
		c.unknown("runs-command", "%s names a command that another program would run; run that command yourself", label)
		c.guess(func() { c.script(label, code, syntax.LangBash, unknownText(0)) })
	}
}

// childShell follows code in a new shell, which sees only the exported variables.
func (c *checker) childShell(name string, code value, args []value, stdin value) value {
	return c.inSubshell(func() value {
		vars := map[string][]value{"@": {{array: &array{items: args}}}}
		for variable, values := range c.state.vars() {
			if variable != "@" && variable != "IFS" {
				// Whether a variable is exported depends on the path taken, so it may be either.
				vars[variable] = c.union(values, []value{{}})
			}
		}
		c.state.scope = &scope{vars}
		start := c.state
		out := c.script(name, code, syntax.LangBash, stdin)
		// sh is Bash on some systems and dash on others, and they read these differently.
		if (name == "sh" || name == "dash") && containsAny(code.text, `$' $" [[ (( &> $[ function select time`) {
			c.state = start
			c.script(name, code, syntax.LangPOSIX, stdin)
			out.inexact = true
		}
		return out
	})
}

func (c *checker) shell(in invocation) value {
	rest, flags, _ := c.shellOptions(in.name, "euxvEclsn", in.args)
	switch {
	case len(in.args) == 1 && in.args[0].text == "--version":
	case strings.Contains(flags, "c") && len(rest) > 0:
		return c.inSubshell(func() value {
			if len(rest) > 1 {
				c.set("0", rest[1])
			}
			return c.childShell(in.name, rest[0], rest[min(2, len(rest)):], in.stdin)
		})
	case flags == "-n" && len(rest) > 0:
		c.access(rest[0], read)
	case len(rest) == 0 || strings.Contains(flags, "s") || isStdin(rest[0]):
		return c.childShell(in.name, in.stdin, rest, value{text: hole, taint: in.stdin.taint, script: true})
	default:
		for _, arg := range rest[1:] {
			c.loosePath(arg)
		}
		return c.runFile(rest[0], func(content value) value {
			return c.childShell(in.name, content, rest[1:], in.stdin)
		})
	}
	return in.output(0)
}

// consume judges reading a stream. What is read of a shell's own script is
// skipped by that shell, which goes on from wherever the reader stopped.
func (c *checker) consume(stream value) {
	if stream.script {
		c.unknown("dynamic", "this reads the script that the shell is running, which changes what runs next; pass "+
			"the script with -c")
	}
}

func isStdin(v value) bool { return hasWord("- /dev/stdin /dev/fd/0 /proc/self/fd/0", v.text) }

func (c *checker) eval(in invocation) value {
	args := in.args
	if len(args) > 0 && args[0].text == "--" {
		args = args[1:]
	}
	return c.script("eval", joined(args, " "), syntax.LangBash, in.stdin)
}

func (c *checker) sourceBuiltin(in invocation) value {
	follow := func(content value) value { return c.script(in.name, content, syntax.LangBash, in.stdin) }
	switch {
	case len(in.args) == 0:
		return value{}
	case isStdin(in.args[0]):
		return follow(in.stdin)
	case len(in.args) > 1:
		c.unknown("operand", "%s with arguments is not understood; run the file with bash", in.name)
	}
	return c.runFile(in.args[0], follow)
}

// trap follows a handler. It runs later, when the variables may have changed,
// so only one for the shell's exit is understood, and that is followed both now
// and at the end.
func (c *checker) trap(in invocation) value {
	args := slices.DeleteFunc(slices.Clone(in.args), func(v value) bool { return v.text == "--" })
	if len(args) < 2 || args[0].text == "-" || args[0].text == "" {
		return value{}
	}
	for _, signal := range args[1:] {
		if !hasWord("EXIT 0", signal.text) || c.depth > topLevel {
			c.unknown("function", "a trap on %s here runs at times that cannot be followed; trap only EXIT, at the "+
				"top of the script", quote(signal.text))
		}
	}
	c.traps = append(c.traps, args[0])
	return c.inSubshell(func() value { return maybe(c.script("trap", args[0], syntax.LangBash, in.stdin)) })
}

// topLevel is the depth of a command that stands directly in the script.
const topLevel = 2

// runTraps follows the exit handlers with every value that a variable has had.
func (c *checker) runTraps() {
	if len(c.traps) == 0 {
		return
	}
	c.state = c.merge(c.state, c.trapStates...)
	for _, handler := range c.traps {
		c.script("trap", handler, syntax.LangBash, unknownText(0))
	}
}
