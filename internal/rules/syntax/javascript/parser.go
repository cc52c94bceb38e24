package javascript

type parser struct {
	tokens     []token
	at         int
	depth      int
	skipped    int
	tooComplex bool
}

// Parse reads JavaScript or TypeScript.
func Parse(source string) (*Program, error) {
	tokens, err := tokenize(source)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens: tokens}
	body := p.node(Block, "")
	body.Kids = p.until(len(tokens)-1, p.statement)
	if p.tooComplex {
		return nil, ErrTooComplex
	}
	return &Program{Body: body, Skipped: p.skipped}, nil
}

func (p *parser) peek(ahead int) token { return p.tokens[min(p.at+ahead, len(p.tokens)-1)] }

func (p *parser) next() token {
	t := p.peek(0)
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

// is reports whether t is the given keyword or punctuation.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == nameToken || t.kind == punctToken)
}

func (p *parser) is(text string) bool { return p.tokens[p.at].is(text) }

func (p *parser) eat(text string) bool {
	found := p.is(text)
	if found {
		p.at++
	}
	return found
}

func (p *parser) node(kind Kind, text string, kids ...*Node) *Node {
	n := &Node{Kind: kind, Text: text, Kids: kids, Offset: int(p.peek(0).offset)}
	if len(kids) > 0 {
		n.Offset = kids[0].Offset
	}
	return n
}

// descend counts a level of the tree. Past the limit it ends the input, so that
// every loop stops.
func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		p.tooComplex, p.at = true, len(p.tokens)-1
	}
}

func (p *parser) ascendTo(depth int) { p.depth = depth }

// until reads items up to the token at index end, stepping over separators and
// over anything of which item makes nothing.
func (p *parser) until(end int, item func() *Node) []*Node {
	var items []*Node
	for p.at < end {
		if p.eat(",") || p.eat(";") {
			continue
		}
		start := p.at
		if n := item(); p.at == start {
			p.skipped++
			p.at++
		} else if n != nil {
			items = append(items, n)
		}
	}
	return items
}

// group reads items between the bracket at hand and its partner.
func (p *parser) group(kind Kind, item func() *Node) *Node {
	defer p.ascendTo(p.depth)
	n := p.node(kind, "")
	if p.descend(); p.peek(0).kind != punctToken || !p.is("(") && !p.is("[") && !p.is("{") {
		return n
	}
	end := int(p.next().partner)
	if end < 0 {
		p.skipped++
		return n
	}
	n.Kids = p.until(end, item)
	p.at = max(p.at, end+1)
	return n
}

// skipGroup steps over a token, or over all that its brackets hold.
func (p *parser) skipGroup() {
	p.at = max(p.at, int(p.peek(0).partner))
	p.next()
}
