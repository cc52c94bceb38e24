package python

// parameters reads a def's up to ")" or a lambda's up to ":", and the closer.
func (p *parser) parameters(closer string) []*Param {
	var params []*Param
	annotated := closer == ")"
	kind := PositionalOrKeyword // of the next plain parameter
	needsDefault, bareStar := false, false
	p.listUntil(closer, func() {
		switch {
		case kind == VarKeyword:
			p.fail("no parameter can follow **")
		case p.accept("/"):
			if kind == KeywordOnly || len(params) == 0 || params[0].Kind == PositionalOnly {
				p.fail(`"/" must come once, after a parameter and before "*"`)
			}
			for _, param := range params {
				param.Kind = PositionalOnly
			}
		case kind != KeywordOnly && p.accept("*"):
			kind = KeywordOnly
			if bareStar = p.at(","); !bareStar {
				params = append(params, p.parameter(VarPositional, annotated))
			}
		case p.accept("**"):
			kind = VarKeyword
			params = append(params, p.parameter(kind, annotated))
		default:
			param := p.parameter(kind, annotated)
			param.Default = p.expressionAfter("=")
			if param.Default == nil && needsDefault && kind != KeywordOnly {
				p.fail("a parameter without a default cannot follow one with a default")
			}
			needsDefault, bareStar = param.Default != nil, false
			params = append(params, param)
		}
	})
	if bareStar {
		p.fail(`a bare "*" needs a named parameter after it`)
	}
	return params
}

func (p *parser) parameter(kind ParamKind, annotated bool) *Param {
	param := &Param{position: p.here(), Kind: kind, Name: p.identifier()}
	switch {
	case !annotated || !p.accept(":"):
	case kind == VarPositional:
		param.Annotation = p.starExpression()
	default:
		param.Annotation = p.expression()
	}
	return param
}

func (p *parser) typeParameters() []*TypeParam {
	if !p.accept("[") {
		return nil
	}
	if p.at("]") {
		p.expected("a type parameter")
	}
	var params []*TypeParam
	p.listUntil("]", func() {
		param := &TypeParam{position: p.here()}
		if p.at("*") || p.at("**") {
			param.Stars = p.next().text
		}
		if param.Name = p.identifier(); param.Stars == "" {
			param.Bound = p.expressionAfter(":")
		}
		if param.Stars == "*" && p.accept("=") {
			param.Default = p.starExpression()
		} else {
			param.Default = p.expressionAfter("=")
		}
		params = append(params, param)
	})
	return params
}
