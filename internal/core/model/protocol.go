package model

import (
	"net/http"
	"slices"
	"strings"
)

// A protocol is one way of asking a model.
type protocol struct {
	name, path string
	// host speaks it unless the user says otherwise.
	host string
	// members returns the body of a request, without its model.
	members func(Request) map[string]any
	// authorize puts the key, which may be empty, into a request.
	authorize func(header http.Header, key string)
	// newStream returns what puts a stream's events together.
	newStream func() stream
	// read interprets an answer that is whole.
	read func(document []byte) (answer, error)
}

// A stream puts together the document that would have come without streaming.
type stream interface {
	// add takes the data of one event, and reports whether it was the last.
	add(event []byte) (done bool, err error)
	// document returns nil for a stream that broke off.
	document() []byte
}

// An answer is what any of the protocols says of a turn.
type answer struct {
	message Message
	usage   Usage
	// refusal holds the reason if the model or a filter declined.
	refusal string
	cutOff  bool
	// ollama marks a server that cuts a long prompt without a word.
	ollama bool
}

func protocols() []*protocol { return []*protocol{&chatCompletions, &responses, &anthropicMessages} }

func bearer(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// A concession is a member of a request that some servers refuse, and that a
// request can do without.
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
	{member: "text", signs: []string{"text.format", "json_schema"}},
	// Tokens are then estimated.
	{member: "stream_options", signs: []string{"stream_options", "include_usage"}},
	// OpenAI streams some models only to organisations that it has verified.
	{member: "stream", signs: []string{"to stream", "'stream'", `"stream"`, "streaming", "Streaming", "with stream"}},
	// A model that does not reason has no reasoning to hand back.
	{member: "include", signs: []string{"ncrypted content", "encrypted_content", "'include'"}},
	{member: "cache_control", signs: []string{"cache_control"}},
}

// members returns the body of a request, as far as this server is known to take it.
func (c *Client) members(request Request) (*protocol, map[string]any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	members := c.protocol.members(request)
	if members["stream"] = true; c.config.Model != "" {
		members["model"] = c.config.Model
	}
	if request.Temperature != nil {
		members["temperature"] = *request.Temperature
	}
	for _, row := range concessions {
		if value, sent := members[row.member]; sent && c.rejected[row.member] {
			delete(members, row.member)
			if row.instead != "" {
				members[row.instead] = value
			}
		}
	}
	if members["stream"] == nil {
		delete(members, "stream_options")
	}
	return c.protocol, members
}

// concede reports whether a refusal is of something that can be done otherwise,
// which it then is from now on.
func (c *Client) concede(refusal *StatusError, used *protocol, sent map[string]any) bool {
	mentioned := func(sign string) bool { return strings.Contains(refusal.Message, sign) }
	c.mu.Lock()
	defer c.mu.Unlock()
	// OpenAI's models take tools only there, under whatever name they are served.
	if used == &chatCompletions && refusal.Status/100 == 4 && mentioned("v1/responses") && c.config.API == "" {
		c.protocol = &responses
		return true
	}
	if refusal.Status != http.StatusBadRequest && refusal.Status != http.StatusUnprocessableEntity {
		return false
	}
	for _, row := range concessions {
		if sent[row.member] != nil && slices.ContainsFunc(row.signs, mentioned) {
			c.rejected[row.member] = true
			return true
		}
	}
	return false
}
