package schema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// unlistedKey finds a key in a valid value that its object's schemas do not
// list. Pydantic leaves out additionalProperties, and by the standard any text
// could then ride along under a key of the sender's choice.
//
// The value meets the schemas of both lists. Those in pending may refer to more.
func unlistedKey(value any, applied, pending []*jsonschema.Schema) *Violation {
	members, isObject := value.(object)
	array, isArray := value.([]any)
	if !isObject && !isArray {
		return nil
	}
	if len(pending) > 0 {
		return unlistedKeyUnder(value, pending[0], applied, pending[1:])
	}
	for i, item := range array {
		var inner []*jsonschema.Schema
		for _, s := range applied {
			inner = append(inner, itemSchema(s, i))
		}
		if v := unlistedKey(item, nil, inner); v != nil {
			return v
		}
	}
	closed := slices.ContainsFunc(applied, func(s *jsonschema.Schema) bool { return s.Properties != nil })
	for _, key := range slices.Sorted(maps.Keys(members)) {
		var inner []*jsonschema.Schema
		for _, s := range applied {
			inner = append(inner, memberSchemas(s, key)...)
		}
		if closed && len(inner) == 0 {
			return violation("unknown_field", "", "unknown field %q: keys must be spelled as in the schema", key)
		}
		if v := unlistedKey(members[key], nil, inner); v != nil {
			return v
		}
	}
	return nil
}

// unlistedKeyUnder applies s and what it refers to. One branch of a union must
// account for the whole value.
func unlistedKeyUnder(value any, s *jsonschema.Schema, applied, pending []*jsonschema.Schema) (v *Violation) {
	if s == nil || slices.Contains(applied, s) {
		return unlistedKey(value, applied, pending)
	}
	conditional := s.Else
	if s.If != nil && s.If.Validate(value) == nil {
		conditional = s.Then
	}
	applied = append(slices.Clip(applied), s)
	pending = slices.Concat(pending, s.AllOf, []*jsonschema.Schema{s.Ref, conditional})
	branches := branchesOf(s)
	if len(branches) == 0 {
		return unlistedKey(value, applied, pending)
	}
	for _, branch := range branches {
		if branch.Validate(value) == nil {
			if v = unlistedKeyUnder(value, branch, applied, pending); v == nil {
				break
			}
		}
	}
	return v
}

func branchesOf(s *jsonschema.Schema) []*jsonschema.Schema { return slices.Concat(s.AnyOf, s.OneOf) }

// memberSchemas returns what s says of a key's value. A nil among them allows anything.
func memberSchemas(s *jsonschema.Schema, key string) (schemas []*jsonschema.Schema) {
	if listed := s.Properties[key]; listed != nil {
		schemas = append(schemas, listed)
	}
	for pattern, matching := range s.PatternProperties {
		if pattern.MatchString(key) {
			schemas = append(schemas, matching)
		}
	}
	if len(schemas) == 0 && s.AdditionalProperties != nil {
		other, _ := s.AdditionalProperties.(*jsonschema.Schema)
		return []*jsonschema.Schema{other}
	}
	return schemas
}

// itemSchemas returns the schemas of an array's first items and of the rest, in any draft's words.
func itemSchemas(s *jsonschema.Schema) (first []*jsonschema.Schema, rest *jsonschema.Schema) {
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		return nil, items
	case []*jsonschema.Schema:
		rest, _ = s.AdditionalItems.(*jsonschema.Schema)
		return items, rest
	}
	return s.PrefixItems, s.Items2020
}

func itemSchema(s *jsonschema.Schema, index int) *jsonschema.Schema {
	first, rest := itemSchemas(s)
	if index < len(first) {
		return first[index]
	}
	return rest
}
