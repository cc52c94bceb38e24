package python

// bareTargets reads what a "for" binds.
func (p *parser) bareTargets() Expr { return asTarget(p.bareTuple(p.starPrimary), Store) }

func (p *parser) starPrimary() Expr {
	if p.at("*") {
		return p.starred(p.primary)
	}
	return p.primary()
}

// asTarget marks an expression as assigned to or deleted, if it can be.
func asTarget(target Expr, ctx Context) Expr {
	var inner []Expr
	switch t := target.(type) {
	case *Name:
		t.Ctx = ctx
	case *Attribute:
		t.Ctx = ctx
	case *Subscript:
		t.Ctx = ctx
	case *Tuple:
		t.Ctx, inner = ctx, t.Elts
	case *List:
		t.Ctx, inner = ctx, t.Elts
	case *Starred:
		if ctx == Del {
			refuse(Syntax, t.Line(), "a starred expression cannot be deleted")
		}
		t.Ctx, inner = ctx, []Expr{t.Value}
	default:
		refuse(Syntax, target.Line(), "only a name, an attribute or an item can be assigned to or deleted")
	}
	for _, element := range inner {
		asTarget(element, ctx)
	}
	return target
}

func isSingleTarget(target Expr) bool {
	switch target.(type) {
	case *Name, *Attribute, *Subscript:
		return true
	}
	return false
}

// asSingleTarget is asTarget where unpacking is not allowed.
func asSingleTarget(target Expr) Expr {
	if !isSingleTarget(target) {
		refuse(Syntax, target.Line(), "this assignment needs one name, attribute or item")
	}
	return asTarget(target, Store)
}

// checkAnnotatedTarget refuses "(a).b: int", whose first token is at start.
// CPython's grammar commits to "(a)" as the whole target and then gives up.
func (p *parser) checkAnnotatedTarget(start int) {
	if !p.tokens[start].is("(") {
		return
	}
	again := parser{text: p.text, tokens: p.tokens, index: start}
	if isSingleTarget(again.atom()) && again.index != p.index {
		p.fail("an annotated target cannot start with a name in parentheses")
	}
}
