// Package schema decides whether a JSON text is a valid message of a protobuf
// type, and rebuilds it in a canonical form that keeps nothing but its value.
//
// A message passes four stages, each of which bounds the work of the next: a
// scan that counts bytes, depth and fields and allocates nothing; a strict
// parse; the schema's CEL rules under a cost limit; and protovalidate.
package schema

import (
	"errors"
	"fmt"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A Schema checks messages of one type. It is safe for concurrent use.
type Schema struct {
	message   protoreflect.MessageDescriptor
	types     *dynamicpb.Types
	validator protovalidate.Validator
	meter     *meter
	caps      Caps
	digest    string
}

// Name returns the full name of the message type.
func (s *Schema) Name() string { return string(s.message.FullName()) }

// Digest identifies the compiled schema. Comments and layout do not change it.
func (s *Schema) Digest() string { return s.digest }

// A Violation is why a message is refused. Rule and Field come from the schema
// alone and may be logged. Detail may quote the message, so it is only for
// the message's sender.
type Violation struct {
	Rule, Field, Detail string
}

func (v *Violation) Error() string {
	if v.Field == "" {
		return v.Detail
	}
	return v.Field + ": " + v.Detail
}

func violation(rule, field, format string, args ...any) *Violation {
	detail := fmt.Sprintf(format, args...)
	if len(detail) > maxDetailBytes {
		detail = strings.ToValidUTF8(detail[:maxDetailBytes], "") + "…"
	}
	return &Violation{Rule: rule, Field: field, Detail: detail}
}

// Canonical checks a message and returns its canonical form.
func (s *Schema) Canonical(text []byte) ([]byte, *Violation) {
	if v := scan(text, s.caps); v != nil {
		return nil, v
	}
	message := dynamicpb.NewMessage(s.message)
	if err := protojson.Unmarshal(text, message); err != nil {
		return nil, parseViolation(err)
	}
	canonical, v := appendMessage(make([]byte, 0, len(text)), message)
	if v != nil {
		return nil, v
	}
	if len(canonical) > s.caps.Bytes {
		return nil, violation("max_bytes", "", "the message is %d bytes in canonical form, and the limit is %d", len(canonical), s.caps.Bytes)
	}
	if !s.meter.withinCostLimit(message) {
		return nil, violation("max_cost", "", "checking the message would cost more than %d: send fewer or shorter values", s.caps.Cost)
	}
	if err := s.validator.Validate(message, protovalidate.WithFailFast()); err != nil {
		return nil, ruleViolation(err)
	}
	return canonical, nil
}

// parseViolation names the rule behind an error of protojson, which has no
// error types. Its wording decides only the name, never the refusal.
func parseViolation(err error) *Violation {
	_, cause, found := strings.Cut(err.Error(), "): ")
	if !found {
		cause = err.Error()
	}
	switch {
	case strings.HasPrefix(cause, "unknown field"):
		return violation("unknown_field", "", "%s: keys must be spelled as in the schema", cause)
	case strings.HasPrefix(cause, "duplicate"):
		return violation("duplicate_field", "", "%s: give each key once", cause)
	default:
		return violation("type", "", "%s", cause)
	}
}

func ruleViolation(err error) *Violation {
	invalid, ok := errors.AsType[*protovalidate.ValidationError](err)
	if !ok || len(invalid.Violations) == 0 {
		return violation("rule_error", "", "a rule could not be evaluated: %v", err)
	}
	first := invalid.Violations[0].Proto
	var path []string // without subscripts, since a map's keys are the sender's text
	for _, element := range first.GetField().GetElements() {
		path = append(path, element.GetFieldName())
	}
	rule := first.GetRuleId()
	if rule == "" {
		rule = "cel"
	}
	return violation(rule, strings.Join(path, "."), "%s", first.GetMessage())
}
