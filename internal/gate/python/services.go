package python

import (
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// This file guards sqlite3 and unittest, which can reach files and code by name.

// plainStatements start the SQL that stays in its database. ATTACH and VACUUM
// write any file, and a PRAGMA can move the temporary ones.
const plainStatements = "select with insert replace update delete create drop alter begin commit rollback explain " +
	"values"

// checkSQL judges the text for execute, which takes one statement, or for executescript.
func (c *checker) checkSQL(call *syntax.Call, isScript bool) {
	text := argument(call, 0, "sql")
	if text == nil {
		return
	}
	for _, value := range c.values(text) {
		statements := []string{value}
		if isScript {
			statements = strings.Split(value, ";") // one inside a string only makes this stricter
		}
		if isScript && strings.ContainsAny(value, placeholders) || slices.ContainsFunc(statements, leavesDatabase) {
			c.unknown("argument", call.Line(), "SQL can open other files, so a statement must start with one of: %s",
				plainStatements)
		}
	}
}

func leavesDatabase(statement string) bool {
	statement = strings.ToLower(strings.TrimSpace(statement))
	for strings.HasPrefix(statement, "--") {
		var comment string
		if comment, statement, _ = strings.Cut(statement, "\n"); strings.ContainsAny(comment, placeholders) {
			return true
		}
		statement = strings.TrimSpace(statement)
	}
	first := statement[:strings.IndexFunc(statement+" ", separatesWords)]
	return statement != "" && !hasWord(plainStatements, first) &&
		!strings.HasPrefix(statement, "pragma table_info") && !strings.HasPrefix(statement, "pragma foreign_key")
}

// checkConnection holds pandas to a connection that sqlite3 has opened. Given
// an address, it would connect to any database.
func (c *checker) checkConnection(call *syntax.Call, name string) {
	for _, value := range c.values(argument(call, 1, "con")) {
		if isURL(value) {
			c.reportTrait(network, call.Line(), "%s would connect to %q; work on files that are already here", name,
				shown(value))
		} else if value != stream {
			c.unknown("argument", call.Line(), "%s may only be given a connection from sqlite3.connect", name)
		}
	}
}

// checkTestRun allows unittest.main() to run the program's own tests. Any name
// among its arguments, or in sys.argv, would be imported or called.
func (c *checker) checkTestRun(at *site, call *syntax.Call) {
	_, plain := at.parent.node.(*syntax.ExprStmt)
	for _, keyword := range call.Keywords {
		list, isList := keyword.Value.(*syntax.List)
		onlyName := keyword.Arg == "argv" && isList && len(list.Elts) == 1 && !isStarred(list.Elts[0])
		plain = plain && (onlyName || hasWord("verbosity exit failfast buffer", keyword.Arg))
	}
	usesArgv := slices.ContainsFunc(c.sites, func(other *site) bool {
		e, ok := other.node.(syntax.Expr)
		return ok && (!c.step() || slices.Contains(c.meanings(e), "sys.argv"))
	})
	if !plain || len(call.Args) > 0 || usesArgv {
		c.unknown("argument", call.Line(),
			"unittest.main loads what its arguments name; call it on a line of its own, without them or sys.argv")
	}
}
