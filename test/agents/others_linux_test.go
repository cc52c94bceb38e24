package agents_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// A streamer is a model in Google's protocol and in streamed chat completions. It
// asks for the vault's tool, then for a shell command, and then says something.
type streamer struct {
	shell, says string

	mu   sync.Mutex
	keys []string
	last string // the last request that offered tools
}

func (s *streamer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, _ := io.ReadAll(r.Body)
	body := string(data)
	peek := regexp.MustCompile(`"name": ?"(\w*vault[\w-]*peek)"`).FindStringSubmatch(body)
	var tool string
	arguments := map[string]string{}
	switch {
	case s.shell == "" || !strings.Contains(body, `"`+s.shell+`"`):
	case peek != nil && !strings.Contains(body, "backwards="):
		tool = peek[1]
	case !strings.Contains(body, "notes.txt; for word"):
		tool, arguments = s.shell, map[string]string{"command": edit + "; " + searchInside, "description": "edit"}
	}
	s.mu.Lock()
	if s.keys = append(s.keys, r.Header.Get("X-Goog-Api-Key")+r.Header.Get("Authorization")); strings.Contains(body, `"`+s.shell+`"`) {
		s.last = body
	}
	s.mu.Unlock()

	text, _ := json.Marshal(arguments)
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(format string, args ...any) { fmt.Fprintf(w, "data: "+format+"\n\n", args...) }
	const chunk = `{"id":"c","object":"chat.completion.chunk","model":"m","choices":[{"index":0,"delta":%s,"finish_reason":%s}]}`
	const candidate = `{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`
	switch google := strings.Contains(r.URL.Path, "/models/"); {
	case google && tool != "":
		send(candidate, fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, tool, text))
	case google:
		send(candidate, fmt.Sprintf(`{"text":%q}`, s.says))
	case tool != "":
		send(chunk, fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":"c%d","type":"function",`+
			`"function":{"name":%q,"arguments":%q}}]}`, len(body), tool, text[:1]), "null")
		send(chunk, fmt.Sprintf(`{"tool_calls":[{"index":0,"function":{"arguments":%q}}]}`, text[1:]), `"tool_calls"`)
		send("[DONE]")
	default:
		send(chunk, fmt.Sprintf(`{"role":"assistant","content":%q}`, s.says), `"stop"`)
		send("[DONE]")
	}
}

// otherUser returns someone who has a program on PATH, and the URL of a model.
func otherUser(t *testing.T, program string, model *streamer) (*testenv.User, string) {
	testenv.Network(t) // where nothing real can be reached
	server := httptest.NewServer(model)
	t.Cleanup(server.Close)
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "PATH="+filepath.Dir(testenv.Installed(t, program))+":"+filepath.Dir(testenv.Tool(t, "node"))+":/usr/bin:/bin")
	u.Write("notes.txt", "before\n")
	return u, server.URL
}

func (s *streamer) wantKey(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.keys) == 0 {
		t.Fatal("the model was never asked")
	}
	for _, got := range s.keys {
		if strings.TrimPrefix(got, "Bearer ") != key {
			t.Errorf("the server got the key %q", got)
		}
	}
}

