package schema

import (
	"cmp"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// numberBits bounds a canonical number, each of whose characters is one of fewer than 16.
const numberBits = 4 * maxNumberBytes

// idFormats have the bits in the formats that hold only digits, and so few of them.
var idFormats = map[string]float64{"uuid": 128 + 32, "date": 22, "ipv4": 32}

// Capacity implements [Schema].
func (s *JSON) Capacity() Capacity {
	c := jsonCounter{known: map[jsonPlace]float64{}}
	ceiling := 8 * float64(s.caps.Bytes)
	capacity := Capacity{Message: s.name, Bits: roundUp(min(c.bits(s.root, false), ceiling)), Fields: []FieldCapacity{}}
	listed := map[*jsonschema.Schema]bool{}
	var list func(prefix string, at *jsonschema.Schema)
	list = func(prefix string, at *jsonschema.Schema) {
		if at == nil || listed[at] {
			return
		}
		listed[at] = true
		for _, name := range slices.Sorted(maps.Keys(at.Properties)) {
			property := at.Properties[name]
			bits, kind := c.member(at, name, false), "-"
			if types := cmp.Or(property.Ref, property).Types; types != nil {
				kind = strings.Join(types.ToStrings(), " or ")
			}
			capacity.Fields = append(capacity.Fields,
				FieldCapacity{prefix + name, kind, roundUp(min(bits, ceiling)), bits >= ceiling})
			list(prefix+name+".", property)
		}
		first, rest := itemSchemas(at)
		for _, inner := range slices.Concat(at.AllOf, branchesOf(at), first, []*jsonschema.Schema{rest, at.Ref}) {
			list(prefix, inner)
		}
	}
	list("", s.root)
	return capacity
}

// HasFreeText implements [Schema].
func (s *JSON) HasFreeText() bool {
	return jsonCounter{textOnly: true, known: map[jsonPlace]float64{}}.bits(s.root, false) > maxTextBits
}

// A jsonCounter is a [counter] for a JSON Schema.
type jsonCounter struct {
	textOnly bool
	known    map[jsonPlace]float64
}

// A jsonPlace is a subschema. It is shared if others apply to the same value, and may list more keys.
type jsonPlace struct {
	schema *jsonschema.Schema
	shared bool
}

// bits takes the tightest bound among the parts of s, all of which a value must meet.
func (c jsonCounter) bits(s *jsonschema.Schema, shared bool) float64 {
	switch {
	case s == nil || s.Bool != nil && *s.Bool:
		return unbounded()
	case s.Bool != nil || s.Const != nil:
		return 0
	case s.Enum != nil:
		return math.Log2(float64(max(len(s.Enum.Values), 1)))
	}
	place := jsonPlace{s, shared}
	if bits, ok := c.known[place]; ok {
		return bits
	}
	c.known[place] = unbounded() // the answer for a schema that holds itself

	parts := len(s.AllOf)
	first, rest := itemSchemas(s)
	own := s.Properties != nil || s.PatternProperties != nil || s.AdditionalProperties != nil ||
		first != nil || rest != nil
	for _, present := range []bool{own, s.Ref != nil, s.If != nil, len(s.AnyOf) > 0, len(s.OneOf) > 0} {
		if present {
			parts++
		}
	}
	shared = shared || parts > 1

	bits := min(c.typed(s, shared), c.bits(s.Ref, shared))
	for _, part := range s.AllOf {
		bits = min(bits, c.bits(part, shared))
	}
	if branches := branchesOf(s); len(branches) > 0 {
		union := math.Inf(-1)
		for _, branch := range branches {
			union = either(union, c.bits(branch, shared))
		}
		bits = min(bits, union)
	}
	c.known[place] = bits
	return bits
}

func (c jsonCounter) typed(s *jsonschema.Schema, shared bool) float64 {
	if s.Types == nil || s.Types.IsEmpty() {
		return unbounded()
	}
	total := math.Inf(-1)
	for _, kind := range s.Types.ToStrings() {
		bits := 0.0
		switch {
		case kind == "object":
			bits = c.object(s, shared)
		case kind == "array":
			bits = c.array(s, shared)
		case kind == "string":
			bits = c.string(s)
		case kind == "null" || c.textOnly:
		case kind == "boolean":
			bits = 1
		case kind == "integer":
			bits = integerBits(s)
		default:
			bits = numberBits
		}
		total = either(total, bits)
	}
	return total
}

func (c jsonCounter) object(s *jsonschema.Schema, shared bool) float64 {
	closed := s.AdditionalProperties == false || s.AdditionalProperties == nil && s.Properties != nil && !shared
	if !closed || len(s.PatternProperties) > 0 {
		return unbounded()
	}
	total := 0.0
	for name := range s.Properties {
		total += c.member(s, name, shared)
	}
	return total
}

func (c jsonCounter) member(s *jsonschema.Schema, name string, shared bool) float64 {
	bits := c.bits(s.Properties[name], shared)
	if slices.Contains(s.Required, name) {
		return bits
	}
	return either(bits, 0)
}

func (c jsonCounter) array(s *jsonschema.Schema, shared bool) float64 {
	first, rest := itemSchemas(s)
	total := 0.0
	for _, item := range first {
		total += either(c.bits(item, shared), 0)
	}
	if s.AdditionalItems == false || rest != nil && rest.Bool != nil && !*rest.Bool {
		return total
	}
	return total + sequences(c.bits(rest, shared), 0, max(atMost(s.MaxItems)-float64(len(first)), 0))
}

func (c jsonCounter) string(s *jsonschema.Schema) float64 {
	length, pattern := atMost(s.MaxLength), ""
	if s.Pattern != nil {
		pattern = s.Pattern.String()
	}
	bits, isID := min(sequences(anyCharacterBits(), 0, length), patternBits(pattern, length)), false
	if s.Format != nil {
		if idBits, ok := idFormats[s.Format.Name]; ok {
			bits = min(bits, idBits)
		}
		// A time has only digits too, but any number of them after its seconds.
		isID = idFormats[s.Format.Name] > 0 || s.Format.Name == "date-time" || s.Format.Name == "time"
	}
	if c.textOnly {
		return textBits(bits, pattern, isID)
	}
	return bits
}

func atMost(limit *int) float64 {
	if limit == nil {
		return unbounded()
	}
	return float64(*limit)
}

func integerBits(s *jsonschema.Schema) float64 {
	low, high := cmp.Or(s.ExclusiveMinimum, s.Minimum), cmp.Or(s.ExclusiveMaximum, s.Maximum)
	if low == nil || high == nil {
		return numberBits
	}
	width, _ := new(big.Rat).Sub(high, low).Float64()
	count := math.Floor(width) + 1
	for _, excluded := range []*big.Rat{s.ExclusiveMinimum, s.ExclusiveMaximum} {
		if excluded != nil && excluded.IsInt() {
			count--
		}
	}
	return min(math.Log2(max(count, 1)), numberBits)
}
