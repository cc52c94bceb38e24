package bash

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// arithmetic follows an arithmetic expression. Bash evaluates the text of each
// variable in one as an expression too, and runs the commands in any subscript
// that it finds there, so every operand has to be a number.
func (c *checker) arithmetic(expr syntax.ArithmExpr) {
	// A long sum nests to the left, and is not a deep script.
	var pending []*syntax.BinaryArithm
	for binary, ok := expr.(*syntax.BinaryArithm); ok && !assigns(binary.Op); binary, ok = expr.(*syntax.BinaryArithm) {
		pending, expr = append(pending, binary), binary.X
	}
	if expr == nil || !c.descend() {
		return
	}
	defer c.ascend()
	switch expr := expr.(type) {
	case *syntax.Word:
		for _, v := range c.expandWhole(expr) {
			c.operand(v)
		}
	case *syntax.ParenArithm:
		c.arithmetic(expr.X)
	case *syntax.UnaryArithm:
		if c.arithmetic(expr.X); expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			c.count(expr.X)
		}
	case *syntax.BinaryArithm:
		if word, ok := expr.X.(*syntax.Word); !ok || expr.Op != syntax.Assgn || word.Lit() == "" {
			c.arithmetic(expr.X)
		}
		c.arithmetic(expr.Y)
		c.count(expr.X)
	default:
		c.unknown("syntax", "this arithmetic is not understood")
	}
	for i := len(pending) - 1; i >= 0; i-- {
		before := c.state
		c.arithmetic(pending[i].Y)
		c.state = c.merge(c.state, before) // &&, || and ?: may skip it
		if n, _ := constant(pending[i].Y); n == 0 && (pending[i].Op == syntax.Quo || pending[i].Op == syntax.Rem ||
			pending[i].Op == syntax.Pow) {
			c.aborts = append(c.aborts, before)
		}
	}
}

func assigns(op syntax.BinAritOperator) bool {
	text := op.String()
	return strings.HasSuffix(text, "=") && !hasWord("== != <= >=", text)
}

// count records that arithmetic has assigned a number to a variable.
func (c *checker) count(target syntax.ArithmExpr) {
	word, ok := target.(*syntax.Word)
	if !ok {
		return
	}
	if element, ok := word.Parts[0].(*syntax.ParamExp); ok && element.Param != nil && element.Index != nil {
		c.assignElement(element.Param.Value, []value{number()})
		return
	}
	c.assignNamed(known(word.Lit()), number())
}

// operand checks text that the shell will evaluate as arithmetic.
func (c *checker) operand(v value) {
	if v.inherited || v.numeric() || !c.descend() {
		return
	}
	defer c.ascend()
	if v.hasHole() || v.glob && !v.exact() && strings.ContainsAny(v.text, "/.") ||
		strings.ContainsAny(v.text, someName+"[$`") || v.text == "*" {
		c.unknown("arithmetic",
			"%s may not be a number, and Bash runs commands that are hidden in arithmetic; compute with awk instead", quote(v.text))
		c.expandedAgain(v)
		return
	}
	isSymbol := func(r rune) bool { return r != '#' && r != rune(digits[0]) && !syntax.ValidName("a"+string(r)) }
	for name := range strings.FieldsFuncSeq(v.text, isSymbol) {
		if !syntax.ValidName(name) {
			if first := name[0]; first > '9' {
				c.unknown("arithmetic", "%s names a variable at run time; name it directly", quote(name))
			}
			continue
		}
		for _, inner := range elements(c.read(name, true)) {
			if inner.text != name {
				c.operand(inner)
			}
		}
		if containsAny(v.text, "= ++ --") {
			c.assign(name, c.union(c.lookup(name), []value{number()})...)
		}
	}
}

// subscript follows the index of an array.
func (c *checker) subscript(name string, index syntax.ArithmExpr) {
	if word, ok := index.(*syntax.Word); ok && isKeyed(c.lookup(name)) {
		c.expandWhole(word)
		return
	}
	c.arithmetic(index)
}

// constant returns the value of an expression that is one plain number.
func constant(expr syntax.ArithmExpr) (int, bool) {
	word, ok := expr.(*syntax.Word)
	if !ok {
		return 0, false
	}
	n, err := strconv.Atoi(word.Lit())
	return n, err == nil && strconv.Itoa(n) == word.Lit()
}

// test follows the inside of [[ ]].
func (c *checker) test(expr syntax.TestExpr) {
	if !c.descend() {
		return
	}
	defer c.ascend()
	switch expr := expr.(type) {
	case *syntax.Word:
		c.expandWhole(expr)
	case *syntax.ParenTest:
		c.test(expr.X)
	case *syntax.UnaryTest:
		if word, ok := expr.X.(*syntax.Word); ok && (expr.Op == syntax.TsVarSet || expr.Op == syntax.TsRefVar) {
			c.variableName(oneOf(c.expandWhole(word)))
			return
		}
		c.test(expr.X)
	case *syntax.BinaryTest:
		for _, side := range []syntax.TestExpr{expr.X, expr.Y} {
			if word, ok := side.(*syntax.Word); ok && hasWord("-eq -ne -le -ge -lt -gt", expr.Op.String()) {
				c.arithmetic(word)
			} else {
				c.test(side)
			}
		}
	}
}
