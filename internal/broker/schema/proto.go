package schema

import (
	"errors"
	"strings"

	"buf.build/go/protovalidate"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A Proto is a [Schema] for a protobuf type with protovalidate rules.
type Proto struct {
	form      Form
	message   protoreflect.MessageDescriptor
	types     *dynamicpb.Types
	validator protovalidate.Validator
	meter     *meter
	caps      Caps
	digest    string
}

// Name returns the full name of the message type.
func (s *Proto) Name() string { return string(s.message.FullName()) }

// Digest identifies the compiled schema. Comments and layout do not change it.
func (s *Proto) Digest() string { return s.digest }

// Canonical checks a message and returns its canonical form.
func (s *Proto) Canonical(text []byte) ([]byte, *Violation) {
	if v := scan(text, s.caps); v != nil {
		return nil, v
	}
	message := dynamicpb.NewMessage(s.message)
	if err := protojson.Unmarshal(text, message); err != nil {
		return nil, parseViolation(err)
	}
	canonical, v := s.form.appendMessage(make([]byte, 0, len(text)), message)
	if v != nil {
		return nil, v
	}
	if v := s.caps.checkCanonical(canonical); v != nil {
		return nil, v
	}
	if !s.meter.withinCostLimit(message) {
		return nil, s.caps.tooCostly()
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
