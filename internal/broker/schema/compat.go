package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A Change is one difference between two versions of a schema.
type Change struct {
	Field string `json:"field"`
	What  string `json:"what"`
	// Breaking means that a message which the old version accepts may be
	// refused by the new one. A change that is not breaking lets more through.
	Breaking bool `json:"breaking"`
}

// Compare lists the changes from one version to the next. What cannot be shown
// to be harmless, such as a new pattern, is called breaking.
func Compare(before, after Schema) []Change {
	switch old := before.(type) {
	case *Proto:
		if next, ok := after.(*Proto); ok {
			return compareProtos(old, next)
		}
	case *JSON:
		if next, ok := after.(*JSON); ok {
			return compareJSON(old, next)
		}
	}
	return []Change{{after.Name(), "is in another schema language", true}}
}

// compareProtos goes by names and not by field numbers, since messages travel as JSON.
func compareProtos(before, after *Proto) []Change {
	c := comparison{
		before: before, after: after, changes: []Change{}, seen: map[[2]protoreflect.MessageDescriptor]bool{},
	}
	c.message("", before.message, after.message)
	slices.SortFunc(c.changes, func(a, b Change) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.What, b.What))
	})
	return c.changes
}

type comparison struct {
	before, after *Proto
	changes       []Change
	seen          map[[2]protoreflect.MessageDescriptor]bool
}

func (c *comparison) note(path string, breaking bool, format string, args ...any) {
	field := cmp.Or(strings.TrimSuffix(path, "."), c.after.Name())
	c.changes = append(c.changes, Change{Field: field, What: fmt.Sprintf(format, args...), Breaking: breaking})
}

func (c *comparison) message(prefix string, before, after protoreflect.MessageDescriptor) {
	pair := [2]protoreflect.MessageDescriptor{before, after}
	if c.seen[pair] {
		return
	}
	c.seen[pair] = true
	oldRules, _ := protovalidate.ResolveMessageRules(before) // both have compiled
	newRules, _ := protovalidate.ResolveMessageRules(after)
	c.rules(prefix, "", oldRules.ProtoReflect(), newRules.ProtoReflect())

	for old := range fieldsOf(before) {
		if field := after.Fields().ByName(old.Name()); field != nil {
			c.field(prefix+old.TextName(), old, field)
		} else {
			c.note(prefix+old.TextName(), true, "was removed")
		}
	}
	for field := range fieldsOf(after) {
		switch {
		case before.Fields().ByName(field.Name()) != nil:
		case c.after.mustBeSent(field):
			c.note(prefix+field.TextName(), true, "is new and may not be left out")
		default:
			c.note(prefix+field.TextName(), false, "is new")
		}
	}
	for i := range after.Oneofs().Len() {
		c.oneof(prefix, before, after.Oneofs().Get(i))
	}
}

func (c *comparison) oneof(prefix string, before protoreflect.MessageDescriptor, oneof protoreflect.OneofDescriptor) {
	rules, _ := protovalidate.ResolveOneofRules(oneof)
	wasRequired := false
	if old := before.Oneofs().ByName(oneof.Name()); old != nil {
		oldRules, _ := protovalidate.ResolveOneofRules(old)
		wasRequired = oldRules.GetRequired()
	}
	if rules.GetRequired() && !wasRequired {
		c.note(prefix+string(oneof.Name()), true, "is now required")
	}
}

func (c *comparison) field(path string, before, after protoreflect.FieldDescriptor) {
	if shapeOf(before) != shapeOf(after) {
		c.note(path, true, "changed from %s to %s", shapeOf(before), shapeOf(after))
		return
	}
	if before.JSONName() != after.JSONName() {
		c.note(path, true, "no longer has the JSON name %q", before.JSONName())
	}
	oldRules, newRules := c.before.rulesOf(before), c.after.rulesOf(after)
	if before.HasPresence() != after.HasPresence() {
		// Rules apply to a missing field only if it has no presence, and pass
		// over a zero value only if it has none.
		breaking := newRules != nil && (before.HasPresence() || oldRules.HasIgnore())
		c.note(path, breaking, "changed in whether it may be told from its zero value")
	}
	if unchecked(before) && !unchecked(after) && element(after).Message() != nil {
		c.note(path, true, "is now checked by the rules of its type")
	}
	c.rules(path, "", oldRules.ProtoReflect(), newRules.ProtoReflect())
	if enum := element(before).Enum(); enum != nil {
		c.enum(path, enum.Values(), element(after).Enum().Values())
	}
	if inner := element(before).Message(); inner != nil && !wellKnown(inner) {
		c.message(path+".", inner, element(after).Message())
	}
}

// shapeOf describes a field's type as far as it shows in JSON.
func shapeOf(field protoreflect.FieldDescriptor) string {
	if field.IsMap() {
		return "map<" + shapeOf(field.MapKey()) + ", " + shapeOf(field.MapValue()) + ">"
	}
	shape := field.Kind().String()
	if inner := field.Message(); inner != nil && wellKnown(inner) {
		shape = string(inner.FullName())
	}
	if field.Cardinality() != protoreflect.Optional {
		shape = field.Cardinality().String() + " " + shape
	}
	if oneof := field.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		shape += " in oneof " + string(oneof.Name())
	}
	return shape
}

func (c *comparison) enum(path string, before, after protoreflect.EnumValueDescriptors) {
	for i := range before.Len() {
		old := before.Get(i)
		if value := after.ByName(old.Name()); value == nil {
			c.note(path, true, "lost the value %s", old.Name())
		} else if value.Number() != old.Number() {
			c.note(path, true, "gives %s another number", old.Name())
		}
	}
	for i := range after.Len() {
		if name := after.Get(i).Name(); before.ByName(name) == nil {
			c.note(path, false, "gained the value %s", name)
		}
	}
}
