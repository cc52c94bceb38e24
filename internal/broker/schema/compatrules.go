package schema

import (
	"math/big"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// rules compares two messages of validate.proto, rule by rule.
func (c *comparison) rules(path, prefix string, before, after protoreflect.Message) {
	oldRules, newRules := setRules(before), setRules(after)
	for name, rule := range newRules {
		old, existed := oldRules[name]
		switch {
		case rule.group():
			previous := rule.value.Message().Type().Zero()
			if existed {
				previous = old.value.Message()
			}
			c.rules(path, prefix+name+".", previous, rule.value.Message())
		case !existed:
			c.note(path, name != "ignore", "gained the rule %s", prefix+name)
		case !old.value.Equal(rule.value) || !slices.Equal(old.expressions(), rule.expressions()):
			if looser(name, old, rule) && !crossed(oldRules) && !crossed(newRules) {
				c.note(path, false, "has a looser rule %s", prefix+name)
			} else {
				c.note(path, true, "has a changed rule %s", prefix+name)
			}
		}
	}
	for name := range oldRules {
		if _, kept := newRules[name]; !kept {
			c.note(path, name == "ignore" || name == "strict" || isBound(name) && crossed(oldRules),
				"lost the rule %s", prefix+name)
		}
	}
}

type setRule struct {
	field protoreflect.FieldDescriptor
	value protoreflect.Value
}

func setRules(rules protoreflect.Message) map[string]setRule {
	set := map[string]setRule{}
	for field, value := range rules.Range {
		if field.Name() != "example" {
			set[string(field.Name())] = setRule{field, value}
		}
	}
	return set
}

// group reports whether the rule only holds further rules, as "string" does.
func (r setRule) group() bool {
	return r.field.Message() != nil && !r.field.IsList() && r.field.Message().ParentFile().Package() == "buf.validate"
}

func (r setRule) expressions() []string {
	if !r.field.IsExtension() {
		return nil
	}
	return predefined(r.field)
}

func isBound(name string) bool { return slices.Contains([]string{"gt", "gte", "lt", "lte"}, name) }

// crossed reports whether the bounds are the wrong way round, and so mean "outside".
func crossed(rules map[string]setRule) bool {
	var low, high *big.Float
	for name, rule := range rules {
		switch name {
		case "gt", "gte":
			low = number(rule.value)
		case "lt", "lte":
			high = number(rule.value)
		}
	}
	return low != nil && high != nil && low.Cmp(high) > 0
}

// looser reports whether the new value of a rule allows all that the old did.
func looser(name string, before, after setRule) bool {
	switch {
	case name == "in" || after.field.FullName() == "airlock.url_hosts":
		return subset(before.value.List(), after.value.List())
	case !after.field.IsExtension() && after.field.IsList(): // not_in, cel and oneof: each item forbids something
		return subset(after.value.List(), before.value.List())
	}
	old, now := number(before.value), number(after.value)
	if old == nil || now == nil || after.field.IsExtension() {
		return false
	}
	if strings.HasPrefix(name, "min_") || name == "gt" || name == "gte" {
		return now.Cmp(old) < 0
	}
	return (strings.HasPrefix(name, "max_") || name == "lt" || name == "lte") && now.Cmp(old) > 0
}

func subset(part, whole protoreflect.List) bool {
	values := items(whole)
	return !slices.ContainsFunc(items(part), func(v protoreflect.Value) bool {
		return !slices.ContainsFunc(values, v.Equal)
	})
}

func items(list protoreflect.List) []protoreflect.Value {
	values := make([]protoreflect.Value, list.Len())
	for i := range values {
		values[i] = list.Get(i)
	}
	return values
}
