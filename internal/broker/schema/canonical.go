package schema

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A Form chooses among the ways to write a protobuf message as JSON.
type Form struct {
	ZeroValues bool // write a field without presence even at its zero value
	JSONNames  bool // write userName for user_name
}

func (f Form) name(field protoreflect.FieldDescriptor) string {
	if f.JSONNames {
		return field.JSONName()
	}
	return field.TextName()
}

// appendMessage writes the canonical form: proto3 JSON with the
// fields in the schema's order, sorted map keys, no spaces and the
// shortest escapes. (protojson varies its output on purpose.) It refuses
// values that could carry more than the schema shows.
func (f Form) appendMessage(out []byte, message protoreflect.Message) ([]byte, *Violation) {
	out = append(out, '{')
	start := len(out)
	for field := range fieldsOf(message.Descriptor()) {
		unset := !message.Has(field) || !field.HasPresence() && isFloatZero(message.Get(field))
		if unset && (field.HasPresence() || !f.ZeroValues) {
			continue
		}
		if len(out) > start {
			out = append(out, ',')
		}
		var v *Violation
		if out, v = appendString(out, f.name(field)); v == nil {
			out, v = f.appendField(append(out, ':'), field, message.Get(field))
		}
		if v != nil {
			v.Field = strings.TrimSuffix(field.TextName()+"."+v.Field, ".")
			return nil, v
		}
	}
	return append(out, '}'), nil
}

// isFloatZero finds -0, which protobuf counts as set.
func isFloatZero(value protoreflect.Value) bool {
	switch number := value.Interface().(type) {
	case float32:
		return number == 0
	case float64:
		return number == 0
	}
	return false
}

func (f Form) appendField(
	out []byte, field protoreflect.FieldDescriptor, value protoreflect.Value,
) ([]byte, *Violation) {
	switch {
	case field.IsList():
		return f.appendList(out, field, value.List())
	case field.IsMap():
		return f.appendMap(out, field, value.Map())
	default:
		return f.appendValue(out, field, value)
	}
}

func (f Form) appendList(
	out []byte, field protoreflect.FieldDescriptor, list protoreflect.List,
) (_ []byte, v *Violation) {
	out = append(out, '[')
	for i := range list.Len() {
		if i > 0 {
			out = append(out, ',')
		}
		if out, v = f.appendValue(out, field, list.Get(i)); v != nil {
			return nil, v
		}
	}
	return append(out, ']'), nil
}

func (f Form) appendMap(
	out []byte, field protoreflect.FieldDescriptor, entries protoreflect.Map,
) (_ []byte, v *Violation) {
	keys := make([]protoreflect.MapKey, 0, entries.Len())
	for key := range entries.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int { return strings.Compare(a.String(), b.String()) })
	out = append(out, '{')
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		if out, v = appendString(out, key.String()); v != nil {
			return nil, v
		}
		if out, v = f.appendValue(append(out, ':'), field.MapValue(), entries.Get(key)); v != nil {
			return nil, v
		}
	}
	return append(out, '}'), nil
}

func (f Form) appendValue(
	out []byte, field protoreflect.FieldDescriptor, value protoreflect.Value,
) ([]byte, *Violation) {
	switch v := value.Interface().(type) {
	case bool:
		return strconv.AppendBool(out, v), nil
	case int32, int64:
		n := value.Int()
		return appendInteger(out, strconv.FormatInt(n, 10), -maxExactInteger <= n && n <= maxExactInteger), nil
	case uint32, uint64:
		n := value.Uint()
		return appendInteger(out, strconv.FormatUint(n, 10), n <= maxExactInteger), nil
	case float32:
		return appendFloat(out, float64(v), 32)
	case float64:
		return appendFloat(out, v, 64)
	case string:
		return appendString(out, v)
	case []byte:
		return append(base64.StdEncoding.AppendEncode(append(out, '"'), v), '"'), nil
	case protoreflect.EnumNumber:
		return appendEnum(out, field.Enum(), v)
	}
	if wellKnown(field.Message()) {
		return f.appendWellKnown(out, value.Message())
	}
	return f.appendMessage(out, value.Message())
}

// appendInteger quotes the integers that some JSON readers would round.
func appendInteger(out []byte, digits string, exact bool) []byte {
	if exact {
		return append(out, digits...)
	}
	return strconv.AppendQuote(out, digits)
}

func appendFloat(out []byte, number float64, bits int) ([]byte, *Violation) {
	switch size := math.Abs(number); {
	case math.IsNaN(number) || math.IsInf(number, 0):
		return nil, violation("not_finite", "", "must be a finite number")
	case size == 0:
		return append(out, '0'), nil
	case size < 1e-6 || size >= 1e21:
		return strconv.AppendFloat(out, number, 'e', -1, bits), nil
	default:
		return strconv.AppendFloat(out, number, 'f', -1, bits), nil
	}
}

func appendEnum(out []byte, enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) ([]byte, *Violation) {
	named := enum.Values().ByNumber(number)
	if named == nil {
		return nil, violation("enum.defined_only", "", "%d is not a value of %s", number, enum.FullName())
	}
	if enum.FullName() == "google.protobuf.NullValue" {
		return append(out, "null"...), nil
	}
	return strconv.AppendQuote(out, string(named.Name())), nil
}

func (f Form) appendWellKnown(out []byte, message protoreflect.Message) ([]byte, *Violation) {
	descriptor := message.Descriptor()
	only := wrapped(descriptor)
	switch descriptor.Name() {
	case "Struct", "ListValue":
		only = descriptor.Fields().Get(0)
	case "Value":
		only = message.WhichOneof(descriptor.Oneofs().Get(0))
	}
	if only != nil {
		return f.appendField(out, only, message.Get(only))
	}
	text, err := protojson.Marshal(message.Interface())
	if err != nil {
		return nil, violation("type", "", "%v", err)
	}
	compact := bytes.NewBuffer(out)
	if err := json.Compact(compact, text); err != nil {
		return nil, violation("type", "", "%v", err)
	}
	return compact.Bytes(), nil
}
