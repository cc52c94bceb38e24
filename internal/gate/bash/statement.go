package bash

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// statements follows a list, and returns what it prints.
func (c *checker) statements(stmts []*syntax.Stmt, stdin value) value {
	var out value
	for i, stmt := range stmts {
		if i == 1 && stdin.text != hole {
			stdin.inexact = true // the first command may have read some of it
		}
		out = c.concat(out, c.statement(stmt, stdin))
	}
	return out
}

func (c *checker) statement(stmt *syntax.Stmt, stdin value) value {
	if !c.descend() {
		return unknownText(0)
	}
	defer c.ascend()
	c.at(stmt)
	before := c.state
	if len(c.traps) > 0 {
		c.trapStates = append(c.trapStates, before)
	}
	if stmt.Background {
		c.forks++
		defer c.enterBranch()()
	}
	var out value
	if len(stmt.Redirs) == 0 {
		out = c.command(stmt.Cmd, stdin)
	} else {
		out = c.redirected(stmt, stdin)
		c.state = c.merge(c.state, before) // a redirection that fails skips the command
	}
	if stmt.Background {
		c.forks--
		c.state = before
		return maybe(out)
	}
	return out
}

func (c *checker) command(cmd syntax.Command, stdin value) value {
	c.stdin = stdin
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return c.simple(cmd, stdin)
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			return c.pipeline(cmd, stdin)
		}
		return c.andOr(cmd, stdin)
	case *syntax.Block:
		return c.statements(cmd.Stmts, stdin)
	case *syntax.Subshell:
		return c.inSubshell(func() value { return c.statements(cmd.Stmts, stdin) })
	case *syntax.IfClause:
		return c.ifClause(cmd, stdin)
	case *syntax.WhileClause:
		return c.whileClause(cmd, stdin)
	case *syntax.ForClause:
		return c.forClause(cmd, stdin)
	case *syntax.CaseClause:
		return c.caseClause(cmd, stdin)
	case *syntax.FuncDecl:
		c.define(cmd)
	case *syntax.DeclClause:
		return c.declare(cmd)
	case *syntax.TestClause:
		c.test(cmd.X)
	case *syntax.ArithmCmd:
		c.arithmetic(cmd.X)
	case *syntax.LetClause:
		for _, expr := range cmd.Exprs {
			c.arithmetic(expr)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return c.statement(cmd.Stmt, stdin)
		}
	case *syntax.CoprocClause:
		c.unknown("syntax", "coproc is not understood; use a pipeline")
		c.forks++
		c.inSubshell(func() value { return c.statement(cmd.Stmt, unknownText(0)) })
		c.forks--
	default:
		c.unknown("syntax", "this kind of command is not understood; use plain commands")
	}
	return value{}
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

// chain returns the links of a run of pipes, or of && and ||, from the left.
// The parser nests them, but a long run is not a deep script.
func chain(last *syntax.BinaryCmd) []*syntax.BinaryCmd {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(inner) != isPipe(last) || left.Negated || len(left.Redirs) > 0 {
			slices.Reverse(links)
			return links
		}
		links = append(links, inner)
	}
}

func (c *checker) pipeline(last *syntax.BinaryCmd, stdin value) value {
	links, before := chain(last), c.state
	c.forks++
	stream := c.stage(links[0].X, stdin)
	for _, link := range links {
		c.state = before
		stream.inexact = stream.inexact || link.Op == syntax.PipeAll
		stream = c.stage(link.Y, stream)
	}
	c.forks--
	// Bash runs the last command in a subshell, and zsh in the shell itself.
	c.state = c.merge(before, c.state)
	return stream
}

// stage follows one part of a pipeline. A compound one may exit early.
func (c *checker) stage(stmt *syntax.Stmt, stdin value) value {
	if _, simple := stmt.Cmd.(*syntax.CallExpr); !simple {
		defer c.enterBranch()()
	}
	return c.statement(stmt, stdin)
}

// outcomes follows a statement, and returns the states after it has succeeded
// and after it has failed.
func (c *checker) outcomes(stmt *syntax.Stmt, stdin value) (out value, succeeded, failed state) {
	c.arrived, c.cloned = nil, ""
	out = c.statement(stmt, stdin)
	succeeded, failed = c.state, c.state
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if ok && c.cloned != "" && !stmt.Negated && !stmt.Background && len(call.Args) > 1 &&
		call.Args[1].Lit() == "clone" {
		c.set(cloneKey(c.cloned), known(""))
		succeeded, c.state = c.state, failed
	}
	if ok && c.arrived != nil && !stmt.Negated && !stmt.Background && len(call.Args) > 0 {
		if name := call.Args[0].Lit(); (name == "cd" || name == "pushd") && c.state.vars()[name+"()"] == nil {
			succeeded.dirs = c.arrived
		}
	}
	return out, succeeded, failed
}

