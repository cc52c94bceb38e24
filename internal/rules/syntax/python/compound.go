package python

// compoundStatement reads a statement that has a block, or returns nil.
func (p *parser) compoundStatement() Stmt {
	if p.atMatch() {
		return p.match()
	}
	if p.peek().kind != tokenSymbol {
		return nil
	}
	if p.at("@") || p.at("def") || p.at("class") || p.at("async") && p.second().is("def") {
		return p.definition()
	}
	start := stmt{p.here()}
	async := p.accept("async")
	switch {
	case p.accept("for"):
		target := p.bareTargets()
		p.expect("in")
		return &For{start, target, p.starExpressions(), p.block(), p.blockAfter("else"), async}
	case p.accept("with"):
		return &With{start, p.withItems(), p.block(), async}
	case async:
		p.expected(`"def", "for" or "with"`)
	case p.accept("if"):
		return p.conditional(start)
	case p.accept("while"):
		return &While{start, p.namedExpression(), p.block(), p.blockAfter("else")}
	case p.accept("try"):
		return p.try(start)
	}
	return nil
}

// block reads a colon and the statements that it governs.
func (p *parser) block() []Stmt {
	p.expect(":")
	if p.peek().kind != tokenNewline {
		return p.simpleStatements(nil)
	}
	p.next()
	p.expectKind(tokenIndent, "an indented block")
	return p.statementsUntil(tokenDedent)
}

func (p *parser) blockAfter(keyword string) []Stmt {
	if !p.accept(keyword) {
		return nil
	}
	return p.block()
}

func (p *parser) conditional(start stmt) Stmt {
	p.enter()
	defer p.leave()
	branch := &If{stmt: start, Test: p.namedExpression(), Body: p.block()}
	if next := (stmt{p.here()}); p.accept("elif") {
		branch.OrElse = []Stmt{p.conditional(next)}
	} else {
		branch.OrElse = p.blockAfter("else")
	}
	return branch
}

func (p *parser) definition() Stmt {
	var decorators []Expr
	for p.accept("@") {
		decorators = append(decorators, p.namedExpression())
		p.expectKind(tokenNewline, "the end of the decorator")
	}
	start := stmt{p.here()}
	if p.accept("class") {
		class := &ClassDef{stmt: start, Decorators: decorators, Name: p.identifier(), TypeParams: p.typeParameters()}
		if p.at("(") {
			class.Bases, class.Keywords = p.arguments(false)
		}
		class.Body = p.block()
		return class
	}
	function := &FunctionDef{stmt: start, Decorators: decorators, Async: p.accept("async")}
	p.expect("def")
	function.Name = p.identifier()
	function.TypeParams = p.typeParameters()
	p.expect("(")
	function.Params = p.parameters(")")
	function.Returns = p.expressionAfter("->")
	function.Body = p.block()
	return function
}

// withItems takes parentheses to hold the items, unless they turn out to be
// part of the first item's expression.
func (p *parser) withItems() []*WithItem {
	var items []*WithItem
	grouped := func() {
		p.expect("(")
		p.listUntil(")", func() { items = append(items, p.withItem()) })
		if len(items) == 0 || !p.at(":") {
			p.expected(`":"`)
		}
	}
	if p.at("(") && p.attempt(grouped) {
		return items
	}
	return separated(p, ",", p.withItem)
}

func (p *parser) withItem() *WithItem {
	item := &WithItem{position: p.here(), ContextExpr: p.expression()}
	if p.accept("as") {
		item.OptionalVars = asTarget(p.starPrimary(), Store)
	}
	return item
}

func (p *parser) try(start stmt) Stmt {
	try := &Try{stmt: start, Body: p.block()}
	try.Star = p.at("except") && p.second().is("*")
	for p.at("except") {
		try.Handlers = append(try.Handlers, p.handler(try.Star))
	}
	if try.Handlers == nil && !p.at("finally") {
		p.expected(`"except" or "finally"`)
	}
	try.OrElse = p.blockAfter("else")
	try.FinalBody = p.blockAfter("finally")
	return try
}

func (p *parser) handler(star bool) *ExceptHandler {
	handler := &ExceptHandler{position: p.here()}
	if p.expect("except"); p.accept("*") != star {
		p.fail("one try cannot have both except and except*")
	}
	if star || !p.at(":") {
		if handler.Type = p.expression(); p.accept("as") {
			handler.Name = p.identifier()
		}
	}
	handler.Body = p.block()
	return handler
}
