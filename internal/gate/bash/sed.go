package bash

import "strings"

func (c *checker) sed(in invocation) value {
	args, t := c.arguments(in)
	scripts, files := args.values("-e --expression"), args.operands
	for _, name := range args.values("-f --file") {
		c.runFile(name, func(content value) value {
			scripts = append(scripts, content)
			return content
		})
	}
	inPlace := args.has("-i --in-place")
	if inPlace && len(files) > 0 && files[0].text == "" {
		files = files[1:] // BSD's sed takes the suffix as a word of its own
	}
	if !args.has("-e --expression -f --file") && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	script := joined(scripts, "\n")
	script.glob = false
	t |= c.useEffects("sed", readSed(c.readable("sed", script, "x")), in.stdin)
	if len(files) == 0 {
		c.consume(in.stdin)
	}
	for _, name := range files {
		t |= c.access(name, read).taint
		if inPlace {
			c.edited(name)
			c.backups(name, args.values("-i --in-place"))
		}
	}
	return in.output(t)
}

// backups judges the copies that editing a file in place leaves beside it.
func (c *checker) backups(name value, suffixes []value) {
	for _, suffix := range suffixes {
		if strings.ContainsAny(suffix.text, "/*"+markers) {
			c.unknown("flag", "the backup suffix %s can name another file; use a plain one such as .bak",
				quote(suffix.text))
		} else if suffix.text != "" {
			backup := name.with(name.text + suffix.text)
			c.access(backup, write)
			c.carry(name, backup, c.access(name, read))
		}
	}
}

// edited judges changing a file where it stands. The project's own files stay
// the project's, and one that the script wrote is no longer known.
func (c *checker) edited(name value) {
	c.access(name, write)
	for _, resolved := range c.resolveAll(name) {
		if _, written := c.writtenAt(spot{path: resolved, glob: name.glob}); written || !c.rules.RunsProject() {
			c.store(name, unknownText(0), true)
		}
	}
}

// A sideEffect is something that a sed or awk program does besides printing.
type sideEffect struct {
	how  role   // read, write, command or refused
	what string // the path or the command; a hole if it is computed
}

func (c *checker) useEffects(runner string, effects []sideEffect, stdin value) taint {
	var t taint
	for _, e := range effects {
		switch e.how {
		case refused:
			c.unknown("foreign-code", "the %s program %s; write it more plainly", runner, e.what)
		case command:
			c.unknown("runs-command", "the %s program runs a command; use a pipeline instead", runner)
			c.guess(func() {
				// What it runs, or feeds to what it runs, may be its input.
				input := maybe(stdin)
				if e.what == hole {
					c.childShell("bash", input, nil, value{})
				}
				t |= c.childShell("bash", known(e.what), nil, input).taint
			})
		default:
			t |= c.use(runner, known(e.what), e.how)
		}
	}
	return t
}
