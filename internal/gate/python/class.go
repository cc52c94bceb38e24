package python

import (
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// This file keeps strings from becoming the names in a class, from where
// dataclass would compile them and a pattern would fetch them.

func (c *checker) checkMetaclass(class *syntax.ClassDef) {
	for _, keyword := range class.Keywords {
		if keyword.Arg == "" || keyword.Arg == "metaclass" && !c.is(keyword.Value, "abc.ABCMeta") {
			c.unknown(reflection, keyword.Line(), "a metaclass can rewrite the names in a class; use a plain class")
		}
	}
}

func (c *checker) checkClassPattern(pattern *syntax.MatchClass) {
	for _, name := range pattern.KwdAttrs {
		c.checkDetachedAttribute(name, pattern.Line())
	}
	// Enum("E", names) is the one allowed way to set __match_args__ from strings.
	isBuiltin := !slices.ContainsFunc(c.meanings(pattern.Cls), func(name string) bool {
		return !strings.HasPrefix(name, "builtins.")
	})
	if len(pattern.Patterns) > 0 && c.mayHave("enum") && !isBuiltin && !c.isBoundOnly(pattern.Cls, c.isPlainClass) {
		c.unknown(reflection, pattern.Line(),
			"this pattern reads attributes that the class names at run time; write them as name=pattern")
	}
}

// isPlainClass reports a class statement that inherits nothing, and is decorated
// by dataclass at most.
func (c *checker) isPlainClass(b *binding) bool {
	class, ok := b.at.node.(*syntax.ClassDef)
	return ok && len(class.Bases) == 0 && (len(class.Decorators) == 0 ||
		len(class.Decorators) == 1 && c.isDataclass(class))
}

func (c *checker) isDataclass(class *syntax.ClassDef) bool {
	if len(class.Decorators) == 0 {
		return false
	}
	innermost := class.Decorators[len(class.Decorators)-1]
	return c.is(innermost, "dataclasses.dataclass") || c.isCallOf(innermost, "dataclasses.dataclass")
}

// checkDataField allows "name: type = field(...)" in a dataclass, where nothing
// else can get hold of the field and rename it.
func (c *checker) checkDataField(call *site) {
	if assign, ok := call.parent.node.(*syntax.AnnAssign); ok && assign.Simple && assign.Value == call.node {
		class, inClass := call.parent.parent.node.(*syntax.ClassDef)
		v := call.scope.variables[assign.Target.(*syntax.Name).ID]
		if inClass && c.isDataclass(class) && v != nil && len(v.uses) == 0 && !mayBeMangled(v.bindings[0].name) {
			return
		}
	}
	c.unknown(reflection, call.node.Line(), "field(...) is allowed only as the default of a name in a dataclass")
}

// checkDecorator allows @wraps(f), and @dataclass directly above a class. Given
// other objects or arguments, they fetch or compile names from strings.
func (c *checker) checkDecorator(at *site, name string) {
	call := callOf(at)
	if call != nil {
		at = at.parent
	}
	switch definition := at.parent.node.(type) {
	case *syntax.FunctionDef:
		if call != nil && len(call.Args) == 1 && len(call.Keywords) == 0 && !unpacks(call) && isInnermost(at,
			definition.Decorators) {
			return
		}
	case *syntax.ClassDef:
		if name == "dataclasses.dataclass" && (call == nil || len(call.Args) == 0) && isInnermost(at,
			definition.Decorators) {
			return
		}
	}
	c.unknown("reflection", at.node.Line(), "%s is allowed only as the decorator directly above a definition", name)
}

func isInnermost(at *site, decorators []syntax.Expr) bool {
	return len(decorators) > 0 && at.node == decorators[len(decorators)-1]
}
