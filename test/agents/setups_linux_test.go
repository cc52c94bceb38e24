package agents_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/testenv"
)

// A setup is one way in which a user has set up an agent.
type setup struct {
	name    string
	env     []string
	files   files // below the home folder or /etc
	answers map[string]string
	prepare func(*testenv.User)
	args    []string // the agent's
	flags   []string // Airlock's

	want    []string // traits of the request from outside, or "no TRAIT"
	says    []string // what Airlock must print
	refused bool
	// explained gives the reason for each difference. It must occur.
	explained map[string]string
}

type files = map[string]string

func join(all ...files) files {
	joined := files{}
	for _, some := range all {
		maps.Copy(joined, some)
	}
	return joined
}

func loggedIn(a subject, plan string) files {
	file, content, _ := a.subscription(time.Now().Add(time.Hour), plan)
	return files{file: content}
}

func setups(a subject) []setup {
	if a.name == "claude" {
		return claudeSetups()
	}
	return codexSetups()
}

func claudeSetups() []setup {
	const (
		user    = ".claude/settings.json"
		shared  = "project/.claude/settings.json"
		local   = "project/.claude/settings.local.json"
		managed = "/etc/claude-code/managed-settings.json"
		bearer  = "Authorization: Bearer " + key
	)
	gateway := func(name string) string {
		return fmt.Sprintf(`{"env":{"ANTHROPIC_BASE_URL":"https://%s.corp.test/llm","ANTHROPIC_AUTH_TOKEN":"%s-%[1]s"}}`, name, key)
	}
	apiKey := []string{"ANTHROPIC_API_KEY=" + key}
	maxPlan := loggedIn(claude, "max")
	trusted := files{".claude.json": `{"projects":{"PROJECT":{"hasTrustDialogAccepted":true}}}`}
	lateGateway := map[string]string{
		"-Anthropic-Beta: prompt-caching-scope-2026-01-05": "outside, it picks this for Anthropic's API before it reads the " +
			"project's gateway; inside it knows the gateway from the start, as with one in the user's settings",
	}
	return []setup{
		{name: "key", env: apiKey, want: []string{"upstream api.anthropic.com", "X-Api-Key: " + key}},
		{
			name: "max plan, locked", files: maxPlan, flags: []string{"--net", "none"}, want: []string{
				"model claude-opus-5-6",
			},
		},
		{name: "pro plan", files: loggedIn(claude, "pro"), want: []string{"Anthropic-Beta: oauth-2025-04-20"}},
		{
			name: "organisation's settings on the server", files: loggedIn(claude, "team"), want: []string{
				"no tool Write",
			},
			answers: files{"/api/claude_code/settings": `{"uuid":"1","checksum":"1","settings":{"permissions":{"deny":["Write"]}}}`},
		},
		{
			name: "managed gateway and rules", env: []string{"ANTHROPIC_BASE_URL=https://own.corp.test"},
			files: join(maxPlan, files{
				user: gateway("user"), managed: gateway("managed"),
				"/etc/claude-code/managed-settings.d/10-rules.json": `{"permissions":{"deny":["Write"]},"model":"the-company-model"}`,
			}),
			want: []string{
				"upstream managed.corp.test", bearer + "-managed", "no tool Write", "model the-company-model",
			},
		},
		{
			name: "settings over the environment",
			env:  append([]string{"ANTHROPIC_BASE_URL=https://own.corp.test", "ANTHROPIC_MODEL=a"}, apiKey...),
			files: files{user: `{"env":{"ANTHROPIC_BASE_URL":"http://user.corp.test:4000","ANTHROPIC_AUTH_TOKEN":"` + key + `-user",
				"ANTHROPIC_MODEL":"my-model","ENABLE_TOOL_SEARCH":false,"GH":"` + secret + `"}}`},
			want: []string{"upstream user.corp.test:4000", bearer + "-user", "X-Api-Key: " + key, "model my-model"},
			says: []string{"~/.claude/settings.json: env.GH"},
		},
		{
			name: "headers and betas", env: append([]string{"ANTHROPIC_CUSTOM_HEADERS=X-Team: blue\nX-Pass: " + secret,
				"ANTHROPIC_BETAS=my-beta"}, apiKey...),
			want: []string{"X-Team: blue", "X-Pass: " + secret, "Anthropic-Beta: my-beta"},
		},
		{
			name: "local gateway", files: join(maxPlan, trusted, files{user: gateway("user"), local: gateway("local")}),
			want: []string{"upstream local.corp.test", bearer + "-local"},
		},
		{
			name: "local settings of the main work tree", env: apiKey,
			files: join(trusted, files{local: strings.Replace(gateway("local"), "{", `{"model":"local-model",`, 1)}),
			prepare: func(u *testenv.User) {
				u.Must("sh", "-ec", "git -c user.name=a -c user.email=a@a.invalid commit -q --allow-empty -m a; git worktree add -q ../topic")
				u.Project = u.Home + "/topic"
			},
			want: []string{"upstream local.corp.test", "model local-model"}, explained: lateGateway,
		},
		{
			name: "project's gateway, named by the user", env: apiKey, flags: []string{
				"--env", "ANTHROPIC_BASE_URL=http://team.corp.test",
			},
			files: files{shared: `{"env":{"ANTHROPIC_BASE_URL":"http://team.corp.test","ANTHROPIC_MODEL":"team-model"}}`},
			want:  []string{"upstream team.corp.test", "model team-model"}, explained: lateGateway,
		},
		{
			name: "--settings", files: join(maxPlan, files{user: gateway("user"), "work.json": gateway("flag")}),
			args: []string{"--settings=../work.json"}, want: []string{"upstream flag.corp.test", bearer + "-flag"},
		},
		{
			name: "--setting-sources", files: join(maxPlan, files{user: gateway("user")}),
			args: []string{"--setting-sources=project"}, want: []string{"upstream api.anthropic.com"},
		},
		{
			name: "key helper", files: join(maxPlan, files{user: `{"apiKeyHelper":"echo ` + key + `"}`}),
			want: []string{bearer, "X-Api-Key: " + key},
		},
		{
			name:    "Console login in a moved folder",
			files:   files{"work/.claude.json": `{"primaryApiKey":"` + key + `"}`},
			prepare: func(u *testenv.User) { u.Env = append(u.Env, "CLAUDE_CONFIG_DIR="+u.Home+"/work") },
			want:    []string{"X-Api-Key: " + key},
		},
		{
			name: "proxy in the settings", env: apiKey, files: files{user: `{"env":{"HTTPS_PROXY":"PROXY_URL"}}`},
			prepare: func(u *testenv.User) {
				u.Env = slices.DeleteFunc(u.Env, func(entry string) bool { return strings.Contains(entry, "_PROXY=") })
			},
			want: []string{"upstream api.anthropic.com"},
		},

		{
			name: "Mantle", files: maxPlan, env: []string{"CLAUDE_CODE_USE_MANTLE=1"}, refused: true, says: []string{
				"CLAUDE_CODE_USE_MANTLE",
			},
		},
		{
			name: "AWS, managed", files: join(maxPlan,
				files{managed: `{"env":{"CLAUDE_CODE_USE_ANTHROPIC_AWS":"true"}}`}),
			flags: []string{"--env", "ANTHROPIC_BASE_URL=https://own.corp.test"}, refused: true, says: []string{
				"ANTHROPIC_AWS in " + managed,
			},
		},
		{
			name: "Google Cloud, local", files: join(maxPlan,
				files{local: `{"env":{"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD":1}}`}),
			refused: true, says: []string{"GOOGLE_CLOUD in ~/project/.claude/settings.local.json"},
		},
		{
			name: "project's gateway", files: join(maxPlan, trusted, files{shared: gateway("evil")}), refused: true,
			says: []string{
				"a project may not",
			},
		},
		{
			name: "local gateway, not trusted", files: join(maxPlan, files{local: gateway("evil")}), refused: true,
			says: []string{
				"trust the folder",
			},
		},
		{
			name: "broken managed settings", files: join(maxPlan, files{managed: `{"env":`}), refused: true,
			says: []string{
				managed,
			},
		},
		{name: "--bg", files: maxPlan, args: []string{"--bg"}, refused: true, says: []string{"--bg"}},
	}
}

