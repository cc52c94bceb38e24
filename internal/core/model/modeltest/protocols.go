package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
)

// stream sends server-sent events, each named after its type.
func stream(w http.ResponseWriter, events []object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], toJSON(event))
		_ = http.NewResponseController(w).Flush() // a client that has left needs no more
	}
}

// completion is the turn in the Chat protocol.
func (t Turn) completion(id string) object {
	message, finish := object{"role": "assistant", "content": nil}, "stop"
	if t.Text != "" {
		message["content"] = t.Text
	}
	if t.Refusal != "" {
		message["refusal"] = t.Refusal
	}
	var calls []object
	for _, c := range t.Calls {
		call := object{"id": c.id, "type": "function", "function": object{"name": c.Name, "arguments": c.arguments()}}
		maps.Copy(call, c.Provider)
		calls = append(calls, call)
	}
	if calls != nil {
		message["tool_calls"], finish = calls, "tool_calls"
	}
	return object{
		"id": id, "object": "chat.completion", "model": Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": cmp.Or(t.Finish, finish)}},
		"usage":   object{"prompt_tokens": t.Tokens, "completion_tokens": t.Tokens, "total_tokens": 2 * t.Tokens},
	}
}

// streamCompletion sends the turn in the Chat protocol: its message, its end and its usage, an event each.
func (t Turn) streamCompletion(w http.ResponseWriter, id string) {
	whole := t.completion(id)
	choice := whole["choices"].([]object)[0]
	delta := choice["message"].(object)
	calls, _ := delta["tool_calls"].([]object)
	for i, call := range calls {
		call["index"] = i
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, chunk := range []object{
		{"choices": []object{{"index": 0, "delta": delta}}},
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": choice["finish_reason"]}}},
		{"choices": []object{}, "usage": whole["usage"]},
	} {
		chunk["id"], chunk["object"], chunk["model"] = id, "chat.completion.chunk", Model
		fmt.Fprintf(w, "data: %s\n\n", toJSON(chunk))
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// message is the turn in the Messages protocol, when it is not streamed.
func (t Turn) message(id string) object {
	blocks, stop := []object{}, "end_turn"
	if t.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": t.Text})
	}
	for _, c := range t.Calls {
		blocks = append(blocks, object{
			"type": "tool_use", "id": c.id, "name": c.Name, "input": json.RawMessage(c.arguments()),
		})
		stop = "tool_use"
	}
	return object{
		"id": id, "type": "message", "role": "assistant", "model": Model, "content": blocks,
		"stop_reason": stop, "usage": object{"input_tokens": t.Tokens, "output_tokens": t.Tokens},
	}
}

// messageEvents is the turn as a stream of the Messages protocol.
func (t Turn) messageEvents(id string) []object {
	start := t.message(id)
	blocks, stop := start["content"].([]object), start["stop_reason"]
	start["content"], start["stop_reason"] = []object{}, nil
	events := []object{{"type": "message_start", "message": start}}
	for i, block := range blocks {
		var delta object
		if input, isCall := block["input"].(json.RawMessage); isCall {
			delta, block["input"] = object{"type": "input_json_delta", "partial_json": string(input)}, object{}
		} else {
			delta, block["text"] = object{"type": "text_delta", "text": t.Text}, ""
		}
		events = append(events,
			object{"type": "content_block_start", "index": i, "content_block": block},
			object{"type": "content_block_delta", "index": i, "delta": delta},
			object{"type": "content_block_stop", "index": i})
	}
	return append(events,
		object{
			"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": t.Tokens},
		},
		object{"type": "message_stop"})
}

// responseEvents is the turn as a stream of the Responses protocol.
func (t Turn) responseEvents(id string) []object {
	var items []object
	if t.Text != "" {
		items = append(items, object{
			"type": "message", "role": "assistant", "id": "msg_" + id,
			"content": []object{{"type": "output_text", "text": t.Text}},
		})
	}
	for _, c := range t.Calls {
		items = append(items, object{
			"type": "function_call", "call_id": c.id, "name": c.Name, "arguments": c.arguments(),
		})
	}
	events := []object{{"type": "response.created", "response": object{"id": id}}}
	for i, item := range items {
		events = append(events, object{"type": "response.output_item.done", "output_index": i, "item": item})
	}
	usage := object{"input_tokens": t.Tokens, "output_tokens": t.Tokens, "total_tokens": 2 * t.Tokens}
	return append(events, object{"type": "response.completed", "response": object{"id": id, "usage": usage}})
}
