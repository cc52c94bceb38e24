package bash

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/rules/programs"
)

// suspects are the programs that are looked for behind a wildcard, and among
// the arguments of a program that the gate does not know.
const suspects = "rm rimraf sh bash dash zsh dd shred chmod find git curl wget nc ncat socat python python3 perl " +
	"cat tee mkfs env xargs"

// runStranger looks for harm in a command that has no table.
func (c *checker) runStranger(in invocation) value {
	var t taint
	c.guess(func() {
		if in.name == "rimraf" {
			c.run(append([]value{known("rm"), known("-rf")}, in.args...), in.stdin)
		}
		if in.name == "ssh-add" { // it hands keys to the user's agent, and prints none
			return
		}
		for i, arg := range in.args {
			// Programs that log in are given their key, and that is its purpose.
			if i > 0 && containsAny(in.args[i-1].text, "key config identity -i") ||
				containsAny(arg.text, "key= config= file=") {
				continue
			}
			t |= c.loosePath(arg)
		}
	})
	if launch := programs.Launches(in.name, plainWords(in.args)); launch != programs.Never &&
		launch != programs.Elsewhere {
		c.wrappedCommands(in)
	}
	return in.output(t)
}

// wrappedCommands looks for a harmful command among a program's arguments.
func (c *checker) wrappedCommands(in invocation) {
	c.checkDeniedAmong(in.args)
	c.guess(func() {
		for i, arg := range in.args {
			if hasWord(suspects, path.Base(arg.text)) {
				c.run(in.args[i:], in.stdin)
				return
			}
			if i > 0 && programs.TakesScript(in.args[i-1].text) {
				c.guessScript(arg)
			}
		}
	})
}

// handedOn follows a command among the operands of a tool that may run one, as
// tox exec and yarn run do.
func (c *checker) handedOn(in invocation, operands []value) {
	c.checkDeniedAmong(in.args)
	if slices.Contains(in.args, known("--")) {
		c.operation(in, true)
	}
	for i, arg := range in.args[:max(0, len(in.args)-1)] {
		name := usualName(path.Base(arg.text))
		if !slices.Contains(operands, arg) || strings.Contains(arg.text, "/") && !c.isSystemProgram(arg) {
			continue
		}
		if hasWord("sh bash dash zsh env xargs python node perl ruby curl wget sudo", name) {
			c.inSubshell(func() value { return c.run(in.args[i:], in.stdin) })
			return
		}
		if hasWord(suspects, name) {
			c.guess(func() { c.run(in.args[i:], in.stdin) })
			return
		}
	}
}
