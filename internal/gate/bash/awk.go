package bash

import "strings"

func (c *checker) awk(in invocation) value {
	args, t := c.arguments(in)
	programs, files := args.values("-e --source"), args.operands
	for _, name := range args.values("-f --file") {
		c.runFile(name, func(content value) value {
			programs = append(programs, content)
			return content
		})
	}
	if !args.has("-e --source -f --file") && len(files) > 0 {
		programs, files = files[:1], files[1:]
	}
	source := joined(programs, "\n")
	source.glob = false
	t |= c.useEffects("awk", readAwk(c.readable("awk", source, "x")), in.stdin)
	if strings.Contains(source.text, "ENVIRON") {
		t |= secret
	}
	if len(files) == 0 {
		c.consume(in.stdin)
	}
	for _, name := range files {
		if variable, _, ok := strings.Cut(name.text, "="); ok && isAwkName(variable) {
			continue
		}
		if strings.HasPrefix(name.text, "-") && name.text != "-" {
			c.unknown("flag", "%s stands after awk's program, where it is not understood; put flags first",
				quote(name.text))
		}
		t |= c.use(in.name, name, read)
	}
	return in.output(t)
}

// readAwk returns what an awk program does besides reading its input and printing.
func readAwk(source string) []sideEffect {
	tokens, problem := lexAwk(source)
	var effects []sideEffect
	if problem != "" {
		effects = append(effects, sideEffect{refused, problem})
	}
	depth, printDepth := 0, -1
	getlines := map[int]bool{} // the depths at which a getline may still name its file
	for i, t := range tokens {
		rest := tokens[i+1:]
		switch {
		case t.is("(") || t.is("["):
			depth++
		case t.is(")") || t.is("]"):
			delete(getlines, depth)
			depth--
		case t.is("print") || t.is("printf"):
			printDepth = depth
		case t.is(";") || t.is("}") ||
			t.is("\n") && i > 0 && (endsOperand(tokens[i-1]) || tokens[i-1].is("++") || tokens[i-1].is("--")):
			printDepth = -1
			clear(getlines)
		case t.is("getline"):
			getlines[depth] = true
		case t.is("<") && getlines[depth]:
			effects, getlines[depth] = append(effects, sideEffect{read, onlyString(rest)}), false
		case (t.is(">") || t.is(">>")) && depth <= printDepth:
			effects = append(effects, sideEffect{write, onlyString(rest)})
		case t.is("system") && len(rest) > 0:
			effects = append(effects, sideEffect{command, leadingString(rest[1:])})
		case t.is("|") || t.is("|&"):
			effects = append(effects, pipeEffects(tokens[:i], rest)...)
		case t.is("@") || t.kind == 'n' && hasWord("ENVIRON ARGV SYMTAB FUNCTAB extension", t.text):
			effects = append(effects, sideEffect{refused, "uses " + t.text + ", which reaches beyond its input"})
		case t.kind == '"' && strings.HasPrefix(t.text, "/inet"):
			effects = append(effects, sideEffect{write, "/dev/tcp/" + below(t.text, 4)})
		}
	}
	return effects
}

// onlyString returns the string that is all of an expression, or a hole.
func onlyString(tokens []awkToken) string {
	if len(tokens) > 1 && (tokens[1].kind != 's' || !strings.Contains(";})\n>", tokens[1].text)) {
		return hole
	}
	return leadingString(tokens[:min(len(tokens), 1)])
}

// leadingString returns the strings that an expression starts with, and a hole for more.
func leadingString(tokens []awkToken) string {
	var all string
	for _, t := range tokens[:min(len(tokens), maxSequence)] {
		if t.kind == 's' && strings.Contains(";})\n", t.text) {
			break
		}
		if t.kind != '"' {
			return all + hole
		}
		all += t.text
	}
	if all == "" {
		return hole
	}
	return all
}

func pipeEffects(before, after []awkToken) []sideEffect {
	last := leadingString(before[max(0, len(before)-1):])
	if len(after) > 0 && after[0].is("getline") {
		return []sideEffect{{command, last}}
	}
	effects := []sideEffect{{command, leadingString(after)}}
	if strings.HasSuffix(effects[0].what, "sh") {
		effects = append(effects, sideEffect{command, last})
	}
	return effects
}
