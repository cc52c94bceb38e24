package python

// BoolOp is a chain of "and" or of "or".
type BoolOp struct {
	expr
	Op     string
	Values []Expr
}

// NamedExpr is target := value.
type NamedExpr struct {
	expr
	Target *Name
	Value  Expr
}

// BinOp is a binary operation; Op is as written, such as "+".
type BinOp struct {
	expr
	Left  Expr
	Op    string
	Right Expr
}

// UnaryOp is "not", "-", "+" or "~" and its operand.
type UnaryOp struct {
	expr
	Op      string
	Operand Expr
}

// Lambda is an anonymous function.
type Lambda struct {
	expr
	Params []*Param
	Body   Expr
}

// IfExp is body if test else orelse.
type IfExp struct {
	expr
	Test   Expr
	Body   Expr
	OrElse Expr
}

// Dict is a dictionary display. The key of a **value is nil.
type Dict struct {
	expr
	Keys   []Expr
	Values []Expr
}

// Set is a set display.
type Set struct {
	expr
	Elts []Expr
}

// ListComp is a list comprehension.
type ListComp struct {
	expr
	Elt        Expr
	Generators []*Comprehension
}

// SetComp is a set comprehension.
type SetComp struct {
	expr
	Elt        Expr
	Generators []*Comprehension
}

// DictComp is a dictionary comprehension.
type DictComp struct {
	expr
	Key        Expr
	Value      Expr
	Generators []*Comprehension
}

// GeneratorExp is a generator expression.
type GeneratorExp struct {
	expr
	Elt        Expr
	Generators []*Comprehension
}

// Await is await value.
type Await struct {
	expr
	Value Expr
}

// Yield is yield, whose Value may be nil.
type Yield struct {
	expr
	Value Expr
}

// YieldFrom is yield from value.
type YieldFrom struct {
	expr
	Value Expr
}

// Compare is a chain of comparisons, with Ops such as "<" and "not in".
type Compare struct {
	expr
	Left        Expr
	Ops         []string
	Comparators []Expr
}

// Call is a call. A *argument is a [Starred] among Args.
type Call struct {
	expr
	Func     Expr
	Args     []Expr
	Keywords []*Keyword
}

// FormattedValue is a field of an f-string. Conversion is "", "s", "r" or "a".
type FormattedValue struct {
	expr
	Value      Expr
	Conversion string
	FormatSpec *JoinedStr
}

// JoinedStr is an f-string, made of [Constant] and [FormattedValue] nodes.
type JoinedStr struct {
	expr
	Values []Expr
}

// Constant is a literal. The Value of a string or of bytes is decoded, with
// adjacent literals joined and a lone surrogate in its three-byte form. That of
// a number is its text without underscores.
type Constant struct {
	expr
	Kind  ConstantKind
	Value string
}

// Attribute is value.attr.
type Attribute struct {
	expr
	Value Expr
	Attr  string
	Ctx   Context
}

// Subscript is value[slice].
type Subscript struct {
	expr
	Value Expr
	Slice Expr
	Ctx   Context
}

// Starred is *value.
type Starred struct {
	expr
	Value Expr
	Ctx   Context
}

// Name is a variable. Like every name in the tree, ID is normalised to NFKC.
type Name struct {
	expr
	ID  string
	Ctx Context
}

// List is a list display.
type List struct {
	expr
	Elts []Expr
	Ctx  Context
}

// Tuple is a tuple, with or without parentheses.
type Tuple struct {
	expr
	Elts []Expr
	Ctx  Context
}

// Slice is lower:upper:step, any of which may be nil.
type Slice struct {
	expr
	Lower Expr
	Upper Expr
	Step  Expr
}

// Comprehension is one "for" of a comprehension, with its conditions.
type Comprehension struct {
	position
	Target Expr
	Iter   Expr
	Ifs    []Expr
	Async  bool
}

// Keyword is arg=value in a call, or **value if Arg is empty.
type Keyword struct {
	position
	Arg   string
	Value Expr
}

// Param is one parameter of a function. Annotation and Default may be nil.
type Param struct {
	position
	Kind       ParamKind
	Name       string
	Annotation Expr
	Default    Expr
}
