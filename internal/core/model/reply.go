package model

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// Usage counts tokens.
type Usage struct {
	Input     int64 `json:"input_tokens"`
	Output    int64 `json:"output_tokens"`       // thinking included
	Estimated bool  `json:"estimated,omitempty"` // from bytes, because a server did not say
}

// Total returns what counts against a budget.
func (u Usage) Total() int64 { return u.Input + u.Output }

// Add counts other into u.
func (u *Usage) Add(other Usage) {
	u.Input += other.Input
	u.Output += other.Output
	u.Estimated = u.Estimated || other.Estimated
}

// A completion is the body of a successful answer.
type completion struct {
	Choices []struct {
		Message      json.RawMessage `json:"message"`
		FinishReason string          `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     int32 `json:"prompt_tokens"`
		Completion int32 `json:"completion_tokens"`
		Total      int32 `json:"total_tokens"`
	} `json:"usage"`
	Error any `json:"error"` // some gateways send one under 200 OK
}

// usage never says that an answer was free, or a budget would never run out.
func (c completion) usage(sent, received int) Usage {
	input := int64(max(0, c.Usage.Prompt))
	// Gemini counts thinking in the total only.
	output := max(0, int64(c.Usage.Completion), int64(c.Usage.Total)-input)
	if input+output == 0 {
		return Usage{Input: int64(sent / bytesPerToken), Output: int64(received / bytesPerToken), Estimated: true}
	}
	return Usage{Input: input, Output: output}
}

// readReply interprets the answer to a request of sent bytes.
func (c *Client) readReply(answer []byte, sent int) (Reply, error) {
	var body completion
	err := json.Unmarshal(answer, &body)
	reply := Reply{Usage: body.usage(sent, len(answer))}
	switch {
	case len(answer) == 0:
		return reply, ErrEmpty
	case err != nil:
		return reply, hint.Wrap(fmt.Errorf("%w: it is not a chat completion: %s", ErrMalformed, c.quote(string(answer))),
			"check that AIRLOCK_MODEL_URL goes up to and including /v1")
	case body.Error != nil:
		return reply, fmt.Errorf("%w: its server says: %s", ErrEmpty, c.quote(serverMessage(answer)))
	case len(body.Choices) == 0:
		return reply, ErrEmpty
	}

	choice := body.Choices[0]
	var declined struct{ Refusal string }
	if len(choice.Message) > 0 {
		if err := json.Unmarshal(choice.Message, &reply.Message); err != nil {
			return reply, fmt.Errorf("%w: %s", ErrMalformed, c.quote(err.Error()))
		}
		_ = json.Unmarshal(choice.Message, &declined) // a refusal that is not text is none
	}
	reply.Message.Role = "assistant"
	switch {
	case declined.Refusal != "":
		return reply, fmt.Errorf("%w: %s", ErrRefused, c.quote(declined.Refusal))
	case strings.HasPrefix(choice.FinishReason, "content_filter"):
		return reply, fmt.Errorf("%w: its provider's content filter stopped it", ErrRefused)
	case choice.FinishReason == "length":
		return reply, ErrCutOff
	case strings.TrimSpace(reply.Message.Content) == "" && len(reply.Message.ToolCalls) == 0:
		return reply, ErrEmpty
	}
	for i := range reply.Message.ToolCalls {
		call := &reply.Message.ToolCalls[i]
		if call.Name == "" {
			return reply, fmt.Errorf("%w: a tool call names no tool", ErrMalformed)
		}
		if call.ID == "" { // a result could not be matched to it
			call.ID = "call_" + rand.Text()
		}
	}
	return reply, nil
}
