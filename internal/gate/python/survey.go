package python

import (
	"cmp"
	"slices"
	"strings"

	syntax "github.com/airlock/airlock/internal/rules/syntax/python"
)

// A site is a node with its surroundings.
type site struct {
	node      syntax.Node
	parent    *site
	scope     *scope
	statement int // which top-level statement it is in, counted from 1
}

// A program is a tree whose names have been matched with their bindings.
type program struct {
	sites    []*site // parents first
	bindings []*binding
	names    map[*syntax.Name]resolution // of the names that are read
	imports  []string                    // top-level packages
	stars    []string                    // modules imported with *
	lastStar int                         // the top-level statement of the last such import
	// members are the attributes that the program assigns to or binds in a class.
	members map[string]bool
	// labels are its keywords and short strings, which may name fields and columns.
	labels []string
	words  map[string]bool // of the labels, once they are needed
}

func survey(module *syntax.Module) *program {
	p := &program{sites: make([]*site, 0, 128), members: map[string]bool{}}
	root := &site{node: module, scope: &scope{kind: moduleScope}}
	for i, statement := range module.Body {
		p.enter(&site{node: statement, parent: root, scope: root.scope, statement: i + 1})
	}
	p.placeBindings()
	p.names = make(map[*syntax.Name]resolution, len(p.sites)/3)
	for _, at := range p.sites {
		if name, ok := at.node.(*syntax.Name); ok && (name.Ctx == syntax.Load || isAugmented(at)) {
			found := p.resolve(at, name.ID)
			p.names[name] = found
			for _, v := range [...]*variable{found.local, found.global} {
				if v != nil {
					v.uses = append(v.uses, at)
				}
			}
		}
	}
	return p
}

func isAugmented(at *site) bool {
	_, ok := at.parent.node.(*syntax.AugAssign)
	return ok
}

func (p *program) enter(at *site) {
	p.sites = append(p.sites, at)
	p.record(at)
	inner := at.scope
	switch at.node.(type) {
	case *syntax.Name, *syntax.Constant:
		return
	case *syntax.FunctionDef, *syntax.Lambda:
		inner = &scope{kind: functionScope, outer: at.scope}
		p.bindParameters(at, inner)
	case *syntax.ClassDef:
		inner = &scope{kind: classScope, outer: at.scope}
	case *syntax.ListComp, *syntax.SetComp, *syntax.DictComp, *syntax.GeneratorExp:
		inner = &scope{kind: comprehensionScope, outer: at.scope}
	}
	syntax.Children(at.node, func(child syntax.Node) {
		p.enter(&site{node: child, parent: at, scope: scopeOfChild(at, child, inner), statement: at.statement})
	})
}

// scopeOfChild knows what is evaluated outside the scope that it seems to be in:
// decorators, defaults, annotations, bases and a comprehension's first iterable.
func scopeOfChild(at *site, child syntax.Node, inner *scope) *scope {
	switch n := at.node.(type) {
	case *syntax.FunctionDef, *syntax.ClassDef:
		if _, isBody := child.(syntax.Stmt); !isBody {
			return at.scope
		}
	case *syntax.Lambda:
		if child != n.Body {
			return at.scope
		}
	case *syntax.Comprehension:
		if child == n.Iter && firstClause(at.parent.node) == n {
			return at.scope.outer
		}
	}
	return inner
}

func firstClause(comprehension syntax.Node) *syntax.Comprehension {
	switch n := comprehension.(type) {
	case *syntax.ListComp:
		return n.Generators[0]
	case *syntax.SetComp:
		return n.Generators[0]
	case *syntax.DictComp:
		return n.Generators[0]
	case *syntax.GeneratorExp:
		return n.Generators[0]
	}
	return nil
}

// record notes what one node binds, declares or names.
func (p *program) record(at *site) {
	switch n := at.node.(type) {
	case *syntax.Name:
		if n.Ctx != syntax.Load {
			p.bind(at, targetBinding(at, n))
		}
	case *syntax.FunctionDef:
		p.bind(at, binding{kind: boundFunction, name: n.Name})
	case *syntax.ClassDef:
		p.bind(at, binding{kind: boundClass, name: n.Name})
	case *syntax.Alias:
		p.recordImport(at, n)
	case *syntax.ExceptHandler:
		p.bind(at, binding{name: n.Name})
	case *syntax.MatchAs:
		p.bind(at, binding{name: n.Name})
	case *syntax.MatchStar:
		p.bind(at, binding{name: n.Name})
	case *syntax.MatchMapping:
		p.bind(at, binding{name: n.Rest})
	case *syntax.TypeParam:
		// Its scope is not modelled: taken for a global, it can hide nothing.
		p.bind(at, binding{name: n.Name, scope: at.scope.module()})
	case *syntax.Global:
		at.scope.declare(n.Names, declaredGlobal)
	case *syntax.Nonlocal:
		at.scope.declare(n.Names, declaredNonlocal)
	case *syntax.Attribute:
		if n.Ctx == syntax.Store {
			p.members[n.Attr] = true
		}
	case *syntax.Keyword:
		p.labels = append(p.labels, n.Arg)
	case *syntax.Constant:
		if n.Kind == syntax.Str && len(n.Value) <= maxLabel {
			p.labels = append(p.labels, n.Value)
		}
	}
}

func (p *program) recordImport(at *site, alias *syntax.Alias) {
	top, _, _ := strings.Cut(alias.Name, ".")
	b := binding{kind: boundImport, name: cmp.Or(alias.AsName, top), imported: alias.Name}
	if from, ok := at.parent.node.(*syntax.ImportFrom); ok {
		module := strings.Repeat(".", from.Level) + from.Module
		top, _, _ = strings.Cut(module, ".")
		b.imported = module + "." + alias.Name
		if alias.Name == "*" {
			b.name, p.lastStar = "", at.statement
			p.stars = appendNew(p.stars[:min(len(p.stars), maxMeanings)], module)
		}
	} else if alias.AsName == "" {
		b.imported = top
	}
	p.imports = appendNew(p.imports[:min(len(p.imports), maxImports)], top)
	p.bind(at, b)
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// defines reports whether the program makes an attribute of this name, or spells
// the name in a string, as it does for a named tuple's field or a column.
func (p *program) defines(name string) bool {
	if !p.members[name] && p.words == nil {
		p.words = map[string]bool{}
		for _, label := range p.labels {
			p.words[strings.ReplaceAll(strings.TrimLeft(label, "-"), "-", "_")] = true // an option of argparse
			for word := range strings.FieldsFuncSeq(label, separatesWords) {
				p.words[word] = true
			}
		}
	}
	return p.members[name] || p.words[name]
}
