package javascript

// statement returns nil for a statement that does nothing when it runs.
func (p *parser) statement() *Node {
	defer p.ascendTo(p.depth)
	p.descend()
	first, second := p.peek(0), p.peek(1)
	if first.is("{") {
		return p.group(Block, p.statement)
	}
	if first.kind != nameToken {
		return p.expression()
	}
	named := second.kind == nameToken && !second.newLine
	switch first.text {
	case "var", "let", "const":
		if second.is("enum") {
			p.next()
			return p.statement()
		}
		if second.kind == nameToken || second.is("{") || second.is("[") {
			return p.declarations()
		}
	case "function", "class":
		return p.declared(p.primary())
	case "async", "abstract", "declare":
		if named && !p.peek(2).is("=>") {
			p.next()
			return p.statement()
		}
	case "if", "while", "switch", "with", "catch":
		p.next()
		control := p.node(Control, first.text)
		if p.is("(") {
			control.Kids = p.group(Block, p.parameter).Kids
		}
		return p.withBody(control)
	case "else", "do", "try", "finally":
		p.next()
		return p.withBody(p.node(Control, first.text))
	case "for":
		return p.loop()
	case "case":
		p.next()
		defer p.eat(":")
		return p.expression()
	case "return", "throw":
		if p.next(); second.newLine {
			return nil
		}
		if first.text == "throw" {
			return p.expression()
		}
		return p.node(Return, "", p.expression())
	case "import":
		if !second.is("(") && !second.is(".") {
			return p.importStatement()
		}
	case "export":
		return p.exportStatement()
	case "type", "interface", "enum", "namespace", "module":
		if named && !second.is("in") && !second.is("instanceof") {
			return p.typeDeclaration()
		}
	}
	if second.is(":") { // a label, or default in a switch
		p.at += 2
		return nil
	}
	return p.expression()
}

// declared binds a named function or class to its name.
func (p *parser) declared(n *Node) *Node {
	if n.Text == "" {
		return n
	}
	return p.node(Declare, "", &Node{Kind: Name, Text: n.Text, Offset: n.Offset}, n)
}

func (p *parser) withBody(control *Node) *Node {
	if body := p.statement(); body != nil {
		control.Kids = append(control.Kids, body)
	}
	return control
}

func (p *parser) declarations() *Node {
	p.next()
	block := p.node(Block, "")
	for {
		pattern := p.primary()
		p.eat("!")
		p.annotation()
		value := p.node(Other, "")
		if p.eat("=") {
			value = p.assignment()
		}
		block.Kids = append(block.Kids, p.node(Declare, "", pattern, value))
		if !p.eat(",") {
			return block
		}
	}
}

func (p *parser) loop() *Node {
	p.next()
	p.eat("await")
	start, end := p.at, int(p.peek(0).partner)
	if p.eat("(") && end > start {
		_ = p.eat("const") || p.eat("let") || p.eat("var")
		after := max(p.at, int(p.peek(0).partner)) + 1
		if keyword := p.peek(after - p.at); keyword.is("of") || keyword.is("in") {
			pattern := p.primary()
			p.next()
			items := p.node(Binary, ",")
			items.Kids = p.until(end, p.expression)
			p.at = max(p.at, end+1)
			return p.node(ForEach, keyword.text, pattern, items, p.withBody(p.node(Block, "")))
		}
	}
	p.at = start
	return p.withBody(p.group(Control, p.statement))
}

// specifier reads "a" or "a as b" as a property from a to b.
func (p *parser) specifier() *Node {
	if p.is("type") && p.peek(1).kind == nameToken && !p.peek(1).is("as") {
		p.next()
	}
	from := p.node(String, p.peek(0).text)
	to := p.node(Name, p.next().text)
	if p.eat("as") {
		to.Text = p.next().text
	}
	return p.node(Property, "", from, to)
}

func (p *parser) importStatement() *Node {
	module := p.node(Import, "")
	p.next()
	block := p.node(Block, "", module)
	for p.peek(0).kind != stringToken {
		switch {
		case p.is("{"):
			block.Kids = append(block.Kids, p.node(Declare, "", p.group(Object, p.specifier), module))
		case p.peek(0).kind == nameToken && p.peek(1).is("="):
			return p.expression()
		case p.eat(",") || p.eat("*") || p.eat("as") || p.eat("from") || p.eat("type"):
		case p.peek(0).kind == nameToken:
			block.Kids = append(block.Kids, p.node(Declare, "", p.node(Name, p.next().text), module))
		default:
			return nil
		}
	}
	module.Text = p.next().text
	return block
}

func (p *parser) exportStatement() *Node {
	p.next()
	if p.eat("default") || p.eat("=") {
		key := p.node(String, "default")
		value := p.assignment()
		if value.Kind == Function || value.Kind == Class {
			value = p.declared(value)
		}
		return p.node(Export, "", p.node(Object, "", p.node(Property, "", key, value)))
	}
	if p.is("type") && p.peek(1).is("{") {
		p.next()
	}
	if p.eat("*") {
		name := ""
		if p.eat("as") {
			name = p.next().text
		}
		p.eat("from")
		module := p.node(Import, p.next().text)
		if name == "" {
			return p.node(Export, "", p.node(Object, "", p.node(Unary, "...", module)))
		}
		return p.node(Export, "", p.node(Object, "", p.node(Property, "", p.node(String, name), module)))
	}
	if !p.is("{") {
		return p.withBody(p.node(Export, ""))
	}
	names := p.group(Object, p.specifier)
	var module *Node
	if p.eat("from") {
		module = p.node(Import, p.next().text)
	}
	for _, property := range names.Kids {
		local, exported := property.Kids[0], property.Kids[1]
		local.Kind, exported.Kind = Name, String
		if module != nil {
			local = p.node(Member, local.Text, module)
		}
		property.Kids = []*Node{exported, local}
	}
	return p.node(Export, "", names)
}
