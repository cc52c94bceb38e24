package schema

import (
	"math"
	"slices"

	"buf.build/gen/go/bufbuild/protovalidate/protocolbuffers/go/buf/validate"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Capacity is an upper bound on what a sender can say in one valid message:
// the base-2 logarithm of the number of different canonical forms. CEL rules
// are not counted, so the truth may be lower.
type Capacity struct {
	Message string          `json:"message"`
	Bits    float64         `json:"bits"`
	Fields  []FieldCapacity `json:"fields"`
}

// FieldCapacity is one field's part of a [Capacity].
type FieldCapacity struct {
	Field     string  `json:"field"`
	Type      string  `json:"type"`
	Bits      float64 `json:"bits"`
	Unbounded bool    `json:"unbounded"` // only the cap on bytes limits it
}

// Capacity says how many bits a message can carry, and in which fields.
func (s *Proto) Capacity() Capacity {
	c := newCounter(s, false)
	ceiling := 8 * float64(s.caps.Bytes)
	capacity := Capacity{
		Message: s.Name(), Bits: roundUp(min(c.message(s.message), ceiling)), Fields: []FieldCapacity{},
	}
	var list func(c *counter, prefix string, message protoreflect.MessageDescriptor)
	list = func(c *counter, prefix string, message protoreflect.MessageDescriptor) {
		for field := range fieldsOf(message) {
			name, bits := prefix+field.TextName(), c.field(field)
			capacity.Fields = append(capacity.Fields, FieldCapacity{
				name, typeName(field), roundUp(min(bits, ceiling)), bits >= ceiling,
			})
			// A type's fields are listed where it first appears, so that the list stays short.
			if c, inner := c.inside(field), element(field).Message(); inner != nil && !wellKnown(inner) &&
				!slices.Contains(c.listed, inner) {
				c.listed = append(c.listed, inner)
				list(c, name+".", inner)
			}
		}
	}
	c.listed = append(c.listed, s.message)
	list(c, "", s.message)
	return capacity
}

// HasFreeText implements [Schema].
func (s *Proto) HasFreeText() bool { return newCounter(s, true).message(s.message) > maxTextBits }

func roundUp(bits float64) float64 { return math.Abs(math.Ceil(bits*10-1e-9) / 10) }

func typeName(field protoreflect.FieldDescriptor) string {
	if field.IsMap() {
		return "map<" + typeName(field.MapKey()) + ", " + typeName(field.MapValue()) + ">"
	}
	name := field.Kind().String()
	switch {
	case field.Message() != nil:
		name = string(field.Message().FullName())
	case field.Enum() != nil:
		name = string(field.Enum().FullName())
	}
	if field.IsList() {
		return "repeated " + name
	}
	return name
}

// A counter works in bits, so sums of bits are products of counts.
type counter struct {
	textOnly bool // count only what can spell words
	rulesOf  func(protoreflect.FieldDescriptor) *validate.FieldRules
	ruleless *counter // counts what lies inside an [unchecked] field
	known    map[protoreflect.MessageDescriptor]float64
	listed   []protoreflect.MessageDescriptor
}

func newCounter(s *Proto, textOnly bool) *counter {
	none := func(protoreflect.FieldDescriptor) *validate.FieldRules { return nil }
	ruleless := &counter{textOnly: textOnly, rulesOf: none, known: map[protoreflect.MessageDescriptor]float64{}}
	ruleless.ruleless = ruleless
	known := map[protoreflect.MessageDescriptor]float64{}
	return &counter{textOnly: textOnly, rulesOf: s.rulesOf, ruleless: ruleless, known: known}
}

// inside returns the counter for a field's values.
func (c *counter) inside(field protoreflect.FieldDescriptor) *counter {
	if unchecked(field) {
		return c.ruleless
	}
	return c
}

func unbounded() float64 { return math.Inf(1) }

// either returns the bits in a choice between two sets of values.
func either(a, b float64) float64 {
	high, low := max(a, b), min(a, b)
	if math.IsInf(high, 0) {
		return high
	}
	return high + math.Log2(1+math.Exp2(low-high))
}

// sequences returns the bits in a sequence of from least to most items.
func sequences(item, least, most float64) float64 {
	switch {
	case most == 0:
		return 0
	case item == 0:
		return math.Log2(max(most-least+1, 1))
	case math.IsInf(item, 0) || math.IsInf(most, 0):
		return unbounded()
	}
	// A geometric series, from the longest sequence down.
	ratio := math.Exp2(-item)
	return item*most + math.Log2((1-math.Pow(ratio, max(most-least+1, 1)))/(1-ratio))
}

func (c *counter) message(message protoreflect.MessageDescriptor) float64 {
	if bits, ok := c.known[message]; ok {
		return bits
	}
	c.known[message] = unbounded() // the answer for a type that holds itself
	total := 0.0
	oneofs := map[protoreflect.OneofDescriptor]float64{}
	for field := range fieldsOf(message) {
		if oneof := field.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
			oneofs[oneof] = either(oneofs[oneof], c.inside(field).value(field, c.rulesOf(field)))
		} else {
			total += c.field(field)
		}
	}
	for _, bits := range oneofs {
		total += bits
	}
	c.known[message] = total
	return total
}

