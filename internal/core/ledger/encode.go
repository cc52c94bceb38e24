package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// The encoding is the part of JSON on which all common writers agree once they
// are asked for compact output: members in order, integers only, and strings
// that need no JSON escape. A receipt therefore comes through encoding/json,
// jq -c and Python's json module with every byte in place.

const upperHex = "0123456789ABCDEF"

// plain reports whether c stands for itself in a string. JSON writers disagree
// about how to write the other bytes, so those are percent-encoded.
func plain(c byte) bool {
	switch c {
	case '"', '\\', '<', '>', '&', '%':
		return false
	}
	return ' ' <= c && c <= '~'
}

func appendEscaped(out []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; plain(c) {
			out = append(out, c)
		} else {
			out = append(out, '%', upperHex[c>>4], upperHex[c&0xf])
		}
	}
	return out
}

func escape(s string) string { return string(appendEscaped(nil, s)) }

// unescape undoes escape, for a string that the scanner has accepted.
func unescape(s []byte) string {
	text, _ := url.PathUnescape(string(s)) // the scanner checked each escape
	return text
}

func appendString(out []byte, s string) []byte {
	out = append(out, '"')
	out = appendEscaped(out, s)
	return append(out, '"')
}

// appendNumber writes a JSON number. One that some reader would round or spell
// another way becomes a string.
func appendNumber(out []byte, number string) []byte {
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || n > maxInteger || n < -maxInteger {
		return appendString(out, number)
	}
	return strconv.AppendInt(out, n, 10)
}

var errTooDeep = fmt.Errorf("it is nested more than %d deep", maxDepth)

// appendValue writes v, which depth objects and arrays enclose.
func appendValue(out []byte, v any, depth int) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...), nil
	case bool:
		return strconv.AppendBool(out, v), nil
	case string:
		return appendString(out, v), nil
	case int:
		return appendNumber(out, strconv.Itoa(v)), nil
	case int64:
		return appendNumber(out, strconv.FormatInt(v, 10)), nil
	case json.Number:
		return appendNumber(out, v.String()), nil
	case []string:
		return appendArray(out, v, depth)
	case []any:
		return appendArray(out, v, depth)
	case map[string]string:
		return appendObject(out, v, depth)
	case map[string]any:
		return appendObject(out, v, depth)
	}
	doc, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	generic, err := decodeGeneric(doc)
	if err != nil {
		return nil, err
	}
	return appendValue(out, generic, depth)
}

func appendArray[T any](out []byte, items []T, depth int) (_ []byte, err error) {
	if depth == maxDepth {
		return nil, errTooDeep
	}
	out = append(out, '[')
	for i, item := range items {
		if i > 0 {
			out = append(out, ',')
		}
		if out, err = appendValue(out, item, depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, ']'), nil
}

func appendObject[T any](out []byte, members map[string]T, depth int) (_ []byte, err error) {
	if depth == maxDepth {
		return nil, errTooDeep
	}
	names := slices.SortedFunc(maps.Keys(members), func(a, b string) int {
		return strings.Compare(escape(a), escape(b))
	})
	out = append(out, '{')
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(appendString(out, name), ':')
		if out, err = appendValue(out, members[name], depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// decodeGeneric reads the first value of any JSON, keeping numbers as written.
func decodeGeneric(doc []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(doc))
	decoder.UseNumber()
	var v any
	err := decoder.Decode(&v)
	return v, err
}

// unescapeValue turns what decodeGeneric made of a receipt's member back into
// the values that were recorded.
func unescapeValue(v any) any {
	switch v := v.(type) {
	case string:
		return unescape([]byte(v))
	case json.Number:
		n, _ := v.Int64() // the scanner admits only integers
		return n
	case []any:
		for i := range v {
			v[i] = unescapeValue(v[i])
		}
	case map[string]any:
		members := make(map[string]any, len(v))
		for name, value := range v {
			members[unescape([]byte(name))] = unescapeValue(value)
		}
		return members
	}
	return v
}
