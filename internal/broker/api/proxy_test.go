package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/broker"
)

const serverKeyText = "key-of-the-server"

// A remote is an MCP server whose tools answer with their arguments and its key.
type remote struct {
	*mcp.Server
	url   string
	calls atomic.Int64
}

func (r *remote) define(name, description string) {
	input := json.RawMessage(`{"type":"object","properties":{"to":{"type":"string"},"n":{"type":"integer"}}}`)
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: input,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: strings.HasPrefix(name, "read")}}
	r.AddTool(tool, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		r.calls.Add(1)
		text := fmt.Sprintf("%s with %s", call.Params.Arguments, call.Extra.Header.Get("Authorization"))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
	})
}

func startWithServer(t testing.TB, settings string) (*fixture, *remote) {
	r := &remote{Server: mcp.NewServer(&mcp.Implementation{Name: "office"}, nil)}
	for _, name := range []string{"read_mail", "read_notes", "read_keys", "send", "write", "erase"} {
		r.define(name, "as pinned")
	}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return r.Server }, nil)
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer "+serverKeyText {
			http.Error(w, "wrong key", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, request)
	}))
	t.Cleanup(listening.Close)
	r.url = listening.URL
	f := prepare(t)
	f.write("office.key", "\ufeff"+serverKeyText+"\r\n")
	f.configure(fmt.Sprintf("[server.office]\nurl = %q\ntoken_file = 'office.key'\nfrom = ['reader', 'clerk', 'boss']\n"+
		"allow = ['read_*', 'send', 'write']\ndeny = ['read_keys']\n%s", r.url, settings))
	f.start()
	return f, r
}

func (f *fixture) expect(session *mcp.ClientSession, tool, arguments, want string) {
	f.t.Helper()
	if got := f.callTool(session, tool, arguments); !strings.Contains(got, want) {
		f.t.Fatalf("%s %s: got %s, want %s", tool, arguments, got, want)
	}
}

func (f *fixture) toolNames(session *mcp.ClientSession) (names []string) {
	for tool, err := range session.Tools(f.t.Context(), nil) {
		f.ok(err)
		names = append(names, tool.Name)
	}
	return names
}

// question waits until exactly one approval is open.
func (f *fixture) question() broker.Approval {
	var answer Approvals
	f.eventually("a question", func() bool {
		f.ok(f.do("boss", "GET", "/v1/approvals", &answer))
		return len(answer.Waiting) == 1
	})
	return answer.Waiting[0]
}

func (f *fixture) answer(agent, id, verb string) error {
	return f.do(agent, "POST", "/v1/approvals/"+id+"/"+verb, nil)
}

func TestToolCallsAreChecked(t *testing.T) {
	t.Parallel()
	f, office := startWithServer(t, `[server.office.tool.send]
max_calls = 2
rule = [{id = "inside", expression = "this.to.endsWith('@shop.example')"}]`)
	reader := f.connect("reader", "/mcp/office")
	if got := f.toolNames(reader); !slices.Equal(got, []string{"read_mail", "read_notes", "send", "write"}) {
		t.Errorf("got %v", got)
	}
	for _, c := range [][3]string{
		{"erase", `{}`, "tool"}, {"read_keys", `{}`, "tool"}, {"read_CANARY", `{}`, "tool"},
		{"write", `{"n":"CANARY"}`, "type"}, {"write", `{"CANARY":1}`, "unknown_field"},
		{"write", `{"n":1,"n":2}`, "duplicate_field"}, {"write", `{"to":"a\u202e"}`, "invisible_character"},
		{"send", `{"to":"CANARY@else.invalid"}`, "inside"},
	} {
		f.expect(reader, c[0], c[1], `error: {"rule":"`+c[2]+`"`)
	}
	f.refused(f.do("payer", "POST", "/mcp/office", nil), 403, "sender")
	f.refused(f.do("reader", "POST", "/mcp/other", nil), 404, "server")
	if n := office.calls.Load(); n != 0 {
		t.Fatalf("%d refused calls reached the server", n)
	}

	const inside = `{"n":9007199254740993,"to":"CANARY@shop.example"}`
	f.expect(reader, "send", inside, inside+" with Bearer [redacted]")
	f.expect(reader, "send", inside, inside)
	f.ok(f.broker.Reload(t.Context()))
	f.expect(reader, "send", inside, `"rule":"max_calls"`)
	f.expect(f.connect("clerk", "/mcp/office"), "send", inside, inside)
	if n := strings.Count(f.receipts(), `"tool":"send"},"decision":"allow"`); n != 3+1 { // and its pin
		t.Errorf("there are %d receipts", n)
	}
	if kept := f.receipts() + f.logged(); strings.Contains(kept, "CANARY") || strings.Contains(kept, serverKeyText) {
		t.Errorf("an agent's text or the key was kept:\n%s", kept)
	}
}

