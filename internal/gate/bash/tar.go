package bash

import "strings"

func (c *checker) tar(in invocation) value {
	if len(in.args) > 0 && !strings.HasPrefix(in.args[0].text, "-") {
		in.args = oldStyle(in.args)
	}
	args, t := c.arguments(in)
	for _, action := range args.values("--checkpoint-action") {
		c.use("tar --checkpoint-action", action.with(strings.TrimPrefix(action.text, "exec=")), command)
	}
	creates, archives := args.has("-c --create -r"), args.values("-f --file")
	for _, archive := range archives {
		if strings.Contains(archive.text, ":") {
			c.unknown("network", "tar takes %s for a file on another host; the policy allows no network",
				quote(archive.text))
		}
		if !creates {
			t |= c.use(in.name, archive, read)
		}
	}
	c.inSubshell(func() value {
		for _, dir := range args.values("-C --directory") {
			c.enter(dir)
		}
		if creates {
			how := "read..."
			if args.has("--remove-files") {
				how = "wipe..."
			}
			t |= c.useOperands(in.name, how, args.operands)
		} else if args.has("-x --extract") && !args.has("-O --to-stdout") {
			if c.access(known("."), write); (t|in.stdin.taint)&downloaded != 0 {
				c.store(known("."), unknownText(0), false)
			}
		}
		return value{}
	})
	for _, archive := range archives {
		if creates && archive.text != "-" {
			c.access(archive, write)
			c.store(archive, unknownText(t), false)
		}
	}
	return in.output(t)
}

// oldStyle rewrites "tar czf a b", where each letter takes its value from the words that follow.
func oldStyle(args []value) []value {
	var out []value
	rest := args[1:]
	for _, letter := range args[0].text {
		out = append(out, known("-"+string(letter)))
		if strings.ContainsRune("fCTIF", letter) && len(rest) > 0 {
			out, rest = append(out, rest[0]), rest[1:]
		}
	}
	return append(out, rest...)
}
