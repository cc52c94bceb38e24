package python

import (
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// known returns the strings that e may be, and whether those are all of them.
func (c *checker) known(e syntax.Expr) (texts []string, complete bool) {
	complete = true
	for _, value := range c.values(e) {
		if strings.ContainsAny(value, placeholders) {
			complete = false
		} else {
			texts = append(texts, value)
		}
	}
	return texts, complete
}

// checkNamedAttribute judges getattr and its kin as the attribute that they name.
func (c *checker) checkNamedAttribute(at *site, call *syntax.Call, function string) {
	if len(call.Args) < 2 {
		return // a TypeError
	}
	base := call.Args[0]
	ctx := syntax.Load
	if function == "builtins.setattr" || function == "builtins.delattr" {
		ctx = syntax.Store
	}
	if name, ok := c.spelled(call.Args[1]); ok && function == "builtins.hasattr" && !isNotName(name) {
		return // only True or False comes of it
	} else if ok && !isNotName(name) {
		c.checkAttribute(at, base, name, ctx)
		return
	}
	names, complete := c.known(call.Args[1])
	for _, name := range names {
		c.checkDetachedAttribute(name, call.Line())
		for _, owner := range c.meanings(base) {
			if c.isNamespace(owner) {
				c.checkName(owner+"."+name, call.Line())
			} else if ctx != syntax.Load && (owner != plainValue || isDunder(name)) {
				complete = false
			}
		}
	}
	if !complete {
		c.unknown("reflection", call.Line(),
			"%s is given a name that cannot be worked out; write the attribute itself, or use a dict",
			display(function))
	}
}

func (c *checker) checkGetter(call *syntax.Call) {
	for _, arg := range call.Args {
		paths, complete := c.known(arg)
		if !complete {
			c.unknown("reflection", call.Line(), "attrgetter is given a name that cannot be worked out; use a lambda")
		}
		for _, path := range paths {
			for name := range strings.SplitSeq(path, ".") {
				c.checkDetachedAttribute(name, call.Line())
			}
		}
	}
}

func (c *checker) checkFormat(template syntax.Expr) {
	templates, complete := c.known(template)
	if !complete {
		c.unknown("format", template.Line(),
			"a format string can read attributes, and this one cannot be worked out; use an f-string")
	}
	for _, text := range templates {
		c.checkTemplate(text, template.Line())
	}
}

// checkClassUse lets type(x) be compared and printed, but not kept or called:
// the class of an open file opens any other.
func (c *checker) checkClassUse(at *site) {
	switch parent := at.parent.node.(type) {
	case *syntax.FormattedValue, *syntax.ExprStmt:
		return
	case *syntax.Compare:
		if !c.members["__eq__"] && !c.members["__ne__"] && !c.members["__contains__"] && isEquality(parent) {
			return
		}
	case *syntax.Call:
		if parent.Func != at.node && c.is(parent.Func,
			"builtins.print builtins.str builtins.repr builtins.issubclass") {
			return
		}
	}
	if !isAttributeOf(at, "__name__ __qualname__ __module__ __doc__") && !c.namesType(at) {
		c.unknown("reflection", at.node.Line(),
			"a value's class may only be compared or printed; name the class itself, or use isinstance")
	}
}

func isEquality(chain *syntax.Compare) bool {
	return !slices.ContainsFunc(chain.Ops, func(op string) bool { return op[0] == '<' || op[0] == '>' })
}

// namesType reports whether the site is part of an annotation, a pattern's class,
// a metaclass or the second argument of isinstance.
func (c *checker) namesType(at *site) bool {
	switch parent := at.parent.node.(type) {
	case *syntax.Tuple, *syntax.List:
		return c.namesType(at.parent)
	case *syntax.BinOp:
		return parent.Op == "|" && !c.members["__ror__"] && !c.members["__or__"] && c.namesType(at.parent)
	case *syntax.Subscript:
		return !c.members["__getitem__"] && !c.members["__class_getitem__"] &&
			!slices.Contains(c.meanings(parent.Value), plainValue) && c.namesType(at.parent)
	case *syntax.Param:
		return at.node == parent.Annotation
	case *syntax.FunctionDef:
		return at.node == parent.Returns
	case *syntax.AnnAssign:
		return at.node == parent.Annotation
	case *syntax.MatchClass:
		return true
	case *syntax.Keyword:
		_, inClass := at.parent.parent.node.(*syntax.ClassDef)
		return inClass && parent.Arg == "metaclass"
	case *syntax.Call:
		return at.node == argumentAt(parent, 1) && c.is(parent.Func, "builtins.isinstance builtins.issubclass")
	}
	return false
}

func isClass(b *binding) bool {
	class, ok := b.at.node.(*syntax.ClassDef)
	return ok && len(class.Decorators) == 0
}

func (c *checker) checkInitialiser(base syntax.Expr, name string) {
	if call, ok := base.(*syntax.Call); ok && c.is(call.Func, "builtins.super") && (len(call.Args) == 0 ||
		c.isBoundOnly(call.Args[0], isClass)) {
		return
	}
	// SciPy's distributions are objects, and compile an argument when they are rebuilt.
	isObject := func(name string) bool { return name == plainValue || strings.HasPrefix(name, "scipy.") }
	if !c.isBoundOnly(base, isClass) && slices.ContainsFunc(c.meanings(base), isObject) {
		c.unknown("reflection", base.Line(),
			"%s on an existing object can reopen or rebuild it; call it on super()", name)
	}
}
