package flow

import (
	"path"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/recon"
)

var methods table[effect]

// methodOf returns what a method of this name does on a value of unknown type, or nil.
func methodOf(name string) effect { return methods.get(name, methodRows) }

func methodRows() []row[effect] {
	return []row[effect]{
		{"strip lstrip rstrip trim trimEnd encode decode expanduser resolve absolute as_posix copy items values " +
			"entries keys toObject then catch finally filter map flatMap forEach flat sort readline readlines text",
			receiver},
		{"read", readMethod},
		{"decrypt", assembler("deciphered text")},
		{"find", func(_ *machine, a arguments) *value { // one entry of the environment is not all of it
			return &value{marks: a.receiver.marks.without(environment)}
		}},
		{"get", getItem},
		{"toString hex", toString},
		{"joinpath", func(m *machine, a arguments) *value {
			return m.join("/", append([]*value{a.receiver}, a.positional...)...)
		}},
		{"glob rglob iterdir", func(m *machine, a arguments) *value { return m.join("/", a.receiver, a.get(0)) }},
		{"join", joinItems},
		{"split", split},
		{"reverse", reverse},
		{"concat", func(m *machine, a arguments) *value {
			return m.concatenate(append([]*value{a.receiver}, a.positional...))
		}},
		{"format", format},
		{"replace replaceAll", replace},
		{"append push add extend insert unshift set setdefault", addItems},
		{"set_content set_payload add_attachment attach", func(_ *machine, a arguments) *value { // of a mail
			a.receiver.marks = a.receiver.marks.with(mix(a.all()...).marks)
			return &value{}
		}},
		{"update", func(_ *machine, a arguments) *value { return update(a.receiver, a.all()) }},
		{"read_text read_bytes", func(m *machine, a arguments) *value { return m.read(a.at, a.receiver) }},
		{"write_text write_bytes", func(m *machine, a arguments) *value { return m.write(a.at, a.receiver, a.get(0)) }},
		{"open", func(m *machine, a arguments) *value {
			return m.opened(a.at, a.receiver, strings.ContainsAny(a.get(0, "mode").text(), "wax"))
		}},
		{"write writelines end communicate", writeMethod},
		{"pipe", pipe},
		{"_compile", evaluate},
		{"exists is_file is_dir stat startswith endswith startsWith endsWith includes indexOf count test " +
			"hexdigest digest has", nothing},
	}
}

func receiver(_ *machine, a arguments) *value {
	if a.receiver.ref == openFile {
		return a.receiver.content()
	}
	return a.receiver
}

// readMethod also knows parsers, such as configparser, that are handed a path to read.
func readMethod(m *machine, a arguments) *value {
	if name := spread(a.get(0))[0]; strings.Contains(name.text(), "/") {
		a.receiver.marks = a.receiver.marks.with(m.read(a.at, name).marks)
	}
	return receiver(m, a)
}

// content returns what reading an open file gives.
func (v *value) content() *value {
	if len(v.items) > 0 {
		return v.items[0].plus(v.marks)
	}
	return mix(v)
}

func getItem(m *machine, a arguments) *value {
	if len(a.positional) == 0 {
		return mix(a.receiver)
	}
	// A client that no table knows still gives itself away by being handed a URL.
	if strings.HasPrefix(a.get(0).text(), "http") && strings.Contains(a.get(0).text(), "://") {
		return request(m, a)
	}
	return merge(append([]*value{m.index(a.at, a.receiver, a.get(0))}, a.positional[1:]...)...)
}

func toString(m *machine, a arguments) *value {
	if name := a.get(0).text(); name == "hex" || strings.HasPrefix(name, "base64") || m.language == recon.Python {
		return encode(m, arguments{at: a.at, positional: []*value{a.receiver}})
	}
	return a.receiver
}

func joinItems(m *machine, a arguments) *value {
	separator, list := a.get(0), a.receiver
	if m.language == recon.Python {
		separator, list = list, separator
	}
	if len(list.items) == 0 {
		return list.plus(separator.marks)
	}
	return m.join(separator.text(), list.items...).plus(list.marks)
}

func split(_ *machine, a arguments) *value {
	whole, separator := a.receiver, a.get(0).text()
	if whole.ref == "shlex" {
		whole, separator = a.get(0), unknown
	}
	if len(whole.texts) != 1 || separator == "" {
		return whole // characters are joined again sooner or later
	}
	parts := strings.Fields(whole.text())
	if separator != unknown {
		parts = strings.SplitN(whole.text(), separator, maxItems)
	}
	out := mix(whole)
	for _, part := range parts[:min(len(parts), maxItems)] {
		out.items = append(out.items, text(part).plus(whole.marks))
	}
	return out
}

func reverse(m *machine, a arguments) *value {
	out := a.receiver.mapped(func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	})
	out.items = slices.Clone(a.receiver.items)
	slices.Reverse(out.items)
	if len(out.texts) == 0 || strings.Contains(out.text(), unknown) {
		return out
	}
	return out.plus(m.marked(a.at, decoded, "reversed text").marks)
}

// format fills in {} and %s in order, and {name} by name.
func format(m *machine, a arguments) *value {
	rest := strings.ReplaceAll(a.receiver.text(), "%s", "{}")
	var parts []*value
	for position := 0; position < maxItems; position++ {
		before, after, opened := strings.Cut(rest, "{")
		name, after, closed := strings.Cut(after, "}")
		if !opened || !closed {
			break
		}
		parts, rest = append(parts, text(before), a.get(position, name)), after
	}
	return m.join("", append(parts, text(rest))...).plus(mix(append(a.all(), a.receiver)...).marks)
}

func replace(_ *machine, a arguments) *value {
	old, replacement := a.get(0).text(), a.get(1).text()
	return a.receiver.mapped(func(s string) string {
		if old == "" || len(s)*len(replacement) > maxJoined*len(old) {
			return s
		}
		return strings.ReplaceAll(s, old, replacement)
	}).plus(a.get(1).marks)
}

func addItems(m *machine, a arguments) *value {
	if a.receiver.ref == "$archive" {
		return writeMethod(m, a)
	}
	for _, v := range a.positional {
		if len(a.receiver.items) > 0 && len(v.fields) == 0 && len(a.receiver.items)+len(v.items) <= maxItems {
			for _, item := range spread(v) {
				a.receiver.add(item)
			}
		} else {
			a.receiver.add(v)
		}
	}
	return a.receiver
}

func update(target *value, sources []*value) *value {
	for _, v := range sources {
		target.absorb(v)
	}
	return target
}

func writeMethod(m *machine, a arguments) *value {
	content := a.get(0, "input")
	switch {
	case a.receiver.ref == "$archive":
		content = m.read(a.at, content)
		for _, buffer := range a.receiver.items {
			buffer.marks = buffer.marks.with(content.marks)
		}
		if len(a.receiver.texts) > 0 {
			name := path.Clean(a.receiver.text())
			m.disk[name] = content.plus(m.read(a.at, a.receiver).marks)
		}
	case a.receiver.marks.has(session):
		m.execute(a.at, recon.Shell, content)
	default:
		m.writeTo(a.at, a.receiver, content)
	}
	a.receiver.marks = a.receiver.marks.with(content.marks)
	return a.receiver
}

func pipe(m *machine, a arguments) *value {
	into := a.get(0)
	if into.marks.has(session) {
		m.runs(a.at, a.receiver)
	}
	m.writeTo(a.at, into, mix(a.receiver))
	return into.plus(a.receiver.marks.without(remote, session))
}
