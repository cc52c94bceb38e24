package python

// A parser descends recursively over tokens. Its methods are named after the
// rules of Python's grammar, and give up through [refuse].
type parser struct {
	text   string
	tokens []token
	index  int
	depth  int
}

func (p *parser) peek() *token { return &p.tokens[p.index] }

// second returns the token after the next one.
func (p *parser) second() *token { return &p.tokens[min(p.index+1, len(p.tokens)-1)] }

func (p *parser) next() *token {
	t := p.peek()
	if t.kind != tokenEnd {
		p.index++
	}
	return t
}

func (p *parser) at(symbol string) bool { return p.peek().is(symbol) }

func (p *parser) accept(symbol string) bool {
	if !p.at(symbol) {
		return false
	}
	p.index++
	return true
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.expected(`"` + symbol + `"`)
	}
}

func (p *parser) expectKind(kind tokenKind, what string) *token {
	if p.peek().kind != kind {
		p.expected(what)
	}
	return p.next()
}

func (p *parser) expected(what string) { p.fail("expected %s, found %s", what, p.peek()) }

func (p *parser) fail(format string, args ...any) {
	refuse(Syntax, int(p.peek().line), format, args...)
}

func (p *parser) here() position { return position{p.peek().line} }

func (p *parser) identifier() string {
	t := p.expectKind(tokenName, "a name")
	return normalize(t.text, int(t.line))
}

// enter counts one level of recursion that brackets and indentation do not bound.
func (p *parser) enter() {
	if p.depth++; p.depth > MaxDepth {
		refuseDepth(p.here().Line())
	}
}

func (p *parser) leave() { p.depth-- }

// attempt runs one alternative, and rewinds if that is not what the text holds.
// Only statements use it, so no token is read more than twice.
func (p *parser) attempt(alternative func()) bool {
	index, depth := p.index, p.depth
	if catch(alternative) != nil {
		p.index, p.depth = index, depth
		return false
	}
	return true
}

// listUntil reads items that commas separate or end, and then the closer.
func (p *parser) listUntil(closer string, item func()) {
	for !p.at(closer) {
		item()
		if !p.accept(",") {
			break
		}
	}
	p.expect(closer)
}

// separated reads one or more items with a separator between them.
func separated[T any](p *parser, separator string, item func() T) []T {
	items := []T{item()}
	for p.accept(separator) {
		items = append(items, item())
	}
	return items
}
