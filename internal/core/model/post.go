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
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// post sends a request until it is answered, or trying again is of no use.
func (c *Client) post(ctx context.Context, spoken *protocol, body []byte,
	retrying func(error, time.Duration),
) ([]byte, error) {
	timeouts := 0
	for attempt := 1; ; attempt++ {
		answer, err := c.attempt(ctx, spoken, body)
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

var errTooLong = fmt.Errorf("%w: it is over the limit of %d bytes", ErrMalformed, maxResponse)

// attempt lasts for as long as the server keeps sending.
func (c *Client) attempt(ctx context.Context, spoken *protocol, body []byte) ([]byte, error) {
	longest := max(maxAnswerTime, c.config.Timeout)
	ctx, stop := context.WithTimeoutCause(ctx, longest, fmt.Errorf("%w: it went on for %v", ErrTimeout, longest))
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.config.Timeout, func() {
		cancel(fmt.Errorf("%w: it was silent for %v", ErrTimeout, c.config.Timeout))
	})
	defer silence.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address(spoken), bytes.NewReader(body))
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "airlock")
	spoken.authorize(request.Header, c.config.Key)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	defer response.Body.Close()
	document, err := c.receive(spoken, response, watched{response.Body, silence, c.config.Timeout})
	if status, ok := errors.AsType[*StatusError](err); ok {
		status.RetryAfter = max(status.RetryAfter, retryAfter(response.Header.Get("Retry-After")))
	} else if err != nil && !errors.Is(err, ErrMalformed) {
		return nil, c.unreachable(ctx, err)
	}
	return document, err
}

func (c *Client) address(spoken *protocol) string {
	address := *c.base
	address.Path += spoken.path
	return address.String()
}

// receive returns a whole answer, whether or not the server has streamed it.
func (c *Client) receive(spoken *protocol, response *http.Response, body io.Reader) (document []byte, err error) {
	ok := response.StatusCode == http.StatusOK
	if ok && strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		document, err = c.readEvents(body, spoken.newStream())
	} else {
		document, err = io.ReadAll(io.LimitReader(body, maxResponse+1))
	}
	switch {
	case err != nil:
		return nil, err
	case !ok:
		return nil, c.failure(response.StatusCode, document)
	case len(document) > maxResponse:
		return nil, errTooLong
	}
	if failure := c.failureIn(document); failure != nil {
		return nil, failure
	}
	return document, nil
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return hint.Wrap(context.Cause(ctx), "give it longer, for example with AIRLOCK_MODEL_TIMEOUT=20m")
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // without the URL, whose query may hold a key
	}
	return hint.Wrap(fmt.Errorf("cannot reach the model at %s: %w", c.base.Host, err),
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