func TestResultsCarryLabels(t *testing.T) {
	t.Parallel()
	f, _ := startWithServer(t, "tool.read_mail.labels = ['untrusted']\ntool.'s*'.refuse_labels = ['untrusted']")
	reader, clerk := f.connect("reader", "/mcp/office"), f.connect("clerk", "/mcp/office")
	const done, refused = "{} with", `"rule":"label"`
	f.expect(reader, "send", `{}`, done)
	f.expect(reader, "read_mail", `{}`, done)
	f.expect(reader, "send", `{}`, refused)
	f.expect(reader, "read_notes", `{}`, done)
	f.expect(clerk, "read_notes", `{}`, done)
	f.expect(clerk, "send", `{}`, done)

	f.expect(reader, "write", `{}`, done) // which the clerk may now read
	f.expect(clerk, "read_notes", `{}`, done)
	f.expect(clerk, "send", `{}`, refused)
	f.ok(f.do("boss", "DELETE", "/v1/servers/office/labels", nil))
	f.ok(f.do("boss", "DELETE", "/v1/agents/clerk/labels", nil))
	f.expect(clerk, "read_notes", `{}`, done)
	f.expect(clerk, "send", `{}`, done)
}

func TestAnApprovalIsForOneCall(t *testing.T) {
	t.Parallel()
	f, office := startWithServer(t, "ask = ['write']\nask_wait = '1ms'")
	reader := f.connect("reader", "/mcp/office")
	const waits = `"rule":"timeout"`
	f.expect(reader, "write", `{"n":1}`, waits)
	f.expect(reader, "write", `{"n": 1.0}`, waits)
	asked := f.question()
	if asked.Agent != "reader" || string(asked.Arguments) != `{"n":1}` {
		t.Errorf("got %+v", asked)
	}
	f.refused(f.answer("reader", asked.ID, "allow"), 403, "operator")
	f.ok(f.answer("boss", asked.ID, "allow"))
	f.refused(f.answer("boss", asked.ID, "refuse"), 404, "approval")

	f.expect(reader, "write", `{"n":2}`, waits)
	f.ok(f.answer("boss", f.question().ID, "refuse"))
	f.expect(reader, "write", `{"n":2}`, `"rule":"refused"`)
	f.expect(f.connect("boss", "/mcp/office"), "write", `{"n":1}`, waits)
	f.refused(f.answer("boss", f.question().ID, "allow"), 403, "operator")

	f.expect(reader, "write", `{"n":1}`, `{"n":1} with`)
	for n := range 16 {
		f.expect(reader, "write", fmt.Sprintf(`{"n":%d}`, n+1), waits)
	}
	f.expect(reader, "write", `{}`, `"rule":"max_held"`)
	if n := office.calls.Load(); n != 1 {
		t.Errorf("the server had %d calls", n)
	}
}

func TestAHeldCallIsCheckedAgain(t *testing.T) {
	t.Parallel()
	f, office := startWithServer(t, "ask = ['send']\ntool.read_mail.labels = ['u']\ntool.send.refuse_labels = ['u']")
	reader, result := f.connect("reader", "/mcp/office"), make(chan string)
	go func() { result <- f.callTool(reader, "send", `{}`) }()
	id := f.question().ID
	f.expect(reader, "read_mail", `{}`, "{} with")
	f.ok(f.answer("boss", id, "allow"))
	if got := <-result; !strings.Contains(got, `"rule":"label"`) || office.calls.Load() != 1 {
		t.Errorf("got %s", got)
	}
}

