package e2b

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
)

// This is as much of the Connect protocol as the SDKs use: JSON, uncompressed.
// Its own library would bring in protobuf, which slows every start of Airlock.
// A unary call is a plain POST. In a stream, each message follows a byte of flags
// and its length in four, and the last one holds the call's error, if any.
const (
	envelopeSize = 5
	lastFlag     = 2
	streamType   = "application/connect+json"
)

type object = map[string]any

// empty is a message without fields.
type empty struct{}

func decode(data []byte, into any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	if err := json.Unmarshal(data, into); err != nil {
		return invalid.errorf("cannot read the request: %w", err)
	}
	return nil
}

func tooLarge() error {
	return hint.Wrap(invalid.errorf("the request is larger than %s", sandbox.Size(maxMessage)),
		"send it in pieces, or write it to a file")
}

func readJSON(r *http.Request, into any) error {
	data, err := io.ReadAll(io.LimitReader(r.Body, maxMessage+1))
	switch {
	case err != nil:
		return invalid.errorf("cannot read the request: %w", err)
	case len(data) > maxMessage:
		return tooLarge()
	}
	return decode(data, into)
}

// readMessage reads one message of a stream, or returns [io.EOF].
func readMessage(body io.Reader, into any) error {
	var envelope [envelopeSize]byte
	if _, err := io.ReadFull(body, envelope[:]); err != nil {
		return err
	}
	size := binary.BigEndian.Uint32(envelope[1:])
	switch {
	case envelope[0] != 0:
		return unimplemented.errorf("Airlock reads no compressed messages")
	case size > maxMessage:
		return tooLarge()
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(body, data); err != nil {
		return invalid.errorf("the request ends in the middle of a message")
	}
	return decode(data, into)
}

// callContext checks a call's encoding, and gives it the deadline that it asks for.
func callContext(r *http.Request) (context.Context, context.CancelFunc, error) {
	if kind, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";"); !strings.HasSuffix(kind, "json") {
		return nil, nil, unimplemented.errorf("Airlock reads calls in JSON, and not in %.80q", kind)
	}
	if ms, _ := strconv.ParseUint(r.Header.Get("Connect-Timeout-Ms"), 10, 40); ms > 0 {
		ctx, cancel := context.WithTimeout(r.Context(), time.Duration(ms)*time.Millisecond)
		return ctx, cancel, nil
	}
	return r.Context(), func() {}, nil
}

func unary[Q, A any](call func(context.Context, *box, Q) (A, error)) boxHandler {
	return func(b *box, w http.ResponseWriter, r *http.Request) error {
		ctx, cancel, err := callContext(r)
		if err != nil {
			return err
		}
		defer cancel()
		var request Q
		if err := readJSON(r, &request); err != nil {
			return err
		}
		answer, err := call(ctx, b, request)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, answer)
	}
}

// A stream carries the answers of one call.
type stream struct{ w http.ResponseWriter }

func (s stream) send(message any) error { return s.write(0, message) }

func (s stream) end(last object) { _ = s.write(lastFlag, last) } // the client may have gone

func (s stream) write(flags byte, message any) error {
	s.w.Header().Set("Content-Type", streamType)
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return flush(s.w, binary.BigEndian.AppendUint32([]byte{flags}, uint32(len(data))), data)
}

func flush(w http.ResponseWriter, pieces ...[]byte) error {
	for _, piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return http.NewResponseController(w).Flush()
}

// hangUpIfGone breaks off an answer whose sandbox has ended. The SDKs then ask for its health, and say so.
func (b *box) hangUpIfGone(err error) {
	if errors.Is(err, sandbox.ErrClosed) {
		b.end()
	}
	if err != nil && b.life.Err() != nil {
		panic(http.ErrAbortHandler)
	}
}

// withStream serves a call in which either side sends many messages.
func withStream(b *box, w http.ResponseWriter, r *http.Request, call func(context.Context, stream) error) error {
	ctx, cancel, err := callContext(r)
	if err != nil {
		return err
	}
	defer cancel()
	r.Header.Set("Content-Type", streamType) // by which writeError goes
	if err = call(ctx, stream{w}); err == nil {
		stream{w}.end(object{})
	}
	b.hangUpIfGone(err)
	return err
}

// streaming serves a call with one request and many answers.
func streaming[Q any](call func(context.Context, *box, Q, stream) error) boxHandler {
	return func(b *box, w http.ResponseWriter, r *http.Request) error {
		return withStream(b, w, r, func(ctx context.Context, out stream) error {
			var request Q
			if err := readMessage(r.Body, &request); err != nil {
				return refusal{err, invalid}
			}
			// Only past the body's end does the server notice a client that leaves.
			if err := readMessage(r.Body, new(empty)); !errors.Is(err, io.EOF) {
				return invalid.errorf("this call takes one message")
			}
			return call(ctx, b, request, out)
		})
	}
}
