package upstream

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/base/plainjson"
)

const (
	redacted = "[redacted]"

	// maxStderrBytes fits the reason why a server does not start.
	maxStderrBytes = 2000
)

// An Endpoint is a command or a URL, with the keys that it needs.
type Endpoint struct {
	Command []string
	Dir     string
	Env     []string

	URL    string
	Header http.Header

	Secrets []string // the keys within Env and Header
}

// transport also returns what a local server prints on standard error at first.
func (e Endpoint) transport() (mcp.Transport, *stderr) {
	printed := new(stderr)
	if e.URL != "" {
		return &mcp.StreamableClientTransport{Endpoint: e.URL, HTTPClient: &http.Client{
			Transport: withHeader(e.Header),
			// Following a redirect would hand the key to another address.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}}, printed
	}
	cmd := exec.Command(e.Command[0], e.Command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = e.Dir, append([]string{}, e.Env...), printed
	cmd.WaitDelay = time.Second // its children may hold standard error open
	return &mcp.CommandTransport{Command: cmd}, printed
}

type withHeader http.Header

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range h {
		r.Header[name] = values
	}
	return http.DefaultTransport.RoundTrip(r)
}

type stderr struct {
	mu   sync.Mutex
	text []byte
}

func (s *stderr) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, p[:min(len(p), maxStderrBytes-len(s.text))]...)
	return len(p), nil
}

func (s *stderr) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.text) == 0 {
		return ""
	}
	return "; it printed: " + string(bytes.TrimSpace(s.text))
}

// redact returns v without the endpoint's keys, and its size as JSON. Servers
// quote a key in an error, or have a tool that prints their environment.
func redact[T any](e Endpoint, v *T) (*T, int, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, 0, err
	}
	clean := text
	for _, secret := range e.Secrets {
		// As it is, and within JSON that the server wrote as Go does or as others do.
		plain, _ := plainjson.AppendLine(nil, secret) // any string can be written
		for _, quoted := range []string{escaped(secret), string(plain[1 : len(plain)-len("\"\n")]), secret} {
			clean = bytes.ReplaceAll(clean, []byte(escaped(quoted)), []byte(redacted))
		}
	}
	if bytes.Equal(clean, text) {
		return v, len(text), nil
	}
	v = new(T)
	return v, len(clean), json.Unmarshal(clean, v)
}

// escaped returns text as it stands within a JSON string.
func escaped(text string) string {
	quoted, _ := json.Marshal(text) // any string can be written
	return string(quoted[1 : len(quoted)-1])
}

func (e Endpoint) redactError(err error) error {
	if err == nil {
		return nil
	}
	text := err.Error()
	for _, secret := range e.Secrets {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	return errors.New(text)
}
