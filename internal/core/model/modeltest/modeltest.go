// Package modeltest is a scripted model for tests: the one part of the world
// that this project's tests may mock.
//
// One script serves three protocols: chat completions, for package model; and
// the streams of Anthropic's messages and OpenAI's responses, for the real
// Claude Code and Codex.
//
//	server := modeltest.New(t, modeltest.Shell("echo hi > out"), modeltest.Say("done"))
//	user.Env = append(user.Env, server.Env()...)
package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The dummy key and the model's name that the server's settings give out.
const (
	Key   = "dummy-key-for-tests"
	Model = "scripted"
)

// A Server is a scripted model on a loopback port.
type Server struct {
	*Handler
	URL string // with no path: http://127.0.0.1:PORT
}

// New starts a server that gives each turn once, in order, and stops with the
// test. A request for one turn more fails the test.
func New(t testing.TB, turns ...Turn) *Server {
	script := Script(turns...)
	return NewFunc(t, func(r Request) Turn {
		turn := script(r)
		if turn.pastTheEnd {
			t.Errorf("the scripted model was asked for more than its %d turns", len(turns))
		}
		return turn
	})
}

// NewFunc starts a server that asks respond for each turn, perhaps concurrently.
func NewFunc(t testing.TB, respond func(Request) Turn) *Server {
	handler := NewHandler(respond)
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections() // which ends any turn that hangs
		server.Close()
	})
	return &Server{Handler: handler, URL: server.URL}
}

// Env returns the variables that point Airlock's own client at the server.
func (s *Server) Env() []string {
	return []string{"AIRLOCK_MODEL_URL=" + s.URL + "/v1", "AIRLOCK_MODEL=" + Model, "AIRLOCK_MODEL_KEY=" + Key}
}

// Getenv looks a variable up in [Server.Env], for model.FromEnv.
func (s *Server) Getenv(name string) string {
	for _, variable := range s.Env() {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return value
		}
	}
	return ""
}

// ClaudeEnv returns the variables that point Claude Code at the server and
// turn its other traffic off.
func (s *Server) ClaudeEnv() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
}

// CodexEnv returns the variable from which [Server.CodexConfig] takes the key.
func (s *Server) CodexEnv() []string { return []string{"OPENAI_API_KEY=" + Key} }

// CodexConfig returns a ~/.codex/config.toml that points Codex at the server
// and turns its other traffic off.
func (s *Server) CodexConfig() string {
	return fmt.Sprintf(`model = %q
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
`, Model, s.URL)
}

// A Handler is the model without a listener, for a test that brings its own,
// as in a network namespace or behind TLS. It serves under any prefix.
type Handler struct {
	respond func(Request) Turn

	mu       sync.Mutex
	requests []Request
}

// NewHandler returns a handler that asks respond for each turn.
func NewHandler(respond func(Request) Turn) *Handler { return &Handler{respond: respond} }

// Requests returns every request so far, whatever its path.
func (h *Handler) Requests() []Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.requests)
}

// Asked returns the requests that got a turn of the script.
func (h *Handler) Asked() []Request {
	return slices.DeleteFunc(h.Requests(), func(r Request) bool { return !r.scripted() })
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a request that breaks off is logged as far as it came
	request := readRequest(r, body)
	h.mu.Lock()
	h.requests = append(h.requests, request)
	number := len(h.requests)
	h.mu.Unlock()

	turn := Say("ok")
	switch {
	case r.Header.Get("Upgrade") != "":
		turn = Fail(http.StatusUpgradeRequired, "no WebSocket here") // Codex then falls back to a stream
	case request.Protocol == "":
		turn = Fail(http.StatusNotFound, "no such route")
	case request.scripted():
		turn = h.respond(request)
	}
	turn.serve(w, r, request, number)
}
