package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
)

// ErrClosed means that the server's output ended before it answered.
var ErrClosed = errors.New("the server ended")

// A Client talks to one server, which may be hostile. It is safe for concurrent use.
type Client struct {
	conn    *Conn
	answer  func(method string) (result any, ok bool)
	answers chan struct{}
	ended   chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[string]chan Message
	meta    map[string]any // goes with each request, once the server is spoken to without a session
}

// NewClient reads from a server until its output ends. The server's own
// requests are put to answer, and refused if that has none.
func NewClient(from io.Reader, to io.Writer, answer func(method string) (result any, ok bool)) *Client {
	c := &Client{
		conn: NewConn(from, to), answer: answer, answers: make(chan struct{}, maxAnswers),
		ended: make(chan struct{}), waiting: map[string]chan Message{},
	}
	go c.read()
	return c
}

func (c *Client) read() {
	defer close(c.ended)
	for {
		line, err := c.conn.ReadLine()
		if err != nil && !errors.Is(err, ErrTooLong) {
			return
		}
		messages, _ := Parse(line) // many servers also log to their output
		for _, m := range messages {
			c.receive(m)
		}
	}
}

func (c *Client) receive(m Message) {
	switch {
	case m.Method == "":
		c.mu.Lock()
		defer c.mu.Unlock()
		if waiter := c.waiting[string(m.ID)]; waiter != nil {
			delete(c.waiting, string(m.ID))
			waiter <- m
		}
	case m.ID != nil:
		response := Failure(m.ID, CodeNoMethod, "the client declines")
		if m.Method == "ping" {
			response = Reply(m.ID, struct{}{})
		} else if result, ok := c.answer(m.Method); ok {
			response = Reply(m.ID, result)
		}
		select {
		case c.answers <- struct{}{}:
			go func() {
				_ = c.conn.Write(response) // a server that is gone needs no answer
				<-c.answers
			}()
		default:
		}
	}
}

// Call sends a request and waits for its result. The server's refusal is an [*Error].
func (c *Client) Call(ctx context.Context, method string, params map[string]any) (json.RawMessage, error) {
	c.mu.Lock()
	meta := c.meta
	c.mu.Unlock()
	if meta == nil {
		return c.call(ctx, method, params)
	}
	return c.callStateless(ctx, method, params, meta)
}

func (c *Client) call(ctx context.Context, method string, params any) (json.RawMessage, error) {
	waiter := make(chan Message, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.waiting[id] = waiter
	c.mu.Unlock()
	if err := c.send(ctx, Request(json.RawMessage(id), method, params)); err != nil {
		return nil, err
	}
	var m Message
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.ended:
		if len(waiter) == 0 {
			return nil, ErrClosed
		}
		m = <-waiter
	case m = <-waiter:
	}
	if m.Error != nil {
		return nil, m.Error
	}
	return m.Result, nil
}

// send gives up on a server that does not read.
func (c *Client) send(ctx context.Context, m Message) error {
	sent := make(chan error, 1)
	go func() { sent <- c.conn.Write(m) }()
	select {
	case err := <-sent:
		if err != nil {
			return ErrClosed
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A Greeting is what a server says of itself.
type Greeting struct {
	Instructions string                     `json:"instructions"`
	Capabilities map[string]json.RawMessage `json:"capabilities"`
}

// Initialize opens the session under a client's name and capabilities. A server
// that refuses is asked in the stateless revision. That order suits older servers,
// some of which end at a request that they do not know.
func (c *Client) Initialize(ctx context.Context, name string, capabilities json.RawMessage) (Greeting, error) {
	var greeting Greeting
	result, err := c.Call(ctx, "initialize", map[string]any{
		"protocolVersion": revision, "capabilities": capabilities,
		"clientInfo": map[string]string{"name": name, "version": "1.0.0"},
	})
	if _, refused := errors.AsType[*Error](err); refused {
		if greeting, modern := c.Discover(ctx, name, capabilities); modern == nil {
			return greeting, nil
		}
	}
	if err == nil {
		err = Decode(result, &greeting, "instructions", "capabilities")
	}
	if err != nil {
		return greeting, err
	}
	return greeting, c.send(ctx, Request(nil, "notifications/initialized", nil))
}

// List returns every page of "tools", "prompts" or "resources".
func (c *Client) List(ctx context.Context, kind string) ([]json.RawMessage, error) {
	var all []json.RawMessage
	params := map[string]any{}
	for range maxPages {
		result, err := c.Call(ctx, kind+"/list", params)
		var page map[string]json.RawMessage
		var items []json.RawMessage
		if err == nil {
			err = Decode(result, &page, kind)
		}
		if err == nil && page[kind] != nil {
			err = json.Unmarshal(page[kind], &items)
		}
		if err != nil {
			return all, err
		}
		if all = append(all, items...); len(all) > maxListed {
			break
		}
		cursor := page["nextCursor"]
		if cursor == nil || string(cursor) == "null" || string(cursor) == `""` {
			return all, nil
		}
		params["cursor"] = cursor
	}
	return all[:min(len(all), maxListed)], fmt.Errorf("it lists more than %d %s or %d pages", maxListed, kind, maxPages)
}