func (c *checker) andOr(last *syntax.BinaryCmd, stdin value) value {
	links := chain(last)
	out, succeeded, failed := c.outcomes(links[0].X, stdin)
	leave := func() {}
	for i, link := range links {
		if c.state = failed; link.Op == syntax.AndStmt {
			c.state = succeeded
		}
		// In a run of &&, each step has run before the next does.
		if i == 0 || link.Op != syntax.AndStmt || links[i-1].Op != syntax.AndStmt {
			leave()
			leave = c.enterBranch()
		}
		more, nowSucceeded, nowFailed := c.outcomes(link.Y, stdin)
		out = c.concat(out, maybe(more))
		if link.Op == syntax.AndStmt {
			succeeded, failed = nowSucceeded, c.merge(nowFailed, failed)
		} else {
			succeeded, failed = c.merge(succeeded, nowSucceeded), nowFailed
		}
	}
	leave()
	c.state = succeeded
	if !failed.ended {
		// Scripts are written for the path on which each step succeeds.
		failed.dirs = doubted(failed.dirs, last.Op == syntax.AndStmt)
		c.state = c.merge(succeeded, failed)
	}
	return out
}

func doubted(dirs []folder, doubt bool) []folder {
	if !doubt {
		return dirs
	}
	dirs = slices.Clone(dirs)
	for i := range dirs {
		dirs[i].doubtful = true
	}
	return dirs
}

func (c *checker) ifClause(clause *syntax.IfClause, stdin value) value {
	var out value
	var ends []state
	defer c.enterBranch()()
	for ; clause != nil; clause = clause.Else {
		out = c.concat(out, c.statements(clause.Cond, stdin))
		tested := c.state
		out = c.concat(out, c.conditionally(func() value { return c.statements(clause.Then, stdin) }))
		if len(clause.Cond) > 0 {
			ends = append(ends, c.state)
			c.state = tested
		}
	}
	c.state = c.merge(c.state, ends...)
	return maybe(out)
}

func (c *checker) whileClause(clause *syntax.WhileClause, stdin value) value {
	if startsAny(clause.Cond, "true : false") {
		c.endlessLoop(clause.Do)
	}
	var out value
	c.repeat(func() {
		out = c.statements(clause.Cond, stdin)
		c.jumps = append(c.jumps, c.state)
		out = c.concat(out, c.statements(clause.Do, stdin))
	})
	return maybe(out)
}

func (c *checker) forClause(clause *syntax.ForClause, stdin value) value {
	var out value
	switch loop := clause.Loop.(type) {
	case *syntax.WordIter:
		items := c.loopItems(loop)
		c.repeat(func() {
			c.at(clause)
			c.assign(loop.Name.Value, items...)
			out = c.statements(clause.Do, stdin)
		})
	case *syntax.CStyleLoop:
		if c.arithmetic(loop.Init); loop.Cond == nil {
			c.endlessLoop(clause.Do)
		}
		c.repeat(func() {
			c.arithmetic(loop.Cond)
			out = c.statements(clause.Do, stdin)
			c.state = c.merge(c.state, c.jumps...)
			c.arithmetic(loop.Post)
		})
	}
	return maybe(out)
}

func (c *checker) loopItems(loop *syntax.WordIter) []value {
	var items []value
	if !loop.InPos.IsValid() {
		items = elements(c.lookup("@"))
	}
	for _, word := range loop.Items {
		for _, fields := range c.expand(word) {
			items = c.union(items, fields)
		}
	}
	if len(items) == 0 {
		return []value{known("")}
	}
	return items
}

func (c *checker) caseClause(clause *syntax.CaseClause, stdin value) value {
	c.expandWhole(clause.Word)
	var out value
	var ends []state
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			c.expandWhole(pattern)
		}
		skipped := c.state
		out = c.concat(out, c.conditionally(func() value { return c.statements(item.Stmts, stdin) }))
		ends = append(ends, c.state)
		if item.Op != syntax.Break {
			skipped = c.merge(skipped, c.state)
		}
		c.state = skipped
	}
	c.state = c.merge(c.state, ends...)
	return maybe(out)
}
