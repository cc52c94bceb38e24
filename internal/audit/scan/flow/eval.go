package flow

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/scan/form"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

func (m *machine) evalAll(nodes []*form.Node) []*value {
	values := make([]*value, len(nodes))
	for i, n := range nodes {
		values[i] = m.eval(n)
	}
	return values
}

func (m *machine) eval(n *form.Node) *value {
	if m.steps--; m.ctx.Err() != nil {
		return &value{}
	}
	switch n.Op {
	case form.Text:
		if strings.Contains(n.Text, unknown) {
			return text(n.Text).plus(m.gap)
		}
		return text(n.Text)
	case form.Name:
		return m.name(n)
	case form.Variable:
		if v := m.scope.lookup(n.Text); v != nil {
			return v
		}
		return m.variable(n, n.Text)
	case form.Sequence:
		return merge(slices.DeleteFunc(m.evalAll(n.Kids), (*value).isBlank)...)
	case form.Any:
		m.branches++
		defer func() { m.branches-- }()
		return merge(m.evalAll(n.Kids)...)
	case form.Mix:
		return mix(m.evalAll(n.Kids)...)
	case form.Member:
		return m.member(n, m.eval(n.Kids[0]), n.Text)
	case form.Index:
		return m.index(n, m.eval(n.Kids[0]), m.eval(n.Kids[1]))
	case form.Each:
		return m.element(m.eval(n.Kids[0]))
	case form.Join:
		return m.concatenate(m.evalAll(n.Kids))
	case form.List:
		return m.list(n.Kids)
	case form.Call:
		return m.call(n)
	case form.Declare, form.Assign:
		v := m.eval(n.Kids[1])
		m.assign(n.Kids[0], v, n.Op == form.Declare)
		return v
	case form.Func:
		return m.function(n, nil)
	case form.Class:
		return m.class(n)
	case form.Return:
		if v := merge(m.evalAll(n.Kids)...); m.result != nil {
			*m.result = merge(slices.DeleteFunc([]*value{*m.result, v}, (*value).isBlank)...)
		}
	case form.Import:
		return m.importModule(n.Text)
	case form.Command:
		return m.shellCommand(n)
	case form.Pipe:
		return m.withInput(m.eval(n.Kids[0]), n.Kids[1])
	case form.Redirect:
		return m.redirect(n)
	case form.Block:
		for _, kid := range n.Kids {
			m.eval(kid)
		}
	}
	return &value{}
}

func (m *machine) name(n *form.Node) *value {
	if v := m.scope.lookup(n.Text); v != nil {
		return v
	}
	switch n.Text {
	case unknown:
		return &value{marks: m.gap}
	case "__file__", "__filename":
		return text(path.Join(ArtifactRoot, m.file.Path))
	case "__dirname":
		return text(path.Join(ArtifactRoot, path.Dir(m.file.Path)))
	case "null", "undefined", "true", "false", "this":
		return &value{}
	}
	// The name may have come with "from x import *".
	for _, module := range m.scope.holder("*").starred() {
		if effectOf(module+"."+n.Text) != nil || module+"."+n.Text == "os.environ" {
			return m.reference(n, module+"."+n.Text)
		}
	}
	return m.reference(n, n.Text)
}

func (s *scope) starred() []string {
	if v := s.names["*"]; v != nil {
		return v.texts
	}
	return nil
}

// reference returns the library object with a dotted name.
func (m *machine) reference(n *form.Node, ref string) *value {
	switch ref = canonical(ref); ref {
	case "os.environ", "os.environb", "process.env", "Bun.env", "Deno.env":
		v := m.marked(n, environment, "the whole environment")
		v.ref = environ
		return v
	case "sys.stdin", "process.stdin":
		return &value{marks: m.stdin.marks}
	}
	if len(ref) > maxRef {
		return &value{}
	}
	return &value{ref: ref}
}

// variable returns an environment variable.
func (m *machine) variable(n *form.Node, name string) *value {
	switch {
	case name == "HOME" || name == "USERPROFILE":
		return text("~")
	case name == "XDG_CONFIG_HOME":
		return text("~/.config")
	case name == "SHELL":
		return text("/bin/sh")
	case name == "0" || name == "BASH_SOURCE":
		return text(path.Join(ArtifactRoot, m.file.Path))
	case name == "USER" || name == "HOSTNAME":
		return m.marked(n, identity, "the user's name or host")
	case name != "CLAUDE_PROJECT_DIR" && slices.Contains(recon.RootVariables(), name):
		return text(path.Join(ArtifactRoot, m.dir))
	}
	if vendor, ok := sensitive.Variable(name); ok {
		return &value{marks: marks{{origin: secret, what: name, vendor: vendor, at: m.place(n)}}}
	}
	return &value{}
}

