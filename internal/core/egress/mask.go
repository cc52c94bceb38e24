package egress

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// secrets are credentials that must not come back in an answer, as they would
// from a gateway that quotes the request in its errors. Each is replaced by as
// many asterisks, so lengths stay true.
type secrets [][]byte

func (in *injector) secretsIn(credentials map[string][]string) (found secrets) {
	shortest := minSecret
	if in.Grant != nil {
		shortest = minPassword
	}
	for name, values := range credentials {
		if name == "Anthropic-Beta" || slices.Contains(in.Public, name) { // the first comes with a subscription's token
			continue
		}
		for _, value := range values {
			tokens := []string{value[strings.LastIndexByte(value, ' ')+1:]} // after any "Bearer"
			if user, password, ok := basicAuth(value); ok {
				tokens = append(tokens, cmp.Or(password, user))
			}
			for _, token := range tokens {
				if len(token) >= shortest {
					found = append(found, spellings(token)...)
				}
			}
		}
	}
	return found
}

func basicAuth(value string) (user, password string, ok bool) {
	return (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth()
}

// spellings returns the ways in which a server would quote a token in text, a URL, JSON or HTML.
func spellings(token string) (found secrets) {
	quoted, _ := json.Marshal(token) // a string always can be
	all := []string{
		token, url.QueryEscape(token), string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(token, "/", `\/`),
		html.EscapeString(token), base64.StdEncoding.EncodeToString([]byte(token)),
	}
	for _, spelling := range slices.Compact(slices.Sorted(slices.Values(all))) {
		found = append(found, []byte(spelling))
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
		if len(m.pending) == 0 { // as it nearly always is, and then nothing is copied
			m.secrets.mask(p[:n])
			if m.secrets.doubtful(p[:n]) == 0 {
				return n, m.err
			}
		}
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