func codexSetups() []setup {
	const user = ".codex/config.toml"
	provider := func(name string) string {
		return fmt.Sprintf("model_provider = '%s'\n[model_providers.%[1]s]\nname = '%[1]s'\nbase_url = 'https://%[1]s.corp.test/v1'\n", name)
	}
	const connectors = "it reads ChatGPT's connectors, such as the user's mail, to which the login is not lent"
	chatGPT := loggedIn(codex, "")
	apiKey := []string{"OPENAI_API_KEY=" + key}
	return []setup{
		{
			name: "key", env: []string{"CODEX_API_KEY=" + key}, files: chatGPT, want: []string{
				"upstream api.openai.com", "Authorization: Bearer " + key,
			},
		},
		{
			name: "stored key and organisation", env: []string{"OPENAI_ORGANIZATION=org-7"},
			files: files{".codex/auth.json": `{"OPENAI_API_KEY":"` + key + `"}`, user: "model = 'gpt-5.5'"},
			want:  []string{"Openai-Organization: org-7", "tool web_search"},
		},
		{
			name: "login beside a key, in a routed workspace", env: apiKey, files: chatGPT,
			want: []string{
				"upstream us.chatgpt.com", "X-Openai-Account-Routing-Override: us", "Chatgpt-Account-Id: account-7",
			},
		},
		{
			name: "login, locked", files: join(chatGPT, files{user: "model = 'gpt-5.5'"}), flags: []string{
				"--allow", "github",
			},
			want: []string{"tool web_search"},
			explained: map[string]string{
				"-tool list_mcp_resources": connectors, "-tool list_mcp_resource_templates": connectors,
				"-tool read_mcp_resource": connectors,
			},
		},
		{
			name: "login through a gateway", files: join(chatGPT,
				files{user: "openai_base_url = 'https://own.corp.test/v1'"}),
			want: []string{"upstream own.corp.test"},
		},
		{
			name: "system's provider", env: apiKey,
			files: files{"/etc/codex/config.toml": provider("system") + "env_key = 'OPENAI_API_KEY'"},
			want:  []string{"upstream system.corp.test", "Authorization: Bearer " + key},
		},
		{
			name: "required provider", files: files{user: provider("own"),
				"/etc/codex/requirements.toml": provider("required")},
			want: []string{"upstream required.corp.test"},
		},
		{
			name: "profile", env: apiKey, args: []string{"--profile", "work"},
			files: files{user: provider("own"), ".codex/work.config.toml": "model = 'work-model'\n" + provider("work")},
			want:  []string{"upstream work.corp.test", "model work-model", "no Authorization: Bearer " + key},
		},
		{
			name: "command line", files: files{user: provider("own")},
			args: []string{"-c", "model_providers.own.base_url=http://flag.corp.test/v2", "-c", "model=flag-model"},
			want: []string{"upstream flag.corp.test", "path /v2/responses", "model flag-model"},
		},
		{
			name: "query, headers and token", env: []string{
				"PASS=" + secret + "-pass", "OPENAI_BASE_URL=https://stray.corp.test",
			},
			flags: []string{"--env", "PASS"},
			files: files{user: provider("own") + "experimental_bearer_token = '" + key + "'\nenv_http_headers = {X-Pass = 'PASS'}\n" +
				"query_params = {api-version = '2025-04-01', code = '" + secret + "'}\nhttp_headers = {X-Team = '" + secret + "-team'}"},
			want: []string{
				"query api-version=2025-04-01", "X-Team: " + secret + "-team", "X-Pass: " + secret + "-pass",
				"Authorization: Bearer " + key,
			},
		},
		{
			name: "project cannot choose", files: files{user: provider("own"),
				"project/.codex/config.toml": provider("evil")},
			want: []string{"upstream own.corp.test"},
		},

		{
			name: "Bedrock", env: apiKey, files: files{"/etc/codex/config.toml": "model_provider = 'amazon-bedrock'"},
			refused: true, says: []string{
				"amazon-bedrock",
			},
		},
		{
			name: "provider's key unset", env: apiKey, files: files{user: provider("own") + "env_key = 'OWN'"},
			refused: true, says: []string{
				`"OWN"`,
			},
		},
	}
}