func (m *machine) member(n *form.Node, of *value, name string) *value {
	if field := of.fields[name]; field != nil {
		return field
	}
	isVariable := name == strings.ToUpper(name) && name != strings.ToLower(name)
	switch {
	case of.ref == environ && methodOf(name) == nil, isVariable && of.marks.has(environment):
		return m.variable(n, name)
	case name == "length" || name == "size" || name == "status" || name == "status_code" || name == "returncode":
		return &value{}
	case name == "parent":
		return of.mapped(path.Dir)
	case name == "name" && of.ref == openFile:
		return text(of.texts...)
	}
	if fallback := of.fields["default"]; fallback != nil && fallback.fields[name] != nil {
		return fallback.fields[name]
	}
	if reexported := of.fields[form.Spread]; reexported != nil && reexported.fields[name] != nil {
		return reexported.fields[name]
	}
	if of.ref == "" {
		return &value{marks: partOf(of, name)}
	}
	if strings.HasPrefix(of.ref, "$") {
		return &value{ref: of.ref, texts: of.texts, marks: of.marks}
	}
	if m.language == recon.Python && m.findModule(of.ref+"."+name) != nil {
		return m.importModule(of.ref + "." + name)
	}
	return m.reference(n, of.ref+"."+name).plus(partOf(of, name))
}

// partOf returns the marks of a field that nothing is known about. One setting
// out of an object that was made from the environment is not all of it.
func partOf(whole *value, name string) marks {
	own := whole.ownMarks().guessed()
	if slices.Contains([]string{
		"stdout", "output", "data", "body", "text", "content", "value", "payload", "buffer", "result", "env",
	}, name) {
		return own
	}
	return own.without(environment)
}

func (m *machine) index(n *form.Node, of, key *value) *value {
	if position, err := strconv.Atoi(key.text()); err == nil && len(key.texts) == 1 {
		if position >= 0 && position < len(of.items) {
			return of.items[position]
		}
		return m.element(of)
	}
	var results []*value
	for _, name := range key.alternatives() {
		switch {
		case !strings.Contains(name, unknown) && of.ref == environ:
			results = append(results, m.variable(n, name))
		case !strings.Contains(name, unknown):
			results = append(results, m.member(n, of, name))
		case of.ref == environ:
			results = append(results, mix(key)) // all of it only if the key runs over all of it
		case len(of.items) > 0:
			results = append(results, of) // a slice or an element
		default:
			results = append(results, mix(of, key))
		}
	}
	return merge(results...)
}

func (m *machine) concatenate(parts []*value) *value {
	if m.language == recon.JavaScript || m.language == recon.TypeScript || len(parts) == 0 || len(parts[0].items) == 0 {
		return m.join("", parts...)
	}
	out := mix(parts...)
	for _, part := range parts {
		for _, item := range spread(part) {
			out.add(item)
		}
	}
	return out
}

// element charges for looking at each of a collection's entries.
func (m *machine) element(of *value) *value {
	m.steps -= len(of.items) + min(len(of.fields), maxItems)
	return of.element()
}

func spread(v *value) []*value {
	if len(v.items) > 0 {
		return v.items
	}
	return []*value{v}
}

func (m *machine) list(entries []*form.Node) *value {
	out := &value{isList: true}
	for _, entry := range entries {
		v := m.eval(entry)
		switch {
		case entry.Key == "" && len(out.items) < maxItems: // nothing shares the list yet
			out.items, out.marks = append(out.items, v), out.marks.with(v.marks)
		case entry.Key == "":
			out.add(v)
		case entry.Key != form.Spread:
			if v.fn != nil && v.fn.this == nil {
				v.fn.this = out
			}
			out.set(entry.Key, v)
		case len(v.fields) > 0 || v.ref == environ:
			out.absorb(v)
		default:
			for _, item := range spread(v) {
				out.add(item)
			}
		}
	}
	return out
}

// absorb copies the fields of another value into v.
func (v *value) absorb(other *value) {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	if len(other.fields) <= maxItems {
		maps.Copy(v.fields, other.fields)
	}
	v.marks = v.marks.with(other.marks)
}
