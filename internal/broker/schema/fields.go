package schema

import (
	"errors"
	"iter"
	"slices"
	"strings"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// fieldsOf yields a message's fields in the order of their declaration.
func fieldsOf(message protoreflect.MessageDescriptor) iter.Seq[protoreflect.FieldDescriptor] {
	return func(yield func(protoreflect.FieldDescriptor) bool) {
		fields := message.Fields()
		for i := range fields.Len() {
			if !yield(fields.Get(i)) {
				return
			}
		}
	}
}

// element describes one value of a field: a map's value, else the field itself.
func element(field protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if field.IsMap() {
		return field.MapValue()
	}
	return field
}

// wellKnown reports whether a type has a JSON form of its own, as Timestamp has.
func wellKnown(message protoreflect.MessageDescriptor) bool {
	return message.ParentFile().Package() == "google.protobuf" && message.Name() != "Empty"
}

// wrapped returns the one field of a wrapper such as StringValue, or nil.
func wrapped(message protoreflect.MessageDescriptor) protoreflect.FieldDescriptor {
	if !strings.HasSuffix(message.ParentFile().Path(), "google/protobuf/wrappers.proto") {
		return nil
	}
	return message.Fields().Get(0)
}

// rulesOf returns the rules in force on a field, predefined ones included, or nil.
func (s *Proto) rulesOf(field protoreflect.FieldDescriptor) *validate.FieldRules {
	rules, err := protovalidate.ResolveFieldRules(field)
	if err != nil || rules == nil {
		return nil
	}
	if !rules.HasIgnore() && inOneofRule(field) {
		rules = proto.CloneOf(rules)
		rules.SetIgnore(validate.Ignore_IGNORE_IF_ZERO_VALUE) // as protovalidate does
	}
	wire, err := proto.Marshal(rules)
	resolved := new(validate.FieldRules)
	if err != nil || (proto.UnmarshalOptions{Resolver: s.types}).Unmarshal(wire, resolved) != nil {
		return inForce(rules)
	}
	return inForce(resolved)
}

// inOneofRule reports whether a oneof rule of its message names the field.
func inOneofRule(field protoreflect.FieldDescriptor) bool {
	rules, _ := protovalidate.ResolveMessageRules(field.ContainingMessage()) // a fault is reported when they are compiled
	return slices.ContainsFunc(rules.GetOneof(), func(rule *validate.MessageOneofRule) bool {
		return slices.Contains(rule.GetFields(), string(field.Name()))
	})
}

// unchecked reports whether no rule is applied to a field's values, not even
// the rules of the messages inside them.
func unchecked(field protoreflect.FieldDescriptor) bool {
	rules, _ := protovalidate.ResolveFieldRules(field) // they have compiled
	return slices.Contains([]validate.Ignore{
		rules.GetIgnore(), rules.GetRepeated().GetItems().GetIgnore(), rules.GetMap().GetValues().GetIgnore(),
	}, validate.Ignore_IGNORE_ALWAYS)
}

func inForce(rules *validate.FieldRules) *validate.FieldRules {
	if rules.GetIgnore() == validate.Ignore_IGNORE_ALWAYS {
		return nil
	}
	return rules
}

// typeRules returns the part of rules that belongs to the field's type, such
// as its StringRules, or nil.
func typeRules(rules *validate.FieldRules) protoreflect.Message {
	message := rules.ProtoReflect()
	which := message.WhichOneof(message.Descriptor().Oneofs().ByName("type"))
	if which == nil {
		return nil
	}
	return message.Get(which).Message()
}

// ruleValue returns the rule of this name, whichever type it belongs to.
func ruleValue(rules *validate.FieldRules, name protoreflect.Name) (protoreflect.Value, bool) {
	typed := typeRules(rules)
	if typed == nil {
		return protoreflect.Value{}, false
	}
	field := typed.Descriptor().Fields().ByName(name)
	if field == nil || !typed.Has(field) {
		return protoreflect.Value{}, false
	}
	return typed.Get(field), true
}

// mustBeSent reports whether a field breaks a rule by its absence.
func (s *Proto) mustBeSent(field protoreflect.FieldDescriptor) bool {
	if field.Cardinality() == protoreflect.Required {
		return true
	}
	only := protovalidate.FilterFunc(func(message protoreflect.Message, part protoreflect.Descriptor) bool {
		return part == field || part == message.Descriptor()
	})
	err := s.validator.Validate(dynamicpb.NewMessage(field.ContainingMessage()), protovalidate.WithFilter(only))
	invalid, ok := errors.AsType[*protovalidate.ValidationError](err)
	if !ok {
		return err != nil
	}
	return slices.ContainsFunc(invalid.Violations, func(v *protovalidate.Violation) bool {
		return v.FieldDescriptor == field
	})
}