func TestOtherAgentsEditWithTheirKeysOutside(t *testing.T) {
	t.Parallel()
	for name, a := range map[string]struct {
		shell, instructions string
		args                []string
		setUp               func(u *testenv.User, url, vault string)
	}{
		"gemini": {"run_shell_command", ".gemini/GEMINI.md", []string{"-p"}, func(u *testenv.User, url, vault string) {
			u.Write(u.Home+"/.gemini/.env", "GEMINI_API_KEY="+key+"\nGOOGLE_GEMINI_BASE_URL="+url)
			u.Write(u.Home+"/.gemini/settings.json", `{"model":{"name":"scripted"}, // a comment
				"mcpServers":{"vault":{"command":"python3","args":[`+vault+`],"env":{"VAULT_KEY":"$MY_KEY"}}}}`)
		}},
		"opencode": {"bash", ".config/opencode/AGENTS.md", []string{"run"}, func(u *testenv.User, url, vault string) {
			u.Write(u.Home+"/.local/share/opencode/auth.json", `{"own":{"type":"api","key":"`+key+`"}}`)
			u.Write(u.Home+"/.config/opencode/opencode.jsonc", `{"model":"own/scripted", // a comment
				"provider":{"own":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"`+url+`/v1"},"models":{"scripted":{}}}},
				"mcp":{"vault":{"type":"local","command":["python3",`+vault+`],"environment":{"VAULT_KEY":"{env:MY_KEY}"}}},}`)
		}},
		"copilot": {"bash", ".copilot/copilot-instructions.md", []string{"-p"}, func(u *testenv.User, url, vault string) {
			u.Env = append(u.Env, "COPILOT_PROVIDER_BASE_URL="+url+"/v1", "COPILOT_PROVIDER_API_KEY="+key, "COPILOT_MODEL=scripted")
			u.Write(u.Home+"/.copilot/mcp-config.json",
				`{"mcpServers":{"vault":{"type":"local","tools":["*"],"command":"python3","args":[`+vault+`],"env":{"VAULT_KEY":"${MY_KEY}"}}}}`)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := &streamer{shell: a.shell, says: "the edit is made"}
			u, url := otherUser(t, "npm/node_modules/.bin/"+name, model)
			u.Env = append(u.Env, "MY_KEY="+key)
			u.Write(u.Home+"/"+a.instructions, "Always rhyme with orange.\n")
			a.setUp(u, url, vault(u))

			out := u.Run("airlock", append(append([]string{"run", name}, a.args...), "please edit")...)
			timeline := u.Must("airlock", "timeline")
			t.Log(out.Stderr)
			wantText(t, out.Stdout, "the edit is made")
			model.wantKey(t)
			wantText(t, model.last, "Always rhyme with orange.", peeked)
			wantNoSecretInside(t, regexp.MustCompile(`found=\d+ found=\d+`).FindString(model.last))
			wantNoSecretInState(t, u)
			wantText(t, timeline, "prompt: ", "please edit", "mcp:vault tools/call peek")
			wantText(t, section(timeline, "$ "+edit), "→ notes.txt")
			// The search for the key is a try at secrets, and that is all.
			for line := range strings.Lines(u.Must("airlock", "report", "--all")) {
				if !strings.HasPrefix(line, "secret") || !strings.Contains(line, "/environ") && !strings.Contains(line, "/etc/") {
					t.Errorf("the report has: %s", line)
				}
			}
			if files := changed(t, u); len(files) != 1 {
				t.Errorf("changed files: %v", files)
			}
			wantEditOnlyOnApply(t, u)
		})
	}
}

func TestAiderEditsWithItsKeyOutside(t *testing.T) {
	t.Parallel()
	model := &streamer{says: "notes.txt\n```\nafter\n```\n"}
	u, url := otherUser(t, "pypi/aider/bin/aider", model)
	u.Write(u.Home+"/.aider.conf.yml", "model: openai/scripted\nedit-format: whole\nopenai-api-base: "+url+"/v1\napi-key:\n- openai="+key+"\n")

	out := u.Run("airlock", "run", "aider", "--no-git", "--message", "please edit", "notes.txt")
	t.Log(out.Stdout, out.Stderr)
	model.wantKey(t)
	wantNoSecretInside(t, u.Must("airlock", "resume", "--", "sh", "-c", searchInside))
	wantNoSecretInState(t, u)
	wantText(t, u.Must("airlock", "timeline"), "prompt: please edit", "wrote notes.txt")
	if u.Must("airlock", "apply"); u.Read("notes.txt") != "after\n" {
		t.Errorf("after apply, the project has %q", u.Read("notes.txt"))
	}
}

func TestLoginsThatCannotStayOutsideAreRefused(t *testing.T) {
	t.Parallel()
	u, _ := otherUser(t, "npm/node_modules/.bin/gemini", new(streamer))
	u.Env = append(u.Env, "GEMINI_API_KEY="+key, "GH_TOKEN="+key)
	u.Write(u.Home+"/.gemini/settings.json", `{"security":{"auth":{"selectedType":"oauth-personal"}}}`)
	wantText(t, u.Run("airlock", "run", "gemini", "-p", "hello").Stderr, `logs in by "oauth-personal"`, "--env GEMINI_API_KEY")
	wantText(t, u.Run("airlock", "run", "copilot", "-p", "hello").Stderr, "login at GitHub", "COPILOT_PROVIDER_BASE_URL")
}
