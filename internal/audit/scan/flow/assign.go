package flow

import (
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/scan/form"
)

type scope struct {
	names  map[string]*value
	parent *scope
}

func newScope(parent *scope) *scope { return &scope{names: map[string]*value{}, parent: parent} }

// holder returns the scope that has a name, or else the outermost.
func (s *scope) holder(name string) *scope {
	for s.names[name] == nil && s.parent != nil {
		s = s.parent
	}
	return s
}

func (s *scope) lookup(name string) *value { return s.holder(name).names[name] }

// assign gives a target its value. Under a condition, or from an inner function,
// the target may also keep its old one.
func (m *machine) assign(target *form.Node, v *value, declare bool) {
	switch target.Op {
	case form.Name:
		holder := m.scope
		if !declare {
			holder = m.scope.holder(target.Text)
		}
		if target.Text == "*" {
			maps.Copy(holder.names, v.fields)
			v = text(append(slices.Clip(holder.starred()), v.ref)...)
		} else if old := holder.names[target.Text]; old != nil && (m.branches > 0 || holder != m.scope) {
			v = merge(v, old)
		}
		holder.names[target.Text] = v
	case form.Member, form.Index:
		container, key := m.eval(target.Kids[0]), text(target.Text)
		if target.Op == form.Index {
			key = m.eval(target.Kids[1])
		}
		if old := container.fields[key.text()]; old != nil && (m.branches > 0 || m.calls > 0) {
			v = merge(v, old)
		}
		container.set(key.text(), v.plus(key.marks).orSame(v))
		m.markOwners(target.Kids[0], container.marks)
	case form.Assign:
		if fallback := m.eval(target.Kids[1]); v.isBlank() {
			v = merge(fallback, v)
		}
		m.assign(target.Kids[0], v, declare)
	case form.List:
		for i, part := range target.Kids {
			switch {
			case part.Key == form.Spread:
				m.assign(part, v, declare)
			case part.Key != "":
				m.assign(part, m.member(target, v, part.Key), declare)
			case len(v.items) == len(target.Kids):
				m.assign(part, v.items[i], declare)
			default:
				m.assign(part, m.element(v), declare)
			}
		}
	default:
		m.eval(target)
	}
}

// orSame returns original if v adds nothing to it, so that later changes to it are seen.
func (v *value) orSame(original *value) *value {
	if len(v.marks) == len(original.marks) {
		return original
	}
	return v
}

// markOwners passes the marks of a.b.c up to a, after c has changed.
func (m *machine) markOwners(n *form.Node, more marks) {
	for n.Op == form.Member || n.Op == form.Index {
		n = n.Kids[0]
	}
	if owner := m.scope.lookup(n.Text); n.Op == form.Name && owner != nil && (owner.ref == "" ||
		owner.ref[0] == '$' || strings.HasSuffix(owner.ref, "()")) {
		owner.marks = owner.marks.with(more)
	}
}
