package flow

import (
	"maps"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/audit/scan/form"
	"github.com/airlock/airlock/internal/rules/sensitive"
)

const unknown = sensitive.Unknown

// ArtifactRoot stands for the folder in which the artifact is installed.
const ArtifactRoot = "/<artifact>"

// A value is what is known about the result of some code. The zero value is
// "anything, from nowhere special".
type value struct {
	texts  []string // the strings that it may be
	ref    string   // the library object that it is, such as "os.path" or "$socket"
	marks  marks    // its own and those of all that it holds
	items  []*value
	fields map[string]*value
	fn     *closure
	isList bool // it was written as a list or a map, perhaps an empty one
	isFile bool // it is a shell's <(…)
}

func text(texts ...string) *value { return &value{texts: texts} }

func literals(words []string) []*value {
	values := make([]*value, len(words))
	for i, word := range words {
		values[i] = text(word)
	}
	return values
}

func (m *machine) marked(n *form.Node, origin origin, what string) *value {
	return &value{marks: marks{{origin: origin, what: what, at: m.place(n)}}}
}

// text returns the first string that v may be, or the sign for an unknown one.
func (v *value) text() string { return v.alternatives()[0] }

func (v *value) alternatives() []string {
	if len(v.texts) == 0 {
		return []string{unknown}
	}
	return v.texts
}

func (v *value) isBlank() bool {
	return len(v.texts) == 0 && v.ref == "" && len(v.marks) == 0 && len(v.items) == 0 && len(v.fields) == 0 &&
		v.fn == nil
}

func (v *value) set(key string, field *value) {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	v.fields[key] = field
	v.marks = v.marks.with(field.marks)
}

func (v *value) add(item *value) {
	if len(v.items) == maxItems {
		v.items = append(slices.Clip(v.items[:maxItems-1]), merge(v.items[maxItems-1], item))
	} else {
		v.items = append(slices.Clip(v.items), item)
	}
	v.marks = v.marks.with(item.marks)
}

// plus returns v with more marks.
func (v *value) plus(more marks) *value {
	copied := *v
	copied.marks = v.marks.with(more)
	return &copied
}

// mapped returns v with f applied to each of its strings.
func (v *value) mapped(f func(string) string) *value {
	out := &value{marks: v.marks}
	for _, s := range v.texts {
		out.texts = append(out.texts, f(s))
	}
	return out
}

// element returns what iterating over v gives.
func (v *value) element() *value {
	if len(v.items) == 0 && len(v.fields) == 0 || len(v.fields) > maxItems {
		return &value{texts: v.texts, marks: v.marks}
	}
	return merge(slices.Concat(v.items, v.fieldValues())...).plus(v.marks)
}

func (v *value) fieldValues() []*value {
	var values []*value
	for _, key := range slices.Sorted(maps.Keys(v.fields)) {
		values = append(values, v.fields[key])
	}
	return values
}

// merge returns a value that may be any of the given ones.
func merge(values ...*value) *value {
	if len(values) == 1 {
		return values[0]
	}
	out := &value{}
	someUnknown, copied := false, false
	for _, v := range values {
		out.marks = out.marks.with(v.marks)
		someUnknown = someUnknown || len(v.texts) == 0
		for _, s := range v.texts {
			out.addText(s)
		}
		out.items = append(out.items, v.items[:min(len(v.items), maxItems-len(out.items))]...)
		if out.ref == "" || strings.HasPrefix(v.ref, "$") {
			out.ref = v.ref
		}
		if out.fn == nil {
			out.fn = v.fn
		}
		if out.fields == nil {
			out.fields = v.fields
		} else if len(v.fields) > 0 && len(out.fields)+len(v.fields) <= maxItems {
			if !copied {
				out.fields, copied = maps.Clone(out.fields), true
			}
			for key, field := range v.fields {
				if old := out.fields[key]; old != nil && old != field {
					field = merge(old.shallow(), field.shallow())
				}
				out.fields[key] = field
			}
		}
	}
	if someUnknown && len(out.texts) > 0 {
		out.addText(unknown)
	}
	return out
}

func (v *value) shallow() *value {
	return &value{texts: v.texts, ref: v.ref, marks: v.marks, fn: v.fn}
}

// addText keeps a credential's path even when there is no room, so that a long
// list cannot hide one.
func (v *value) addText(s string) {
	switch {
	case slices.Contains(v.texts, s):
	case len(v.texts) < maxTexts:
		v.texts = append(v.texts, s)
	case namesCredential(s):
		v.texts[maxTexts-1] = s
	}
}

func namesCredential(s string) bool {
	if strings.HasPrefix(s, ".") {
		s = "~/" + s
	}
	return sensitive.Read(s).Class == sensitive.Credential
}

// ownMarks returns the marks that v does not owe to one of its fields.
func (v *value) ownMarks() marks {
	if len(v.marks) == 0 || len(v.fields) == 0 || len(v.fields) > maxItems {
		return v.marks
	}
	return slices.DeleteFunc(slices.Clone(v.marks), func(m mark) bool {
		for _, field := range v.fields {
			if field.marks.index(m) >= 0 {
				return true
			}
		}
		return false
	})
}

// mix returns something computed from values in a way that is not followed.
func mix(values ...*value) *value {
	out := &value{}
	for _, v := range values {
		out.marks = out.marks.with(v.marks)
	}
	return out
}

// join concatenates values with a separator.
func (m *machine) join(separator string, parts ...*value) *value {
	out := mix(parts...)
	if len(parts) == 0 {
		return text("")
	}
	if m.steps < -baseSteps {
		return out
	}
	out.texts = parts[0].alternatives()
	for _, part := range parts[1:] {
		if out.texts = m.pairs(out.texts, separator, part.alternatives()); m.steps < -baseSteps {
			return mix(parts...)
		}
	}
	return out
}

// pairs joins each string on the left with each on the right. Of long strings
// it keeps few, and once it has enough it looks only for what may be a path.
func (m *machine) pairs(lefts []string, separator string, rights []string) []string {
	const longestPath = 200
	var out value
	room := maxAlternativeBytes
	for _, left := range lefts {
		for _, right := range rights {
			size := len(left) + len(right)
			full := room < 0 || len(out.texts) == maxTexts
			if full && (size > longestPath ||
				!strings.HasPrefix(left, "~") && !strings.HasPrefix(left, "/") && !strings.HasPrefix(right, ".")) {
				continue
			}
			if size > maxJoined {
				right = right[:min(len(right), maxJoined/2)]
				left = left[:min(len(left), maxJoined/4)] + unknown
			}
			m.steps, room = m.steps-1-size/64, room-size
			out.addText(left + separator + right)
		}
	}
	return out.texts
}

// flattened returns the keys and strings in v, as serialising it would.
func (v *value) flattened() string {
	var out strings.Builder
	room := maxItems
	var write func(v *value)
	write = func(v *value) {
		if room--; room < 0 {
			return
		}
		for _, s := range v.texts {
			out.WriteString(s[:min(len(s), maxJoined)] + "\n")
		}
		for _, item := range v.items {
			write(item)
		}
		for _, key := range slices.Sorted(maps.Keys(v.fields)) {
			out.WriteString(key + "\n")
			write(v.fields[key])
		}
	}
	write(v)
	return out.String()
}
