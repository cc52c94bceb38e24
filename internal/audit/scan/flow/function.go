package flow

import (
	"slices"

	"github.com/airlock/airlock/internal/audit/finding"
	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/form"
)

// A closure is a function of the artifact's, with where it was made.
type closure struct {
	node    *form.Node
	site    *site
	scope   *scope
	setting Setting
	gap     marks
	this    *value
	last    *value // what it last returned; nil until it has been entered
	active  bool
}

// arguments are the values of one call.
type arguments struct {
	at         *form.Node
	positional []*value
	named      map[string]*value
	receiver   *value // for a method
}

// get returns an argument by position or by name. A field of an options object
// counts as a named argument.
func (a arguments) get(position int, names ...string) *value {
	for _, name := range names {
		if v := a.named[name]; v != nil {
			return v
		}
		for _, v := range a.positional {
			if field := v.fields[name]; field != nil {
				return field
			}
		}
	}
	if position >= 0 && position < len(a.positional) {
		return a.positional[position]
	}
	return &value{}
}

func (a arguments) all() []*value {
	return slices.Concat(a.positional, (&value{fields: a.named}).fieldValues())
}

func (m *machine) function(n *form.Node, this *value) *value {
	fn := &closure{node: n, site: m.site, scope: m.scope, setting: m.setting, gap: m.gap, this: this}
	m.pending = append(m.pending, fn)
	return &value{fn: fn}
}

// class makes one object that stands for the class and for all its instances.
func (m *machine) class(n *form.Node) *value {
	object := &value{fields: map[string]*value{}}
	base := m.eval(n.Kids[0])
	object.absorb(base)
	if len(base.ref) > 0 && base.ref[0] == '$' {
		object.ref = base.ref
	}
	for _, member := range n.Kids[1:] {
		if member.Op == form.Func {
			object.set(member.Key, m.function(member, object))
		} else {
			object.set(member.Key, m.eval(member))
		}
	}
	return object
}

// enterPending enters the functions that nothing has called, since something
// outside may. Each piece of source is entered once.
func (m *machine) enterPending() {
	entered := map[*form.Node]bool{}
	for i := 0; i < len(m.pending) && m.ctx.Err() == nil; i++ {
		fn := m.pending[i]
		if fn.last == nil && !entered[fn.node] {
			m.enter(fn, arguments{})
		}
		entered[fn.node] = true
	}
	m.pending = nil
}

// An expense is what has been spent on one function's own source in a pass.
type expense struct{ entries, steps int }

func (e expense) within(factor int) bool {
	return e.entries < factor*freeEntries || e.steps < factor*stepsPerFunction
}

// invoke calls a function of the artifact's. It is entered again only if the
// arguments may change what it does, and the budget allows.
func (m *machine) invoke(fn *closure, args arguments) *value {
	all := args.all()
	carried := mix(all...)
	isShell := fn.site.language == recon.Shell
	if isShell {
		carried = mix(carried, m.stdin)
	}
	spent, mayEnter := m.expenses[fn.node], m.calls < maxCallDepth && m.steps > 0
	informs := isShell || slices.ContainsFunc(all, func(v *value) bool { return !v.isBlank() })
	switch {
	case fn.active:
	case mayEnter && (spent.entries == 0 || spent.within(1) && m.repeats > 0 && (informs || fn.last == nil)):
		return m.enter(fn, args)
	case !carried.marks.hasClear(credential, environment, download, remote, decoded) && !slices.ContainsFunc(all,
		mayNameCredential):
	case mayEnter && spent.within(sensitiveFactor) && m.repeats > -baseSteps:
		return m.enter(fn, args)
	case carried.marks.hasClear(credential, environment):
		m.report(args.at, finding.ShallowScan, always(finding.Medium), nil,
			"passes sensitive data further than the analysis could follow")
	}
	if fn.last == nil {
		return &value{marks: carried.marks.guessed()}
	}
	result := *fn.last
	result.marks = fn.last.marks.with(carried.marks).guessed()
	return &result
}

func mayNameCredential(v *value) bool { return slices.ContainsFunc(v.texts, namesCredential) }

func (m *machine) enter(fn *closure, args arguments) *value {
	outer, before := m.frame, m.steps
	m.inCallees = 0
	defer func() {
		all, spent := max(before-m.steps, 0), m.expenses[fn.node]
		own := max(all-m.inCallees, 1)
		if m.expenses[fn.node] = (expense{spent.entries + 1, spent.steps + own}); spent.entries > 0 {
			m.repeats -= own
		}
		outer.inCallees += all
		m.frame, fn.active = outer, false
	}()
	fn.active = true
	result := &value{}
	m.site, m.scope, m.gap, m.result = fn.site, newScope(fn.scope), fn.gap, &result
	m.setting, m.branches, m.calls = max(m.setting, fn.setting), 0, m.calls+1
	if args.at == nil {
		m.setting = fn.setting
	}
	if fn.this != nil {
		m.scope.names["this"] = fn.this
	}
	if m.language == recon.Shell {
		m.scope.setPositional(args.positional)
	}
	for i, parameter := range fn.node.Kids[0].Kids {
		name := parameter.Text
		if parameter.Op == form.Assign {
			name = parameter.Kids[0].Text
		}
		v := args.named[name]
		if parameter.Key == form.Spread {
			v = mix(args.all()...)
			v.items, v.fields = args.positional[min(i, len(args.positional)):], args.named
		} else if v == nil {
			v = args.get(i)
		}
		m.assign(parameter, v, true)
	}
	m.eval(fn.node.Kids[1])
	if len(result.fields) == 0 && len(result.marks) > 0 { // the marks are those of all its branches
		result = result.plus(nil)
		result.marks = result.marks.guessed()
	}
	fn.last = result
	if given := mix(args.all()...).marks; len(given) > 0 { // these are not for the next caller
		fn.last = result.plus(nil)
		fn.last.marks = slices.DeleteFunc(slices.Clone(result.marks), func(m mark) bool { return given.index(m) >= 0 })
	}
	return result
}
