package model

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// ChatJSON asks for an answer that fits a JSON Schema, and decodes it into
// into. The answer is checked here, whatever the server promises. A model whose
// answer does not fit is told why, once; after that the error wraps
// [ErrMalformed]. The Reply's usage covers both attempts.
func (c *Client) ChatJSON(ctx context.Context, request Request, schema json.RawMessage, into any) (Reply, error) {
	resolved, err := resolveSchema(schema)
	if err != nil {
		return Reply{}, fmt.Errorf("cannot use the answer's schema: %w", err)
	}
	request.schema = schema
	request.Messages = instructed(request.Messages,
		"Answer with one JSON value and nothing else. It must fit this JSON Schema:\n"+string(schema))

	var spent Usage
	for corrected := false; ; corrected = true {
		reply, err := c.Chat(ctx, request)
		spent.Add(reply.Usage)
		reply.Usage = spent
		if err != nil {
			return reply, err
		}
		misfit := decodeAnswer(reply.Message.Content, resolved, into)
		if misfit == nil {
			return reply, nil
		}
		if corrected {
			return reply, fmt.Errorf("%w: %s", ErrMalformed, c.quote(misfit.Error()))
		}
		request.Messages = append(request.Messages,
			Message{Role: "assistant", Content: reply.Message.Content},
			User("That answer cannot be used: "+c.quote(misfit.Error())+
				". Answer again, with only JSON that fits the schema."))
	}
}

func resolveSchema(doc json.RawMessage) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(doc, &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

// instructed returns a copy of messages with an instruction added to the system
// message. Many chat templates allow only one of those, and only at the start.
func instructed(messages []Message, instruction string) []Message {
	if len(messages) > 0 && messages[0].Role == "system" {
		instruction = messages[0].Content + "\n\n" + instruction
		messages = messages[1:]
	}
	return slices.Concat([]Message{System(instruction)}, messages)
}

func decodeAnswer(text string, schema *jsonschema.Resolved, into any) error {
	var value any
	if err := json.Unmarshal([]byte(unwrap(text)), &value); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	if err := schema.Validate(value); err != nil {
		return fmt.Errorf("it does not fit the schema: %w", err)
	}
	// Decoding what was checked, and not the text, leaves no room for a member
	// that is there twice to be read another way.
	checked, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(checked, into)
}

// unwrap takes off the thinking and the code fence that models put around an
// answer. It does not hunt for JSON in prose, where the model may be quoting
// the very text that it was asked to judge.
func unwrap(text string) string {
	text = strings.TrimSpace(text)
	if _, answer, ok := strings.Cut(text, "</think>"); ok && strings.HasPrefix(text, "<think>") {
		text = strings.TrimSpace(answer)
	}
	if fenced, ok := strings.CutPrefix(text, "```"); ok {
		text = strings.TrimSuffix(strings.TrimPrefix(fenced, "json"), "```")
	}
	return text
}
