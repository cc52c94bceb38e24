// Package plainjson writes JSON without the escapes that encoding/json adds for
// HTML. Those reach into a [json.RawMessage] too, where they would change the
// bytes of a signed receipt or a canonical body.
//
// What it writes is not safe in a page's script, nor on a terminal.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder returns an encoder that leaves <, > and & as they are.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// AppendLine adds v and a newline to out. If it fails, it adds nothing.
func AppendLine(out []byte, v any) ([]byte, error) {
	buffer := bytes.NewBuffer(out)
	err := NewEncoder(buffer).Encode(v)
	return buffer.Bytes(), err
}
