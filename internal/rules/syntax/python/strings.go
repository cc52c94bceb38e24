package python

import "strings"

// A joiner gathers adjacent literals, merging their runs of plain text.
type joiner struct {
	values []Expr
	text   strings.Builder
	start  position // of text
}

func (j *joiner) addText(at position, text string) {
	if j.text.Len() == 0 {
		j.start = at
	}
	j.text.WriteString(text)
}

// flush ends the current run of text, and returns all the values.
func (j *joiner) flush() []Expr {
	if j.text.Len() > 0 {
		j.values = append(j.values, &Constant{expr{j.start}, Str, j.text.String()})
		j.text.Reset()
	}
	return j.values
}

// strings reads adjacent string, bytes and f-string literals as one value.
func (p *parser) strings() Expr {
	start := expr{p.here()}
	var joined joiner
	kind, formatted := Str, false
	for first := true; p.peek().kind == tokenString || p.peek().kind == tokenFStringStart; first = false {
		at, t := p.here(), p.next()
		prefix := t.text[:strings.IndexAny(t.text, `'"`)]
		raw, isBytes := strings.ContainsAny(prefix, "rR"), strings.ContainsAny(prefix, "bB")
		if first && isBytes {
			kind = Bytes
		}
		if isBytes != (kind == Bytes) {
			refuse(Syntax, at.Line(), "bytes and text literals cannot be joined")
		}
		if t.kind == tokenString {
			joined.addText(at, literalValue(t.text[len(prefix):], kind, raw, at.Line()))
			continue
		}
		formatted = true
		p.fstringParts(&joined, raw)
		p.expectKind(tokenFStringEnd, "the end of the f-string")
	}
	if formatted {
		return &JoinedStr{start, joined.flush()}
	}
	return &Constant{start, kind, joined.text.String()}
}

func literalValue(quoted string, kind ConstantKind, raw bool, line int) string {
	quote := len(openingQuote(quoted))
	body := quoted[quote : len(quoted)-quote]
	if kind == Bytes && !isASCII(body) {
		refuse(Syntax, line, "a bytes literal can hold only ASCII characters")
	}
	if raw {
		return body
	}
	return unescape(body, kind, line)
}

func (p *parser) fstringParts(joined *joiner, raw bool) {
	for {
		switch at := p.here(); {
		case p.at("{"):
			p.field(joined, raw)
		case p.peek().kind != tokenFStringText:
			return
		case raw:
			joined.addText(at, p.next().text)
		default:
			joined.addText(at, unescape(p.next().text, Str, at.Line()))
		}
	}
}

func (p *parser) field(joined *joiner, raw bool) {
	open := p.index
	field := &FormattedValue{expr: expr{p.here()}}
	p.expect("{")
	field.Value = p.yieldOrExpressions()
	echoes := p.accept("=")
	if echoes {
		joined.addText(field.position, p.sourceAfter(open))
	}
	if p.at("!") {
		touching := p.next().end() == int(p.peek().offset)
		field.Conversion = p.identifier()
		if !touching || len(field.Conversion) != 1 || !strings.Contains("sra", field.Conversion) {
			p.fail(`"!" must be followed directly by s, r or a`)
		}
	}
	if colon := p.here(); p.accept(":") {
		var spec joiner
		p.fstringParts(&spec, raw)
		field.FormatSpec = &JoinedStr{expr{colon}, spec.flush()}
	} else if echoes && field.Conversion == "" {
		field.Conversion = "r"
	}
	p.expect("}")
	joined.values = append(joined.flush(), field)
}

// sourceAfter returns the text between the token at index and the next one to
// be read, without its comments.
func (p *parser) sourceAfter(index int) string {
	var source strings.Builder
	for i := index + 1; i <= p.index; i++ {
		gap := p.text[p.tokens[i-1].end():p.tokens[i].offset]
		for line := range strings.Lines(gap) {
			if code, _, commented := strings.Cut(line, "#"); commented {
				line = code + "\n"
			}
			source.WriteString(line)
		}
		if i < p.index {
			source.WriteString(p.tokens[i].text)
		}
	}
	return source.String()
}
