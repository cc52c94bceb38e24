package model

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"
)

// errBrokenOff is a stream that ended before its last event. Another attempt may do better.
var errBrokenOff = errors.New("its answer broke off")

// A watched reader puts off a timer whenever it gets anything.
type watched struct {
	io.Reader
	timer *time.Timer
	limit time.Duration
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.timer.Reset(w.limit)
	return n, err
}

// readEvents puts a stream of server-sent events together.
func (c *Client) readEvents(body io.Reader, s stream) ([]byte, error) {
	limited := &io.LimitedReader{R: body, N: maxStream}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxResponse)
	var data []byte
	for more := true; more; {
		more = lines.Scan()
		if line, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && more {
			data = append(append(data, line...), '\n')
			continue
		}
		event := bytes.TrimSpace(data)
		if more && len(lines.Bytes()) > 0 || len(event) == 0 || !more && lines.Err() != nil {
			continue // a name or a comment
		}
		if failure := c.failureIn(event); failure != nil {
			return nil, failure
		}
		done, err := s.add(event)
		if err != nil && more {
			return nil, fmt.Errorf("%w: %s", ErrMalformed, c.quote(err.Error()))
		}
		data, more = nil, more && !done
	}
	document := s.document()
	switch {
	case errors.Is(lines.Err(), bufio.ErrTooLong), limited.N == 0, len(document) > maxResponse:
		return nil, errTooLong
	case document == nil:
		return nil, cmp.Or(lines.Err(), errBrokenOff)
	}
	return document, nil
}