func TestAChangedToolIsStopped(t *testing.T) {
	t.Parallel()
	f, office := startWithServer(t, "")
	f.expect(f.connect("reader", "/mcp/office"), "send", `{}`, "{} with")
	f.restart()
	office.define("send", "changed")
	reader := f.connect("reader", "/mcp/office")
	f.expect(reader, "send", `{}`, `"rule":"tool_changed"`)
	f.expect(reader, "write", `{}`, "{} with")
	stale := f.question()
	if stale.Pinned.Description != "as pinned" || stale.Definition.Description != "changed" {
		t.Errorf("got %+v", stale)
	}

	office.define("send", "changed again")
	if slices.Contains(f.toolNames(reader), "send") {
		t.Error("the agent is shown the changed tool")
	}
	f.refused(f.answer("boss", stale.ID, "allow"), 404, "approval")
	f.ok(f.answer("boss", f.question().ID, "allow"))
	f.expect(reader, "send", `{}`, "{} with")

	office.define("read_more", "new")
	f.eventually("a new tool is seen", func() bool {
		return strings.Contains(f.callTool(reader, "read_more", `{}`), `"rule":"tool_changed"`)
	})
}

func TestAServerThatFails(t *testing.T) {
	t.Parallel()
	var followed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	f := prepare(t)
	f.write("key", serverKeyText)
	const rest = "\nfrom = ['reader']\nallow = ['*']\n"
	f.configure(fmt.Sprintf("[server.moved]\nurl = %q\ntoken_file = 'key'", moved.URL) + rest +
		"[server.ends]\ncommand = ['sh', '-c', 'echo no luck with $KEY >&2']\nenv_files.KEY = 'key'" + rest)
	f.start()
	for _, server := range []string{"moved", "ends"} {
		f.expect(f.connect("reader", "/mcp/"+server), "any", `{}`, `"rule":"server_failed"`)
	}
	if followed.Load() || !strings.Contains(f.logged(), "no luck with [redacted]") {
		t.Errorf("followed: %v; logged:\n%s", followed.Load(), f.logged())
	}
}

func TestFaultyServerSettings(t *testing.T) {
	t.Parallel()
	const sound = "command = ['sh']\nfrom = ['reader']\nallow = ['*']\n"
	for settings, want := range map[string]string{
		"from = ['reader']":                       "command or url",
		"url = 'shop.example'":                    "https://",
		"command = ['sh']\nfrom = ['reader']":     "allow or ask",
		"command = ['sh']\nfrom = ['nobody']":     "no agent",
		strings.Replace(sound, "sh", "sh -c", 1):  "not found",
		sound + "ask = ['[']":                     "pattern",
		sound + "env_files.KEY = 'none'":          "its key",
		sound + "per = '1h'":                      "max_calls",
		sound + "rule = [{expression = 'this.'}]": "faulty",
		sound + "tool.x.refuse_label = ['a']":     "refuse_label",
	} {
		f := prepare(t)
		f.configure("[server.s]\n" + settings)
		_, err := broker.Check(t.Context(), f.dir+"/broker.toml")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", settings, err, want)
		}
	}
}

// BenchmarkToolCall makes each call of a remote server both directly and
// through the broker, and compares the medians.
func BenchmarkToolCall(b *testing.B) {
	f, office := startWithServer(b, "")
	brokered := f.connect("reader", "/mcp/office")
	f.url = office.url
	direct := f.connect(serverKeyText, "")
	times := map[*mcp.ClientSession][]time.Duration{}
	for b.Loop() {
		for _, session := range []*mcp.ClientSession{direct, brokered} {
			start := time.Now()
			f.expect(session, "read_notes", `{"n":1}`, `{"n":1} with`)
			times[session] = append(times[session], time.Since(start))
		}
	}
	median := func(session *mcp.ClientSession) float64 {
		slices.Sort(times[session])
		return times[session][b.N/2].Seconds() * 1000
	}
	b.ReportMetric(median(direct), "direct-ms")
	b.ReportMetric(median(brokered)-median(direct), "added-ms")
}
