package bash

import (
	"cmp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A target is a file that a statement's output is sent to.
type target struct {
	path    value
	appends bool
}

// redirected follows a statement with its redirections.
func (c *checker) redirected(stmt *syntax.Stmt, stdin value) value {
	var targets []target
	mixed := false // the streams are joined, so the output holds more than was seen
	c.stdin = stdin
	for _, r := range stmt.Redirs {
		c.at(r)
		descriptor := ""
		if r.N != nil {
			descriptor = r.N.Value
		}
		if strings.HasPrefix(descriptor, "{") {
			c.assignNamed(known(strings.Trim(descriptor, "{}")), number())
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.RdrIn, syntax.DplIn, syntax.RdrInOut:
			if in := c.input(r); descriptor == "" || descriptor == "0" {
				stdin = in
			} else {
				c.store(known("/dev/fd/"+descriptor), in, false)
			}
		default:
			for _, path := range c.redirectWord(r.Word) {
				if r.Op == syntax.DplOut && isDescriptor(path) {
					mixed = true
					c.open(cmp.Or(descriptor, "1"), known("/dev/fd/"+strings.TrimSuffix(path.text, "-")))
					continue
				}
				if r.Op == syntax.DplOut && (!path.exact() || strings.ContainsAny(path.text, "$`\\'\"{"+wildcards)) {
					c.unknown("dynamic", "the shell expands the word after >& twice; write &> instead")
					c.expandedAgain(path)
				}
				if c.access(path, write); descriptor != "" && descriptor != "1" && descriptor != "2" {
					c.open(descriptor, path)
				}
				mixed = mixed || strings.HasPrefix(path.text, "/dev/") && path.text != "/dev/null"
				if descriptor == "" || descriptor == "1" {
					targets = append(targets, target{path, r.Op == syntax.AppOut || r.Op == syntax.AppAll})
				} else {
					c.store(path, unknownText(0), true)
				}
			}
		}
	}
	c.at(stmt)
	before := c.state
	// A file that cannot be opened skips the command, and the redirections after it.
	leave, fallible := func() {}, fileRedirects(stmt)
	if fallible > 0 {
		leave = c.enterBranch()
	}
	out := c.command(stmt.Cmd, stdin)
	if leave(); fallible > 1 {
		defer c.enterBranch()()
	}
	if stmt.Cmd == nil {
		out = stdin // as in $(<file)
	}
	out.inexact = out.inexact || mixed
	if len(targets) == 0 {
		return out
	}
	after := c.state
	c.state = before
	for _, t := range targets {
		c.store(t.path, out, t.appends)
	}
	if c.state = after; mixed {
		return out
	}
	return value{}
}

func fileRedirects(stmt *syntax.Stmt) (count int) {
	for _, r := range stmt.Redirs {
		if r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc && r.Op != syntax.WordHdoc && !hasWord("/dev/null 1 2",
			r.Word.Lit()) {
			count++
		}
	}
	return count
}

func isDescriptor(v value) bool {
	return v.text == "-" || v.with(strings.TrimSuffix(v.text, "-")).numeric()
}

func (c *checker) redirectWord(word *syntax.Word) []value {
	var paths []value
	for _, fields := range c.expand(word) {
		paths = append(paths, fields...)
	}
	return paths
}

// input returns what a redirection gives a command to read.
func (c *checker) input(r *syntax.Redirect) value {
	switch r.Op {
	case syntax.WordHdoc:
		return c.concat(oneOf(c.expandWhole(r.Word)), known("\n"))
	case syntax.Hdoc, syntax.DashHdoc:
		return c.hereDocument(r)
	}
	var contents []value
	for _, path := range c.redirectWord(r.Word) {
		if r.Op == syntax.DplIn && isDescriptor(path) {
			path = known("/dev/fd/" + path.text)
		}
		if r.Op == syntax.RdrInOut {
			c.access(path, write)
			c.store(path, unknownText(0), true)
		}
		contents = append(contents, c.access(path, read))
		if r.N == nil {
			c.open("0", path)
		} else {
			c.open(r.N.Value, path)
		}
	}
	return oneOf(contents)
}

// oneOf returns a stream that is one of the values.
func oneOf(values []value) value {
	stream := joined(values, "\n")
	stream.inexact = stream.inexact || len(values) != 1
	return stream
}

func (c *checker) hereDocument(r *syntax.Redirect) value {
	if r.Hdoc == nil || len(r.Hdoc.Parts) == 0 {
		return value{}
	}
	var body value
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		body = known(r.Hdoc.Lit())
	} else {
		var choices []value
		for _, pieces := range c.pieces(r.Hdoc.Parts, inDocument) {
			choices = append(choices, c.whole(pieces))
		}
		body = oneOf(choices)
	}
	if r.Op == syntax.DashHdoc {
		var text strings.Builder
		for line := range strings.Lines(body.text) {
			text.WriteString(strings.TrimLeft(line, "\t"))
		}
		body.text = text.String()
	}
	body.line = c.lineOf(r.Hdoc)
	return body
}
