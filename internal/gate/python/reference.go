package python

import (
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

func (c *checker) checkImport(at *site, statement *syntax.Import) {
	for _, alias := range statement.Names {
		if c.checkName(alias.Name, alias.Line()) && !c.rules.isModule(alias.Name) &&
			c.rules.wholeModuleOf(alias.Name) == "" {
			c.unknown("import", alias.Line(), "%q is not a module; import the module that has it", alias.Name)
		}
		c.checkImportedAs(at, alias)
	}
}

func (c *checker) checkImportFrom(at *site, statement *syntax.ImportFrom) {
	if statement.Level > 0 {
		c.unknown("import", statement.Line(),
			"a relative import runs code that the policy has not seen; put that code here")
		return
	}
	for _, alias := range statement.Names {
		if alias.Name != "*" {
			c.checkName(statement.Module+"."+alias.Name, alias.Line())
			c.checkImportedAs(at, alias)
		} else if c.checkName(statement.Module, alias.Line()) && len(c.stars) > maxMeanings {
			c.unknown("limit", alias.Line(), "more than %d modules are imported with *; name what you need",
				maxMeanings)
		}
	}
}

func (c *checker) checkImportedAs(at *site, alias *syntax.Alias) {
	if !canHoldAlias(at.scope, alias.AsName) {
		c.unknown("alias", alias.Line(),
			"an import in a class, or under a name with two underscores, cannot be followed; import at the top")
	}
}

// canHoldAlias reports whether every use of a variable can be found. A class's
// variables are also its attributes.
func canHoldAlias(s *scope, name string) bool {
	return s.kind != classScope && !strings.Contains(name, "__")
}

// checkBinding refuses to define the special names that steer the interpreter,
// such as __match_args__, which reads attributes by name.
func (c *checker) checkBinding(name string, line int) {
	if isDunder(name) && !slices.Contains(c.rules.Attributes, name) {
		c.unknown("special-name", line,
			"%s has a special meaning that the policy does not follow; choose another name", name)
	}
}

// checkReferences judges each dotted name that the expression may stand for.
func (c *checker) checkReferences(at *site, e syntax.Expr) {
	for _, name := range c.meanings(e) {
		if name == plainValue || c.isNamespace(name) && c.memberIsTaken(at) {
			continue // a longer name is judged in its place
		}
		if c.shadowsBuiltin(e, name) {
			c.unknown("builtin", e.Line(), "%q may still be the builtin here; give your own another name",
				display(name))
			continue
		}
		allowed := c.checkName(name, e.Line())
		if allowed && c.rules.isModule(name) && !isAliased(at) {
			c.unknown("module-value", e.Line(),
				"the module %s is used as a value, where its members cannot be checked; write %s.name", name, name)
		}
		c.guardFunction(at, canonical(name), allowed)
	}
}

// shadowsBuiltin reports a variable such as help, whose name alone is not danger enough.
func (c *checker) shadowsBuiltin(e syntax.Expr, name string) bool {
	n, ok := e.(*syntax.Name)
	return ok && c.names[n].global != nil && name == "builtins."+n.ID && dangerOf(name) == nil && !c.rules.lists(name)
}

// memberIsTaken reports whether the expression is x in x.name or getattr(x, "name").
func (c *checker) memberIsTaken(at *site) bool {
	switch parent := at.parent.node.(type) {
	case *syntax.Attribute:
		return true
	case *syntax.Call:
		_, spelled := c.spelled(argumentAt(parent, 1))
		return spelled && at.node == parent.Args[0] && c.is(parent.Func, "builtins.getattr builtins.hasattr")
	}
	return false
}

// isAliased reports whether the expression's only fate is to be given names
// that [checker.followAliases] follows.
func isAliased(at *site) bool {
	assign, ok := at.parent.node.(*syntax.Assign)
	return ok && !slices.ContainsFunc(assign.Targets, func(target syntax.Expr) bool {
		name, ok := target.(*syntax.Name)
		return !ok || !canHoldAlias(at.scope, name.ID)
	})
}

// checkName judges a dotted name, and reports whether it is allowed.
func (c *checker) checkName(name string, line int) bool {
	if c.rules.denies(name) {
		c.harmful("denied", line, "the policy denies %s", display(name))
		return false
	}
	c.noteTraits(name, line)
	if c.rules.lists(name) || c.rules.isModule(name) {
		return true
	}
	whole := c.rules.wholeModuleOf(name)
	if danger := dangerBelow(canonical(name), whole); danger != nil {
		c.endanger(danger, line, display(name))
		return false
	}
	suspect := false
	for part := range strings.SplitSeq(name[len(whole):], ".") {
		if danger := attributeDanger(part); danger != nil && isSpecial(part) {
			c.endanger(danger, line, display(name))
			return false
		}
		suspect = suspect || strings.HasPrefix(part, "_") && part != "__version__" || hasWord(moduleNames, part)
	}
	if whole != "" && !suspect {
		return true
	}
	c.refuseName(name, line)
	return false
}

// isSpecial reports the names that mean the same on any object.
func isSpecial(name string) bool { return isDunder(name) || strings.HasPrefix(name, "f_") }

func (c *checker) refuseName(name string, line int) {
	top, _, _ := strings.Cut(name, ".")
	switch {
	case top == "builtins" && name != top && hasWord(otherBuiltins, display(name)):
		c.unknown("builtin", line, "the builtin %s is not on the policy's list; do without it", display(name))
	case top == "builtins" && name != top:
		c.unknown("builtin", line, "%q is neither defined here nor an allowed builtin; define or import it",
			display(name))
	case c.rules.isModule(top):
		c.unknown("member", line,
			"%s is not among the members that the policy allows; use another, or list it under [python.members]", name)
	default:
		c.unknown("import", line,
			"the module %s is not on the policy's list; do without it, or list it in [python] modules", top)
	}
}

func display(name string) string { return strings.TrimPrefix(name, "builtins.") }
