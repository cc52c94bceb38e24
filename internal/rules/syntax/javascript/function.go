package javascript

// arrow reads an arrow function, or nothing.
func (p *parser) arrow() *Node {
	start := p.at
	if p.is("async") && (p.peek(1).kind == nameToken || p.peek(1).is("(") || p.peek(1).is("<")) {
		p.next()
	}
	if p.is("<") {
		p.skipTypeArguments(true)
	}
	head := p.at
	if first := p.peek(0); first.kind == nameToken || first.is("(") {
		p.skipGroup()
		// After ? a colon more likely belongs to the conditional than to a type.
		if first.is("(") && (start == 0 || !p.tokens[start-1].is("?")) {
			p.annotation()
		}
	}
	if p.at == head || !p.is("=>") {
		p.at = start
		return nil
	}
	body := p.at + 1
	p.at = head
	parameters := p.node(Array, "", p.node(Name, p.peek(0).text))
	if p.is("(") {
		parameters = p.group(Array, p.parameter)
	}
	if p.at = max(p.at, body); p.is("{") {
		return p.node(Function, "", parameters, p.group(Block, p.statement))
	}
	return p.node(Function, "", parameters, p.node(Return, "", p.assignment()))
}

// function reads parameters and a body, which an overload lacks.
func (p *parser) function(name string) *Node {
	if p.is("<") {
		p.skipTypeArguments(false)
	}
	parameters := p.group(Array, p.parameter)
	p.annotation()
	body := p.node(Block, "")
	if p.is("{") {
		body = p.group(Block, p.statement)
	}
	return p.node(Function, name, parameters, body)
}

func (p *parser) parameter() *Node {
	p.skipModifiers()
	pattern := p.assignment()
	p.eat("?")
	if p.annotation(); p.eat("=") {
		return p.node(Assign, "=", pattern, p.assignment())
	}
	return pattern
}

// skipModifiers steps over words like static, unless they are the name itself.
func (p *parser) skipModifiers() {
	for p.peek(0).kind == nameToken {
		switch p.peek(0).text {
		case "async", "static", "get", "set", "public", "private", "protected", "readonly", "override", "abstract",
			"declare":
		default:
			return
		}
		if after := p.peek(1); after.kind == punctToken && !after.is("*") && !after.is("[") || after.kind == endToken {
			return
		}
		p.next()
	}
}

func (p *parser) key() *Node {
	p.skipModifiers()
	p.eat("*")
	switch t := p.peek(0); {
	case t.is("["):
		return p.parenthesised()
	case t.kind == nameToken || t.kind == stringToken || t.kind == numberToken:
		defer p.next()
		return p.node(String, t.text)
	}
	return nil
}

// property reads an entry of an object or of an object pattern.
func (p *parser) property() *Node {
	key := p.key()
	switch {
	case key == nil:
		return p.assignment()
	case p.is("(") || p.is("<"):
		return p.node(Property, "", key, p.function(""))
	case p.eat(":"):
		return p.node(Property, "", key, p.assignment())
	}
	value := &Node{Kind: Name, Text: key.Text, Offset: key.Offset}
	if p.eat("=") {
		value = p.node(Assign, "=", value, p.assignment())
	}
	return p.node(Property, "", key, value)
}

func (p *parser) class() *Node {
	n := p.node(Class, "", p.node(Other, ""))
	p.next()
	if p.peek(0).kind == nameToken && !p.is("extends") {
		n.Text = p.next().text
	}
	if p.is("<") {
		p.skipTypeArguments(false)
	}
	if p.eat("extends") {
		n.Kids[0] = p.unary()
	}
	for p.is("<") && p.skipTypeArguments(false) || p.eat("implements") || p.eat(",") {
		if !p.is("{") && !p.is("implements") {
			p.skipType()
		}
	}
	n.Kids = append(n.Kids, p.group(Block, p.member).Kids...)
	return n
}

// member reads a method, a field or a static block.
func (p *parser) member() *Node {
	key := p.key()
	if key == nil {
		if start := p.at; p.is("{") || p.is("@") {
			return p.node(Property, "", p.node(String, p.tokens[start].text), p.withBody(p.node(Block, "")))
		}
		return nil
	}
	_ = p.eat("?") || p.eat("!")
	if p.is("(") || p.is("<") {
		return p.node(Property, "", key, p.function(""))
	}
	if p.annotation(); p.eat("=") {
		return p.node(Property, "", key, p.assignment())
	}
	return nil
}
