package python

import (
	"slices"
	"strconv"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// A value is a string that an expression may give, with a placeholder for each
// part that is known only in kind.
const (
	anything   = "\x01" // any text at all
	entry      = "\x02" // a number, or a name listed from a folder
	stem       = "\x03" // part of such a name, which may be empty or all dots
	workFolder = "\x04" // after a slash: the absolute path of the work folder
	stream     = "\x05" // an open file, which a library takes in place of a path

	placeholders = anything + entry + stem + workFolder + stream
)

var (
	anyValue     = []string{anything}
	anyEntry     = []string{entry}
	anyStream    = []string{stream}
	anyTemporary = []string{"/tmp/" + entry}
)

// step spends one unit of the allowance for following values.
func (q *inquiry) step() bool {
	q.steps--
	return q.steps >= 0
}

// values returns all that e may be, as a string or a path. The result must not
// be changed.
func (c *checker) values(e syntax.Expr) []string {
	if !c.step() {
		return anyValue
	}
	switch n := e.(type) {
	case *syntax.Constant:
		if n.Kind == syntax.Int {
			return anyEntry
		}
		if (n.Kind == syntax.Str || n.Kind == syntax.Bytes) && !strings.ContainsAny(n.Value, placeholders) {
			return []string{n.Value}
		}
	case *syntax.Name:
		if v := c.variableOf(n); v != nil {
			return c.variableValues(v)
		}
	case *syntax.JoinedStr:
		return c.fold(n.Values, concatenate)
	case *syntax.FormattedValue:
		if (n.Conversion == "" || n.Conversion == "s") && isNumericSpec(n.FormatSpec) {
			return c.values(n.Value)
		}
	case *syntax.BinOp:
		return c.operationValues(n)
	case *syntax.IfExp:
		return union(c.values(n.Body), c.values(n.OrElse))
	case *syntax.Subscript:
		if _, sliced := n.Slice.(*syntax.Slice); !sliced {
			return c.elements(n.Value)
		}
		if text, ok := c.spelled(n.Value); ok && isReversal(n.Slice.(*syntax.Slice)) {
			backwards := []rune(text)
			slices.Reverse(backwards)
			return c.values(&syntax.Constant{Kind: syntax.Str, Value: string(backwards)})
		}
	case *syntax.Attribute:
		return c.attributeValues(n)
	case *syntax.Call:
		return c.callValues(n)
	}
	return anyValue
}

// isNumericSpec reports a specification such as 03d, which neither cuts a
// string nor pads it with a character of the program's choice.
func isNumericSpec(spec *syntax.JoinedStr) bool {
	if spec == nil || len(spec.Values) != 1 {
		return spec == nil
	}
	text, ok := spec.Values[0].(*syntax.Constant)
	return ok && strings.TrimLeft(text.Value, "0123456789") == "d"
}

func isReversal(slice *syntax.Slice) bool {
	step, ok := slice.Step.(*syntax.UnaryOp)
	if !ok || step.Op != "-" || slice.Lower != nil || slice.Upper != nil {
		return false
	}
	one, ok := step.Operand.(*syntax.Constant)
	return ok && one.Value == "1"
}

func (c *checker) operationValues(operation *syntax.BinOp) []string {
	operands := []syntax.Expr{operation.Left, operation.Right}
	switch operation.Op {
	case "+":
		return c.fold(operands, concatenate)
	case "/":
		return mapped(c.fold(operands, joinPath), tidyPath)
	case "%":
		return c.fill(operation.Left, "%", "%s %d", operands[1:])
	}
	return anyValue
}

// fill works out a template that has one plain hole for each argument.
func (c *checker) fill(template syntax.Expr, opener, holes string, args []syntax.Expr) []string {
	text, ok := c.spelled(template)
	if !ok || strings.Count(text, opener) != len(args) || strings.ContainsAny(text, placeholders) {
		return anyValue
	}
	filled := []string{""}
	for _, arg := range args {
		at := strings.Index(text, opener)
		if at < 0 || !hasWord(holes, text[at:min(len(text), at+2)]) {
			return anyValue
		}
		before := text[:at]
		filled = c.product(filled, c.values(arg), func(done, value string) string { return done + before + value })
		text = text[at+2:]
	}
	return c.product(filled, []string{text}, concatenate)
}

// character works out chr(101).
func character(code syntax.Expr) []string {
	if constant, ok := code.(*syntax.Constant); ok && constant.Kind == syntax.Int {
		if number, err := strconv.ParseUint(constant.Value, 0, 7); err == nil && number >= ' ' {
			return []string{string(rune(number))}
		}
	}
	return anyValue
}

func concatenate(left, right string) string { return left + right }

func (c *checker) fold(parts []syntax.Expr, combine func(left, right string) string) []string {
	result := []string{""}
	for _, part := range parts {
		result = c.product(result, c.values(part), combine)
	}
	return result
}

func (c *checker) product(lefts, rights []string, combine func(left, right string) string) []string {
	var all []string
	for _, left := range lefts {
		for _, right := range rights {
			if !c.step() || len(left)+len(right) > maxValueLength {
				return anyValue
			}
			all = append(all, combine(left, right))
		}
	}
	return union(nil, all)
}

// union adds to a copy of values. Past the limit, the rest become [anything].
func union(values, more []string) []string {
	values = slices.Clip(values)
	for _, value := range more {
		if len(values) >= maxValues {
			return appendNew(values, anything)
		}
		values = appendNew(values, value)
	}
	return values
}

func mapped(values []string, change func(string) string) []string {
	changed := make([]string, len(values))
	for i, value := range values {
		changed[i] = change(value)
	}
	return changed
}
