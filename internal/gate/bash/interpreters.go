package bash

import "strings"

// interpreter judges a language that the gate has no policy for. It may run
// the project's files, and code on the command line is not understood.
func (c *checker) interpreter(in invocation) value {
	args, _ := c.arguments(in)
	inline := args.values("-e -E --eval --print")
	if in.name == "node" {
		inline = append(inline, args.values("-p")...)
	}
	if in.name == "php" {
		inline = args.values("-r")
	}
	how := read
	if args.has("-i") && in.name != "node" {
		how = write
	}
	for _, operand := range args.operands {
		// Perl's <> opens "command|" as a pipe and ">file" for writing.
		if in.name == "perl" && (strings.ContainsAny(operand.text, "|<>") ||
			strings.TrimSpace(operand.text) != operand.text) {
			c.unknown("operand", "perl may take %s for a command or a redirection; name plain files",
				quote(operand.text))
			c.guessScript(operand.with(strings.Trim(operand.text, "| ")))
		}
		if how == write {
			c.backups(operand, args.values("-i"))
		}
	}
	switch {
	case in.name == "perl" && len(inline) == 1 && args.has("-p") && isPlainSubstitution(inline[0]):
		for _, operand := range args.operands {
			if c.access(operand, read); how == write {
				c.edited(operand)
			}
		}
		return in.output(local)
	case len(inline) > 0:
		c.foreignCode(in.name, joined(inline, "\n"))
	case len(in.args) == 1 && args.has("-v --version -h --help"), in.name == "node" && args.has("--check -c"):
		c.needProject(in.name)
	case args.has("--test"):
		c.needProject(in.name)
		for _, operand := range args.operands { // with none, it finds the project's tests
			c.use(in.name, operand, code)
		}
	case len(args.operands) == 0 || isStdin(args.operands[0]):
		c.foreignCode(in.name, in.stdin)
	default:
		c.use(in.name, args.operands[0], code)
	}
	for _, operand := range args.operands {
		if how == write {
			c.access(operand, write)
		}
		c.loosePath(operand)
	}
	return in.output(0)
}

// isPlainSubstitution reports whether Perl code is one s/// that evaluates nothing.
func isPlainSubstitution(code value) bool {
	script := strings.TrimSuffix(code.text, ";")
	if !code.exact() || len(script) < 4 || script[0] != 's' || !strings.ContainsAny(script[1:2], "/|#,!") ||
		containsAny(script, "@ ${ (?{ (??{ (*{") {
		return false
	}
	for i := range len(script) - 1 {
		if script[i] == '$' && (!strings.ContainsAny(script[i+1:i+2], "123456789)"+script[1:2])) {
			return false
		}
	}
	parts := strings.Split(strings.NewReplacer(`\\`, "", `\`+script[1:2], "").Replace(script), script[1:2])
	return len(parts) == 4 && strings.Trim(parts[3], "gimsx") == ""
}

// foreignCode denies code in a language that the gate cannot read. Its quoted
// strings are still searched for harm, when it looks as if it uses them.
func (c *checker) foreignCode(runner string, code value) value {
	if !c.taintedCode("the code for "+runner, code) {
		c.unknown("foreign-code",
			"the gate cannot read code for %s; put it in a file of the project, or use Python", runner)
	}
	spawns := containsAny(code.text, "system exec spawn popen passthru qx `")
	if spawns && containsAny(code.text, "socket Socket sockopen net.connect") && containsAny(code.text,
		`/bin/sh /bin/bash "sh" 'sh'`) {
		c.harmful("reverse-shell",
			"the code for %s joins a shell to a network connection; the policy allows neither", runner)
	}
	deletes := containsAny(code.text, "rmSync rmtree rm_rf remove_tree")
	for rest := code.text; c.spend(1); {
		start := strings.IndexAny(rest, "'\"`")
		if start < 0 {
			return unknownText(0)
		}
		var quoted string
		quoted, rest, _ = strings.Cut(rest[start+1:], rest[start:start+1])
		if spawns {
			c.guessScript(known(quoted))
		}
		c.guess(func() {
			if c.loosePath(known(quoted)); deletes && strings.HasPrefix(quoted, "/") {
				c.access(known(quoted), wipe)
			}
		})
	}
	return unknownText(0)
}
