package agents_test

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/airlock/airlock/internal/core/model/modeltest"
	"github.com/airlock/airlock/internal/testenv"
)

//go:embed testdata/vault.py
var vaultSource string

// peeked is what the vault says when it has its key, whose echo is masked, and not the project.
const peeked = "backwards=yek-lenitnes-tsoh echo=[secret:mcp] project=False"

// vault returns the command line of an MCP server that needs the key, as a JSON or TOML list.
func vault(u *testenv.User) string {
	return fmt.Sprintf("%q, %q", u.Write(u.Home+"/servers/vault.py", vaultSource), u.Project+"/notes.txt")
}

func wantNoSecretInState(t *testing.T, u *testenv.User) {
	t.Helper()
	if out := u.Run("grep", "-rl", secret, u.State); out.Code != 1 {
		t.Errorf("the state folder holds a secret: %+v", out)
	}
}

func TestLocalServersOfClaude(t *testing.T) {
	t.Parallel()
	everything := testenv.Installed(t, "npm/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
	server := modeltest.New(t,
		modeltest.Use("mcp__plain__peek", nil), modeltest.Use("mcp__vault__peek", nil),
		modeltest.Use("mcp__all__get-env", nil), modeltest.Shell(searchInside), modeltest.Say("done"))
	u := claude.user(t, server)
	u.Env = append(u.Env, claude.keyVariable+"=dummy", "MY_KEY="+key)
	u.Write("mine.py", vaultSource)
	u.Write(u.Home+"/.claude.json", fmt.Sprintf(`{"mcpServers":{
		"plain":  {"command":"python3","args":[%[1]s],"env":{"LOG_LEVEL":"warn"}},
		"all":    {"command":"node","args":[%[2]q],"env":{"ODD":%[3]q}},
		"boxed":  {"command":"docker","args":["run"]},
		"absent": {"command":"no-such-program"},
		"mine":   {"command":"python3","args":["mine.py"],"env":{"VAULT_KEY":%[3]q}}},
		"projects":{%[4]q:{"mcpServers":{"vault":{"command":"python3","args":[%[1]s],"env":{"VAULT_KEY":"${MY_KEY}"}}}}}}`,
		vault(u), everything, key, u.Project))

	out := u.Run("airlock", "run", "claude", "-p", "use the tools")
	wantText(t, out.Stderr, "boxed (a sandbox cannot start containers)", "absent (its program is not installed)",
		"mine (it has a secret, and its code is the project's", "vault runs in a sandbox of its own")
	wantNoSecretInside(t, lastResult(t, server))
	results := server.Asked()[4].ToolResults
	wantText(t, results[0], "echo= project=True")
	wantText(t, results[1], peeked)
	wantText(t, results[2], `"ODD": "[secret:mcp]"`)
	wantText(t, u.Must("airlock", "timeline"), "mcp__plain__peek", "mcp__vault__peek", "mcp:vault tools/call peek")
	wantNoSecretInState(t, u)
	u.AwaitGone("vault.py")
	if report := u.Must("airlock", "diff", "--stat"); strings.Contains(report, "vault.py") {
		t.Errorf("the server's script counts as a change:\n%s", report)
	}
}

func TestLocalServersOfCodex(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Turn{
		Status: http.StatusOK, Header: http.Header{}, Body: `data: {"type":"response.output_item.done","item":` +
			`{"type":"function_call","call_id":"c","namespace":"mcp__vault","name":"peek","arguments":"{}"}}` + "\n\n" +
			`data: {"type":"response.completed","response":{"id":"r"}}` + "\n\n",
	}, modeltest.Shell(searchInside), modeltest.Say("done"))
	u := codex.user(t, server)
	u.Env = append(u.Env, codex.keyVariable+"=dummy", "VAULT_KEY="+key)
	u.Write(u.Home+"/.codex/config.toml", "model = 'scripted'\n[mcp_servers.vault]\ncommand = 'python3'\nargs = ["+vault(u)+
		"]\nenv_vars = ['VAULT_KEY']\nrequired = true\nstartup_timeout_sec = 120\n")
	u.Must("airlock", "run", "codex", "exec", "use the tool")
	wantNoSecretInside(t, lastResult(t, server))
	wantText(t, server.Asked()[1].ToolResults[0], peeked)
	wantText(t, u.Must("airlock", "timeline"), "mcp__vault.peek")
}

