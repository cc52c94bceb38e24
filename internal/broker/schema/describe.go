package schema

import (
	"cmp"
	"slices"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/reflect/protoreflect"
)

type object = map[string]any

// JSONSchema describes the message to a model that is to write one. It is
// advice: CEL rules are only described, and [Proto.Canonical] decides.
func (s *Proto) JSONSchema() map[string]any {
	d := describer{schema: s, definitions: object{}}
	root := d.message(s.message)
	if len(d.definitions) > 0 {
		root["$defs"] = d.definitions
	}
	return root
}

type describer struct {
	schema      *Proto
	definitions object
}

func (d *describer) message(message protoreflect.MessageDescriptor) object {
	properties, required := object{}, []string{}
	for field := range fieldsOf(message) {
		properties[d.schema.form.name(field)] = d.field(field)
		if d.schema.mustBeSent(field) {
			required = append(required, d.schema.form.name(field))
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func (d *describer) field(field protoreflect.FieldDescriptor) object {
	rules := d.schema.rulesOf(field)
	switch {
	case field.IsList():
		return withRules(object{"type": "array", "items": d.value(field, rules.GetRepeated().GetItems())}, rules)
	case field.IsMap():
		return withRules(object{
			"type": "object", "additionalProperties": d.value(field.MapValue(), rules.GetMap().GetValues()),
		}, rules)
	default:
		return d.value(field, rules)
	}
}

func (d *describer) value(field protoreflect.FieldDescriptor, rules *validate.FieldRules) object {
	rules = inForce(rules)
	switch field.Kind() {
	case protoreflect.BoolKind:
		return withRules(object{"type": "boolean"}, rules)
	case protoreflect.StringKind:
		return withRules(object{"type": "string"}, rules)
	case protoreflect.BytesKind:
		return object{"type": "string", "contentEncoding": "base64"}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return withRules(object{"type": "number"}, rules)
	case protoreflect.EnumKind:
		var names []string
		for i := range field.Enum().Values().Len() {
			names = append(names, string(field.Enum().Values().Get(i).Name()))
		}
		return object{"type": "string", "enum": names}
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return d.reference(field.Message(), rules)
	default:
		return withRules(object{"type": "integer"}, rules)
	}
}

func (d *describer) reference(message protoreflect.MessageDescriptor, rules *validate.FieldRules) object {
	if inner := wrapped(message); inner != nil {
		return d.value(inner, rules)
	}
	name := string(message.FullName())
	switch name {
	case "google.protobuf.Timestamp":
		return object{"type": "string", "format": "date-time"}
	case "google.protobuf.Duration":
		return object{"type": "string", "description": "seconds, such as 1.5s"}
	case "google.protobuf.FieldMask":
		return object{"type": "string"}
	case "google.protobuf.Struct":
		return object{"type": "object"}
	case "google.protobuf.ListValue":
		return object{"type": "array", "items": object{}}
	case "google.protobuf.Value":
		return object{}
	}
	if d.definitions[name] == nil {
		d.definitions[name] = object{} // for a type that holds itself
		d.definitions[name] = d.message(message)
	}
	return object{"$ref": "#/$defs/" + name}
}

// keywords pairs protovalidate's rules with JSON Schema's words for them.
func keywords() map[protoreflect.Name][]string {
	return map[protoreflect.Name][]string{
		"const": {"const"}, "in": {"enum"}, "pattern": {"pattern"}, "unique": {"uniqueItems"},
		"gt": {"exclusiveMinimum"}, "gte": {"minimum"}, "lt": {"exclusiveMaximum"}, "lte": {"maximum"},
		"len": {"minLength", "maxLength"}, "min_len": {"minLength"}, "max_len": {"maxLength"},
		"min_items": {"minItems"}, "max_items": {"maxItems"},
		"min_pairs": {"minProperties"}, "max_pairs": {"maxProperties"},
	}
}

func withRules(description object, rules *validate.FieldRules) object {
	typed := typeRules(rules)
	notes := rules.GetCel()
	if typed != nil {
		outside := crossed(setRules(typed))
		for rule, value := range typed.Range {
			if rule.IsExtension() {
				own, _ := protovalidate.ResolvePredefinedRules(rule) // it has compiled
				notes = append(notes, own.GetCel()...)
				continue
			}
			if outside && isBound(string(rule.Name())) {
				continue
			}
			for _, keyword := range keywords()[rule.Name()] {
				description[keyword] = plain(value)
			}
		}
	}
	var sentences []string
	for _, note := range notes {
		sentences = append(sentences, cmp.Or(note.GetMessage(), note.GetExpression()))
	}
	if len(sentences) > 0 {
		slices.Sort(sentences)
		description["description"] = strings.Join(sentences, "; ")
	}
	return description
}

func plain(value protoreflect.Value) any {
	list, ok := value.Interface().(protoreflect.List)
	if !ok {
		return value.Interface()
	}
	var values []any
	for _, item := range items(list) {
		values = append(values, item.Interface())
	}
	return values
}
