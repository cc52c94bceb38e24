package schema

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// scan applies the caps on size and shape in one pass, before anything is
// built from the text.
func scan(text []byte, caps Caps) *Violation {
	if len(text) > caps.Bytes {
		return violation("max_bytes", "", "the message is over the limit of %d bytes", caps.Bytes)
	}
	for _, mark := range []string{"\ufeff", "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(text, []byte(mark)) {
			return violation("syntax", "", "the message starts with a byte order mark: send UTF-8 without one")
		}
	}
	shape := Measure(text)
	switch {
	case shape.Depth > caps.Depth:
		return violation("max_depth", "", "the message is nested %d deep, and the limit is %d", shape.Depth, caps.Depth)
	case shape.Fields > caps.Fields:
		return violation("max_fields", "", "the message has %d fields and items, and the limit is %d", shape.Fields,
			caps.Fields)
	case !utf8.Valid(text):
		return violation("syntax", "", "the message is not UTF-8")
	case len(bytes.Trim(text[shape.end:], " \t\r\n")) > 0:
		return violation("trailing_data", "", "there is more after the message, at byte %d: send one JSON object",
			shape.end)
	case !json.Valid(text):
		return violation("syntax", "", "the message is not JSON: %v", json.Unmarshal(text, new(json.RawMessage)))
	}
	return nil
}

// A Shape is what the caps count in a JSON text.
type Shape struct {
	Depth, Fields int
	end           int // where the first object or array closes, else the length
}

// Measure finds the shape of the first value in text, which need not be valid.
func Measure(text []byte) Shape {
	shape := Shape{end: len(text)}
	depth := 0
	justOpened := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == ' ' || c == '\t' || c == '\r' || c == '\n' {
			continue
		}
		closes := c == '}' || c == ']'
		if c == ',' || justOpened && !closes {
			shape.Fields++
		}
		justOpened = c == '{' || c == '['
		switch {
		case c == '"':
			i = endOfString(text, i)
		case justOpened:
			depth++
			shape.Depth = max(shape.Depth, depth)
		case closes:
			if depth--; depth == 0 {
				shape.end = i + 1
				return shape
			}
		}
	}
	return shape
}

func endOfString(text []byte, start int) int {
	i := start + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}