func (c *counter) field(field protoreflect.FieldDescriptor) float64 {
	rules := c.rulesOf(field)
	c = c.inside(field)
	switch {
	case field.IsList():
		return sequences(c.value(field, rules.GetRepeated().GetItems()), 0, limit(rules, "max_items"))
	case field.IsMap():
		pair := c.value(field.MapKey(), rules.GetMap().GetKeys()) + c.value(field.MapValue(),
			rules.GetMap().GetValues())
		return sequences(pair, 0, limit(rules, "max_pairs"))
	case field.HasPresence() && !rules.GetRequired():
		return either(c.value(field, rules), 0)
	default:
		return c.value(field, rules)
	}
}

// limit returns the lowest of the named rules on length.
func limit(rules *validate.FieldRules, names ...protoreflect.Name) float64 {
	lowest := unbounded()
	for _, name := range names {
		if value, ok := ruleValue(rules, name); ok {
			lowest = min(lowest, float64(value.Uint()))
		}
	}
	return lowest
}

func (c *counter) value(field protoreflect.FieldDescriptor, rules *validate.FieldRules) float64 {
	rules = inForce(rules)
	bits := c.checkedValue(field, rules)
	if rules.GetIgnore() == validate.Ignore_IGNORE_IF_ZERO_VALUE {
		return either(bits, 0)
	}
	return bits
}

func (c *counter) checkedValue(field protoreflect.FieldDescriptor, rules *validate.FieldRules) float64 {
	_, constant := ruleValue(rules, "const")
	kind := field.Kind()
	holdsText := kind == protoreflect.StringKind || kind == protoreflect.BytesKind || field.Message() != nil
	if constant || c.textOnly && !holdsText {
		return 0
	}
	if choices, ok := ruleValue(rules, "in"); ok && rules.GetFieldMask() == nil {
		return math.Log2(float64(choices.List().Len()))
	}
	switch kind {
	case protoreflect.BoolKind:
		return 1
	case protoreflect.EnumKind:
		return math.Log2(float64(field.Enum().Values().Len()))
	case protoreflect.FloatKind:
		return 32
	case protoreflect.DoubleKind:
		return 64
	case protoreflect.BytesKind:
		return sequences(8, 0, limit(rules, "len", "max_len"))
	case protoreflect.StringKind:
		if text := rules.GetString(); c.textOnly {
			return textBits(stringBits(rules), text.GetPattern(), text.GetUuid() || text.GetTuuid())
		}
		return stringBits(rules)
	case protoreflect.MessageKind, protoreflect.GroupKind:
		if inner := wrapped(field.Message()); inner != nil {
			return c.checkedValue(inner, rules)
		}
		return c.message(field.Message())
	default:
		return integerRange(field.Kind(), rules).bits()
	}
}

// stringBits takes the tightest of the bounds that a string's rules give.
func stringBits(rules *validate.FieldRules) float64 {
	const uuidBits = 128
	length := limit(rules, "len", "max_len", "len_bytes", "max_bytes")
	bits := min(sequences(anyCharacterBits(), 0, length), sequences(8, 0, limit(rules, "len_bytes", "max_bytes")))
	text := rules.GetString()
	if text.GetUuid() || text.GetTuuid() {
		bits = min(bits, uuidBits+32) // each of 32 digits may be in either case
	}
	if text.HasPattern() {
		bits = min(bits, patternBits(text.GetPattern(), length))
	}
	if typed := typeRules(rules); typed != nil {
		for rule, value := range typed.Range {
			if rule.ParentFile().Path() == rulesPath && (rule.IsList() || value.Bool()) {
				bits = min(bits, sequences(math.Log2(shippedAlphabet), 0, length))
			}
		}
	}
	return bits
}

// shippedAlphabet is the most characters that a rule of rules.proto allows.
const shippedAlphabet = 74
