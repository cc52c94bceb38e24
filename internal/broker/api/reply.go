package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/airlock/airlock/internal/base/plainjson"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/broker"
)

// refusalFor returns what to tell a caller of an error. The cause of a failure
// is for the operator: it names paths and servers.
func (s *service) refusalFor(err error) *broker.Refusal {
	if refusal, ok := errors.AsType[*broker.Refusal](err); ok {
		return refusal
	}
	if errors.Is(err, broker.ErrLedger) {
		return &broker.Refusal{
			Status: http.StatusServiceUnavailable, Rule: "ledger",
			Message: "the broker cannot write its receipt, so nothing was done: try again later",
		}
	}
	if !errors.Is(err, context.Canceled) {
		s.log.Error("a request failed", "cause", err)
	}
	return &broker.Refusal{
		Status: http.StatusServiceUnavailable, Rule: "unavailable",
		Message: "the broker cannot do that now: try again later",
	}
}

// encode keeps bodies and receipts byte for byte, since neither holds a hidden
// character, and makes the quotations in a refusal safe to show.
func encode(v any) []byte {
	line, err := plainjson.AppendLine(nil, v)
	if err != nil {
		return []byte(`{"rule":"unavailable","message":"the answer cannot be written as JSON"}` + "\n")
	}
	return visible.JSON(line)
}

func reply(w http.ResponseWriter, status int, v any) {
	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(encode(v)) // nobody is left to tell of a failure
}

func replyUnless(err error, w http.ResponseWriter, status int, v any) error {
	if err == nil {
		reply(w, status, v)
	}
	return err
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
