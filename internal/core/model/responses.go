package model

import (
	"cmp"
	"encoding/json"
	"slices"
)

// responses is OpenAI's Responses API.
var responses = protocol{
	name: "responses", path: "/responses", host: "api.openai.com", authorize: bearer,
	members: responsesMembers, read: readResponse, newStream: func() stream { return &responseStream{} },
}

func responsesMembers(request Request) map[string]any {
	// Unless told otherwise OpenAI keeps every request, with the user's code, for a month.
	members := map[string]any{"store": false}
	var input, tools []any
	for _, m := range request.Messages {
		switch {
		case m.items != nil:
			for _, item := range m.items {
				input = append(input, item)
			}
			continue
		case m.Role == "tool":
			input = append(input, map[string]any{"type": "function_call_output", "call_id": m.ToolCallID,
				"output": m.Content})
		case m.Content != "":
			input = append(input, map[string]any{"type": "message", "role": m.Role, "content": m.Content})
		}
		for _, call := range m.ToolCalls {
			input = append(input, map[string]any{
				"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
			})
		}
	}
	members["input"] = input
	for _, tool := range request.Tools {
		// A strict tool would have to require every parameter.
		tools = append(tools, map[string]any{
			"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.schema(),
			"strict": false,
		})
		members["tools"], members["include"] = tools, []string{"reasoning.encrypted_content"}
	}
	if request.MaxTokens > 0 {
		members["max_output_tokens"] = request.MaxTokens
	}
	if request.schema != nil {
		format := map[string]any{"type": "json_schema", "name": "answer", "schema": request.schema, "strict": false}
		members["text"] = map[string]any{"format": format}
	}
	return members
}

func readResponse(document []byte) (a answer, err error) {
	var body struct {
		Status     string
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Output     []fields
		Usage      Usage
	}
	if err := json.Unmarshal(document, &body); err != nil {
		return a, err
	}
	a.usage, a.cutOff = body.Usage, body.Status == "incomplete"
	if body.Incomplete.Reason == "content_filter" {
		a.refusal = filtered
	}
	var unusable []int
	for i, raw := range body.Output {
		var item struct {
			Type, Name, Arguments string
			CallID                string `json:"call_id"`
			Encrypted             string `json:"encrypted_content"`
			Content               []struct{ Type, Text, Refusal string }
		}
		if err := json.Unmarshal(toJSON(raw), &item); err != nil {
			return a, err
		}
		switch item.Type {
		case "function_call":
			a.message.ToolCalls = append(a.message.ToolCalls,
				ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		case "message":
			for _, part := range item.Content {
				a.message.Content, a.refusal = a.message.Content+part.Text, cmp.Or(a.refusal, part.Refusal)
			}
		case "reasoning":
			if item.Encrypted == "" {
				unusable = append(unusable, i)
			}
		}
	}
	// Reasoning that came without its content cannot go back, since nothing is
	// stored, and the ids of the other items would then point to it.
	for i, item := range body.Output {
		if len(unusable) > 0 {
			delete(item, "id")
		}
		if _, dropped := slices.BinarySearch(unusable, i); !dropped {
			a.message.items = append(a.message.items, item)
		}
	}
	return a, nil
}

// A responseStream waits for the event that has the whole response. Some
// servers leave out of it the items that they have already sent.
type responseStream struct {
	items    []json.RawMessage
	response fields
}

func (s *responseStream) add(data []byte) (done bool, err error) {
	var event struct {
		Type     string
		Item     json.RawMessage
		Response fields
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return false, err
	}
	switch event.Type {
	case "response.output_item.done":
		s.items = append(s.items, event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		s.response = event.Response
		return true, nil
	}
	return false, nil
}

func (s *responseStream) document() []byte {
	if s.response == nil {
		return nil
	}
	var output []json.RawMessage
	if json.Unmarshal(s.response["output"], &output) != nil || len(output) == 0 {
		s.response["output"] = toJSON(s.items)
	}
	return toJSON(s.response)
}
