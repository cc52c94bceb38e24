package form

import (
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/rules/syntax/python"
)

type pythonLowering struct {
	linesBefore int      // the piece being lowered
	outer       []string // names that the current function declared global or nonlocal
}

func (l *pythonLowering) at(n python.Node) at { return at{line: l.linesBefore + n.Line()} }

func (l *pythonLowering) body(p at, op Op, body []python.Stmt) *Node {
	return p.node(op, "", lowerAll(body, l.statement)...)
}

func (l *pythonLowering) bind(p at, target python.Expr, value *Node) *Node {
	if name, ok := target.(*python.Name); ok && slices.Contains(l.outer, name.ID) {
		return p.node(Assign, "", l.expr(target), value)
	}
	return p.node(Declare, "", l.expr(target), value)
}

func (l *pythonLowering) statement(statement python.Stmt) *Node {
	p := l.at(statement)
	switch s := statement.(type) {
	case *python.ExprStmt:
		return l.expr(s.Value)
	case *python.Assign:
		value := l.expr(s.Value)
		for _, target := range s.Targets {
			value = l.bind(p, target, value)
		}
		return value
	case *python.AnnAssign:
		return p.node(Block, "", l.expr(s.Annotation), l.bind(p, s.Target, l.expr(s.Value)))
	case *python.AugAssign:
		return l.bind(p, s.Target, l.binary(p, s.Target, s.Op, s.Value))
	case *python.Return:
		return p.node(Return, "", l.expr(s.Value))
	case *python.FunctionDef:
		function := l.function(p, s.Params, s.Body, false)
		return p.node(Block, "", p.node(Block, "", l.exprs(s.Decorators)...),
			p.node(Declare, "", p.node(Name, s.Name), function))
	case *python.ClassDef:
		return p.node(Declare, "", p.node(Name, s.Name), l.class(p, s))
	case *python.For:
		return p.node(Block, "", l.bind(p, s.Target, p.node(Each, "", l.expr(s.Iter))),
			l.body(p, Any, slices.Concat(s.Body, s.OrElse)))
	case *python.With:
		n := p.node(Block, "")
		for _, item := range s.Items {
			n.Kids = append(n.Kids, l.bind(p, item.OptionalVars, l.expr(item.ContextExpr)))
		}
		n.Kids = append(n.Kids, l.body(p, Block, s.Body))
		return n
	case *python.Import, *python.ImportFrom:
		return l.imports(p, s)
	case *python.Global:
		l.outer = append(l.outer, s.Names...)
	case *python.Nonlocal:
		l.outer = append(l.outer, s.Names...)
	}
	return l.children(p, Any, statement)
}

// children lowers whatever is inside a node that has no lowering of its own.
func (l *pythonLowering) children(p at, op Op, parent python.Node) *Node {
	n := p.node(op, "")
	python.Children(parent, func(child python.Node) {
		switch child := child.(type) {
		case python.Stmt:
			n.Kids = append(n.Kids, p.node(Block, "", l.statement(child)))
		case python.Expr:
			n.Kids = append(n.Kids, l.expr(child))
		default:
			n.Kids = append(n.Kids, l.children(p, op, child))
		}
	})
	return n
}

func (l *pythonLowering) imports(p at, statement python.Stmt) *Node {
	n := p.node(Block, "")
	declare := func(name, as string, value *Node) {
		if as != "" {
			name = as
		}
		n.Kids = append(n.Kids, p.node(Declare, "", p.node(Name, name), value))
	}
	switch s := statement.(type) {
	case *python.Import:
		for _, alias := range s.Names {
			module := alias.Name
			if alias.AsName == "" {
				module, _, _ = strings.Cut(module, ".")
			}
			declare(module, alias.AsName, p.node(Import, module))
		}
	case *python.ImportFrom:
		for _, alias := range s.Names {
			value := p.node(Import, strings.Repeat(".", s.Level)+s.Module)
			if alias.Name != "*" {
				value = p.node(Member, alias.Name, value)
			}
			declare(alias.Name, alias.AsName, value)
		}
	}
	return n
}

// function lowers a method's first parameter to a name for "this".
func (l *pythonLowering) function(p at, params []*python.Param, body []python.Stmt, method bool) *Node {
	outer := l.outer
	l.outer = nil
	defer func() { l.outer = outer }()
	block := p.node(Block, "")
	if method && len(params) > 0 {
		block.Kids = append(block.Kids, p.node(Declare, "", p.node(Name, params[0].Name), p.node(Name, "this")))
		params = params[1:]
	}
	block.Kids = append(block.Kids, l.body(p, Block, body))
	return p.node(Func, "", p.node(List, "", lowerAll(params, func(param *python.Param) *Node {
		name := p.node(Name, param.Name)
		if param.Kind == python.VarPositional || param.Kind == python.VarKeyword {
			return keyed(Spread, name)
		}
		if param.Default != nil {
			return p.node(Assign, "", name, l.expr(param.Default))
		}
		return name
	})...), block)
}

func (l *pythonLowering) class(p at, class *python.ClassDef) *Node {
	n := p.node(Class, "", p.node(Any, "", l.exprs(slices.Concat(class.Bases, class.Decorators))...))
	for _, member := range class.Body {
		p := l.at(member)
		if method, ok := member.(*python.FunctionDef); ok {
			static := slices.ContainsFunc(method.Decorators, func(decorator python.Expr) bool {
				name, ok := decorator.(*python.Name)
				return ok && name.ID == "staticmethod"
			})
			n.Kids = append(n.Kids, p.node(Block, "", l.exprs(method.Decorators)...),
				keyed(method.Name, l.function(p, method.Params, method.Body, !static)))
			continue
		}
		lowered := l.statement(member)
		if lowered.Op == Declare && lowered.Kids[0].Op == Name {
			lowered.Key = lowered.Kids[0].Text
		}
		n.Kids = append(n.Kids, lowered)
	}
	return n
}
