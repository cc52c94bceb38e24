package python

// FunctionDef is def or async def.
type FunctionDef struct {
	stmt
	Name       string
	Params     []*Param
	Body       []Stmt
	Decorators []Expr
	Returns    Expr
	TypeParams []*TypeParam
	Async      bool
}

// ClassDef is a class statement.
type ClassDef struct {
	stmt
	Name       string
	Bases      []Expr
	Keywords   []*Keyword
	Body       []Stmt
	Decorators []Expr
	TypeParams []*TypeParam
}

// Return is return, whose Value may be nil.
type Return struct {
	stmt
	Value Expr
}

// Delete is del.
type Delete struct {
	stmt
	Targets []Expr
}

// Assign is target = ... = value.
type Assign struct {
	stmt
	Targets []Expr
	Value   Expr
}

// TypeAlias is type name = value.
type TypeAlias struct {
	stmt
	Name       *Name
	TypeParams []*TypeParam
	Value      Expr
}

// AugAssign is target += value and its like; Op lacks the "=".
type AugAssign struct {
	stmt
	Target Expr
	Op     string
	Value  Expr
}

// AnnAssign is target: annotation = value. Value may be nil. Simple means a bare name.
type AnnAssign struct {
	stmt
	Target     Expr
	Annotation Expr
	Value      Expr
	Simple     bool
}

// For is for or async for.
type For struct {
	stmt
	Target Expr
	Iter   Expr
	Body   []Stmt
	OrElse []Stmt
	Async  bool
}

// While is a while loop.
type While struct {
	stmt
	Test   Expr
	Body   []Stmt
	OrElse []Stmt
}

// If is an if statement. An elif is an If alone in OrElse.
type If struct {
	stmt
	Test   Expr
	Body   []Stmt
	OrElse []Stmt
}

// With is with or async with.
type With struct {
	stmt
	Items []*WithItem
	Body  []Stmt
	Async bool
}

// Match is a match statement.
type Match struct {
	stmt
	Subject Expr
	Cases   []*MatchCase
}

// Raise is raise exc from cause, either of which may be nil.
type Raise struct {
	stmt
	Exc   Expr
	Cause Expr
}

// Try is a try statement; Star means that its handlers are except*.
type Try struct {
	stmt
	Body      []Stmt
	Handlers  []*ExceptHandler
	OrElse    []Stmt
	FinalBody []Stmt
	Star      bool
}

// Assert is assert test, msg.
type Assert struct {
	stmt
	Test Expr
	Msg  Expr
}

// Import is import a.b as c.
type Import struct {
	stmt
	Names []*Alias
}

// ImportFrom is from module import names. Level counts the leading dots.
type ImportFrom struct {
	stmt
	Module string
	Names  []*Alias
	Level  int
}

// Global is a global declaration.
type Global struct {
	stmt
	Names []string
}

// Nonlocal is a nonlocal declaration.
type Nonlocal struct {
	stmt
	Names []string
}

// ExprStmt is an expression on its own, which CPython calls Expr.
type ExprStmt struct {
	stmt
	Value Expr
}

// Pass is pass.
type Pass struct {
	stmt
}

// Break is break.
type Break struct {
	stmt
}

// Continue is continue.
type Continue struct {
	stmt
}

// Alias is one name of an import. Name may be dotted or "*"; AsName may be empty.
type Alias struct {
	position
	Name   string
	AsName string
}

// WithItem is one context manager, and the target after its as, if any.
type WithItem struct {
	position
	ContextExpr  Expr
	OptionalVars Expr
}

// ExceptHandler is one except clause. Type and Name are optional.
type ExceptHandler struct {
	position
	Type Expr
	Name string
	Body []Stmt
}

// MatchCase is one case. Guard may be nil.
type MatchCase struct {
	position
	Pattern Pattern
	Guard   Expr
	Body    []Stmt
}

// TypeParam is one of [T: bound = default, *Ts, **P]; Stars is "", "*" or "**".
type TypeParam struct {
	position
	Stars   string
	Name    string
	Bound   Expr
	Default Expr
}
