package javascript

import "strings"

func (p *parser) expression() *Node {
	first := p.assignment()
	if !p.is(",") {
		return first
	}
	sequence := p.node(Binary, ",", first)
	for p.eat(",") {
		sequence.Kids = append(sequence.Kids, p.assignment())
	}
	return sequence
}

func (p *parser) assignment() *Node {
	defer p.ascendTo(p.depth)
	p.descend()
	if arrow := p.arrow(); arrow != nil {
		return arrow
	}
	left := p.binary(1)
	operator := p.peek(0)
	switch {
	case operator.kind != punctToken:
	case operator.text == "?" && !p.marksOptional():
		p.next()
		chosen := p.assignment()
		p.eat(":")
		return p.node(Conditional, "", left, chosen, p.assignment())
	case strings.HasSuffix(operator.text, "=") && precedence(operator) == 0:
		p.next()
		return p.node(Assign, operator.text, left, p.assignment())
	}
	return left
}

// precedence is 0 for a token that is no binary operator.
func precedence(t token) int {
	if t.kind != punctToken && t.kind != nameToken {
		return 0
	}
	switch t.text {
	case "??", "||", "&&":
		return 1
	case "|", "^", "&":
		return 2
	case "==", "!=", "===", "!==", "<", ">", "<=", ">=", "in", "instanceof", "<<":
		return 3
	case "+", "-":
		return 4
	case "*", "/", "%", "**":
		return 5
	}
	return 0
}

// binary keeps a run of one operator in one node, so that long sums stay shallow.
func (p *parser) binary(lowest int) *Node {
	defer p.ascendTo(p.depth)
	left := p.unary()
	for precedence(p.peek(0)) >= lowest {
		operator := p.next()
		for operator.text == ">" && (p.eat(">") || p.eat(">=")) {
			operator.text = ">" // the rest of a shift
		}
		if left.Kind != Binary || left.Text != operator.text {
			p.descend()
			left = p.node(Binary, operator.text, left)
		}
		left.Kids = append(left.Kids, p.binary(precedence(operator)+1))
	}
	return left
}

func (p *parser) unary() *Node {
	defer p.ascendTo(p.depth)
	p.descend()
	if t := p.peek(0); t.kind == punctToken || t.kind == nameToken {
		switch t.text {
		case "!", "~", "+", "-", "++", "--", "...", "@", "typeof", "void", "delete", "await", "yield":
			n := p.node(Unary, p.next().text)
			n.Kids = []*Node{p.unary()}
			return n
		case "new":
			p.next()
			return p.unary()
		}
	}
	return p.postfix(p.primary())
}

func (p *parser) postfix(n *Node) *Node {
	for {
		p.descend()
		switch t := p.peek(0); {
		case (t.is(".") || t.is("?.")) && p.peek(1).kind == nameToken:
			p.next()
			n = p.node(Member, p.next().text, n)
		case t.is("("):
			n = p.node(Call, "", append([]*Node{n}, p.group(Array, p.assignment).Kids...)...)
		case t.is("["):
			n = p.node(Index, "", n, p.parenthesised())
		case (t.kind == templatePart || t.kind == templateEnd) && !t.continues:
			n = p.node(Call, "", n, p.primary())
		case t.is("?."), !t.newLine && (t.is("!") || t.is("++") || t.is("--")):
			p.next()
		case !t.newLine && (t.is("as") || t.is("satisfies")):
			p.next()
			p.skipType()
		case t.is("<") && p.skipTypeArguments(true):
		default:
			return n
		}
	}
}

func (p *parser) parenthesised() *Node {
	n := p.group(Binary, p.assignment)
	if len(n.Kids) == 1 {
		return n.Kids[0]
	}
	n.Text = ","
	return n
}

// primary consumes nothing if no value starts here.
func (p *parser) primary() *Node {
	t := p.peek(0)
	simple := p.node(Other, t.text)
	switch {
	case t.is("("):
		return p.parenthesised()
	case t.is("["):
		return p.group(Array, p.assignment)
	case t.is("{"):
		return p.group(Object, p.property)
	case t.is("async") && p.peek(1).is("function"):
		p.next()
		return p.primary()
	case t.is("function"):
		p.next()
		p.eat("*")
		name := ""
		if p.peek(0).kind == nameToken {
			name = p.next().text
		}
		return p.function(name)
	case t.is("class") && !p.peek(1).is("="):
		return p.class()
	case (t.kind == templatePart || t.kind == templateEnd) && !t.continues:
		return p.template()
	case t.kind == nameToken:
		simple.Kind = Name
	case t.kind == stringToken:
		simple.Kind = String
	case t.kind == numberToken:
		simple.Kind = Number
	case t.kind != regexpToken:
		return p.node(Other, "")
	}
	p.next()
	return simple
}

func (p *parser) template() *Node {
	n := p.node(Template, "")
	for {
		n.Kids = append(n.Kids, p.node(String, p.peek(0).text))
		if p.next().kind != templatePart {
			return n
		}
		if n.Kids = append(n.Kids, p.expression()); !p.peek(0).continues {
			return n
		}
	}
}
