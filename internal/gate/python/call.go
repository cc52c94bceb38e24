package python

import (
	"slices"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// exitKeywords make some allowed function load code or reach other files.
const exitKeywords = `backend usetex opener dir_fd src_dir_fd dst_dir_fd root_dir storage_options filesystem engine_kwargs
	fromfile_prefix_chars fontproperties shapes`

// positionalLimits stop short of the parameters that exitKeywords and aggfunc name.
var positionalLimits = []struct {
	names string
	most  int
}{
	{"tempfile.mkdtemp tempfile.TemporaryDirectory", 0}, // and no keywords, which choose the place
	{"argparse.ArgumentParser pandas.pivot_table pandas.crosstab pivot_table hist boxplot", 3},
	{"logging.Formatter seaborn.set seaborn.set_theme", 2}, // then style, and later rc
	{"matplotlib.pyplot.setp", 1},                          // pairs of a name and a value
}

func (c *checker) checkPositional(call *syntax.Call, name string) {
	for _, limit := range positionalLimits {
		if hasWord(limit.names, name) && (len(call.Args) > limit.most || limit.most == 0 && len(call.Keywords) > 0) {
			c.unknown("argument", call.Line(),
				"some arguments of %s reach other files or code; give it at most %d by position", name, limit.most)
		}
	}
}

// mayHideKeywords reports whether a ** in a call could carry one of exitKeywords.
func (c *checker) mayHideKeywords(call *syntax.Call) bool {
	return (c.mayHave("argparse") || c.mayHave("pandas") || c.mayHave("matplotlib") ||
		slices.Contains(c.imports, "scipy")) &&
		!c.is(call.Func, "builtins.dict builtins.print") && !isMethodCall(call, "format")
}

// checkCall judges what holds for a call of anything.
func (c *checker) checkCall(at *site, call *syntax.Call) {
	if !slices.Equal(c.meanings(call), justAValue) {
		c.checkReferences(at, call)
	}
	if c.isOwnFunction(call.Func) {
		return
	}
	for _, keyword := range call.Keywords {
		switch {
		case keyword.Arg == "allow_pickle" && !isConstant(keyword.Value, syntax.False):
			c.endanger(attributeDanger(keyword.Arg), keyword.Line(), keyword.Arg)
		case keyword.Arg == "" && c.mayHideKeywords(call):
			c.unknown("argument", keyword.Line(),
				"** hides arguments, some of which load code or reach other files; write them out")
		case hasWord("fmt float_format", keyword.Arg):
			c.checkFormatter(keyword.Value)
		case keyword.Arg == "style" && c.isFrom(call.Func, "logging"), keyword.Arg == "uri" &&
			c.isFrom(call.Func, "sqlite3"):
			c.unknown("argument", keyword.Line(),
				"the argument %s can read attributes or reach other files; leave it out", keyword.Arg)
		case keyword.Arg == "aggfunc":
			c.checkDispatch(keyword.Value)
		case hasWord(exitKeywords, keyword.Arg):
			c.unknown("argument", keyword.Line(),
				"the argument %s can load code or reach other files; leave it out", keyword.Arg)
		default:
			c.checkScienceKeyword(call, keyword)
		}
	}
}

// isOwnFunction reports a name that only def and class statements bind.
func (c *checker) isOwnFunction(e syntax.Expr) bool {
	return c.isBoundOnly(e, func(b *binding) bool {
		switch n := b.at.node.(type) {
		case *syntax.FunctionDef:
			return b.kind == boundFunction && len(n.Decorators) == 0
		case *syntax.ClassDef:
			return c.isPlainClass(b)
		}
		_, lambda := b.value.(*syntax.Lambda)
		return b.kind == boundValue && lambda
	})
}

// isBoundOnly reports whether e is a variable all of whose bindings pass a test.
func (c *checker) isBoundOnly(e syntax.Expr, test func(*binding) bool) bool {
	v := c.variableOf(e)
	return v != nil && !slices.ContainsFunc(v.bindings, func(b *binding) bool { return !c.step() || !test(b) })
}

// variableOf returns the variable that e reads, if all its bindings are in view.
func (c *checker) variableOf(e syntax.Expr) *variable {
	name, ok := e.(*syntax.Name)
	if !ok || mayBeMangled(name.ID) || c.names[name].reachesBuiltins && c.stars != nil {
		return nil
	}
	return c.names[name].only()
}

// callOf returns the call whose callee stands at the site, or nil.
func callOf(at *site) *syntax.Call {
	if call, ok := at.parent.node.(*syntax.Call); ok && call.Func == at.node {
		return call
	}
	return nil
}

// unpacks reports a call with *args or **kwargs, whose arguments are out of sight.
func unpacks(call *syntax.Call) bool {
	return slices.ContainsFunc(call.Args, isStarred) ||
		slices.ContainsFunc(call.Keywords, func(keyword *syntax.Keyword) bool { return keyword.Arg == "" })
}

func argumentAt(call *syntax.Call, index int) syntax.Expr {
	if index < 0 || index >= len(call.Args) {
		return nil
	}
	return call.Args[index]
}

// argument returns what is passed at index or under one of the keywords, or nil.
func argument(call *syntax.Call, index int, keywords string) syntax.Expr {
	for _, keyword := range call.Keywords {
		if hasWord(keywords, keyword.Arg) {
			return keyword.Value
		}
	}
	return argumentAt(call, index)
}

func isConstant(e syntax.Expr, kind syntax.ConstantKind) bool {
	constant, ok := e.(*syntax.Constant)
	return ok && constant.Kind == kind
}
