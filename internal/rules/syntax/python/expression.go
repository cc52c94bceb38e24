package python

func (p *parser) atExpression() bool {
	switch t := p.peek(); t.kind {
	case tokenName, tokenNumber, tokenString, tokenFStringStart:
		return true
	case tokenSymbol:
		switch t.text {
		case "(", "[", "{", "-", "+", "~", "*", "...", "not", "lambda", "await", "None", "True", "False":
			return true
		}
	}
	return false
}

// bareTuple reads one item, or a tuple of them without parentheses.
func (p *parser) bareTuple(item func() Expr) Expr {
	start := p.here()
	first := item()
	if !p.at(",") {
		return first
	}
	tuple := &Tuple{expr: expr{start}, Elts: []Expr{first}}
	for p.accept(",") && p.atExpression() {
		tuple.Elts = append(tuple.Elts, item())
	}
	return tuple
}

func (p *parser) yieldOrExpressions() Expr {
	start := expr{p.here()}
	switch {
	case !p.accept("yield"):
		return p.starExpressions()
	case p.accept("from"):
		return &YieldFrom{start, p.expression()}
	case p.atExpression():
		return &Yield{start, p.starExpressions()}
	}
	return &Yield{expr: start}
}

func (p *parser) starExpressions() Expr { return p.bareTuple(p.starExpression) }

func (p *parser) starExpression() Expr {
	if p.at("*") {
		return p.starred(p.bitwiseOr)
	}
	return p.expression()
}

func (p *parser) starNamedExpression() Expr {
	if p.at("*") {
		return p.starred(p.bitwiseOr)
	}
	return p.namedExpression()
}

func (p *parser) starred(operand func() Expr) Expr {
	start := expr{p.here()}
	p.expect("*")
	return &Starred{expr: start, Value: operand()}
}

func (p *parser) atWalrus() bool { return p.peek().kind == tokenName && p.second().is(":=") }

func (p *parser) namedExpression() Expr {
	if !p.atWalrus() {
		return p.expression()
	}
	target := p.name(Store)
	p.expect(":=")
	return &NamedExpr{target.expr, target, p.expression()}
}

// expressionAfter reads an expression if symbol comes first, and else returns nil.
func (p *parser) expressionAfter(symbol string) Expr {
	if !p.accept(symbol) {
		return nil
	}
	return p.expression()
}

func (p *parser) expression() Expr {
	p.enter()
	defer p.leave()
	start := expr{p.here()}
	if p.accept("lambda") {
		return &Lambda{start, p.parameters(":"), p.expression()}
	}
	body := p.disjunction()
	if !p.accept("if") {
		return body
	}
	test := p.disjunction()
	p.expect("else")
	return &IfExp{start, test, body, p.expression()}
}

func (p *parser) disjunction() Expr { return p.boolChain("or", p.conjunction) }

func (p *parser) conjunction() Expr { return p.boolChain("and", p.inversion) }

func (p *parser) boolChain(op string, operand func() Expr) Expr {
	start := expr{p.here()}
	first := operand()
	if !p.accept(op) {
		return first
	}
	return &BoolOp{start, op, append([]Expr{first}, separated(p, op, operand)...)}
}

func (p *parser) inversion() Expr {
	if p.at("not") {
		return p.unary(p.inversion)
	}
	return p.comparison()
}

func (p *parser) unary(operand func() Expr) Expr {
	p.enter()
	defer p.leave()
	start := expr{p.here()}
	op := p.next().text
	return &UnaryOp{start, op, operand()}
}

func (p *parser) comparison() Expr {
	start := expr{p.here()}
	left := p.bitwiseOr()
	op := p.comparisonOperator()
	if op == "" {
		return left
	}
	chain := &Compare{expr: start, Left: left}
	for ; op != ""; op = p.comparisonOperator() {
		chain.Ops = append(chain.Ops, op)
		chain.Comparators = append(chain.Comparators, p.bitwiseOr())
	}
	return chain
}

func (p *parser) comparisonOperator() string {
	if p.peek().kind != tokenSymbol {
		return ""
	}
	switch p.peek().text {
	case "==", "!=", "<", "<=", ">", ">=", "in":
		return p.next().text
	case "not":
		p.next()
		p.expect("in")
		return "not in"
	case "is":
		if p.next(); p.accept("not") {
			return "is not"
		}
		return "is"
	}
	return ""
}

// precedence ranks the binary operators that group to the left; others have 0.
func precedence(op string) int {
	switch op {
	case "|":
		return 1
	case "^":
		return 2
	case "&":
		return 3
	case "<<", ">>":
		return 4
	case "+", "-":
		return 5
	case "*", "/", "//", "%", "@":
		return 6
	}
	return 0
}

func (p *parser) bitwiseOr() Expr { return p.binary(0) }

// binary reads operators that bind more tightly than the given precedence.
func (p *parser) binary(above int) Expr {
	start := expr{p.here()}
	left := p.factor()
	for p.peek().kind == tokenSymbol && precedence(p.peek().text) > above {
		op := p.next().text
		left = &BinOp{start, left, op, p.binary(precedence(op))}
	}
	return left
}

func (p *parser) factor() Expr {
	if p.at("-") || p.at("+") || p.at("~") {
		return p.unary(p.factor)
	}
	start := expr{p.here()}
	var base Expr
	if p.accept("await") {
		base = &Await{start, p.primary()}
	} else {
		base = p.primary()
	}
	if !p.accept("**") {
		return base
	}
	p.enter()
	defer p.leave()
	return &BinOp{start, base, "**", p.factor()}
}
