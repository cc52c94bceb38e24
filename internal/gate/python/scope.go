package python

import (
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

type scopeKind int

const (
	moduleScope scopeKind = iota
	functionScope
	classScope
	comprehensionScope
)

// A scope is a namespace, as Python's compiler sees it.
type scope struct {
	kind      scopeKind
	outer     *scope
	variables map[string]*variable
	declared  map[string]declaration
}

type declaration int

const (
	declaredGlobal declaration = iota + 1
	declaredNonlocal
)

func (s *scope) declare(names []string, as declaration) {
	if s.declared == nil {
		s.declared = map[string]declaration{}
	}
	for _, name := range names {
		s.declared[name] = as
	}
}

// A variable is one name in one scope, with all that is ever bound to it. The
// order of bindings is ignored, so what holds for it holds on every path.
type variable struct {
	bindings []*binding
	uses     []*site
	// meanings are the dotted names that it may stand for; see [checker.meanings].
	meanings []string
	// settledAt is the first top-level statement that certainly binds it, counted
	// from 1. It is 0 if there is none, or the variable is ever deleted.
	settledAt int
	deleted   bool

	values     []string // worked out once
	evaluating bool
}

type bindingKind int

const (
	boundOpaque   bindingKind = iota // to a value that is not followed
	boundImport                      // to the dotted name imported
	boundValue                       // to value
	boundContext                     // by "with value as"
	boundElement                     // by "for ... in value"
	boundField                       // to item index of an element of value
	boundArgument                    // to an argument, as parameter index of a def
	boundCounter                     // by adding or subtracting an integer
	boundFunction
	boundClass
)

// A binding is one place that gives a name a value.
type binding struct {
	kind     bindingKind
	name     string
	at       *site
	scope    *scope
	imported string
	value    syntax.Expr
	index    int
}

// owner returns the scope in which a binding of name, made in s, lands.
func (s *scope) owner(name string) *scope {
	switch s.declared[name] {
	case declaredGlobal:
		return s.module()
	case declaredNonlocal:
		for outer := s.outer; outer != nil; outer = outer.outer {
			if outer.kind == functionScope && outer.variables[name] != nil {
				return outer
			}
		}
	}
	return s
}

func (s *scope) module() *scope {
	for s.outer != nil {
		s = s.outer
	}
	return s
}

func (s *scope) add(b *binding) *variable {
	v := s.variables[b.name]
	if v == nil {
		if s.variables == nil {
			s.variables = map[string]*variable{}
		}
		v = &variable{}
		s.variables[b.name] = v
	}
	v.bindings = append(v.bindings, b)
	return v
}

// A resolution is what a name that is read may refer to.
type resolution struct {
	local  *variable // of a function, a comprehension or a class
	global *variable
	// reachesBuiltins means that neither is certain to be bound.
	reachesBuiltins bool
}

// only returns the one variable that the name is certain to mean, or nil.
func (r resolution) only() *variable {
	switch {
	case r.local != nil && (r.global != nil || r.reachesBuiltins):
		return nil
	case r.local != nil:
		return r.local
	}
	return r.global
}

// resolve looks name up as the code at the site would.
func (p *program) resolve(at *site, name string) resolution {
	var found resolution
	for s := at.scope; s.kind != moduleScope; s = s.outer {
		if s.kind == classScope && s != at.scope {
			continue
		}
		if s.declared[name] == declaredGlobal {
			break
		}
		if found.local = s.variables[name]; found.local == nil {
			continue
		}
		// A class that has not bound the name yet reads the module's.
		if s.kind != classScope {
			return found
		}
		break
	}
	found.global = at.scope.module().variables[name]
	v := found.global
	found.reachesBuiltins = v == nil || v.deleted || v.settledAt <= p.lastStar || v.settledAt >= at.statement
	return found
}

// mayBeMangled reports names that a class may know under another spelling: in
// class A, __x is _A__x.
func mayBeMangled(name string) bool { return strings.Contains(name, "__") && !isDunder(name) }
