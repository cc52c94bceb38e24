package agent

func builtin(name string) (Profile, bool) {
	switch name {
	case "claude":
		return claude(), true
	case "codex":
		return codex(), true
	}
	return Profile{}, false
}

// claude describes Claude Code.
func claude() Profile {
	trusted := map[string]any{"hasTrustDialogAccepted": true, "hasCompletedProjectOnboarding": true}
	var clouds []Detour
	for _, name := range []string{"CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"} {
		off := []string{"0", "false", "no", "off"}
		clouds = append(clouds, Detour{Variable: name, Usual: off}, Detour{File: ".claude/settings.json", Field: "env." + name, Usual: off})
	}
	return Profile{
		Mode:     Mode{Flags: []string{"--dangerously-skip-permissions"}, Resume: []string{"--continue"}},
		Modes:    []Mode{{When: []string{"--version", "-v", "--help", "-h"}, NoLogin: true}},
		Headless: []string{"-p"},
		Env: map[string]string{
			"IS_SANDBOX": "1", // else it refuses to skip permissions where it is uid 0
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
			// Every fresh home would clone it again, and review would be full of it.
			"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
		},
		Inherit: []string{
			"ANTHROPIC_MODEL", "ANTHROPIC_SMALL_FAST_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL",
			"ANTHROPIC_DEFAULT_HAIKU_MODEL", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_MAX_RETRIES", "MAX_THINKING_TOKENS",
		},
		Bring: []string{
			".claude/CLAUDE.md", ".claude/skills", ".claude/agents", ".claude/commands", ".claude/rules", ".claude/plugins",
			".claude/output-styles", ".claude/hooks", ".claude/keybindings.json",
			".claude/projects/{{slug}}/memory", // this project's, and no other's
		},
		Imports: []string{".claude/CLAUDE.md"},
		Above:   []string{"CLAUDE.md", "CLAUDE.local.md"},
		Ignore:  []string{".claude/plugins/store"}, // its own bookkeeping, written at every start
		Moved:   map[string]string{".claude": "CLAUDE_CONFIG_DIR"},
		Configs: []Config{
			{
				Path: ".claude.json", // the rest is the account, MCP servers' tokens, and other projects' history
				Keep: []string{"theme", "editorMode", "verbose", "preferredNotifChannel", "autoCompactEnabled"},
				Set: map[string]any{
					"hasCompletedOnboarding": true,
					"projects":               map[string]any{"{{dir}}": trusted, "{{project}}": trusted},
					// It remembers a key by its last 20 characters.
					"customApiKeyResponses": map[string]any{"approved": []any{Placeholder[len(Placeholder)-20:]}},
				},
			},
			{
				Path: ".claude/settings.json",
				// Variables and helpers that yield keys, and a sandbox that cannot nest.
				Drop: []string{"env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "otelHeadersHelper", "forceLoginMethod", "sandbox"},
				Set:  map[string]any{"skipDangerousModePermissionPrompt": true},
			},
		},
		Upstream:         "https://api.anthropic.com",
		UpstreamVariable: "ANTHROPIC_BASE_URL",
		Gateways:         []Gateway{{File: ".claude/settings.json", URL: "env.ANTHROPIC_BASE_URL"}},
		Detours:          clouds,
		Logins: []Login{
			{Variable: "ANTHROPIC_AUTH_TOKEN"},
			{Variable: "ANTHROPIC_API_KEY", Header: "X-Api-Key"},
			{Variable: "CLAUDE_CODE_OAUTH_TOKEN"},
			{File: ".claude/settings.json", Token: "env.ANTHROPIC_AUTH_TOKEN", Inside: "ANTHROPIC_AUTH_TOKEN"},
			{File: ".claude/settings.json", Token: "env.ANTHROPIC_API_KEY", Inside: "ANTHROPIC_API_KEY", Header: "X-Api-Key"},
			{File: ".claude/.credentials.json", Token: "claudeAiOauth.accessToken", Expires: "claudeAiOauth.expiresAt", Inside: "CLAUDE_CODE_OAUTH_TOKEN"},
			{File: ".claude.json", Token: "primaryApiKey", Inside: "ANTHROPIC_API_KEY", Header: "X-Api-Key"}, // a Console login
		},
		LoginHint:   "start claude outside Airlock, which renews the login or offers /login; or set ANTHROPIC_API_KEY",
		InstallHint: "npm install -g @anthropic-ai/claude-code",
	}
}

// codex describes OpenAI's Codex.
func codex() Profile {
	const promptsOff, key = "--dangerously-bypass-approvals-and-sandbox", "OPENAI_API_KEY"
	trusted := map[string]any{"trust_level": "trusted"}
	return Profile{
		// Its daemon would copy the whole program into the home folder.
		Mode: Mode{Flags: []string{promptsOff, "--no-daemon"}, Resume: []string{"resume", "--last", "--include-non-interactive"}},
		Modes: []Mode{
			{When: []string{"--version", "-V", "--help", "-h"}, NoLogin: true},
			{When: []string{"exec", "e"}, Flags: []string{promptsOff}, Resume: []string{"resume", "--last"}},
			{When: []string{"review"}},
		},
		Aliases:  map[string]string{"--yolo": promptsOff},
		Headless: []string{"exec", "--skip-git-repo-check", "-"},
		Bring:    []string{".codex/AGENTS.md", ".codex/AGENTS.override.md", ".codex/skills", ".codex/prompts", ".codex/rules", ".codex/hooks.json", ".agents/skills"},
		Ignore:   []string{".codex/skills/.system"}, // unpacked at every start
		Moved:    map[string]string{".codex": "CODEX_HOME"},
		Configs: []Config{{
			Path: ".codex/config.toml",
			// Places that hold keys, name other projects, or would lead past Airlock.
			Drop: []string{
				"model_providers", "mcp_servers", "shell_environment_policy", "otel", "projects", "profiles", "profile", "notify",
				"openai_base_url", "chatgpt_base_url", "forced_login_method", "cli_auth_credentials_store",
			},
			Set: map[string]any{
				"model_provider": "airlock", // it ignores OPENAI_BASE_URL
				"model_providers": map[string]any{
					"airlock": map[string]any{"name": "OpenAI through Airlock", "base_url": "{{base_url}}", "env_key": key, "wire_api": "responses"},
				},
				"projects":                    map[string]any{"{{dir}}": trusted, "{{project}}": trusted},
				"analytics":                   map[string]any{"enabled": false},
				"features":                    map[string]any{"plugins": false},
				"check_for_update_on_startup": false,
			},
		}},
		Upstream:         "https://api.openai.com/v1",
		UpstreamVariable: "OPENAI_BASE_URL",
		Gateways: []Gateway{
			{File: ".codex/config.toml", Tables: "model_providers", Choice: "model_provider", URL: "base_url", KeyVariable: "env_key"},
			{File: ".codex/config.toml", URL: "openai_base_url"},
		},
		// Its own names for Ollama and others have no table to take a URL from.
		Detours: []Detour{{File: ".codex/config.toml", Field: "model_provider", Usual: []string{"openai"}}},
		Logins: []Login{
			{Variable: "CODEX_API_KEY", Inside: key},
			{Variable: key},
			{
				File: ".codex/auth.json", Token: "tokens.access_token", Inside: key,
				Upstream: "https://chatgpt.com/backend-api/codex", Headers: map[string]string{"Chatgpt-Account-Id": "tokens.account_id"},
			},
			{File: ".codex/auth.json", Token: key, Inside: key},
		},
		LoginHint:   "start codex outside Airlock, which renews the login, or run codex login; or set OPENAI_API_KEY",
		InstallHint: "npm install -g @openai/codex",
	}
}
