package python

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// This file guards the places where seaborn and scikit-learn take a name for
// code, and tells their objects and a table's columns from other values.

// carriers lists, for a library, the others that hand out its objects.
var carriers = map[string]string{"pandas": "seaborn sklearn", "matplotlib": "seaborn sklearn missingno mpl_toolkits"}

// estimatorKeywords make scikit-learn unpickle a cache, or read the files that its data names.
const estimatorKeywords = "memory input"

// isFrom reports whether e can only be a member of a package.
func (c *checker) isFrom(e syntax.Expr, library string) bool {
	meanings := c.meanings(e)
	return len(meanings) > 0 &&
		!slices.ContainsFunc(meanings, func(name string) bool { return !isWithin(name, library, ".") })
}

// checkScienceKeyword judges the keywords that matter only to these libraries.
func (c *checker) checkScienceKeyword(call *syntax.Call, keyword *syntax.Keyword) {
	switch {
	case c.isEstimatorKeyword(keyword.Arg):
		c.unknown("argument", keyword.Line(), "the argument %s can load code or reach other files; leave it out",
			keyword.Arg)
	case keyword.Arg == "estimator" && slices.Contains(c.imports, "seaborn") && !c.isFrom(call.Func, "sklearn"):
		if !isConstant(keyword.Value, syntax.None) {
			c.checkDispatch(keyword.Value) // seaborn hands it to agg
		}
	case keyword.Arg == "rc" && slices.Contains(c.imports, "seaborn"):
		var keys []syntax.Expr
		if settings, ok := keyword.Value.(*syntax.Dict); ok {
			keys = settings.Keys
		}
		c.checkSettingNames(keys, keyword.Line())
	}
}

// isEstimatorKeyword also knows the form step__memory, by which a pipeline passes one on.
func (c *checker) isEstimatorKeyword(name string) bool {
	if at := strings.LastIndex(name, "__"); at >= 0 {
		name = name[at+2:]
	}
	return hasWord(estimatorKeywords, name) && slices.Contains(c.imports, "sklearn")
}

// checkOptions judges a dict, which a grid search or a plot may take for keywords.
func (c *checker) checkOptions(options *syntax.Dict) {
	for _, key := range options.Keys {
		if name, _ := c.spelled(key); c.isEstimatorKeyword(name) || name == "usetex" {
			c.unknown("argument", key.Line(), "as an argument, %q can load code or reach other files; leave it out",
				name)
		}
	}
}

// isEstimator reports an object that one of scikit-learn's classes has made.
// Its transform takes data, where that of pandas takes the name of a method.
func (c *checker) isEstimator(e syntax.Expr) bool {
	if call, ok := e.(*syntax.Call); ok {
		if isMethodCall(call, "fit") || isMethodCall(call, "set_output") {
			return c.step() && c.isEstimator(call.Func.(*syntax.Attribute).Value)
		}
		return c.isFrom(call.Func, "sklearn") && !slices.ContainsFunc(c.meanings(call.Func), func(name string) bool {
			_, last := splitLast(name)
			return !isCapitalised(last) && !hasWord("make_pipeline make_column_transformer make_union", last)
		})
	}
	v := c.variableOf(e)
	if v == nil || v.evaluating {
		return v != nil // model = model.fit(x) is what its other bindings are
	}
	v.evaluating = true
	defer func() { v.evaluating = false }()
	return c.isBoundOnly(e, func(b *binding) bool { return b.kind == boundValue && c.isEstimator(b.value) })
}

// isDataAttribute reports a name that belongs to the data, so that no list can
// hold it: a table's column, or what an estimator has learnt, such as coef_.
// The ways out are refused before this is asked.
func (c *checker) isDataAttribute(base syntax.Expr, name string) bool {
	switch {
	case strings.HasPrefix(name, "_"):
		return false
	case strings.HasSuffix(name, "_"):
		return slices.Contains(c.imports, "sklearn") || slices.Contains(c.imports, "seaborn")
	case !slices.Contains(c.imports, "pandas") || base == nil:
		return false
	case isCapitalised(name):
		return true
	}
	v := c.variableOf(base)
	return v != nil && slices.ContainsFunc(v.bindings, func(b *binding) bool {
		return b.kind == boundValue &&
			c.isCallOf(b.value, "pandas.read_csv pandas.read_excel pandas.read_table pandas.read_parquet")
	})
}

func isCapitalised(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsUpper(first)
}
