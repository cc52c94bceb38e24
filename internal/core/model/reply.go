package model

import (
	"crypto/rand"
	"fmt"
	"math"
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

// orEstimate never says that an answer was free, or a budget would never run out.
func (u Usage) orEstimate(sent, received int) Usage {
	bounded := func(tokens int64) int64 { return min(max(0, tokens), math.MaxInt32) }
	if u = (Usage{Input: bounded(u.Input), Output: bounded(u.Output)}); u.Total() > 0 {
		return u
	}
	return Usage{Input: int64(sent / bytesPerToken), Output: int64(received / bytesPerToken), Estimated: true}
}

// filtered is the reason of a refusal that gives none.
const filtered = "its provider's content filter stopped it"

// readAnswer interprets a whole answer, and says why if it cannot be used.
func (c *Client) readAnswer(spoken *protocol, document []byte) (answer, error) {
	if len(document) == 0 {
		return answer{}, ErrEmpty
	}
	a, err := spoken.read(document)
	a.message.Role = "assistant"
	switch {
	case err != nil:
		return a, hint.Wrap(fmt.Errorf("%w: it is not one of the %s API: %s", ErrMalformed, spoken.name,
			c.quote(string(document))),
			"check that AIRLOCK_MODEL_URL goes up to and including /v1")
	case a.refusal != "":
		return a, fmt.Errorf("%w: %s", ErrRefused, c.quote(a.refusal))
	case a.cutOff:
		return a, ErrCutOff
	case strings.TrimSpace(a.message.Content) == "" && len(a.message.ToolCalls) == 0:
		return a, ErrEmpty
	}
	for i := range a.message.ToolCalls {
		call := &a.message.ToolCalls[i]
		if call.Name == "" {
			return a, fmt.Errorf("%w: a tool call names no tool", ErrMalformed)
		}
		if call.ID == "" { // a result could not be matched to it
			call.ID, a.message.items = "call_"+rand.Text(), nil
		}
	}
	return a, nil
}
