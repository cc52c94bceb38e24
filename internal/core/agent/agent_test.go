package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
)

// A machine is a fresh home and an environment of the test's own.
type machine struct {
	t       *testing.T
	home    string
	env     map[string]string
	project string // by default one that does not exist
}

func newMachine(t *testing.T) machine {
	m := machine{t: t, home: t.TempDir(), env: map[string]string{}}
	t.Setenv("XDG_CONFIG_HOME", m.home)
	t.Setenv("PATH", m.home+"/bin") // so that no real agent is asked to renew a login
	return m
}

func (m machine) write(name, content string) {
	m.t.Helper()
	path := filepath.Join(m.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
}

func (m machine) setup(command string, resume bool) Setup {
	m.t.Helper()
	setup, err := m.try(command, resume)
	if err != nil {
		m.t.Fatal(err)
	}
	return setup
}

// try takes the command's leading NAME=VALUE words as given with --env.
func (m machine) try(command string, resume bool) (Setup, error) {
	m.t.Helper()
	argv := strings.Fields(command)
	request := Request{Resume: resume, Home: m.home, Root: m.home + "/root", Project: "/a/my_app", Dir: "/a/my_app/b"}
	if m.project != "" {
		request.Project, request.Dir = m.project, m.project
	}
	for ; strings.Contains(argv[0], "="); argv = argv[1:] {
		request.Given = append(request.Given, argv[0])
	}
	for name, value := range m.env {
		request.Environ = append(request.Environ, name+"="+value)
	}
	profile, err := Find(argv[0])
	if err != nil {
		m.t.Fatal(err)
	}
	request.Args = argv[1:]
	return profile.Setup(request)
}

func TestCommandLines(t *testing.T) {
	m := newMachine(t)
	m.env["ANTHROPIC_API_KEY"], m.env["OPENAI_API_KEY"] = "dummy", "dummy"
	spell := strings.NewReplacer("SKIP", "--dangerously-skip-permissions", "BYPASS", "--dangerously-bypass-approvals-and-sandbox").Replace
	for _, c := range []struct {
		given  string
		resume bool
		want   string
	}{
		{"claude -p hi", false, "claude SKIP -p hi"},
		{"claude -p hi", true, "claude --continue SKIP -p hi"},
		{"claude -p -- --help", false, "claude SKIP -p -- --help"},
		{"claude --version", true, "claude --version"},
		{"codex hi", false, "codex BYPASS --no-daemon hi"},
		{"codex BYPASS", false, "codex --no-daemon BYPASS"},
		{"codex exec --yolo hi", false, "codex exec --yolo hi"},
		{"codex -m x exec hi", true, "codex -m x exec resume --last BYPASS hi"},
		{"codex exec resume ID", true, "codex exec BYPASS resume ID"},
	} {
		if got := strings.Join(m.setup(spell(c.given), c.resume).Argv, " "); got != spell(c.want) {
			t.Errorf("%s became %s", c.given, got)
		}
	}
}

func TestLoginIsReadForEachRequest(t *testing.T) {
	m := newMachine(t)
	m.env["CLAUDE_CONFIG_DIR"] = m.home + "/moved"
	logIn := func(token string, life time.Duration) {
		m.write("moved/.credentials.json", fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"expiresAt":%d}}`, token, time.Now().Add(life).UnixMilli()))
	}
	logIn("first", time.Hour)
	setup := m.setup("claude", false)
	provider := setup.Providers[0]
	if provider.Upstream != "https://api.anthropic.com" || !slices.Contains(setup.Env, "CLAUDE_CODE_OAUTH_TOKEN="+Placeholder) {
		t.Errorf("upstream %s, variables %q", provider.Upstream, setup.Env)
	}
	if folder := setup.Bring[0]; folder.Source != m.home+"/moved" || folder.Target != m.home+"/.claude" || !slices.Contains(folder.Only, "projects/-a-my-app/memory") {
		t.Errorf("brings %+v", setup.Bring)
	}
	logIn("ending", time.Minute)
	if headers, err := provider.Headers(); headers.Get("Authorization") != "Bearer ending" {
		t.Errorf("a login that still works, though it cannot be renewed, gave %v", err)
	}
	logIn("renewed", time.Hour)
	if headers, _ := provider.Headers(); headers.Get("Authorization") != "Bearer renewed" {
		t.Errorf("after renewal: %v", headers)
	}
}

func TestUpstreams(t *testing.T) {
	m := newMachine(t)
	want := func(command, upstream string) {
		t.Helper()
		if got := m.setup(command, false).Providers[0].Upstream; got != upstream {
			t.Errorf("%s goes to %s, want %s", command, got, upstream)
		}
	}
	m.write(".codex/auth.json", `{"OPENAI_API_KEY":"dummy"}`)
	want("codex", "https://api.openai.com/v1")
	m.write(".codex/auth.json", `{"tokens":{"access_token":"dummy"}}`)
	want("codex", "https://chatgpt.com/backend-api/codex")
	m.env["OPENAI_BASE_URL"] = "http://127.0.0.1:9/v1"
	want("codex", "http://127.0.0.1:9/v1")
	m.write(".claude/settings.json", `{"env":{"ANTHROPIC_AUTH_TOKEN":"dummy","ANTHROPIC_BASE_URL":"https://gateway.invalid"}}`)
	want("claude", "https://gateway.invalid")
	m.env["ANTHROPIC_API_KEY"] = "dummy" // a gateway that the user chose is never bypassed
	want("claude", "https://gateway.invalid")
}

func TestCodexKeepsItsOwnProvider(t *testing.T) {
	m := newMachine(t)
	m.env["OPENAI_API_KEY"], m.env["GATEWAY_KEY"] = "not-this-one", "dummy"
	m.write(".codex/config.toml", "model_provider = 'work'\n[model_providers.work]\nbase_url = 'https://gateway.invalid/v1'\nenv_key = 'GATEWAY_KEY'\n")
	provider := m.setup("codex", false).Providers[0]
	if headers, _ := provider.Headers(); provider.Upstream != "https://gateway.invalid/v1" || headers.Get("Authorization") != "Bearer dummy" {
		t.Errorf("goes to %s with %v", provider.Upstream, headers)
	}
}

func TestSettingsLoseTheirSecrets(t *testing.T) {
	m := newMachine(t)
	m.env["ANTHROPIC_API_KEY"] = "sentinel-key"
	m.write(".claude/settings.json", "\ufeff"+`{"model":"mine","cleanupPeriodDays":9,"env":{"A":"sentinel"},"plugin":{"apiToken":"sentinel"},
		"permissions":{"allow":["Bash(ls)","Bash(curl -H sentinel-key)"]}}`)
	m.write(".claude.json", `{"theme": sentinel`)
	setup := m.setup("claude", false)
	if all := fmt.Sprintf("%s %s %s", setup.Files, setup.Env, setup.Notes); strings.Contains(all, "sentinel") ||
		!strings.Contains(all, "a secret under permissions.allow, a secret under plugin.apiToken, env.A") {
		t.Errorf("got %s", all)
	}
	for _, want := range []string{`"mine"`, `"cleanupPeriodDays": 9`, "Bash(ls)", "skipDangerousModePermissionPrompt"} {
		if !strings.Contains(string(setup.Files[1].Data), want) {
			t.Errorf("no %s in %s", want, setup.Files[1].Data)
		}
	}
}

func TestMeteredKeyDoesNotDisplaceALogin(t *testing.T) {
	m := newMachine(t)
	m.env["ANTHROPIC_API_KEY"], m.env["OPENAI_API_KEY"], m.env["CODEX_API_KEY"] = "key", "key", "exec-key"
	m.write(".claude.json", `{"customApiKeyResponses":{"rejected":["key"]}}`)
	m.write(".claude/.credentials.json", `{"claudeAiOauth":{"accessToken":"login"}}`)
	m.write(".codex/auth.json", `{"tokens":{"access_token":"login"}}`)
	for command, want := range map[string]string{
		"claude": "Bearer login", "claude -p": "key", "codex": "Bearer login", "codex exec": "Bearer exec-key",
		"OPENAI_API_KEY=given codex": "Bearer given",
	} {
		headers, _ := m.setup(command, false).Providers[0].Headers()
		if got := headers.Get("Authorization") + headers.Get("X-Api-Key"); got != want {
			t.Errorf("%s sends %q", command, got)
		}
	}
}

func TestSecretsInAGatewaysAddressStayOutside(t *testing.T) {
	for _, address := range []string{
		"https://me:sentinel@gateway.invalid/v1", "https://gateway.invalid/v1?code=sentinel",
		"https://gateway.invalid/sentinel0123456789abcdef/v1",
	} {
		m := newMachine(t)
		m.env["ANTHROPIC_BASE_URL"] = address
		m.write(".codex/config.toml", fmt.Sprintf("openai_base_url = %q", address))
		for _, name := range []string{"claude", "codex"} {
			setup := m.setup(name, false)
			if inside := fmt.Sprintf("%s %s", setup.Files, setup.Env); strings.Contains(inside, "sentinel") ||
				setup.Providers[0].Upstream != address {
				t.Errorf("%s goes to %s with %s", name, setup.Providers[0].Upstream, inside)
			}
		}
	}
}

func TestOrganisationsSettingsLoseTheirSecrets(t *testing.T) {
	m := newMachine(t)
	m.env["ANTHROPIC_API_KEY"] = "dummy"
	const answer = `{"settings": {"model":"a \"A_KEY\": \"b\"", "env": {"A_KEY" : "SECRET", "B":"b", "OTEL_HEADERS":"SECRET"}}}`
	got, err := m.setup("claude", false).Providers[0].Filters["/api/claude_code/settings"]([]byte(answer))
	if string(got) != strings.ReplaceAll(answer, "SECRET", Placeholder) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestProjectHasNoSayOnTheHost(t *testing.T) {
	m := newMachine(t)
	m.project = m.home + "/app"
	m.write(".claude/settings.json", `{"apiKeyHelper":"echo $WHO","env":{"WHO":"user"}}`)
	m.write("app/.claude/settings.json", `{"env":{"WHO":"project","HTTPS_PROXY":"http://a.invalid","CURL_CA_BUNDLE":"/a"}}`)
	provider := m.setup("claude", false).Providers[0]
	if headers, _ := provider.Headers(); headers.Get("X-Api-Key") != "user" ||
		provider.Getenv("HTTPS_PROXY")+provider.Getenv("CURL_CA_BUNDLE") != "" {
		t.Errorf("the project's variables count outside: %v", headers)
	}
	m.env["CLAUDE_CODE_USE_BEDROCK"] = "1"
	m.write("app/.claude/settings.json", `{"env":{"CLAUDE_CODE_USE_BEDROCK":"0"}}`)
	if _, err := m.try("claude", false); err == nil {
		t.Error("the project swapped the user's provider")
	}
	clear(m.env)
	m.write("app/.claude/settings.json", `{"apiKeyHelper":"echo > `+m.home+`/ran; echo key"}`)
	_, err := m.try("claude", false)
	if _, missing := os.Stat(m.home + "/ran"); err == nil || missing == nil {
		t.Errorf("the project's helper gave %v", err)
	}
}

func TestWhatIsLeftOutIsNamed(t *testing.T) {
	m := newMachine(t)
	m.env = map[string]string{
		"ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_EFFORT_LEVEL": "max", "CLAUDE_ENV_FILE": "/env",
		"CLAUDE_CODE_SSE_PORT": "1",
		"OPENAI_API_KEY":       "dummy", "CODEX_NEW_SETTING": "1", "CODEX_THREAD_ID": "1", "OTHER": "1",
	}
	m.write(".claude.json", `{"projects":{"/a/my_app":{"mcpServers":{"db":{}}},"/other":{"mcpServers":{"x":{}}}}}`)
	m.write(".codex/config.toml", "features.apps = true\n[mcp_servers.db]")
	const why = " (this command starts none)"
	for name, want := range map[string][]string{
		"claude": {"~/.claude.json: the MCP server db" + why, "the environment: CLAUDE_ENV_FILE"},
		"codex":  {"~/.codex/config.toml: features.apps, the MCP server db" + why, "the environment: CODEX_NEW_SETTING"},
	} {
		setup := m.setup(name, false)
		for i := range want {
			want[i] = name + " starts without these of " + want[i]
		}
		if !slices.Equal(setup.Notes, want) ||
			slices.Contains(setup.Env, "CLAUDE_CODE_EFFORT_LEVEL=max") != (name == "claude") {
			t.Errorf("notes %q, variables %q", setup.Notes, setup.Env)
		}
	}
}

func TestSettingsFlags(t *testing.T) {
	for command, want := range map[string]string{
		"claude -p hi --settings a.json --verbose -- --settings b": "--settings=a.json",
		"codex exec -p work -c a=1 hi -cb=2":                       "--profile=work --config=a=1 --config=b=2",
		"make -c all":                                              "",
	} {
		if got := strings.Join(SettingsFlags(strings.Fields(command)), " "); got != want {
			t.Errorf("%s keeps %q", command, got)
		}
	}
}

func TestProfilesInTheSettings(t *testing.T) {
	m := newMachine(t)
	m.write("airlock/config.toml", "[agent.claude]\ncommand = ['/opt/claude']\nbring = ['~/notes.md']\nhosts = ['wiki.test']")
	setup := m.setup("claude --help", false)
	if setup.Argv[0] != "/opt/claude" || len(setup.Bring) != 2 || setup.Hosts[0] != "wiki.test" || len(setup.Files) != 2 {
		t.Errorf("amended to %+v", setup)
	}
	for table, want := range map[string]string{
		"bring = ['../other']":            "not a path below the home",
		"bring = ['~/']":                  "not a path below the home",
		"bring = ['.claude']":             "would bring the login",
		"login = [{file = '.x'}]":         "needs either variable",
		"config = [{path = '.x.ini'}]":    "not .json, .toml or .yml",
		"flag = ['--yes']":                "unknown key",
		"[[agent.claude.mode]]\nwhen = 1": "config.toml:3",
	} {
		m.write("airlock/config.toml", "[agent.claude]\n"+table)
		if _, err := Find("claude"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", table, err)
		}
	}
}

func FuzzJWTExpiry(f *testing.F) {
	f.Add("e30.eyJleHAiOjE3MDAwMDAwMDB9.x")
	f.Add("..")
	f.Fuzz(func(t *testing.T, token string) {
		if at := jwtExpiry(token); !at.IsZero() && strings.Count(token, ".") != 2 {
			t.Errorf("%q expires at %v", token, at)
		}
	})
}

func TestAnotherProviderIsNeverSwappedForTheUsualOne(t *testing.T) {
	for _, c := range []struct{ agent, variable, value, file, content, refusal string }{
		{agent: "claude", variable: "CLAUDE_CODE_USE_BEDROCK", value: "1", refusal: "set AWS_REGION"},
		{agent: "claude", variable: "CLAUDE_CODE_USE_BEDROCK", value: "0"},
		{agent: "claude", file: ".claude/settings.json", content: `{"env":{"CLAUDE_CODE_USE_VERTEX":1}}`,
			refusal: "set ANTHROPIC_VERTEX_PROJECT_ID"},
		{agent: "claude", variable: "CLAUDE_CODE_USE_A_NEW_CLOUD", value: "1", refusal: "A_NEW_CLOUD"},
		{agent: "claude", variable: "CLAUDE_CODE_USE_POWERSHELL_TOOL", value: "1"},
		{agent: "claude", variable: "CLAUDE_CODE_CLIENT_CERT", value: "/cert.pem", refusal: "CLIENT_CERT"},
		{agent: "ANTHROPIC_BASE_URL=http://127.0.0.1:9 claude", variable: "CLAUDE_CODE_USE_BEDROCK", value: "1"},
		{agent: "claude", file: ".claude/settings.json", content: `{"env":`, refusal: "cannot tell"},
		{agent: "claude --version", file: ".claude/settings.json", content: `{"env":`},
		{agent: "claude auth login", refusal: "outside Airlock"},
		{agent: "codex login", refusal: "outside Airlock"},
		{agent: "codex -p ../other", refusal: "cannot name a profile"},
		{agent: "codex", file: ".codex/auth.json", content: `{"tokens":`, refusal: "cannot read the login"},
		{agent: "codex", file: ".codex/config.toml", content: "model_provider = 'ollama'", refusal: "hint: set OPENAI_BASE_URL"},
		{agent: "codex", file: ".codex/config.toml", content: "model_provider = 'openai'"},
		{agent: "codex", file: ".codex/config.toml", content: "model_provider = 'ollama'", variable: "OPENAI_BASE_URL", value: "http://127.0.0.1:9/v1"},
	} {
		m := newMachine(t)
		m.env["ANTHROPIC_API_KEY"], m.env["OPENAI_API_KEY"], m.env[c.variable] = "dummy", "dummy", c.value
		if c.file != "" {
			m.write(c.file, c.content)
		}
		_, err := m.try(c.agent, false)
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(hint.Text(err), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestInstructionsLeadOnlyToInstructions(t *testing.T) {
	m := newMachine(t)
	m.write(".claude/CLAUDE.md", "\ufeff@first.md\r\nsee @~/notes/style.md#tabs and @"+m.home+"/whole.md\r\n"+
		"@~/.ssh/id @.credentials.json @disguised.md @missing.md @../../out.md @~/work/app/own.md me@other.md")
	m.write(".claude/first.md", "@second.md")
	m.write(".claude/second.md", "@first.md")
	for _, name := range []string{
		"notes/style.md", "whole.md", "SKILL.md", ".ssh/id", ".ssh/README.md", ".claude/.credentials.json", ".claude/other.md",
		"work/app/own.md", "work/app/CLAUDE.md", "work/AGENTS.md", "store/skill/SKILL.md", "store/skill/run.sh", ".claude/skills/own/SKILL.md", ".claude/commands/team/own.md",
	} {
		m.write(name, "{}")
	}
	for link, target := range map[string]string{
		".claude/skills/linked": "../../store/skill", ".claude/skills/notes": m.home + "/notes", ".claude/commands/team/go.md": m.home + "/whole.md", "work/CLAUDE.md": "AGENTS.md",
		".claude/disguised.md": "../.ssh/id", ".claude/skills/keys": "../../.ssh", ".claude/skills/key.md": "../../.ssh/id", ".claude/skills/home": m.home,
		".claude/skills/near": "own", ".claude/skills/dangling": "../../nowhere", "work/CLAUDE.local.md": "../whole.md",
	} {
		if err := os.Symlink(target, filepath.Join(m.home, link)); err != nil {
			t.Fatal(err)
		}
	}
	profile := claude()
	h := newHost(Request{Home: m.home, Project: m.home + "/work/app"}, profile.Moved)
	got := slices.DeleteFunc(profile.brought(h, strings.Clone), func(path string) bool { return slices.Contains(profile.Bring, path) })
	want := ".claude/skills/linked .claude/skills/notes .claude/commands/team/go.md .claude/first.md .claude/second.md notes/style.md whole.md work/CLAUDE.md"
	if strings.Join(got, " ") != want {
		t.Errorf("brings %q", got)
	}
}
