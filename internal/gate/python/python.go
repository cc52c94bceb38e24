// Package python decides whether a Python program may run, from its syntax tree
// alone. It does no I/O.
//
// Three ideas carry the policy:
//
//   - A module is never a value. It can be imported, given another name and
//     have an allowed member read, and nothing else. So every use of a module
//     is seen, and one module cannot hand over another.
//   - A function or method that is safe only with certain arguments, such as
//     open, is guarded: it must be called directly, with arguments whose values
//     can be worked out.
//   - An attribute of any other value must be on the allow-list or be the
//     program's own, and must not be one of the known ways out.
package python

import (
	"errors"
	"strings"

	"github.com/airlock/airlock/internal/gate/reason"
	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// A Shell judges a command line that a program would start.
type Shell func(command string) []reason.Reason

// Check returns the reasons against code, or nil if it is allowed. It may be
// called concurrently.
func Check(code string, rules Rules) []reason.Reason { return CheckWith(code, rules, nil) }

// CheckWith is [Check] for a program inside a script. It asks shell about each
// command that the program spells out, which is denied whatever the answer, and
// about each file that it opens, as ": < FILE" or "cat >> FILE". The shell then
// decides what lies outside the project.
func CheckWith(code string, rules Rules, shell Shell) []reason.Reason {
	inquiry := inquiry{rules: &rules, shell: shell, steps: maxSteps, allowance: MaxCode}
	inquiry.check(code, 0, 0)
	inquiry.combine()
	return inquiry.reasons.All()
}

// An inquiry is what a program shares with the code in its strings.
type inquiry struct {
	rules     *Rules
	shell     Shell
	reasons   reason.List
	traits    map[trait]int // the first line that shows each
	steps     int           // left for working out values
	allowance int           // bytes of code left to read
}

// A checker judges one parsed program.
type checker struct {
	*inquiry
	*program
	meant    map[syntax.Expr][]string // see meanings; without it a chain costs its length squared
	nesting  int                      // how many strings this program is inside
	hostLine int                      // the line of the outermost such string
}

func (q *inquiry) check(code string, nesting, hostLine int) {
	c := checker{inquiry: q, nesting: nesting, hostLine: hostLine}
	if q.allowance -= len(code); q.allowance < 0 {
		c.unknown("limit", 1, "the code is longer than %d bytes; split it up", MaxCode)
		return
	}
	module, err := syntax.Parse(code)
	if refusal := new(syntax.Error); errors.As(err, &refusal) {
		rule := [...]string{syntax.Syntax: "syntax", syntax.Encoding: "encoding", syntax.Limit: "limit"}[refusal.Fault]
		c.unknown(rule, refusal.Line, "cannot read this as Python 3.13: %s", refusal.Message)
		if refusal.Fault == syntax.Encoding && hidesText(code) {
			c.harmful("encoding", refusal.Line,
				"this encoding can hide code inside comments and strings; write plain UTF-8")
		}
		return
	}
	c.program = survey(module)
	if len(c.imports) > maxImports {
		c.unknown("limit", 1, "the program imports more than %d packages; split it up", maxImports)
	}
	c.meant = make(map[syntax.Expr][]string, len(c.names))
	c.followAliases()
	for _, at := range c.sites {
		c.visit(at)
	}
}

// hidesText reports a coding comment that no editor writes.
func hidesText(code string) bool {
	head := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(code[:min(len(code), 200)]))
	return strings.Contains(head, "utf7") || strings.Contains(head, "unicodeescape")
}

func (c *checker) visit(at *site) {
	switch n := at.node.(type) {
	case *syntax.Import:
		c.checkImport(at, n)
	case *syntax.ImportFrom:
		c.checkImportFrom(at, n)
	case *syntax.Name:
		if n.Ctx == syntax.Load || isAugmented(at) {
			c.checkReferences(at, n)
		}
		if n.Ctx != syntax.Load {
			c.checkBinding(n.ID, n.Line())
		}
	case *syntax.FunctionDef:
		c.checkBinding(n.Name, n.Line())
	case *syntax.ClassDef:
		c.checkBinding(n.Name, n.Line())
		c.checkMetaclass(n)
	case *syntax.Attribute:
		c.checkAttribute(at, n.Value, n.Attr, n.Ctx)
	case *syntax.Call:
		c.checkCall(at, n)
	case *syntax.MatchClass:
		c.checkClassPattern(n)
	case *syntax.Dict:
		c.checkOptions(n)
	case *syntax.Constant:
		c.checkLiteral(n)
	}
}

func (c *checker) report(kind reason.Kind, rule string, line int, format string, args ...any) {
	c.reasons.Addf(kind, "python."+rule, c.outerLine(line), format, args...)
}

func (c *checker) unknown(rule string, line int, format string, args ...any) {
	c.report(reason.Unknown, rule, line, format, args...)
}

func (c *checker) harmful(rule string, line int, format string, args ...any) {
	c.report(reason.Harmful, rule, line, format, args...)
}

// outerLine turns a line of this program into one of the code that was given.
func (c *checker) outerLine(line int) int {
	if c.nesting > 0 {
		return c.hostLine
	}
	return line
}
