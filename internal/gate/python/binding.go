package python

import (
	"slices"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

func (p *program) bind(at *site, b binding) {
	if b.name == "" {
		return
	}
	if b.at = at; b.scope == nil {
		b.scope = at.scope
	}
	if b.scope.kind == classScope {
		p.members[b.name] = true
	}
	p.bindings = append(p.bindings, &b)
}

func (p *program) bindParameters(function *site, inner *scope) {
	switch n := function.node.(type) {
	case *syntax.FunctionDef:
		for i, param := range n.Params {
			p.bind(function, binding{kind: boundArgument, name: param.Name, scope: inner, index: i})
		}
	case *syntax.Lambda:
		for _, param := range n.Params {
			p.bind(function, binding{name: param.Name, scope: inner})
		}
	}
}

// targetBinding works out what a name that is assigned to receives.
func targetBinding(at *site, name *syntax.Name) binding {
	b := binding{name: name.ID}
	switch n := at.parent.node.(type) {
	case *syntax.Assign:
		b.kind, b.value = boundValue, n.Value
	case *syntax.AnnAssign:
		if n.Value != nil {
			b.kind, b.value = boundValue, n.Value
		}
	case *syntax.NamedExpr:
		b.kind, b.value = boundValue, n.Value
		b.scope = at.scope
		for b.scope.kind == comprehensionScope {
			b.scope = b.scope.outer
		}
	case *syntax.AugAssign:
		if step, ok := n.Value.(*syntax.Constant); ok && step.Kind == syntax.Int && (n.Op == "+" || n.Op == "-") {
			b.kind = boundCounter
		}
	case *syntax.WithItem:
		b.kind, b.value = boundContext, n.ContextExpr
	case *syntax.For, *syntax.Comprehension:
		b.kind, b.value = boundElement, iterableOf(n)
	case *syntax.Tuple:
		b.kind, b.value, b.index = unpacked(at.parent, n, name)
	}
	return b
}

// unpacked follows one name of "a, b = x, y" or "for a, b in pairs".
func unpacked(at *site, targets *syntax.Tuple, name *syntax.Name) (kind bindingKind, value syntax.Expr, index int) {
	if len(targets.Elts) > maxValues || slices.ContainsFunc(targets.Elts, isStarred) {
		return boundOpaque, nil, 0
	}
	index = slices.Index(targets.Elts, syntax.Expr(name))
	if iterable := iterableOf(at.parent.node); iterable != nil {
		return boundField, iterable, index
	}
	if assign, ok := at.parent.node.(*syntax.Assign); ok {
		values, ok := assign.Value.(*syntax.Tuple)
		if ok && len(values.Elts) == len(targets.Elts) && !slices.ContainsFunc(values.Elts, isStarred) {
			return boundValue, values.Elts[index], 0
		}
	}
	return boundOpaque, nil, 0
}

func isStarred(e syntax.Expr) bool {
	_, ok := e.(*syntax.Starred)
	return ok
}

func iterableOf(loop syntax.Node) syntax.Expr {
	switch n := loop.(type) {
	case *syntax.For:
		return n.Iter
	case *syntax.Comprehension:
		return n.Iter
	}
	return nil
}

// placeBindings hands each binding to its variable. Those under nonlocal come
// last, when the variables that they could mean exist.
func (p *program) placeBindings() {
	for _, nonlocal := range [...]bool{false, true} {
		for _, b := range p.bindings {
			if (b.scope.declared[b.name] == declaredNonlocal) != nonlocal {
				continue
			}
			v := b.scope.owner(b.name).add(b)
			v.deleted = v.deleted || b.unbinds()
			if v.settledAt == 0 && b.isUnconditional() {
				v.settledAt = b.at.statement
			}
		}
	}
}

// unbinds reports del, and "except as", which ends in one.
func (b *binding) unbinds() bool {
	_, handler := b.at.node.(*syntax.ExceptHandler)
	name, isName := b.at.node.(*syntax.Name)
	return handler || isName && name.Ctx == syntax.Del
}

// isUnconditional reports a binding that a top-level statement always makes.
func (b *binding) isUnconditional() bool {
	statement := b.at.parent
	switch b.kind {
	case boundFunction, boundClass:
		statement = b.at
	case boundImport:
	case boundValue:
		if _, assigned := statement.node.(*syntax.Assign); !assigned {
			return false
		}
	default:
		return false
	}
	_, topLevel := statement.parent.node.(*syntax.Module)
	return topLevel
}
