package python

// A Node is a pointer to any of the tree's structs.
type Node interface {
	// Line is where the node starts, counted from 1.
	Line() int
}

// An Expr is an expression.
type Expr interface {
	Node
	isExpr()
}

// A Stmt is a statement.
type Stmt interface {
	Node
	isStmt()
}

// A Pattern is what follows "case".
type Pattern interface {
	Node
	isPattern()
}

type (
	position struct{ line int32 }
	expr     struct{ position }
	stmt     struct{ position }
	pattern  struct{ position }
)

func (p position) Line() int { return int(p.line) }
func (expr) isExpr()         {}
func (stmt) isStmt()         {}
func (pattern) isPattern()   {}

// Module is a whole program.
type Module struct {
	position
	Body []Stmt
}

// Context says what is done to a name, an attribute or an item.
type Context uint8

// The contexts.
const (
	Load Context = iota
	Store
	Del
)

// ConstantKind is the type of a [Constant].
type ConstantKind uint8

// The kinds of constant.
const (
	None ConstantKind = iota
	True
	False
	Ellipsis
	Int
	Float
	Imaginary
	Str
	Bytes
)

// ParamKind says how an argument reaches a [Param].
type ParamKind uint8

// The kinds of parameter, in the order in which they may come.
const (
	PositionalOnly ParamKind = iota
	PositionalOrKeyword
	VarPositional
	KeywordOnly
	VarKeyword
)
