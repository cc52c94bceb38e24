package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// post sends a request until it is answered, or trying again is of no use.
func (c *Client) post(ctx context.Context, body []byte, retrying func(error, time.Duration)) ([]byte, error) {
	timeouts := 0
	for attempt := 1; ; attempt++ {
		answer, err := c.attempt(ctx, body)
		if err == nil {
			return answer, nil
		}
		if ctx.Err() != nil {
			return nil, fmt.Errorf("stopped waiting for the model: %w", context.Cause(ctx))
		}
		if errors.Is(err, ErrTimeout) {
			timeouts++
		}
		// The jitter keeps parallel callers from coming back all at once.
		wait := firstBackoff<<(attempt-1) + rand.N(firstBackoff/4)
		status, answered := errors.AsType[*StatusError](err)
		if answered {
			wait = max(wait, status.RetryAfter)
		}
		hopeless := answered && !status.passing() || errors.Is(err, ErrMalformed)
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			hopeless = true
		}
		if hopeless || attempt == maxAttempts || timeouts == maxTimeouts {
			return nil, err
		}
		if retrying != nil {
			retrying(err, wait)
		}
		if err := c.sleep(ctx, wait); err != nil {
			return nil, fmt.Errorf("stopped waiting for the model: %w", err)
		}
	}
}

func (c *Client) attempt(ctx context.Context, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(body))
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "airlock")
	if c.config.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.config.Key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	switch {
	case err != nil:
		return nil, c.unreachable(ctx, err)
	case response.StatusCode != http.StatusOK:
		return nil, &StatusError{
			Status:     response.StatusCode,
			Message:    c.quote(serverMessage(answer)),
			RetryAfter: retryAfter(response.Header.Get("Retry-After")),
		}
	case len(answer) > maxResponse:
		return nil, fmt.Errorf("%w: it is over the limit of %d bytes", ErrMalformed, maxResponse)
	}
	return answer, nil
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return hint.Wrap(fmt.Errorf("%w (%v)", ErrTimeout, c.config.Timeout),
			"give it longer, for example with AIRLOCK_MODEL_TIMEOUT=10m")
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the URL, whose query may hold a key
	}
	return hint.Wrap(fmt.Errorf("cannot reach the model at %s: %w", c.endpoint.Host, err),
		"check AIRLOCK_MODEL_URL, and that the server is up")
}

// retryAfter reads the header in either of its forms, seconds or a date.
func retryAfter(value string) time.Duration {
	const year = 365 * 24 * 60 * 60 // far from overflow
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, year) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
