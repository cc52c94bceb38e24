package python

import (
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// This file guards the places where pandas and matplotlib turn strings into code.

// checkDispatcher judges frame.agg("sum") and its kin, which call the method
// that a string names.
func (c *checker) checkDispatcher(base syntax.Expr, call *syntax.Call, name string) {
	if !slices.Equal(c.meanings(base), justAValue) {
		c.refuseIndirect(name, call.Line()) // on the class, the arguments shift by one
		return
	}
	if name == "transform" && len(call.Args) == 1 && len(call.Keywords) == 0 && c.isEstimator(base) {
		return
	}
	if function := argument(call, 0, "func"); function != nil && !isConstant(function, syntax.None) {
		c.checkDispatch(function)
		// The receiver may be a class in disguise, which takes the function second.
		if second := argumentAt(call, 1); second != nil {
			c.checkDispatch(second)
		}
		return
	}
	for _, keyword := range call.Keywords { // total=("price", "sum")
		if pair, ok := keyword.Value.(*syntax.Tuple); ok && len(pair.Elts) == 2 && !isStarred(pair.Elts[0]) {
			c.checkDispatch(pair.Elts[1])
		} else {
			c.checkDispatch(keyword.Value)
		}
	}
}

// checkDispatch judges a function, a method's name, or a collection of those.
func (c *checker) checkDispatch(function syntax.Expr) {
	var parts []syntax.Expr
	switch n := function.(type) {
	case *syntax.Lambda:
	case *syntax.List:
		parts = n.Elts
	case *syntax.Tuple:
		parts = n.Elts
	case *syntax.Dict:
		parts = n.Values
	default:
		if isConstant(function, syntax.Int) || c.isOwnFunction(function) || c.isLibraryFunction(function) {
			return
		}
		names, complete := c.known(function)
		if !complete {
			c.unknown("reflection", function.Line(),
				"pandas calls whatever method a string names, and this value cannot be worked out; pass a "+
					"lambda or a literal")
		}
		for _, name := range names {
			c.checkDetachedAttribute(name, function.Line())
		}
	}
	for _, part := range parts {
		c.checkDispatch(part)
	}
}

// isLibraryFunction reports len, numpy.mean, str.upper and their like.
func (c *checker) isLibraryFunction(e syntax.Expr) bool {
	if attribute, ok := e.(*syntax.Attribute); ok && c.is(attribute.Value, "builtins.str pandas.Series") {
		return !isDunder(attribute.Attr)
	}
	if attribute, ok := e.(*syntax.Attribute); ok &&
		(attribute.Attr == "fit_transform" && c.isEstimator(attribute.Value) ||
			attribute.Attr == "format" && isConstant(attribute.Value, syntax.Str)) {
		return true
	}
	return !slices.ContainsFunc(c.meanings(e), func(name string) bool {
		module, last := splitLast(name)
		// other members may be strings
		return !hasWord("builtins numpy math statistics pandas scipy.stats", module) || isDunder(last)
	})
}

// checkFormatter judges a function, a formatter of matplotlib or a template.
func (c *checker) checkFormatter(formatter syntax.Expr) {
	switch n := formatter.(type) {
	case nil, *syntax.Lambda:
		return
	case *syntax.Attribute:
		if n.Attr == "format" {
			return // its template is judged where it stands
		}
	case *syntax.Call:
		if !slices.ContainsFunc(c.meanings(n.Func), func(name string) bool {
			return !strings.HasPrefix(name,
				"matplotlib.")
		}) {
			return
		}
	}
	madeByLibrary := func(b *binding) bool {
		call, ok := b.value.(*syntax.Call)
		return ok && b.kind == boundValue && c.isFrom(call.Func, "matplotlib")
	}
	if !c.isOwnFunction(formatter) && !c.isBoundOnly(formatter, madeByLibrary) {
		c.checkFormat(formatter)
	}
}

// checkQuery allows a query that only compares columns and values.
func (c *checker) checkQuery(call *syntax.Call) {
	query := argument(call, 0, "expr")
	if query == nil {
		return
	}
	texts, complete := c.known(query)
	for _, text := range texts {
		// To pandas, @x is a variable and `a b` a column.
		code := strings.TrimSpace(withoutQuotedColumns(strings.ReplaceAll(text, "@", "")))
		if strings.ContainsAny(code, "`#\\") || !isComparison(code) {
			complete = false
			c.checkInner(code, call.Line())
		}
	}
	if !complete {
		c.unknown(dynamicCode, call.Line(),
			"query evaluates its string, so that may only compare columns and values; index with a condition instead")
	}
}

// withoutQuotedColumns puts a plain name for each `a b` before the first string,
// inside which a backtick is a letter.
func withoutQuotedColumns(query string) string {
	parts := strings.Split(query, "`")
	for i := 1; i < len(parts); i += 2 {
		if len(parts)%2 == 0 || strings.ContainsAny(parts[i-1]+parts[i], "'\"\\#") || strings.HasPrefix(parts[i], "_") {
			return strings.Join(parts[:i], "") + "`" + strings.Join(parts[i:], "`")
		}
		parts[i] = " column "
	}
	return strings.Join(parts, "")
}

func isComparison(code string) bool {
	module, err := syntax.Parse(code)
	plain := err == nil
	if plain {
		syntax.Walk(module, func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.Module, *syntax.ExprStmt, *syntax.Compare, *syntax.BoolOp, *syntax.BinOp, *syntax.UnaryOp,
				*syntax.Constant, *syntax.List, *syntax.Tuple:
			case *syntax.Name:
				plain = plain && !strings.HasPrefix(n.ID, "_")
			default:
				plain = false
			}
			return plain
		})
	}
	return plain
}

