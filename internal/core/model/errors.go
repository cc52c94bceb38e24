package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

// The ways in which a request can end without an answer to use.
var (
	ErrEmpty     = errors.New("the model gave an empty answer")
	ErrCutOff    = errors.New("the model's answer was cut off at its limit of tokens")
	ErrRefused   = errors.New("the model refused to answer")
	ErrMalformed = errors.New("the model's answer is malformed")
	ErrOverflow  = errors.New("the prompt does not fit the model's window")
	ErrTimeout   = errors.New("the model did not answer in time")
)

// A StatusError is a failure that the server reports, by its status or in its answer.
type StatusError struct {
	Status     int
	Message    string        // the server's, shortened and safe to show
	RetryAfter time.Duration // how long the server asked to be left alone

	overflow bool
	window   int // in tokens, if the server names it
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the model's server answered %d %s", e.Status, http.StatusText(e.Status)))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return hint.Join(text, e.Cure())
}

// Cure says what the user can do about it, if anything.
func (e *StatusError) Cure() string {
	switch {
	case e.overflow:
		return windowCure
	case e.RetryAfter > 0:
		return fmt.Sprintf("it asks to be tried again in %v", e.RetryAfter.Round(time.Second))
	case e.Status == http.StatusUnauthorized, e.Status == http.StatusForbidden:
		return "check AIRLOCK_MODEL_KEY, or GOOGLE_API_KEY for Gemini"
	case e.Status == http.StatusNotFound, e.Status == http.StatusMethodNotAllowed:
		return "check AIRLOCK_MODEL, and that AIRLOCK_MODEL_URL goes up to and including /v1"
	case e.Status/100 == 3:
		return "redirects are not followed; set AIRLOCK_MODEL_URL to the final address"
	}
	return ""
}

// Is finds [ErrOverflow] in the many ways in which servers put it.
func (e *StatusError) Is(target error) bool { return target == ErrOverflow && e.overflow }

// passing reports whether the same request may soon succeed.
func (e *StatusError) passing() bool {
	busy := e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests
	return (busy || e.Status >= 500 && e.Status != http.StatusNotImplemented) &&
		e.RetryAfter <= maxRetryAfter && !e.overflow
}

// A serverError is an error in a body, as any of the providers writes it.
type serverError struct {
	Message, Type string
	Code          any                           // a status, or a name
	Window        int32                         `json:"n_ctx"` // llama.cpp
	Details       []struct{ RetryDelay string } // Google's RetryInfo
	Metadata      struct{ Raw string }          // what OpenRouter's provider said
}

// findError returns the error that a body or an event holds, if any.
func findError(body []byte) (found serverError, ok bool) {
	var list []json.RawMessage // as Gemini sends it
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var document struct {
		Type    string
		Error   json.RawMessage
		Choices []struct {
			Error        json.RawMessage
			FinishReason string `json:"finish_reason"`
		}
	}
	_ = json.Unmarshal(body, &document) // here and below, a member of another type is passed over
	raw := document.Error
	ok = len(raw) > 0 && string(raw) != "null"
	if len(document.Choices) > 0 && !ok {
		raw = document.Choices[0].Error
		ok = len(raw) > 0 && string(raw) != "null" || document.Choices[0].FinishReason == "error"
	}
	if document.Type == "error" && !ok {
		raw, ok = body, true
	}
	_ = json.Unmarshal(raw, &found)
	_ = json.Unmarshal(raw, &found.Message)
	return found, ok
}

// statusByName is for an error that comes under 200 OK, once the headers have left.
var statusByName = [...]struct {
	name   string
	status int
}{
	{"rate_limit", http.StatusTooManyRequests},
	{"quota", http.StatusPaymentRequired},
	{"billing", http.StatusPaymentRequired},
	{"authentication", http.StatusUnauthorized},
	{"permission", http.StatusForbidden},
	{"invalid", http.StatusBadRequest},
	{"context", http.StatusBadRequest},
}

// failureIn returns the error in an answer of 200 OK, or nil.
func (c *Client) failureIn(body []byte) *StatusError {
	if !bytes.Contains(body, []byte(`"error"`)) {
		return nil
	}
	found, ok := findError(body)
	if !ok {
		return nil
	}
	code := fmt.Sprint(found.Code)
	if status, _ := strconv.Atoi(code); status >= http.StatusBadRequest && status < 600 {
		return c.failure(status, body)
	}
	for _, row := range statusByName {
		if strings.Contains(code+" "+found.Type, row.name) {
			return c.failure(row.status, body)
		}
	}
	return c.failure(http.StatusBadGateway, body)
}

// overflowSigns are how OpenAI and vLLM, Anthropic, llama.cpp, Gemini and Ollama refuse a long prompt.
var overflowSigns = [...]string{
	"context_length_exceeded", "maximum context length", "exceeds the context window", "prompt is too long",
	"exceed context limit", "exceed_context_size", "exceeds the available context", "context size has been exceeded",
	"exceeds the maximum number of tokens", "longer than the context length",
}

var windowInWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:context length is|tokens >|tokens allowed \(|context size \() ?(\d{3,8})\b`)
})

func (c *Client) failure(status int, body []byte) *StatusError {
	found, _ := findError(body)
	words := cmp.Or(strings.TrimSpace(found.Message+" "+found.Metadata.Raw), string(body))
	e := &StatusError{Status: status, Message: c.quote(words)}
	for _, detail := range found.Details {
		e.RetryAfter = max(e.RetryAfter, retryAfter(strings.TrimSuffix(detail.RetryDelay, "s")))
	}
	said := strings.ToLower(fmt.Sprint(words, " ", found.Code, " ", found.Type))
	e.overflow = status == http.StatusRequestEntityTooLarge ||
		slices.ContainsFunc(overflowSigns[:], func(sign string) bool { return strings.Contains(said, sign) })
	if match := windowInWords().FindStringSubmatch(said); e.overflow && match != nil {
		e.window, _ = strconv.Atoi(match[1])
	} else if e.overflow {
		e.window = int(found.Window)
	}
	return e
}

// quote makes a server's words fit for an error. Servers echo a key that they reject.
func (c *Client) quote(words string) string {
	if c.config.Key != "" {
		words = strings.ReplaceAll(words, c.config.Key, "[key]")
	}
	words = strings.Join(strings.Fields(words), " ")
	if len(words) > maxQuote {
		words = strings.ToValidUTF8(words[:maxQuote], "") + "…"
	}
	return visible.Line(words)
}
