// Package model is Airlock's one client for language models: OpenAI-compatible
// chat completions, with tools, retries and a count of tokens.
//
// What a model says is untrusted text. It may make a verdict stricter and never
// looser, and goes through package visible before anyone sees it.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// A Client talks to one model. It is safe for concurrent use.
type Client struct {
	config   Config
	endpoint *url.URL
	http     *http.Client
	sleep    func(context.Context, time.Duration) error

	mu       sync.Mutex
	usage    Usage
	rejected map[string]bool // members of a request that this server does not take
}

// New returns a client. It makes no request.
func New(config Config) (*Client, error) {
	endpoint, err := config.endpoint()
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	return &Client{
		config:   config,
		endpoint: endpoint,
		// A redirect would take the prompt somewhere that the user did not name.
		http:     &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		sleep:    sleep,
		rejected: make(map[string]bool),
	}, nil
}

// Name returns the model's name, or else its host, for receipts and messages.
func (c *Client) Name() string { return cmp.Or(c.config.Model, c.endpoint.Host) }

// Usage returns the tokens of all this client's requests so far.
func (c *Client) Usage() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.usage
}

// A Request is a conversation for the model to continue.
type Request struct {
	Messages    []Message
	Tools       []Tool
	MaxTokens   int      // of the answer; 0 leaves it to the server
	Temperature *float64 // nil leaves it to the server

	// Retrying, if set, is told why an attempt failed and when the next is due.
	Retrying func(cause error, wait time.Duration)

	format any // the response_format
}

// A Reply is the model's next turn. To go on, append its Message to the
// conversation as it is, and then a [ToolResult] for each of its calls.
type Reply struct {
	Message Message
	Usage   Usage
}

// Chat returns the model's next turn, which has text, tool calls or both. An
// answer that cannot be used is an error that wraps [ErrEmpty], [ErrCutOff],
// [ErrRefused] or [ErrMalformed], and the Reply still says what it cost.
func (c *Client) Chat(ctx context.Context, request Request) (Reply, error) {
	for {
		members := c.members(request)
		body, err := json.Marshal(members)
		if err != nil {
			return Reply{}, err
		}
		answer, err := c.post(ctx, body, request.Retrying)
		if status, ok := errors.AsType[*StatusError](err); ok && c.concede(status, members) {
			continue
		}
		if err != nil {
			return Reply{}, err
		}
		reply, err := c.readReply(answer, len(body))
		c.mu.Lock()
		c.usage.Add(reply.Usage)
		c.mu.Unlock()
		return reply, err
	}
}
