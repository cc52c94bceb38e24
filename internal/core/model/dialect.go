package model

import (
	"net/http"
	"slices"
	"strings"
)

// A concession is a member of a request that some compatible servers refuse,
// and that a request can do without.
type concession struct {
	member  string
	signs   []string // words in the refusal that point to it
	instead string   // the member that takes its value, if any
}

var concessions = []concession{
	// OpenAI's reasoning models know the limit by another name.
	{member: "max_tokens", signs: []string{"max_completion_tokens"}, instead: "max_completion_tokens"},
	// They also take no temperature but their own.
	{member: "temperature", signs: []string{"temperature"}},
	// The schema is in the prompt too, and the answer is checked here anyway.
	{member: "response_format", signs: []string{"response_format", "json_schema", "response_schema"}},
}

// members returns the body of a request, as far as this server is known to take it.
func (c *Client) members(request Request) map[string]any {
	members := map[string]any{"messages": request.Messages}
	if c.config.Model != "" {
		members["model"] = c.config.Model
	}
	if len(request.Tools) > 0 {
		tools := make([]any, len(request.Tools))
		for i, tool := range request.Tools {
			tools[i] = map[string]any{"type": "function", "function": tool}
		}
		members["tools"] = tools
	}
	if request.MaxTokens > 0 {
		members["max_tokens"] = request.MaxTokens
	}
	if request.Temperature != nil {
		members["temperature"] = *request.Temperature
	}
	if request.format != nil {
		members["response_format"] = request.format
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, row := range concessions {
		if value, sent := members[row.member]; sent && c.rejected[row.member] {
			delete(members, row.member)
			if row.instead != "" {
				members[row.instead] = value
			}
		}
	}
	return members
}

// concede reports whether a refusal is of a member that was sent and can be
// left out, which it then is from now on.
func (c *Client) concede(refusal *StatusError, sent map[string]any) bool {
	if refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity {
		return false
	}
	mentioned := func(sign string) bool { return strings.Contains(refusal.Message, sign) }
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, row := range concessions {
		if sent[row.member] != nil && slices.ContainsFunc(row.signs, mentioned) {
			c.rejected[row.member] = true
			return true
		}
	}
	return false
}
