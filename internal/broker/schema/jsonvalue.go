package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A valueReader parses valid JSON into maps, slices, strings, booleans and
// canonical [json.Number]s. It refuses what two JSON readers may read differently.
type valueReader struct {
	text    []byte
	decoder *json.Decoder
}

func parseValue(text []byte) (any, *Violation) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return valueReader{text, decoder}.value()
}

func (r valueReader) value() (any, *Violation) {
	start := r.decoder.InputOffset()
	token, err := r.decoder.Token()
	if err != nil {
		return nil, violation("syntax", "", "the message is not JSON: %v", err)
	}
	switch token := token.(type) {
	case json.Delim:
		defer func() { _, _ = r.decoder.Token() }() // the closing bracket, which valid JSON has
		if token == '[' {
			return r.array()
		}
		return r.object()
	case json.Number:
		return canonicalNumber(token)
	case string:
		// The decoder turns half a surrogate pair into U+FFFD, and does not say so.
		if replaced := strings.Count(token, "\ufffd"); replaced > 0 {
			sent := strings.ReplaceAll(strings.ToLower(string(r.text[start:r.decoder.InputOffset()])), `\\`, " ")
			if replaced > strings.Count(sent, "\ufffd")+strings.Count(sent, `\ufffd`) {
				return nil, violation("syntax", "", "a string holds half a surrogate pair: send whole characters")
			}
		}
	}
	return token, nil
}

func (r valueReader) array() (any, *Violation) {
	array := []any{}
	for r.decoder.More() {
		item, v := r.value()
		if v != nil {
			return nil, v
		}
		array = append(array, item)
	}
	return array, nil
}

func (r valueReader) object() (any, *Violation) {
	members := object{}
	for r.decoder.More() {
		token, v := r.value()
		if v != nil {
			return nil, v
		}
		key, _ := token.(string)
		if _, repeated := members[key]; repeated {
			return nil, violation("duplicate_field", "", "duplicate key %q: give each key once", key)
		}
		if members[key], v = r.value(); v != nil {
			return nil, v
		}
	}
	return members, nil
}

// canonicalNumber gives each number one spelling, and never rounds it.
func canonicalNumber(sent json.Number) (any, *Violation) {
	tooLong := func() (any, *Violation) {
		return nil, violation("type", "", "a number is out of range or over %d characters: send it as a string",
			maxNumberBytes)
	}
	_, exponent, _ := strings.Cut(strings.ToLower(sent.String()), "e")
	rounded, err := sent.Float64()
	if err != nil || len(sent) > maxNumberBytes || len(strings.TrimLeft(exponent, "+-0")) > 3 {
		return tooLong()
	}
	exact, _ := new(big.Rat).SetString(sent.String()) // it is a JSON number
	decimals, _ := exact.FloatPrec()
	if plain := exact.FloatString(decimals); len(plain) <= maxNumberBytes {
		return json.Number(plain), nil
	}
	short := strconv.FormatFloat(rounded, 'e', -1, 64)
	if same, _ := new(big.Rat).SetString(short); same.Cmp(exact) != 0 {
		return tooLong()
	}
	return json.Number(short), nil
}

// appendJSON writes a parsed value with sorted keys and no spaces.
func appendJSON(out []byte, value any) (_ []byte, v *Violation) {
	switch value := value.(type) {
	case object:
		out = append(out, '{')
		for i, key := range slices.Sorted(maps.Keys(value)) {
			if i > 0 {
				out = append(out, ',')
			}
			if out, v = appendString(out, key); v != nil {
				return nil, v
			}
			if out, v = appendJSON(append(out, ':'), value[key]); v != nil {
				return nil, v
			}
		}
		return append(out, '}'), nil
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			if out, v = appendJSON(out, item); v != nil {
				return nil, v
			}
		}
		return append(out, ']'), nil
	case string:
		return appendString(out, value)
	case json.Number:
		return append(out, value...), nil
	case bool:
		return strconv.AppendBool(out, value), nil
	}
	return append(out, "null"...), nil
}
