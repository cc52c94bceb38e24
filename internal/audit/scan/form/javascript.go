package form

import (
	"strings"

	js "github.com/airlock/airlock/internal/rules/syntax/javascript"
)

// JavaScript lowers JavaScript or TypeScript, and reports whether all of it was understood.
func JavaScript(source string) (tree *Node, whole bool, err error) {
	program, err := js.Parse(source)
	if err != nil {
		return nil, false, err
	}
	l := &jsLowering{linesOf(source)}
	return l.lower(program.Body), program.Skipped == 0, nil
}

type jsLowering struct{ lines lineStarts }

func (l *jsLowering) lower(n *js.Node) *Node {
	p := l.lines.at(n.Offset)
	kids := lowerAll(n.Kids, l.lower)
	switch n.Kind {
	case js.String, js.Number:
		return p.node(Text, n.Text)
	case js.Name:
		return p.node(Name, n.Text)
	case js.Template:
		return p.node(Join, "", kids...)
	case js.Member:
		return p.node(Member, n.Text, kids...)
	case js.Index:
		return p.node(Index, "", kids...)
	case js.Call:
		return p.node(Call, "", kids...)
	case js.Unary, js.Binary:
		return operator(p, n.Text, kids)
	case js.Conditional:
		return p.node(Any, "", p.node(Block, "", kids[0]), kids[1], kids[2])
	case js.Assign:
		if n.Text != "=" {
			kids[1] = operator(p, strings.TrimSuffix(n.Text, "="), []*Node{kids[0], kids[1]})
		}
		return p.node(Assign, "", kids...)
	case js.Array, js.Object:
		return p.node(List, "", kids...)
	case js.Property:
		if kids[0].Op == Text {
			return keyed(kids[0].Text, kids[1])
		}
		return p.node(Sequence, "", kids...)
	case js.Function:
		return p.node(Func, "", kids...)
	case js.Class:
		return p.node(Class, "", kids...)
	case js.Declare:
		return p.node(Declare, "", kids...)
	case js.Import:
		return p.node(Import, n.Text)
	case js.Export:
		return export(p, kids)
	case js.Return:
		return p.node(Return, "", kids...)
	case js.Control:
		return p.node(Any, "", p.node(Block, "", kids...))
	case js.ForEach:
		return p.node(Block, "", p.node(Declare, "", kids[0], p.node(Each, "", kids[1])), p.node(Any, "", kids[2]))
	}
	return p.node(Block, "", hoisted(kids)...)
}

func operator(p at, operator string, operands []*Node) *Node {
	switch operator {
	case "...":
		return keyed(Spread, operands[0])
	case "await":
		return operands[0]
	case "yield":
		return p.node(Return, "", operands...)
	case "+":
		return p.node(Join, "", operands...)
	case "||", "??", "&&":
		return p.node(Any, "", operands...)
	case ",":
		if last := len(operands) - 1; last >= 0 {
			return p.node(Sequence, "", p.node(Block, "", operands[:last]...), operands[last])
		}
	case "^", "|", "&", "-", "*", "%", "<<":
		return p.node(Mix, "", operands...)
	}
	return p.node(Block, "", operands...)
}

// hoisted moves function declarations to the front, as the language does.
func hoisted(statements []*Node) []*Node {
	var functions, others []*Node
	for _, statement := range statements {
		declaration := statement
		if statement.Op == Sequence && statement.Text == "export" && len(statement.Kids) > 0 {
			declaration = statement.Kids[0]
		}
		if declaration.Op == Declare && declaration.Kids[1].Op == Func {
			functions = append(functions, statement)
		} else {
			others = append(others, statement)
		}
	}
	return append(functions, others...)
}

// export lowers to assignments to "exports", so that both module systems look alike.
func export(p at, kids []*Node) *Node {
	n := p.node(Sequence, "export")
	publish := func(name string, value *Node) {
		n.Kids = append(n.Kids, p.node(Assign, "", p.node(Member, name, p.node(Name, "exports")), value))
	}
	for _, kid := range kids {
		if kid.Op == List {
			for _, property := range kid.Kids {
				publish(property.Key, property)
			}
			continue
		}
		n.Kids = append(n.Kids, kid)
		for _, declaration := range append([]*Node{kid}, kid.Kids...) {
			if declaration.Op == Declare && declaration.Kids[0].Op == Name {
				publish(declaration.Kids[0].Text, declaration.Kids[0])
			}
		}
	}
	return n
}
