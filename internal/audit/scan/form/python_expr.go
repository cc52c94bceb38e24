package form

import "github.com/airlock/airlock/internal/rules/syntax/python"

func (l *pythonLowering) exprs(exprs []python.Expr) []*Node { return lowerAll(exprs, l.expr) }

func (l *pythonLowering) expr(expr python.Expr) *Node {
	if expr == nil {
		return &Node{Op: Block}
	}
	p := l.at(expr)
	switch e := expr.(type) {
	case *python.Constant:
		if e.Kind == python.Str || e.Kind == python.Bytes || e.Kind == python.Int {
			return p.node(Text, e.Value)
		}
		return p.node(Block, "")
	case *python.Name:
		return p.node(Name, e.ID)
	case *python.Attribute:
		return p.node(Member, e.Attr, l.expr(e.Value))
	case *python.Subscript:
		if slice, ok := e.Slice.(*python.Slice); ok && slice.Lower == nil && slice.Upper == nil && slice.Step != nil {
			return p.node(Call, "", p.node(Member, "reverse", l.expr(e.Value)), l.expr(slice.Step))
		}
		return p.node(Index, "", l.expr(e.Value), l.expr(e.Slice))
	case *python.Call:
		n := p.node(Call, "", append([]*Node{l.expr(e.Func)}, l.exprs(e.Args)...)...)
		for _, keyword := range e.Keywords {
			n.Kids = append(n.Kids, keyed(keyword.Arg, l.expr(keyword.Value)))
		}
		return n
	case *python.BinOp:
		return l.binary(p, e.Left, e.Op, e.Right)
	case *python.JoinedStr:
		return p.node(Join, "", l.exprs(e.Values)...)
	case *python.List, *python.Tuple, *python.Set:
		return l.children(p, List, e)
	case *python.Starred:
		return keyed(Spread, l.expr(e.Value))
	case *python.Dict:
		return l.dict(p, e)
	case *python.ListComp:
		return l.comprehension(p, e.Generators, e.Elt)
	case *python.SetComp:
		return l.comprehension(p, e.Generators, e.Elt)
	case *python.GeneratorExp:
		return l.comprehension(p, e.Generators, e.Elt)
	case *python.DictComp:
		return l.comprehension(p, e.Generators, e.Key, e.Value)
	case *python.Lambda:
		return l.function(p, e.Params, []python.Stmt{&python.Return{Value: e.Body}}, false)
	case *python.NamedExpr:
		return l.bind(p, e.Target, l.expr(e.Value))
	case *python.IfExp:
		return p.node(Sequence, "", p.node(Block, "", l.expr(e.Test)),
			p.node(Any, "", l.expr(e.Body), l.expr(e.OrElse)))
	case *python.Yield, *python.YieldFrom:
		return p.node(Return, "", l.children(p, Sequence, e))
	case *python.Compare, *python.UnaryOp, *python.Slice:
		return l.children(p, Block, e)
	}
	return l.children(p, Any, expr)
}

func (l *pythonLowering) binary(p at, left python.Expr, operator string, right python.Expr) *Node {
	switch operator {
	case "+":
		return p.node(Join, "", l.expr(left), l.expr(right))
	case "/": // pathlib
		return p.node(Join, "", l.expr(left), p.node(Text, "/"), l.expr(right))
	case "%":
		return p.node(Call, "", p.node(Member, "format", l.expr(left)), keyed(Spread, l.expr(right)))
	}
	return p.node(Mix, "", l.expr(left), l.expr(right))
}

func (l *pythonLowering) dict(p at, dict *python.Dict) *Node {
	n := p.node(List, "")
	for i, key := range dict.Keys {
		value := l.expr(dict.Values[i])
		if constant, ok := key.(*python.Constant); ok {
			value.Key = constant.Value
		} else if key == nil {
			value.Key = Spread
		} else {
			value = p.node(Sequence, "", l.expr(key), value)
		}
		n.Kids = append(n.Kids, value)
	}
	return n
}

func (l *pythonLowering) comprehension(p at, generators []*python.Comprehension, elements ...python.Expr) *Node {
	loops := p.node(Block, "")
	for _, generator := range generators {
		loops.Kids = append(loops.Kids,
			p.node(Declare, "", l.expr(generator.Target), p.node(Each, "", l.expr(generator.Iter))))
		loops.Kids = append(loops.Kids, l.exprs(generator.Ifs)...)
	}
	return p.node(Sequence, "", append([]*Node{loops}, l.exprs(elements)...)...)
}
