package egress

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
)

// secrets are credentials that must not come back in an answer, as they would
// from a gateway that quotes the request in its errors. Each is replaced by as
// many asterisks, so lengths stay true.
type secrets [][]byte

func secretsIn(credentials map[string][]string, public []string) secrets {
	var found secrets
	for name, values := range credentials {
		if name == "Anthropic-Beta" || slices.Contains(public, name) { // the first comes with a subscription's token
			continue
		}
		for _, value := range values {
			token := value[strings.LastIndexByte(value, ' ')+1:] // after any "Bearer"
			if len(token) >= minSecret {
				found = append(found, []byte(token))
			}
		}
	}
	return found
}

func (s secrets) mask(data []byte) {
	for _, secret := range s {
		for rest := data; ; {
			at := bytes.Index(rest, secret)
			if at < 0 {
				break
			}
			copy(rest[at:], strings.Repeat("*", len(secret)))
			rest = rest[at+len(secret):]
		}
	}
}

func (s secrets) maskString(text string) string {
	data := []byte(text)
	s.mask(data)
	return string(data)
}

func (s secrets) maskHeader(header http.Header) {
	for _, values := range header {
		for i, value := range values {
			values[i] = s.maskString(value)
		}
	}
}

// doubtful returns the length of the longest end of data that begins a secret.
func (s secrets) doubtful(data []byte) int {
	longest := 0
	for _, secret := range s {
		for n := min(len(secret)-1, len(data)); n > longest; n-- {
			if bytes.HasSuffix(data, secret[:n]) {
				longest = n
			}
		}
	}
	return longest
}

// maskedBody holds back only bytes that may be the start of a secret. An event
// of a stream ends in a blank line, so none is ever delayed.
type maskedBody struct {
	io.ReadCloser
	secrets secrets
	pending []byte
	ready   int // how much of pending is known to be safe
	err     error
}

func (m *maskedBody) Read(p []byte) (int, error) {
	for m.ready == 0 && m.err == nil && len(p) > 0 {
		var n int
		n, m.err = m.ReadCloser.Read(p)
		m.pending = append(m.pending, p[:n]...)
		m.secrets.mask(m.pending)
		m.ready = len(m.pending)
		if m.err == nil {
			m.ready -= m.secrets.doubtful(m.pending)
		}
	}
	if m.ready == 0 {
		return 0, m.err
	}
	n := copy(p, m.pending[:m.ready])
	m.pending, m.ready = m.pending[n:], m.ready-n
	return n, nil
}

// maskedHead masks the headers of final and interim answers alike.
type maskedHead struct {
	http.ResponseWriter
	secrets secrets
}

func (m maskedHead) WriteHeader(status int) {
	m.secrets.maskHeader(m.Header())
	m.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController flush.
func (m maskedHead) Unwrap() http.ResponseWriter { return m.ResponseWriter }
