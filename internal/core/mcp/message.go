// Package mcp carries the Model Context Protocol over standard input and output:
// JSON-RPC 2.0, one message a line. [Connect] reaches a server at a URL.
//
// Airlock's own servers are the official SDK's; [Stdio] is their transport. The
// rest is for talking to a server that may be hostile, where the SDK's typed
// client would drop unknown fields that a model still reads, and end the session
// at the first line that is not a message.
package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
)

// revision is the last that begins with an initialize request. An older server answers with its own.
const revision = "2025-11-25"

// statelessRevision has no such request: each one says who is asking.
const statelessRevision = "2026-07-28"

// The error codes of JSON-RPC.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInternal       = -32603
)

// ErrTooLong is returned for a line beyond [MaxMessage]. The next line can still be read.
var ErrTooLong = errors.New("a message is longer than the limit of 16 MiB")

// A Message is a request, a notification (no ID) or a response (no Method).
type Message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *Error          `json:"error,omitempty"`
}

// An Error is the peer's answer to a request that failed.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (code %d)", e.Message, e.Code) }

// Request returns a request, or with a nil id a notification.
func Request(id json.RawMessage, method string, params any) Message {
	m := Message{Version: "2.0", ID: id, Method: method}
	if params != nil {
		m.Params, _ = json.Marshal(params) // callers pass plain data
	}
	return m
}

// Reply returns the response that carries a result.
func Reply(id json.RawMessage, result any) Message {
	data, err := json.Marshal(result)
	if err != nil {
		return Failure(id, CodeInternal, err.Error())
	}
	return Message{Version: "2.0", ID: id, Result: data}
}

// Failure returns the response that carries an error. A nil id is sent as null.
func Failure(id json.RawMessage, code int, text string) Message {
	if id == nil {
		id = json.RawMessage("null")
	}
	return Message{Version: "2.0", ID: id, Error: &Error{code, text}}
}

// Parse reads a line that holds one message or a batch of them.
func Parse(line []byte) ([]Message, error) {
	items := []json.RawMessage{line}
	if bytes.HasPrefix(bytes.TrimSpace(line), []byte("[")) {
		items = nil
		if err := json.Unmarshal(line, &items); err != nil {
			return nil, err
		}
	}
	if len(items) == 0 || len(items) > maxBatch {
		return nil, fmt.Errorf("a batch must hold 1 to %d messages", maxBatch)
	}
	messages := make([]Message, len(items))
	for i, item := range items {
		m := &messages[i]
		if err := Decode(item, m, "jsonrpc", "id", "method", "params", "result", "error"); err != nil {
			return nil, err
		}
		if m.Version != "2.0" || m.Method == "" && m.Result == nil && m.Error == nil {
			return nil, errors.New("it is not a JSON-RPC 2.0 message")
		}
	}
	return messages, nil
}

// Decode is json.Unmarshal for an object in which the given keys must be spelt
// exactly. Go would take "Tools" for "tools" where other readers do not, and so
// could be shown something else than they are.
func Decode(object []byte, into any, keys ...string) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(object, &fields); err != nil {
		return err
	}
	for name := range fields {
		for _, key := range keys {
			if name != key && strings.EqualFold(name, key) {
				return fmt.Errorf("the key %q must be spelt %q", name, key)
			}
		}
	}
	return json.Unmarshal(object, into)
}

// A Conn carries lines. One goroutine may read while any number write.
type Conn struct {
	in      *bufio.Reader
	writing sync.Mutex
	out     io.Writer
}

// NewConn returns a connection that reads in and writes out.
func NewConn(in io.Reader, out io.Writer) *Conn { return &Conn{in: bufio.NewReader(in), out: out} }

// ReadLine returns the next line that is not blank, without its end.
func (c *Conn) ReadLine() ([]byte, error) {
	var line []byte
	for size := 0; ; {
		piece, err := c.in.ReadSlice('\n')
		if size += len(piece); size <= MaxMessage {
			line = append(line, piece...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if size > MaxMessage {
			return nil, ErrTooLong
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}
		size = 0
	}
}

// WriteLine sends a line as it is.
func (c *Conn) WriteLine(line []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := c.out.Write(append(line[:len(line):len(line)], '\n'))
	return err
}

// Write sends a message.
func (c *Conn) Write(message Message) error {
	line, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return c.WriteLine(line)
}
