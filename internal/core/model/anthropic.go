package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
)

// anthropicMessages is Anthropic's Messages API.
var anthropicMessages = protocol{
	name: "messages", path: "/messages", host: "api.anthropic.com",
	members: anthropicMembers, read: readAnthropic, newStream: func() stream {
		return &anthropicStream{usage: fields{}}
	},
	authorize: func(header http.Header, key string) {
		if header.Set("Anthropic-Version", "2023-06-01"); key != "" {
			header.Set("X-Api-Key", key)
		}
	},
}

func anthropicMembers(request Request) map[string]any {
	type turn struct {
		Role    string `json:"role"`
		Content []any  `json:"content"`
	}
	members := map[string]any{"max_tokens": cmp.Or(request.MaxTokens, anthropicMaxTokens)}
	var turns []turn
	for _, m := range request.Messages {
		if m.Role == "system" {
			members["system"] = m.Content
			continue
		}
		role := "user"
		if m.Role == "assistant" {
			role = m.Role
		}
		// The results of one turn's calls must be in one message.
		if len(turns) == 0 || turns[len(turns)-1].Role != role {
			turns = append(turns, turn{Role: role})
		}
		last := &turns[len(turns)-1]
		last.Content = append(last.Content, anthropicBlocks(m)...)
	}
	members["messages"] = turns
	var tools []any
	for _, tool := range request.Tools {
		tools = append(tools, map[string]any{"name": tool.Name, "description": tool.Description,
			"input_schema": tool.schema()})
		// A conversation with tools repeats itself, and Anthropic caches only on request.
		members["tools"], members["cache_control"] = tools, map[string]any{"type": "ephemeral"}
	}
	return members
}

func anthropicBlocks(m Message) (blocks []any) {
	switch {
	case m.items != nil:
		for _, item := range m.items {
			blocks = append(blocks, item)
		}
		return blocks
	case m.Role == "tool":
		return []any{map[string]any{"type": "tool_result", "tool_use_id": m.ToolCallID, "content": m.Content}}
	case m.Content != "":
		blocks = append(blocks, map[string]any{"type": "text", "text": m.Content})
	}
	for _, call := range m.ToolCalls {
		input := fields{}
		_ = json.Unmarshal([]byte(call.Arguments), &input) // the model has been told what was wrong with them
		blocks = append(blocks, map[string]any{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input})
	}
	return blocks
}

func readAnthropic(document []byte) (a answer, err error) {
	var body struct {
		Content    []fields
		StopReason string `json:"stop_reason"`
		Usage      struct {
			Usage
			CacheWritten int32 `json:"cache_creation_input_tokens"`
			CacheRead    int32 `json:"cache_read_input_tokens"`
		}
	}
	if err := json.Unmarshal(document, &body); err != nil {
		return a, err
	}
	a.usage = body.Usage.Usage
	a.usage.Input += int64(body.Usage.CacheWritten) + int64(body.Usage.CacheRead)
	a.cutOff = body.StopReason == "max_tokens" || body.StopReason == "model_context_window_exceeded"
	if body.StopReason == "refusal" {
		a.refusal = filtered
	}
	for _, raw := range body.Content {
		var block struct {
			Type, Text, ID, Name string
			Input                json.RawMessage
		}
		if err := json.Unmarshal(toJSON(raw), &block); err != nil {
			return a, err
		}
		if block.Type == "tool_use" {
			call := ToolCall{ID: block.ID, Name: block.Name, Arguments: string(block.Input)}
			if json.Unmarshal(block.Input, &call.Arguments) == nil { // a stream's pieces that make no JSON
				raw["input"] = json.RawMessage("{}")
			}
			a.message.ToolCalls = append(a.message.ToolCalls, call)
		}
		// Thinking goes back with its signature. Empty text is refused.
		if a.message.Content += block.Text; block.Type != "text" || block.Text != "" {
			a.message.items = append(a.message.items, raw)
		}
	}
	return a, nil
}

// An anthropicStream fills a message's blocks.
type anthropicStream struct {
	blocks []*partialBlock
	usage  fields
	stop   json.RawMessage
	ended  bool
}

func (s *anthropicStream) add(data []byte) (done bool, err error) {
	var event struct {
		Type         string
		Index        int
		Message      struct{ Usage fields }
		Block        fields `json:"content_block"`
		Delta, Usage fields
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return false, err
	}
	for _, counts := range []fields{event.Message.Usage, event.Usage} { // each count is a running total
		maps.DeleteFunc(counts, func(_ string, count json.RawMessage) bool { return string(count) == "null" })
		maps.Copy(s.usage, counts)
	}
	switch event.Type {
	case "content_block_start":
		s.blocks = append(s.blocks, newPartialBlock(event.Block))
	case "content_block_delta":
		if event.Index < 0 || event.Index >= len(s.blocks) {
			return false, errors.New("it adds to a block that has not begun")
		}
		growing := []string{"text", "thinking", "signature", "partial_json"}
		maps.DeleteFunc(event.Delta, func(name string, value json.RawMessage) bool {
			return !slices.Contains(growing, name) || string(value) == `""`
		})
		s.blocks[event.Index].add(event.Delta, growing...)
	case "message_delta":
		s.stop = event.Delta["stop_reason"]
	case "message_stop":
		s.ended = true
	}
	return s.ended, nil
}

func (s *anthropicStream) document() []byte {
	if !s.ended {
		return nil
	}
	for _, block := range s.blocks {
		if input := block.texts["partial_json"]; json.Valid(input) {
			block.fields["input"] = input
		} else if input != nil {
			block.texts["input"] = input
		}
		delete(block.texts, "partial_json")
	}
	return toJSON(map[string]any{"content": s.blocks, "usage": s.usage, "stop_reason": s.stop})
}
