package bash

import (
	"slices"
	"strings"
)

func (c *checker) cd(in invocation) value {
	args, _ := c.arguments(in)
	targets := c.lookup("HOME")
	if len(args.operands) > 0 {
		targets = args.operands[:1]
	}
	var reached []folder
	for _, to := range targets {
		if to.text == "-" || strings.HasPrefix(to.text, "+") {
			reached = mergeFolders(reached, c.previousFolders())
			continue
		}
		for _, from := range c.state.dirs {
			name := c.resolve(from.path, to)
			if to.hasHole() {
				name = hole
			} else if to.text != "" && !from.doubtful {
				if f := c.judge(c.locate(name, to), read); f.rule != "" {
					c.unknown(f.rule, "%s %s", quote(to.text), f.message)
				}
			}
			reached = mergeFolders(reached,
				[]folder{{path: name, doubtful: from.doubtful && !strings.HasPrefix(to.text, "/")}})
		}
	}
	if slices.ContainsFunc(reached, func(f folder) bool { return f.path == hole && !f.doubtful }) {
		c.unknown("dynamic", "%s goes to a folder that is not known before the script runs; write the path out",
			in.name)
	}
	c.moveTo(reached)
	if in.name == "pushd" || len(args.operands) > 0 && args.operands[0].text == "-" {
		return in.output(0)
	}
	return value{}
}

// previousKey is where a scope keeps the folders that the shell has left.
const previousKey = "cd -"

func (c *checker) moveTo(reached []folder) {
	var left []value
	for _, dir := range c.state.dirs {
		left = append(left, value{text: dir.path, inexact: dir.doubtful})
	}
	c.set(previousKey, c.union(c.state.vars()[previousKey], left)...)
	c.arrived = mergeFolders(c.arrived, reached)
	c.state.dirs = mergeFolders(reached, doubted(c.state.dirs, true))
}

func (c *checker) previousFolders() []folder {
	var dirs []folder
	for _, v := range c.lookup(previousKey) {
		dirs = mergeFolders(dirs, []folder{{path: v.text, doubtful: v.inexact}})
	}
	return dirs
}

func (c *checker) popd(in invocation) value {
	c.moveTo(c.previousFolders())
	return in.output(0)
}

func (c *checker) pwd(invocation) value {
	return c.concat(oneOf(c.workingFolders()), known("\n"))
}
