package model

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode"

	"github.com/airlock/airlock/internal/base/hint"
)

// A window is what is known of how much a model can read.
type window struct {
	// tokens is its size, or 0.
	tokens int
	// silent says that the server cuts a prompt that is too long, and does not say so.
	silent bool
	// density is the bytes that the last prompt had to a token, or 0.
	density float64
}

// bytes returns how long a prompt may be that fills the whole window.
func (w window) bytes() int {
	if w.density > 0 && w.density < bytesPerToken {
		return int(float64(w.tokens) * w.density)
	}
	return w.tokens * bytesPerToken
}

// Room returns the [Request.Size] that leaves a quarter of the model's window
// for its answer, or 0 while the window is not known.
func (c *Client) Room() int { return c.knownWindow().bytes() * 3 / 4 }

func (c *Client) knownWindow() window {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.window
}

func (c *Client) learn(change func(*window)) window {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.window)
	return c.window
}

// Size returns the bytes of all that the model has to read.
func (r Request) Size() (size int) {
	for _, m := range r.Messages {
		size += len(m.Content) + messageOverhead
		for _, call := range m.ToolCalls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return size
}

// fewestTokens counts the words of a request: no tokenizer makes one token of two.
func (r Request) fewestTokens() (words int) {
	isGap := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	for _, m := range r.Messages {
		for range strings.FieldsFuncSeq(m.Content, isGap) {
			words++
		}
	}
	return words
}

func overflow(tokens int) error {
	return hint.Wrap(fmt.Errorf("%w of about %d tokens", ErrOverflow, tokens), windowCure)
}

const windowCure = "give the model a larger one, as with OLLAMA_CONTEXT_LENGTH or llama-server -c, or use another model"

// checkRead fails if the server has read only a part of a request.
func (c *Client) checkRead(ctx context.Context, request Request, a answer) error {
	w, read, size := c.knownWindow(), int(a.usage.Input), request.Size()
	if a.ollama && !w.silent {
		if tokens := c.askOllama(ctx); tokens > 0 {
			w = c.learn(func(w *window) { w.tokens, w.silent = tokens, true })
		}
	}
	// Ollama cuts one long message to the window, or to half of it.
	near := func(tokens int) bool { return max(read-tokens, tokens-read) <= cutSlack }
	switch {
	case w.silent && (size > w.bytes() || size > w.tokens && (near(w.tokens) || near(w.tokens/2))):
		return overflow(w.tokens)
	case read >= minWindow && read < request.fewestTokens()*9/10:
		if !w.silent {
			w = c.learn(func(w *window) { w.tokens, w.silent = read, true })
		}
		return overflow(w.tokens)
	case read >= minWindow:
		c.learn(func(w *window) { w.density = max(1, float64(size)/float64(read)) })
	}
	return nil
}

// askOllama returns the window with which the model is loaded, or 0.
func (c *Client) askOllama(ctx context.Context) int {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	address := *c.base
	address.Path = strings.TrimSuffix(address.Path, "/v1") + "/api/ps"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return 0
	}
	bearer(request.Header, c.config.Key)
	response, err := c.http.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	var running struct {
		Models []struct {
			Name   string
			Window int32 `json:"context_length"`
		}
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxResponse)).Decode(&running) // then it lists none
	for _, m := range running.Models {
		if strings.EqualFold(strings.TrimSuffix(m.Name, ":latest"), strings.TrimSuffix(c.config.Model, ":latest")) {
			return int(m.Window)
		}
	}
	return 0
}
