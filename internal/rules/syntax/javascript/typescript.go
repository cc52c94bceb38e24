package javascript

import "strings"

// annotation steps over ": Type", if there is one.
func (p *parser) annotation() {
	if p.eat(":") {
		p.skipType()
	}
}

// marksOptional reports whether the ? at hand makes a parameter optional.
func (p *parser) marksOptional() bool {
	after := p.peek(1)
	return after.is(":") || after.is(",") || after.is(")")
}

func (p *parser) skipType() {
	defer p.ascendTo(p.depth)
	p.descend()
	for {
		for p.eat("|") || p.eat("&") || p.eat("-") || p.eat("typeof") || p.eat("keyof") || p.eat("readonly") ||
			p.eat("new") || p.eat("infer") || p.eat("asserts") {
			continue
		}
		if p.is("<") {
			p.skipTypeArguments(false)
		}
		first := p.peek(0)
		switch {
		case first.kind == templatePart:
			p.template()
		case first.kind == punctToken && int(first.partner) < p.at:
			return
		default:
			p.skipGroup()
		}
		if first.is("(") && p.eat("=>") {
			continue
		}
		p.skipTypeSuffixes()
		if p.eat("extends") {
			if p.skipType(); p.eat("?") {
				p.skipType()
				p.annotation()
			}
			return
		}
		if !p.is("|") && !p.is("&") && !p.eat("is") {
			return
		}
	}
}

func (p *parser) skipTypeSuffixes() {
	for {
		switch {
		case p.eat("."):
			p.next()
		case p.is("[") && !p.peek(0).newLine:
			p.skipGroup()
		case !p.is("<") || !p.skipTypeArguments(false):
			return
		}
	}
}

// skipTypeArguments steps over <...> and reports whether it did. Where a
// comparison could stand too, it must be followed by a parenthesis and hold no
// call, so that code cannot pass for a type.
func (p *parser) skipTypeArguments(ambiguous bool) bool {
	start, depth := p.at, 0
	for range maxTypeArguments {
		t := p.peek(0)
		if t.kind == endToken || t.kind == punctToken && !strings.Contains("<> , . | & [ { ( ? : => -", t.text) {
			break
		}
		if ambiguous && (t.is("(") || t.kind == templatePart || p.holdsCall()) {
			break
		}
		p.skipGroup()
		if t.is("<") {
			depth++
		} else if t.is(">") {
			depth--
		}
		if depth == 0 && (!ambiguous || p.is("(")) {
			return true
		}
		if depth == 0 {
			break
		}
	}
	p.at = start
	return false
}

// holdsCall reports whether the brackets at hand are too long to check, or have
// a parenthesis inside.
func (p *parser) holdsCall() bool {
	for i := p.at + 1; i < int(p.peek(0).partner); i++ {
		if p.tokens[i].is("(") || i > p.at+maxTypeArguments {
			return true
		}
	}
	return false
}

// typeDeclaration steps over a type or an interface. Enums and namespaces hold
// code, which is kept.
func (p *parser) typeDeclaration() *Node {
	keyword := p.next().text
	p.skipType()
	switch {
	case keyword == "enum":
		return p.group(Object, p.property)
	case keyword == "type" && p.eat("="):
		p.skipType()
	case keyword == "interface":
		for p.eat(",") {
			p.skipType()
		}
		if p.is("{") {
			p.skipGroup()
		}
	}
	return nil
}