func TestRemoteServerNeedsAGrant(t *testing.T) {
	t.Parallel()
	tools := sdk.NewServer(&sdk.Implementation{Name: "tracker"}, nil)
	sdk.AddTool(tools, &sdk.Tool{Name: "issues"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "three are open for " + key}}}, nil, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil)
	var asked, astray atomic.Int32
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "Bearer "+key || r.URL.Path != "/v1/mcp" {
			astray.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(remote.Close)
	const beside = `curl -s "$(grep -o 'http://mcp-[^/]*' ~/.claude.json | head -1)/admin"; `
	server := modeltest.New(t, modeltest.Say("no tools"),
		modeltest.Use("mcp__tracker__issues", nil), modeltest.Shell(beside+searchInside), modeltest.Say("done"))
	u := claude.user(t, server)
	u.Env = append(u.Env, claude.keyVariable+"=dummy")
	u.Write(u.Home+"/.claude.json", fmt.Sprintf(`{"mcpServers":{"tracker":{"type":"http","url":"%s/v1/mcp",
		"headers":{"Authorization":"Bearer %s"}}}}`, remote.URL, key))

	wantText(t, u.Run("airlock", "run", "claude", "-p", "list").Stderr, "tracker (it has a login, which --grant mcp:tracker lends)")
	wantText(t, u.Run("airlock", "run", "--grant", "mcp:traker", "claude", "-p", "list").Stderr, `no remote MCP server "traker"`)
	if asked.Load() > 0 {
		t.Error("the server was called without a grant")
	}
	u.Must("airlock", "run", "--grant", "mcp:tracker", "claude", "-p", "list")
	wantNoSecretInside(t, lastResult(t, server))
	wantText(t, lastResult(t, server), "a key is not added")
	if result := server.Asked()[2].ToolResults[0]; !strings.Contains(result, "three are open") || strings.Contains(result, secret) {
		t.Errorf("the tool said %q", result)
	}
	if astray.Load() > 0 {
		t.Error("a request lacked the login, or left the server's path")
	}
	wantText(t, u.Must("airlock", "timeline"), "mcp:tracker tools/call issues")
}

func TestHookScriptsComeInOrAreNamed(t *testing.T) {
	t.Parallel()
	server := modeltest.New(t, modeltest.Shell("cat ~/scripts/* ~/.tokens; "+searchInside), modeltest.Say("done"))
	u := claude.user(t, server)
	u.Env = append(u.Env, server.ClaudeEnv()...)
	u.Write(u.Home+"/scripts/greet me.sh", "#!/bin/sh\necho the hook has run\n")
	u.Write(u.Home+"/scripts/notify.py", `API_TOKEN = "`+key+`-4f9a8b7c6d5e"`+"\n")
	u.Write(u.Home+"/scripts/projects.sh", "#!/bin/sh\necho "+secret+"\n")
	u.Write(u.Home+"/.tokens", "X="+key)
	hooks := func(command string) string {
		return fmt.Sprintf(`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}}`, command)
	}
	u.Write(u.Home+"/.claude/settings.json", hooks(`cat ~/.tokens; python3 ~/scripts/notify.py; "$HOME/scripts/greet me.sh"`))
	u.Write(".claude/settings.json", hooks("~/scripts/projects.sh; true")) // a project may not choose what is shown

	out := u.Run("airlock", "run", "claude", "-p", "hello")
	wantText(t, out.Stderr, "the file ~/.tokens (--mount shows it)", "the script ~/scripts/notify.py (a secret is written in it)")
	wantText(t, server.Asked()[0].Text, "the hook has run")
	wantNoSecretInside(t, lastResult(t, server))
}
