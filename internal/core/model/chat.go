package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// chatCompletions is OpenAI's older protocol, which nearly every server speaks.
var chatCompletions = protocol{
	name: "chat", path: "/chat/completions", authorize: bearer, members: chatMembers, read: readCompletion,
	newStream: func() stream { return &chatStream{texts: map[string][]byte{}, others: fields{}} },
}

func chatMembers(request Request) map[string]any {
	members := map[string]any{"messages": request.Messages, "stream_options": map[string]any{"include_usage": true}}
	var tools []any
	for _, tool := range request.Tools {
		tools = append(tools, map[string]any{"type": "function", "function": tool})
		members["tools"] = tools
	}
	if request.MaxTokens > 0 {
		members["max_tokens"] = request.MaxTokens
	}
	if request.schema != nil {
		members["response_format"] = map[string]any{
			"type": "json_schema", "json_schema": map[string]any{"name": "answer", "schema": request.schema},
		}
	}
	return members
}

// A completion is a whole answer, or one event of a stream.
type completion struct {
	Choices     []choice   `json:"choices"`
	Usage       *chatUsage `json:"usage"`
	Fingerprint string     `json:"system_fingerprint"`
}

type choice struct {
	Message      json.RawMessage `json:"message,omitempty"`
	Delta        fields          `json:"delta,omitempty"`
	FinishReason string          `json:"finish_reason"`
}

type chatUsage struct {
	Prompt     int32 `json:"prompt_tokens"`
	Completion int32 `json:"completion_tokens"`
	Total      int32 `json:"total_tokens"`
}

func readCompletion(document []byte) (a answer, err error) {
	var body completion
	if err := json.Unmarshal(document, &body); err != nil {
		return a, err
	}
	if a.ollama = body.Fingerprint == "fp_ollama"; body.Usage != nil {
		input := int64(max(0, body.Usage.Prompt))
		// Gemini counts thinking in the total only.
		a.usage = Usage{Input: input, Output: max(int64(body.Usage.Completion), int64(body.Usage.Total)-input)}
	}
	if len(body.Choices) == 0 {
		return a, nil
	}
	first := body.Choices[0]
	if len(first.Message) > 0 {
		var declined struct{ Refusal string }
		_ = json.Unmarshal(first.Message, &declined) // a refusal that is not text is none
		a.refusal, err = declined.Refusal, json.Unmarshal(first.Message, &a.message)
	}
	if a.cutOff = first.FinishReason == "length"; strings.HasPrefix(first.FinishReason, "content_filter") {
		a.refusal = cmp.Or(a.refusal, filtered)
	}
	return a, err
}

// A chatStream joins the pieces of a message.
type chatStream struct {
	whole  completion
	finish string
	ended  bool
	// texts are the members that come in pieces, and others those that come whole.
	texts  map[string][]byte
	others fields
	calls  []*partialCall
	// details are OpenRouter's blocks of reasoning.
	details []*partialBlock
}

type partialCall struct {
	ToolCall
	index     int
	arguments []byte
}

func (s *chatStream) add(event []byte) (done bool, err error) {
	if s.ended = string(event) == "[DONE]"; s.ended {
		return true, nil
	}
	var chunk completion
	if err := json.Unmarshal(event, &chunk); err != nil {
		return false, err
	}
	s.whole.Usage, s.whole.Fingerprint = cmp.Or(chunk.Usage, s.whole.Usage),
		cmp.Or(chunk.Fingerprint, s.whole.Fingerprint)
	if len(chunk.Choices) == 0 {
		return false, nil
	}
	s.finish = cmp.Or(chunk.Choices[0].FinishReason, s.finish)
	for name, value := range chunk.Choices[0].Delta {
		var text content
		switch {
		case string(value) == "null":
		case name == "content", name == "refusal", name == "reasoning_content":
			err = errors.Join(err, json.Unmarshal(value, &text))
			s.texts[name] = append(s.texts[name], text...)
		case name == "tool_calls":
			err = errors.Join(err, s.addCalls(value))
		case name == "reasoning_details":
			err = errors.Join(err, s.addDetails(value))
		default:
			s.others[name] = value
		}
	}
	return false, err
}

func (s *chatStream) addCalls(list []byte) error {
	var pieces []ToolCall
	if err := json.Unmarshal(list, &pieces); err != nil {
		return err
	}
	for _, piece := range pieces {
		var index int
		_ = json.Unmarshal(piece.provider["index"], &index) // Gemini gives none, or 0 to every call
		delete(piece.provider, "index")
		var call *partialCall
		for _, earlier := range s.calls[max(0, len(s.calls)-maxOpenCalls):] {
			if earlier.index == index {
				call = earlier
			}
		}
		isNew := call == nil || piece.ID != "" && call.ID != "" && piece.ID != call.ID ||
			piece.ID == "" && piece.Name != "" && json.Valid(call.arguments)
		if isNew {
			call = &partialCall{ToolCall: ToolCall{provider: fields{}}, index: index}
			s.calls = append(s.calls, call)
		}
		call.ID, call.Name = cmp.Or(call.ID, piece.ID), cmp.Or(call.Name, piece.Name)
		call.arguments = append(call.arguments, piece.Arguments...)
		maps.Copy(call.provider, piece.provider)
	}
	return nil
}

// addDetails joins the pieces of each block, which a signature covers whole.
func (s *chatStream) addDetails(list []byte) error {
	var pieces []fields
	err := json.Unmarshal(list, &pieces)
	for _, piece := range pieces {
		same := func(name string) bool {
			return string(s.details[len(s.details)-1].fields[name]) == string(piece[name])
		}
		if len(s.details) == 0 || !same("type") || !same("index") || piece["data"] != nil {
			s.details = append(s.details, newPartialBlock(nil))
		}
		s.details[len(s.details)-1].add(piece, "text", "summary", "signature")
	}
	return err
}

func (s *chatStream) document() []byte {
	if !s.ended && s.finish == "" {
		return nil
	}
	message := map[string]any{}
	for name, text := range s.texts {
		message[name] = string(text)
	}
	var calls []ToolCall
	for _, call := range s.calls {
		call.Arguments = string(call.arguments)
		calls = append(calls, call.ToolCall)
	}
	if message["tool_calls"] = calls; s.details != nil {
		message["reasoning_details"] = s.details
	}
	whole, _ := s.others.with(message) // all of it came from JSON
	s.whole.Choices = []choice{{Message: whole, FinishReason: s.finish}}
	return toJSON(s.whole)
}

// A partialBlock is a JSON object of which some strings come in pieces.
type partialBlock struct {
	fields fields
	texts  map[string][]byte
}

func newPartialBlock(start fields) *partialBlock {
	b := &partialBlock{fields: fields{}, texts: map[string][]byte{}}
	maps.Copy(b.fields, start)
	return b
}

// add appends the members that grow, and takes the others as they are.
func (b *partialBlock) add(piece fields, growing ...string) {
	for name, value := range piece {
		var text string
		if slices.Contains(growing, name) && json.Unmarshal(value, &text) == nil && text != "" {
			b.texts[name] = append(b.texts[name], text...)
		} else if string(value) != "null" {
			b.fields[name] = value
		}
	}
}

// MarshalJSON implements [json.Marshaler].
func (b *partialBlock) MarshalJSON() ([]byte, error) {
	known := map[string]any{}
	for name, text := range b.texts {
		known[name] = string(text)
	}
	return b.fields.with(known)
}

// toJSON is for values that were read from JSON, and so can be written again.
func toJSON(value any) []byte {
	document, _ := json.Marshal(value)
	return document
}
