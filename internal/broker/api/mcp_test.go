package api

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type bearer struct {
	token string
	http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.RoundTripper.RoundTrip(r)
}

func (f *fixture) connect(agent, path string) *mcp.ClientSession {
	client := &http.Client{Transport: bearer{agent, f.http.Transport}}
	transport := &mcp.StreamableClientTransport{Endpoint: f.url + path, HTTPClient: client}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(f.t.Context(), transport, nil)
	f.ok(err)
	f.t.Cleanup(func() { session.Close() })
	return session
}

// callTool returns a result's text, after "error: " if the call failed.
func (f *fixture) callTool(session *mcp.ClientSession, tool, arguments string) string {
	result, err := session.CallTool(f.t.Context(),
		&mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return "error: " + err.Error()
	}
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

func TestMCP(t *testing.T) {
	t.Parallel()
	f := start(t, notes)
	connect := func(agent string, want ...string) *mcp.ClientSession {
		session := f.connect(agent, "/mcp")
		var names []string
		for tool, err := range session.Tools(t.Context(), nil) {
			f.ok(err)
			names = append(names, tool.Name)
			if input := string(encode(tool.InputSchema)); tool.Name == "send_notes" && !strings.Contains(input, `"maxLength":200`) {
				t.Errorf("the input schema is not the protobuf's: %s", input)
			}
		}
		if !slices.Equal(names, want) {
			t.Errorf("%s has %v, want %v", agent, names, want)
		}
		return session
	}
	call := func(session *mcp.ClientSession, tool, arguments string, fails bool, want string) string {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		f.ok(err)
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError != fails || !strings.Contains(text, want) {
			t.Fatalf("%s %s: got %s, want %s", tool, arguments, text, want)
		}
		return text
	}
	reader, payer := connect("reader", "send_notes"),
		connect("payer", "ack_notes", "extend_notes", "nack_notes", "receive_notes")

	if list, err := reader.ListTools(t.Context(), nil); err != nil || list.CacheScope != "private" {
		t.Errorf("one agent's tools may be cached for all: %+v, %v", list, err)
	}
	call(reader, "send_notes", `{"n":1,"n":2}`, true, `"rule":"duplicate_field"`)
	call(reader, "send_notes", `{"path":"../x"}`, true, `"rule":"airlock.relative_path"`)
	call(reader, "receive_notes", `{}`, true, `"rule":"tool"},"decision":"deny"`)
	var accepted struct{ ID string }
	f.ok(json.Unmarshal([]byte(call(reader, "send_notes", `{"n":3}`, false, `"receipt"`)), &accepted))
	call(payer, "receive_notes", `{"wait":5}`, true, `"rule":"request"`)
	call(payer, "receive_notes", `{"wait_seconds":5}`, false, `"from":"reader","body":{"n":3}`)
	call(payer, "ack_notes", `{"id":"`+accepted.ID+`"}`, false, "acked")
	if !strings.Contains(f.metrics(), `backlog{channel="notes"} 0`) {
		t.Error("the ack did nothing")
	}

	f.refused(f.do("", "POST", "/mcp", nil), 401, "identity")
	f.refused(f.as("reader").Do(t.Context(), "POST", "/mcp", nil, []byte(strings.Repeat("[", 100_000)), nil), 422, "max_depth")
}
