package python

import "strings"

func (p *parser) primary() Expr {
	start := expr{p.here()}
	value := p.atom()
	for {
		switch {
		case p.accept("."):
			value = &Attribute{expr: start, Value: value, Attr: p.identifier()}
		case p.at("("):
			args, keywords := p.arguments(true)
			value = &Call{start, value, args, keywords}
		case p.accept("["):
			value = &Subscript{expr: start, Value: value, Slice: p.slices()}
		default:
			return value
		}
	}
}

// arguments reads the parentheses of a call, or those of a class, which cannot
// double as a generator's.
func (p *parser) arguments(isCall bool) (args []Expr, keywords []*Keyword) {
	open := expr{p.here()}
	p.expect("(")
	unpackedKeywords := false
	p.listUntil(")", func() {
		start := p.here()
		switch {
		case p.accept("**"):
			unpackedKeywords = true
			keywords = append(keywords, &Keyword{position: start, Value: p.expression()})
		case p.peek().kind == tokenName && p.second().is("="):
			keywords = append(keywords, &Keyword{start, p.identifier(), p.expressionAfter("=")})
		case p.at("*") && !unpackedKeywords:
			args = append(args, p.starred(p.expression))
		case len(keywords) > 0:
			p.fail("a positional argument cannot follow a keyword argument")
		default:
			arg := p.namedExpression()
			if isCall && len(args) == 0 && p.atComprehension() {
				if arg = (&GeneratorExp{open, arg, p.comprehensions(arg)}); !p.at(")") {
					p.fail("a generator among other arguments needs its own parentheses")
				}
			}
			args = append(args, arg)
		}
	})
	return args, keywords
}

func (p *parser) slices() Expr {
	start := expr{p.here()}
	first := p.slice()
	if _, starred := first.(*Starred); !starred && p.accept("]") {
		return first
	}
	return &Tuple{expr: start, Elts: p.elementsAfter(first, "]", p.slice)}
}

func (p *parser) slice() Expr {
	if p.at("*") {
		return p.starred(p.expression)
	}
	if p.atWalrus() {
		return p.namedExpression()
	}
	start := expr{p.here()}
	var lower Expr
	if !p.at(":") {
		lower = p.expression()
	}
	if !p.at(":") {
		return lower
	}
	return &Slice{start, lower, p.sliceBound(), p.sliceBound()}
}

func (p *parser) sliceBound() Expr {
	if p.accept(":") && p.atExpression() {
		return p.expression()
	}
	return nil
}

func (p *parser) name(ctx Context) *Name { return &Name{expr{p.here()}, p.identifier(), ctx} }

func (p *parser) atom() Expr {
	start := expr{p.here()}
	switch p.peek().kind {
	case tokenName:
		return p.name(Load)
	case tokenNumber:
		return p.number()
	case tokenString, tokenFStringStart:
		return p.strings()
	}
	switch {
	case p.accept("("):
		return p.parenthesized(start)
	case p.accept("["):
		return p.list(start)
	case p.accept("{"):
		return p.dictOrSet(start)
	case p.accept("None"):
		return &Constant{expr: start, Kind: None}
	case p.accept("True"):
		return &Constant{expr: start, Kind: True}
	case p.accept("False"):
		return &Constant{expr: start, Kind: False}
	case p.accept("..."):
		return &Constant{expr: start, Kind: Ellipsis}
	}
	p.expected("an expression")
	return nil
}

func (p *parser) number() *Constant {
	start := expr{p.here()}
	text := p.expectKind(tokenNumber, "a number").text
	return &Constant{start, numberKind(text), strings.ReplaceAll(text, "_", "")}
}

// elementsAfter reads the rest of a bracketed list whose first element is known.
func (p *parser) elementsAfter(first Expr, closer string, element func() Expr) []Expr {
	elements := []Expr{first}
	for p.accept(",") && !p.at(closer) {
		elements = append(elements, element())
	}
	p.expect(closer)
	return elements
}

func (p *parser) parenthesized(start expr) Expr {
	var value Expr
	switch {
	case p.at(")"):
		value = &Tuple{expr: start}
	case p.at("yield"):
		value = p.yieldOrExpressions()
	default:
		value = p.starNamedExpression()
		if p.at(",") {
			return &Tuple{expr: start, Elts: p.elementsAfter(value, ")", p.starNamedExpression)}
		}
		if p.rejectStarred(value); p.atComprehension() {
			value = &GeneratorExp{start, value, p.comprehensions(value)}
		}
	}
	p.expect(")")
	return value
}

func (p *parser) rejectStarred(value Expr) {
	if _, starred := value.(*Starred); starred {
		p.fail("a starred expression cannot stand alone here")
	}
}

func (p *parser) list(start expr) Expr {
	if p.accept("]") {
		return &List{expr: start}
	}
	first := p.starNamedExpression()
	if !p.atComprehension() {
		return &List{expr: start, Elts: p.elementsAfter(first, "]", p.starNamedExpression)}
	}
	generators := p.comprehensions(first)
	p.expect("]")
	return &ListComp{start, first, generators}
}

func (p *parser) dictOrSet(start expr) Expr {
	if p.at("}") || p.at("**") {
		return p.dictItems(&Dict{expr: start})
	}
	mayBeKey := !p.at("*") && !p.atWalrus()
	first := p.starNamedExpression()
	if mayBeKey && p.accept(":") {
		return p.dictAfterKey(start, first)
	}
	if !p.atComprehension() {
		return &Set{start, p.elementsAfter(first, "}", p.starNamedExpression)}
	}
	generators := p.comprehensions(first)
	p.expect("}")
	return &SetComp{start, first, generators}
}

func (p *parser) dictAfterKey(start expr, key Expr) Expr {
	value := p.expression()
	if p.atComprehension() {
		generators := p.comprehensions(value)
		p.expect("}")
		return &DictComp{start, key, value, generators}
	}
	if !p.at("}") {
		p.expect(",")
	}
	return p.dictItems(&Dict{start, []Expr{key}, []Expr{value}})
}

func (p *parser) dictItems(dict *Dict) Expr {
	p.listUntil("}", func() {
		if p.accept("**") {
			dict.Keys = append(dict.Keys, nil)
			dict.Values = append(dict.Values, p.bitwiseOr())
			return
		}
		dict.Keys = append(dict.Keys, p.expression())
		p.expect(":")
		dict.Values = append(dict.Values, p.expression())
	})
	return dict
}

func (p *parser) atComprehension() bool { return p.at("for") || p.at("async") }

// comprehensions reads the clauses that follow element.
func (p *parser) comprehensions(element Expr) []*Comprehension {
	p.rejectStarred(element)
	var clauses []*Comprehension
	for p.atComprehension() {
		clause := &Comprehension{position: p.here(), Async: p.accept("async")}
		p.expect("for")
		clause.Target = p.bareTargets()
		p.expect("in")
		clause.Iter = p.disjunction()
		for p.accept("if") {
			clause.Ifs = append(clause.Ifs, p.disjunction())
		}
		clauses = append(clauses, clause)
	}
	return clauses
}
