package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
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
	ErrTimeout   = errors.New("the model did not answer in time")
)

// A StatusError is an answer other than 200 OK.
type StatusError struct {
	Status     int
	Message    string        // the server's, shortened and safe to show
	RetryAfter time.Duration // how long the server asked to be left alone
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

// passing reports whether the same request may soon succeed.
func (e *StatusError) passing() bool {
	busy := e.Status == http.StatusRequestTimeout || e.Status == http.StatusTooManyRequests
	return (busy || e.Status >= 500 && e.Status != http.StatusNotImplemented) && e.RetryAfter <= maxRetryAfter
}

// serverMessage finds the words in an error's body.
func serverMessage(body []byte) string {
	type failure struct {
		Error struct{ Message string }
	}
	var one failure
	var list []failure // as Gemini sends it
	if json.Unmarshal(body, &one) != nil && json.Unmarshal(body, &list) == nil && len(list) > 0 {
		one = list[0]
	}
	return cmp.Or(one.Error.Message, string(body))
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
