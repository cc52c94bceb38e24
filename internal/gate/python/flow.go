package python

import (
	"slices"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// This file follows values through variables, loops and the program's own functions.

func (c *checker) variableValues(v *variable) []string {
	if v.evaluating {
		return anyValue // it depends on itself
	}
	if v.values == nil {
		v.evaluating = true
		for _, b := range v.bindings {
			v.values = union(v.values, c.boundValues(b))
		}
		v.evaluating = false
	}
	return v.values
}

func (c *checker) boundValues(b *binding) []string {
	if mayBeMangled(b.name) || !c.step() {
		return anyValue
	}
	switch b.kind {
	case boundValue, boundContext:
		if b.kind == boundContext && c.isCallOf(b.value, "tempfile.TemporaryDirectory") {
			return anyTemporary
		}
		return c.values(b.value)
	case boundElement:
		return c.elements(b.value)
	case boundCounter:
		return anyEntry
	case boundField:
		return c.fieldValues(b.value, b.index)
	case boundArgument:
		return c.argumentValues(b.at, b.index)
	}
	return anyValue
}

// argumentValues returns what a function's callers pass for one parameter, if
// all of its callers are in view.
func (c *checker) argumentValues(definition *site, index int) []string {
	function := definition.node.(*syntax.FunctionDef)
	param := function.Params[index]
	owner := definition.scope.owner(function.Name)
	if owner.kind == classScope || len(function.Decorators) > 0 || mayBeMangled(function.Name) ||
		param.Kind == syntax.VarPositional || param.Kind == syntax.VarKeyword {
		return anyValue
	}
	keyword := param.Name
	switch param.Kind {
	case syntax.KeywordOnly:
		index = -1
	case syntax.PositionalOnly:
		keyword = ""
	}
	var values []string
	for _, use := range owner.variables[function.Name].uses {
		call := callOf(use)
		if call == nil || unpacks(call) {
			return anyValue
		}
		passed := argument(call, index, keyword)
		if passed == nil {
			passed = param.Default
		}
		values = union(values, c.values(passed))
	}
	if values == nil {
		return anyValue // nothing calls it here, so something else may
	}
	return values
}

// elements returns the values that iterating over e may give.
func (c *checker) elements(e syntax.Expr) []string {
	if !c.step() {
		return anyValue
	}
	switch n := e.(type) {
	case *syntax.List:
		return c.eachValue(n.Elts)
	case *syntax.Tuple:
		return c.eachValue(n.Elts)
	case *syntax.Set:
		return c.eachValue(n.Elts)
	case *syntax.ListComp:
		return c.values(n.Elt)
	case *syntax.GeneratorExp:
		return c.values(n.Elt)
	case *syntax.Name:
		return c.variableElements(c.variableOf(n))
	case *syntax.Call:
		return c.callElements(n)
	}
	return anyValue
}

func (c *checker) eachValue(expressions []syntax.Expr) []string {
	var values []string
	for _, e := range expressions {
		values = union(values, c.values(e))
	}
	if values == nil {
		return anyValue
	}
	return values
}

func (c *checker) variableElements(v *variable) []string {
	if v == nil || v.evaluating || slices.ContainsFunc(v.uses, c.mayChangeList) {
		return anyValue
	}
	v.evaluating = true
	defer func() { v.evaluating = false }()
	var values []string
	for _, b := range v.bindings {
		switch {
		case b.kind == boundValue && isSoleTarget(b.at):
			values = union(values, c.elements(b.value))
		case b.kind == boundField && b.index > 0 && c.isCallOf(b.value, "os.walk"):
			values = union(values, anyEntry)
		default:
			return anyValue
		}
	}
	return values
}

// isSoleTarget is false of a in "a = b = []", where b can change the list.
func isSoleTarget(at *site) bool {
	assign, ok := at.parent.node.(*syntax.Assign)
	return ok && len(assign.Targets) == 1
}

// copiers give back the elements of their first argument.
const copiers = "builtins.sorted builtins.list builtins.tuple builtins.set builtins.reversed"

// mayChangeList reports a use of a list that could add to it, or pass it on.
func (c *checker) mayChangeList(use *site) bool {
	if !c.step() {
		return true
	}
	switch parent := use.parent.node.(type) {
	case *syntax.For, *syntax.Comprehension, *syntax.If, *syntax.UnaryOp, *syntax.FormattedValue:
		return false
	case *syntax.Subscript:
		return parent.Ctx != syntax.Load || parent.Value != use.node
	case *syntax.Call:
		return !c.is(parent.Func, copiers+" builtins.len builtins.enumerate builtins.print")
	}
	return !isAttributeOf(use, "sort")
}

func (c *checker) isCallOf(e syntax.Expr, functions string) bool {
	call, ok := e.(*syntax.Call)
	return ok && c.is(call.Func, functions) && !unpacks(call)
}

// fieldValues returns item index of what a loop over iterable unpacks.
func (c *checker) fieldValues(iterable syntax.Expr, index int) []string {
	call, _ := iterable.(*syntax.Call)
	switch {
	case c.isCallOf(iterable, "builtins.enumerate") && index == 0:
		return anyEntry
	case c.isCallOf(iterable, "builtins.enumerate"):
		return c.elements(argumentAt(call, 0))
	case c.isCallOf(iterable, "builtins.zip"):
		return c.elements(argumentAt(call, index))
	case c.isCallOf(iterable, "os.walk") && index == 0:
		return c.values(argumentAt(call, 0)) // what is below a folder lies where the folder does
	}
	return anyValue
}

func (c *checker) callElements(call *syntax.Call) []string {
	switch {
	case c.isCallOf(call, copiers):
		return c.elements(argumentAt(call, 0))
	case c.isCallOf(call, "builtins.range os.listdir"):
		return anyEntry
	case c.isCallOf(call, "glob.glob glob.iglob"):
		return c.values(argumentAt(call, 0))
	case isMethodCall(call, "iterdir"):
		return c.product(c.through(call.Func.(*syntax.Attribute).Value, tidyPath), anyEntry, joinPath)
	case isMethodCall(call, "glob") || isMethodCall(call, "rglob"):
		folders := c.through(call.Func.(*syntax.Attribute).Value, tidyPath)
		return c.product(folders, c.values(argumentAt(call, 0)), joinPath)
	}
	return anyValue
}
