package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Discover asks whether the server speaks the stateless revision. If it does, so
// does the client from then on.
func (c *Client) Discover(ctx context.Context, name string, capabilities json.RawMessage) (Greeting, error) {
	const prefix = "io.modelcontextprotocol/"
	meta := map[string]any{
		prefix + "protocolVersion": statelessRevision, prefix + "clientCapabilities": capabilities,
		prefix + "clientInfo": map[string]string{"name": name, "version": "1.0.0"},
	}
	var found struct {
		Greeting
		SupportedVersions []string `json:"supportedVersions"`
	}
	result, err := c.callStateless(ctx, "server/discover", nil, meta)
	if err == nil {
		err = Decode(result, &found, "instructions", "capabilities", "supportedVersions")
	}
	if err == nil && !slices.Contains(found.SupportedVersions, statelessRevision) {
		err = fmt.Errorf("the server does not speak the revision %s", statelessRevision)
	}
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.meta = meta
	}
	return found.Greeting, err
}

// callStateless also answers what the server asks back. It does so in a result,
// and gets the answers with the same request again.
func (c *Client) callStateless(
	ctx context.Context,
	method string,
	params, meta map[string]any,
) (json.RawMessage, error) {
	for round, answers := 0, map[string]any{}; ; round++ {
		maps.Copy(answers, params)
		answers["_meta"] = meta
		result, err := c.call(ctx, method, answers)
		var asked struct {
			ResultType    string
			InputRequests map[string]struct{ Method string }
			RequestState  json.RawMessage
		}
		if err != nil || json.Unmarshal(result, &asked) != nil || asked.ResultType != "input_required" ||
			round == maxRounds {
			return result, err
		}
		responses := map[string]any{}
		for key, request := range asked.InputRequests {
			if response, ok := c.answer(request.Method); ok {
				responses[key] = response
			}
		}
		if answers = map[string]any{"inputResponses": responses}; asked.RequestState != nil {
			answers["requestState"] = asked.RequestState
		}
	}
}
