package python

// atMatch tells the keyword from a variable named match: no simple statement
// ends in a colon.
func (p *parser) atMatch() bool {
	if !p.peek().isSoft("match") {
		return false
	}
	end := p.index
	for p.tokens[end].kind != tokenNewline {
		end++
	}
	return p.tokens[end-1].is(":")
}

func (p *parser) match() Stmt {
	match := &Match{stmt: stmt{p.here()}}
	p.next()
	match.Subject = p.bareTuple(p.starNamedExpression)
	p.rejectStarred(match.Subject)
	p.expect(":")
	p.expectKind(tokenNewline, "the end of the line")
	p.expectKind(tokenIndent, "an indented block")
	for p.peek().kind != tokenDedent {
		match.Cases = append(match.Cases, p.matchCase())
	}
	p.next()
	return match
}

func (p *parser) matchCase() *MatchCase {
	clause := &MatchCase{position: p.here()}
	if !p.peek().isSoft("case") {
		p.expected(`"case"`)
	}
	p.next()
	clause.Pattern = p.openSequence(pattern{p.here()})
	if p.accept("if") {
		clause.Guard = p.namedExpression()
	}
	clause.Body = p.block()
	return clause
}

// openSequence reads one pattern, or with a comma a sequence that begins at start.
func (p *parser) openSequence(start pattern) Pattern {
	first := p.maybeStarPattern()
	if _, starred := first.(*MatchStar); !starred && !p.at(",") {
		return first
	}
	sequence := &MatchSequence{start, []Pattern{first}}
	for p.expect(","); p.atExpression(); {
		sequence.Patterns = append(sequence.Patterns, p.maybeStarPattern())
		if !p.accept(",") {
			break
		}
	}
	return sequence
}

func (p *parser) maybeStarPattern() Pattern {
	start := pattern{p.here()}
	switch {
	case !p.accept("*"):
		return p.pattern()
	case p.acceptWildcard():
		return &MatchStar{pattern: start}
	}
	return &MatchStar{start, p.captureName()}
}

func (p *parser) pattern() Pattern {
	start := pattern{p.here()}
	choices := separated(p, "|", p.closedPattern)
	result := choices[0]
	if len(choices) > 1 {
		result = &MatchOr{start, choices}
	}
	if p.accept("as") {
		return &MatchAs{start, result, p.captureName()}
	}
	return result
}

func (p *parser) acceptWildcard() bool {
	if !p.peek().isSoft("_") {
		return false
	}
	p.next()
	return true
}

func (p *parser) captureName() string {
	if p.peek().isSoft("_") {
		p.fail(`"_" cannot be bound here`)
	}
	return p.identifier()
}

func (p *parser) closedPattern() Pattern {
	start := pattern{p.here()}
	switch {
	case p.acceptWildcard():
		return &MatchAs{pattern: start}
	case p.peek().kind == tokenName:
		return p.namedPattern(start)
	case p.accept("("):
		if p.accept(")") {
			return &MatchSequence{pattern: start}
		}
		group := p.openSequence(start)
		p.expect(")")
		return group
	case p.accept("["):
		sequence := &MatchSequence{pattern: start}
		p.listUntil("]", func() { sequence.Patterns = append(sequence.Patterns, p.maybeStarPattern()) })
		return sequence
	case p.accept("{"):
		return p.mappingPattern(start)
	}
	value := p.patternLiteral()
	if constant, ok := value.(*Constant); ok && constant.Kind <= False {
		return &MatchSingleton{start, constant.Kind}
	}
	return &MatchValue{start, value}
}

func (p *parser) patternLiteral() Expr {
	if kind := p.peek().kind; kind == tokenString || kind == tokenFStringStart || p.at("None") || p.at("True") ||
		p.at("False") {
		return p.atom()
	}
	start := expr{p.here()}
	negative := p.accept("-")
	if p.peek().kind != tokenNumber {
		p.expected("a pattern")
	}
	first := p.number()
	var value Expr = first
	if negative {
		value = &UnaryOp{start, "-", first}
	}
	if !p.at("+") && !p.at("-") {
		return value
	}
	op, second := p.next().text, p.number()
	if first.Kind == Imaginary || second.Kind != Imaginary {
		p.fail("a complex pattern is a real number, then an imaginary one")
	}
	return &BinOp{start, value, op, second}
}

func (p *parser) nameOrAttribute() Expr {
	start := expr{p.here()}
	var value Expr = p.name(Load)
	for p.accept(".") {
		value = &Attribute{expr: start, Value: value, Attr: p.identifier()}
	}
	return value
}

func (p *parser) namedPattern(start pattern) Pattern {
	value := p.nameOrAttribute()
	if p.accept("(") {
		return p.classPattern(&MatchClass{pattern: start, Cls: value})
	}
	if name, ok := value.(*Name); ok {
		return &MatchAs{pattern: start, Name: name.ID}
	}
	return &MatchValue{start, value}
}

func (p *parser) classPattern(class *MatchClass) Pattern {
	p.listUntil(")", func() {
		if len(class.KwdAttrs) == 0 && !p.second().is("=") {
			class.Patterns = append(class.Patterns, p.pattern())
			return
		}
		class.KwdAttrs = append(class.KwdAttrs, p.identifier())
		p.expect("=")
		class.KwdPatterns = append(class.KwdPatterns, p.pattern())
	})
	return class
}

func (p *parser) mappingPattern(start pattern) Pattern {
	mapping := &MatchMapping{pattern: start}
	p.listUntil("}", func() {
		switch {
		case mapping.Rest != "":
			p.expected(`"}"`)
		case p.accept("**"):
			mapping.Rest = p.captureName()
			return
		case p.peek().kind == tokenName && p.second().is("."):
			mapping.Keys = append(mapping.Keys, p.nameOrAttribute())
		default:
			mapping.Keys = append(mapping.Keys, p.patternLiteral())
		}
		p.expect(":")
		mapping.Patterns = append(mapping.Patterns, p.pattern())
	})
	return mapping
}
