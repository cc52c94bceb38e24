package python

import "strings"

func (p *parser) module() *Module {
	return &Module{position{1}, p.statementsUntil(tokenEnd)}
}

func (p *parser) statementsUntil(end tokenKind) []Stmt {
	var body []Stmt
	for p.peek().kind != end {
		if compound := p.compoundStatement(); compound != nil {
			body = append(body, compound)
		} else {
			body = p.simpleStatements(body)
		}
	}
	p.next()
	return body
}

// simpleStatements appends one line's statements to body.
func (p *parser) simpleStatements(body []Stmt) []Stmt {
	body = append(body, p.simpleStatement())
	for p.accept(";") && p.peek().kind != tokenNewline {
		body = append(body, p.simpleStatement())
	}
	p.expectKind(tokenNewline, "the end of the statement")
	return body
}

func (p *parser) simpleStatement() Stmt {
	start := stmt{p.here()}
	switch {
	case p.peek().isSoft("type") && p.second().kind == tokenName:
		return p.typeAlias(start)
	case p.peek().kind != tokenSymbol:
	case p.accept("return"):
		if !p.atExpression() {
			return &Return{stmt: start}
		}
		return &Return{start, p.starExpressions()}
	case p.accept("import"):
		return &Import{start, separated(p, ",", func() *Alias { return p.alias(p.dottedName) })}
	case p.accept("from"):
		return p.importFrom(start)
	case p.accept("pass"):
		return &Pass{start}
	case p.accept("break"):
		return &Break{start}
	case p.accept("continue"):
		return &Continue{start}
	case p.accept("raise"):
		if !p.atExpression() {
			return &Raise{stmt: start}
		}
		return &Raise{start, p.expression(), p.expressionAfter("from")}
	case p.accept("assert"):
		return &Assert{start, p.expression(), p.expressionAfter(",")}
	case p.accept("del"):
		return p.deletion(start)
	case p.accept("global"):
		return &Global{start, separated(p, ",", p.identifier)}
	case p.accept("nonlocal"):
		return &Nonlocal{start, separated(p, ",", p.identifier)}
	}
	return p.assignmentOrExpression(start)
}

func (p *parser) assignmentOrExpression(start stmt) Stmt {
	first := p.index
	value := p.yieldOrExpressions()
	if p.at(":") {
		return p.annotatedAssignment(start, first, value)
	}
	if t := p.peek(); t.kind == tokenSymbol {
		if op, ok := strings.CutSuffix(t.text, "="); ok && (precedence(op) > 0 || op == "**") {
			p.next()
			return &AugAssign{start, asSingleTarget(value), op, p.yieldOrExpressions()}
		}
	}
	var targets []Expr
	for p.accept("=") {
		targets = append(targets, asTarget(value, Store))
		value = p.yieldOrExpressions()
	}
	if targets == nil {
		return &ExprStmt{start, value}
	}
	return &Assign{start, targets, value}
}

func (p *parser) annotatedAssignment(start stmt, first int, target Expr) Stmt {
	assignment := &AnnAssign{stmt: start, Target: asSingleTarget(target), Simple: p.index == first+1}
	p.checkAnnotatedTarget(first)
	assignment.Annotation = p.expressionAfter(":")
	if p.accept("=") {
		assignment.Value = p.yieldOrExpressions()
	}
	return assignment
}

func (p *parser) typeAlias(start stmt) Stmt {
	p.next()
	alias := &TypeAlias{stmt: start, Name: p.name(Store), TypeParams: p.typeParameters()}
	p.expect("=")
	alias.Value = p.expression()
	return alias
}

func (p *parser) deletion(start stmt) Stmt {
	targets := []Expr{asTarget(p.primary(), Del)}
	for p.accept(",") && p.atExpression() {
		targets = append(targets, asTarget(p.primary(), Del))
	}
	return &Delete{start, targets}
}

func (p *parser) dottedName() string { return strings.Join(separated(p, ".", p.identifier), ".") }

func (p *parser) alias(name func() string) *Alias {
	alias := &Alias{position: p.here(), Name: name()}
	if p.accept("as") {
		alias.AsName = p.identifier()
	}
	return alias
}

func (p *parser) importFrom(start stmt) Stmt {
	from := &ImportFrom{stmt: start}
	for p.at(".") || p.at("...") {
		from.Level += len(p.next().text)
	}
	if from.Level == 0 || !p.at("import") {
		from.Module = p.dottedName()
	}
	p.expect("import")
	member := func() *Alias { return p.alias(p.identifier) }
	switch at := p.here(); {
	case p.accept("*"):
		from.Names = []*Alias{{position: at, Name: "*"}}
	case p.accept("("):
		if p.at(")") {
			p.expected("a name")
		}
		p.listUntil(")", func() { from.Names = append(from.Names, member()) })
	default:
		from.Names = separated(p, ",", member)
	}
	return from
}
