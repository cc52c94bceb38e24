package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// A Message is one turn of a conversation. Its JSON is that of chat completions.
type Message struct {
	Role       string // "system", "user", "assistant" or "tool"
	Content    string
	ToolCalls  []ToolCall // of an assistant
	ToolCallID string     // of a tool: the call that it answers

	provider fields
	// items are the message as another protocol gave it, to go back as they are.
	items []fields
}

// System returns the message that gives a model its instructions.
func System(text string) Message { return Message{Role: "system", Content: text} }

// User returns a message from the user.
func User(text string) Message { return Message{Role: "user", Content: text} }

// ToolResult returns the message that answers call.
func ToolResult(call ToolCall, text string) Message {
	return Message{Role: "tool", ToolCallID: call.ID, Content: text}
}

// fields are members of a JSON object that are passed on without being understood.
type fields map[string]json.RawMessage

// with returns an object of both f and known.
func (f fields) with(known map[string]any) ([]byte, error) {
	for name, value := range f {
		if _, taken := known[name]; !taken {
			known[name] = value
		}
	}
	return json.Marshal(known)
}

// goesBack reports whether a provider needs this member of its own message sent
// back to it. The others stay behind, since some servers refuse their own.
func goesBack(member string) bool {
	switch member {
	case "extra_content", // Gemini's thought signatures
		"reasoning_content", // DeepSeek and llama.cpp, between tool calls
		"reasoning_details": // OpenRouter
		return true
	}
	return false
}

// MarshalJSON implements [json.Marshaler].
func (m Message) MarshalJSON() ([]byte, error) {
	known := map[string]any{"role": m.Role, "content": m.Content}
	if len(m.ToolCalls) > 0 {
		known["tool_calls"] = m.ToolCalls
		if m.Content == "" {
			known["content"] = nil
		}
	}
	if m.ToolCallID != "" {
		known["tool_call_id"] = m.ToolCallID
	}
	return m.provider.with(known)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (m *Message) UnmarshalJSON(doc []byte) error {
	var wire struct {
		Role       string     `json:"role"`
		Content    content    `json:"content"`
		ToolCalls  []ToolCall `json:"tool_calls"`
		ToolCallID string     `json:"tool_call_id"`
	}
	if err := json.Unmarshal(doc, &wire); err != nil {
		return err
	}
	*m = Message{Role: wire.Role, Content: string(wire.Content), ToolCalls: wire.ToolCalls, ToolCallID: wire.ToolCallID}
	err := json.Unmarshal(doc, &m.provider)
	maps.DeleteFunc(m.provider, func(name string, value json.RawMessage) bool {
		return !goesBack(name) || string(value) == "null"
	})
	return err
}

// content is text that comes as a string, as null, or as a list of parts.
type content string

func (c *content) UnmarshalJSON(doc []byte) error {
	if doc[0] != '[' {
		return json.Unmarshal(doc, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(doc, &parts)
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	*c = content(text.String())
	return err
}

// A Tool is something that a model may ask to have done.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"` // a JSON Schema
}

// schema returns the parameters for a protocol that must have some.
func (t Tool) schema() json.RawMessage {
	if t.Parameters == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	return t.Parameters
}

// A ToolCall is a model's request to use a [Tool]. Whatever else the provider
// put in it goes back unchanged with the message that holds it.
type ToolCall struct {
	ID        string
	Name      string
	Arguments string // as the model wrote them, so perhaps not valid JSON

	provider fields
}

// Decode fills into from the call's arguments. Its error suits the model as the
// tool's result.
func (c ToolCall) Decode(into any) error {
	if strings.TrimSpace(c.Arguments) == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(c.Arguments), into); err != nil {
		return fmt.Errorf("the arguments of %q do not fit its parameters: %w", c.Name, err)
	}
	return nil
}

// MarshalJSON implements [json.Marshaler].
func (c ToolCall) MarshalJSON() ([]byte, error) {
	function := map[string]string{"name": c.Name, "arguments": c.Arguments}
	return c.provider.with(map[string]any{"id": c.ID, "type": "function", "function": function})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *ToolCall) UnmarshalJSON(doc []byte) error {
	var wire struct {
		ID       string `json:"id"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"function"`
	}
	if err := json.Unmarshal(doc, &wire); err != nil {
		return err
	}
	*c = ToolCall{ID: wire.ID, Name: wire.Function.Name}
	// The protocol wraps the arguments in a string, and some servers do not.
	if json.Unmarshal(wire.Function.Arguments, &c.Arguments) != nil {
		c.Arguments = string(wire.Function.Arguments)
	}
	return json.Unmarshal(doc, &c.provider)
}
