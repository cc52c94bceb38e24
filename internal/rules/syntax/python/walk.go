package python

// Walk calls visit for node and then, if visit returns true, walks its children.
func Walk(node Node, visit func(Node) bool) {
	var descend func(Node)
	descend = func(n Node) {
		if visit(n) {
			Children(n, descend)
		}
	}
	descend(node)
}

// Children calls visit for each node directly below node, and never with nil.
func Children(node Node, visit func(Node)) {
	switch node.(type) {
	case *Name, *Constant:
	case Expr:
		exprChildren(node, visit)
	case Stmt:
		stmtChildren(node, visit)
	case Pattern:
		patternChildren(node, visit)
	default:
		partChildren(node, visit)
	}
}

func one(node Node, visit func(Node)) {
	if node != nil {
		visit(node)
	}
}

func each[N Node](nodes []N, visit func(Node)) {
	for _, node := range nodes {
		one(node, visit)
	}
}

func exprChildren(node Node, visit func(Node)) {
	switch n := node.(type) {
	case *BoolOp:
		each(n.Values, visit)
	case *NamedExpr:
		one(n.Target, visit)
		one(n.Value, visit)
	case *BinOp:
		one(n.Left, visit)
		one(n.Right, visit)
	case *UnaryOp:
		one(n.Operand, visit)
	case *Lambda:
		each(n.Params, visit)
		one(n.Body, visit)
	case *IfExp:
		one(n.Test, visit)
		one(n.Body, visit)
		one(n.OrElse, visit)
	case *Dict:
		each(n.Keys, visit)
		each(n.Values, visit)
	case *Set:
		each(n.Elts, visit)
	case *ListComp:
		one(n.Elt, visit)
		each(n.Generators, visit)
	case *SetComp:
		one(n.Elt, visit)
		each(n.Generators, visit)
	case *DictComp:
		one(n.Key, visit)
		one(n.Value, visit)
		each(n.Generators, visit)
	case *GeneratorExp:
		one(n.Elt, visit)
		each(n.Generators, visit)
	case *Await:
		one(n.Value, visit)
	case *Yield:
		one(n.Value, visit)
	case *YieldFrom:
		one(n.Value, visit)
	case *Compare:
		one(n.Left, visit)
		each(n.Comparators, visit)
	case *Call:
		one(n.Func, visit)
		each(n.Args, visit)
		each(n.Keywords, visit)
	case *FormattedValue:
		one(n.Value, visit)
		if n.FormatSpec != nil {
			visit(n.FormatSpec)
		}
	case *JoinedStr:
		each(n.Values, visit)
	case *Attribute:
		one(n.Value, visit)
	case *Subscript:
		one(n.Value, visit)
		one(n.Slice, visit)
	case *Starred:
		one(n.Value, visit)
	case *List:
		each(n.Elts, visit)
	case *Tuple:
		each(n.Elts, visit)
	case *Slice:
		one(n.Lower, visit)
		one(n.Upper, visit)
		one(n.Step, visit)
	}
}

func stmtChildren(node Node, visit func(Node)) {
	switch n := node.(type) {
	case *FunctionDef:
		each(n.Decorators, visit)
		each(n.TypeParams, visit)
		each(n.Params, visit)
		one(n.Returns, visit)
		each(n.Body, visit)
	case *ClassDef:
		each(n.Decorators, visit)
		each(n.TypeParams, visit)
		each(n.Bases, visit)
		each(n.Keywords, visit)
		each(n.Body, visit)
	case *Return:
		one(n.Value, visit)
	case *Delete:
		each(n.Targets, visit)
	case *Assign:
		each(n.Targets, visit)
		one(n.Value, visit)
	case *TypeAlias:
		one(n.Name, visit)
		each(n.TypeParams, visit)
		one(n.Value, visit)
	case *AugAssign:
		one(n.Target, visit)
		one(n.Value, visit)
	case *AnnAssign:
		one(n.Target, visit)
		one(n.Annotation, visit)
		one(n.Value, visit)
	case *For:
		one(n.Target, visit)
		one(n.Iter, visit)
		each(n.Body, visit)
		each(n.OrElse, visit)
	case *While:
		one(n.Test, visit)
		each(n.Body, visit)
		each(n.OrElse, visit)
	case *If:
		one(n.Test, visit)
		each(n.Body, visit)
		each(n.OrElse, visit)
	case *With:
		each(n.Items, visit)
		each(n.Body, visit)
	case *Match:
		one(n.Subject, visit)
		each(n.Cases, visit)
	case *Raise:
		one(n.Exc, visit)
		one(n.Cause, visit)
	case *Try:
		each(n.Body, visit)
		each(n.Handlers, visit)
		each(n.OrElse, visit)
		each(n.FinalBody, visit)
	case *Assert:
		one(n.Test, visit)
		one(n.Msg, visit)
	case *Import:
		each(n.Names, visit)
	case *ImportFrom:
		each(n.Names, visit)
	case *ExprStmt:
		one(n.Value, visit)
	}
}

func patternChildren(node Node, visit func(Node)) {
	switch n := node.(type) {
	case *MatchValue:
		one(n.Value, visit)
	case *MatchSequence:
		each(n.Patterns, visit)
	case *MatchMapping:
		each(n.Keys, visit)
		each(n.Patterns, visit)
	case *MatchClass:
		one(n.Cls, visit)
		each(n.Patterns, visit)
		each(n.KwdPatterns, visit)
	case *MatchAs:
		one(n.Pattern, visit)
	case *MatchOr:
		each(n.Patterns, visit)
	}
}

func partChildren(node Node, visit func(Node)) {
	switch n := node.(type) {
	case *Module:
		each(n.Body, visit)
	case *Comprehension:
		one(n.Target, visit)
		one(n.Iter, visit)
		each(n.Ifs, visit)
	case *Keyword:
		one(n.Value, visit)
	case *Param:
		one(n.Annotation, visit)
		one(n.Default, visit)
	case *WithItem:
		one(n.ContextExpr, visit)
		one(n.OptionalVars, visit)
	case *ExceptHandler:
		one(n.Type, visit)
		each(n.Body, visit)
	case *MatchCase:
		one(n.Pattern, visit)
		one(n.Guard, visit)
		each(n.Body, visit)
	case *TypeParam:
		one(n.Bound, visit)
		one(n.Default, visit)
	}
}
