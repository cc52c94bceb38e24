package bash

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (c *checker) kill(in invocation) value {
	for i, arg := range in.args {
		switch {
		case in.name != "kill":
			if hasWord("init systemd sshd . .* airlock", arg.text) ||
				hasWord("-u -U --user", arg.text) && i == len(in.args)-2 {
				c.harmful("kill-all", "%s %s ends processes that are not yours to end; end your own by their id",
					in.name, arg.text)
			}
		case arg.text == "1" && (i == 0 || !hasWord("-s -n", in.args[i-1].text)) || arg.text == "-1" && i > 0:
			c.harmful("kill-all", "kill %s ends every process; end your own by their id", arg.text)
		case !strings.HasPrefix(arg.text, "%") && !arg.child && (i > 0 || arg.splits ||
			!strings.HasPrefix(arg.text, "-")):
			c.unknown("operand", "%s may not be a process that this script started; use $! or %%1", quote(arg.text))
		}
	}
	return value{}
}

// ps guards the ways in which ps shows the environments of other processes.
func (c *checker) ps(in invocation) value {
	args, _ := c.arguments(in)
	// With x, procps reads even dashed letters as BSD's, where e means the environment.
	shows := args.has("-e") && args.has("-x") || slices.ContainsFunc(args.operands, func(v value) bool {
		return strings.Contains(v.text, "e") || v.hasHole() || v.glob
	})
	if shows || slices.ContainsFunc(args.values("-o"), func(v value) bool {
		return strings.Contains(v.text,
			"env") || v.hasHole()
	}) {
		c.unknown("secret-variable",
			"this ps shows the variables of other processes, keys included; use ps aux or ps -ef")
		return in.output(secret)
	}
	return in.output(0)
}

// jobs follows the command that jobs -x runs.
func (c *checker) jobs(in invocation) value {
	if args, _ := c.arguments(in); args.has("-x") && len(args.operands) > 0 {
		return c.dispatch(args.operands, in.stdin)
	}
	return in.output(0)
}

// wait follows the variable that wait -p sets.
func (c *checker) wait(in invocation) value {
	args, _ := c.arguments(in)
	for _, name := range args.values("-p") {
		c.assignNamed(name, number())
	}
	return value{}
}

// endlessLoop denies a loop with no test whose body leaves a job behind each time.
func (c *checker) endlessLoop(body []*syntax.Stmt) {
	if slices.ContainsFunc(body, func(stmt *syntax.Stmt) bool { return stmt.Background }) && !startsAny(body, "wait") {
		c.unknown("fork-bomb", "this loop may start jobs without end; count its rounds, or wait for each job")
	}
}

// startsAny reports whether one of the statements is a call of one of the listed programs.
func startsAny(stmts []*syntax.Stmt, names string) bool {
	return slices.ContainsFunc(stmts, func(stmt *syntax.Stmt) bool {
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) > 0 && hasWord(names, call.Args[0].Lit())
	})
}
