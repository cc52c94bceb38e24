// Package model is Airlock's one client for language models: chat completions,
// OpenAI's responses and Anthropic's messages, streamed, with tools, retries and
// a count of tokens.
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
	config Config
	base   *url.URL // without a protocol's route
	http   *http.Client
	sleep  func(context.Context, time.Duration) error

	mu       sync.Mutex
	protocol *protocol
	window   window
	usage    Usage
	rejected map[string]bool // members of a request that this server does not take
}

// New returns a client. It makes no request.
func New(config Config) (*Client, error) {
	base, spoken, err := config.endpoint()
	if err != nil {
		return nil, err
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	return &Client{
		config:   config,
		base:     base,
		protocol: spoken,
		window:   window{tokens: config.Window, silent: config.Window > 0},
		// A redirect would take the prompt somewhere that the user did not name.
		http: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error {
			return http.ErrUseLastResponse
		}},
		sleep:    sleep,
		rejected: make(map[string]bool),
	}, nil
}

// Name returns the model's name, or else its host, for receipts and messages.
func (c *Client) Name() string { return cmp.Or(c.config.Model, c.base.Host) }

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

	schema json.RawMessage // that the answer must fit
}

// A Reply is the model's next turn. To go on, append its Message to the
// conversation as it is, and then a [ToolResult] for each of its calls.
type Reply struct {
	Message Message
	Usage   Usage
}

// Chat returns the model's next turn, which has text, tool calls or both. An
// answer that cannot be used is an error that wraps [ErrEmpty], [ErrCutOff],
// [ErrRefused] or [ErrMalformed], and the Reply still says what it cost. A
// request that the model cannot read whole gives [ErrOverflow].
func (c *Client) Chat(ctx context.Context, request Request) (Reply, error) {
	if w := c.knownWindow(); w.silent && request.Size() > w.bytes() {
		return Reply{}, overflow(w.tokens)
	}
	for {
		spoken, members := c.members(request)
		body, err := json.Marshal(members)
		if err != nil {
			return Reply{}, err
		}
		document, err := c.post(ctx, spoken, body, request.Retrying)
		if status, ok := errors.AsType[*StatusError](err); ok {
			if status.window > 0 {
				c.learn(func(w *window) { w.tokens = status.window })
			}
			if !status.overflow && c.concede(status, spoken, members) {
				continue
			}
			return Reply{}, status
		} else if err != nil {
			return Reply{}, err
		}
		a, err := c.readAnswer(spoken, document)
		if cut := c.checkRead(ctx, request, a); cut != nil {
			err = cut
		}
		reply := Reply{a.message, a.usage.orEstimate(len(body), len(document))}
		c.mu.Lock()
		c.usage.Add(reply.Usage)
		c.mu.Unlock()
		return reply, err
	}
}