// plainChoices lists, for functions that load what a string names, the prefixes
// of the strings that load nothing from outside the library.
var plainChoices = []struct{ functions, prefixes string }{
	{"matplotlib.use matplotlib.pyplot.switch_backend", "agg pdf svg"},
	{"matplotlib.pyplot.style.use matplotlib.style.use",
		"default classic ggplot bmh fast grayscale fivethirtyeight dark_background seaborn tableau solarize"},
	{"pandas.set_option", "display. mode. future. max_"},
}

// plainSettings are the groups of rcParams that only change how a figure looks.
const plainSettings = "axes. figure. font. grid. legend. lines. patch. xtick. ytick. image. savefig.dpi " +
	"savefig.bbox savefig.facecolor text.color"

func (c *checker) checkBackend(call *syntax.Call, function string) {
	for _, row := range plainChoices {
		if !hasWord(row.functions, function) {
			continue
		}
		if len(call.Args) == 0 || len(call.Args) > 2 || !c.startsWithOneOf(call.Args[0], row.prefixes) {
			c.unknown("argument", call.Line(),
				"%s can load code by name; give it a literal that starts with one of: %s", function, row.prefixes)
		}
	}
}

// checkSettings allows rcParams["key"] and rcParams.update({"key": ...}).
func (c *checker) checkSettings(at *site) {
	var keys []syntax.Expr
	if item, ok := at.parent.node.(*syntax.Subscript); ok && item.Value == at.node {
		keys = []syntax.Expr{item.Slice}
	} else if isAttributeOf(at, "update") {
		if call := callOf(at.parent); call != nil && len(call.Args) == 1 && len(call.Keywords) == 0 {
			if settings, ok := call.Args[0].(*syntax.Dict); ok {
				keys = settings.Keys
			}
		}
	}
	c.checkSettingNames(keys, at.node.Line())
}

// checkSettingsGroup allows rc("font", size=9).
func (c *checker) checkSettingsGroup(call *syntax.Call) {
	group, _ := c.spelled(argumentAt(call, 0))
	var keys []syntax.Expr
	for _, keyword := range call.Keywords {
		keys = append(keys, &syntax.Constant{Kind: syntax.Str, Value: group + "." + keyword.Arg})
	}
	c.checkSettingNames(keys, call.Line())
}

func (c *checker) checkSettingNames(keys []syntax.Expr, line int) {
	if len(keys) == 0 || slices.ContainsFunc(keys, func(key syntax.Expr) bool {
		return !c.startsWithOneOf(key,
			plainSettings)
	}) {
		c.unknown("argument", line, "some rcParams load code; use literal keys that start with one of: %s",
			plainSettings)
	}
}

func (c *checker) startsWithOneOf(e syntax.Expr, prefixes string) bool {
	texts, complete := c.known(e)
	for _, text := range texts {
		starts := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(text), prefix) }
		if !slices.ContainsFunc(strings.Fields(prefixes), starts) || strings.ContainsAny(text, "/:") ||
			text == "figure.hooks" {
			return false
		}
	}
	return complete
}
