package agent

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// The files of Claude Code's in the home folder.
const (
	claudeState       = ".claude.json"
	claudeUser        = ".claude/settings.json"
	claudeCredentials = ".claude/.credentials.json"
)

const anthropicAPI = "https://api.anthropic.com"

// anthropicPaths get the key at Anthropic's own API. The rest of it holds files,
// and starts sessions and connectors in the cloud that act in the user's name.
var anthropicPaths = []string{
	"POST /v1/messages", "GET /v1/models", "/api/hello",
	"GET /api/claude_code", "GET /api/claude_cli/bootstrap", // the organisation's settings, limits and models
	"GET /api/claude_code_penguin_mode", "GET /api/claude_code_grove", "GET /api/organization",
	"GET /api/oauth/profile", "GET /api/oauth/usage", "GET /api/oauth/account/settings",
	"GET /api/web/domain_info", // which WebFetch asks first
}

var (
	claudeToken   = Login{Variable: "ANTHROPIC_AUTH_TOKEN"}
	claudeKey     = Login{Variable: "ANTHROPIC_API_KEY", Header: "X-Api-Key"}
	claudeOAuth   = Login{Variable: "CLAUDE_CODE_OAUTH_TOKEN"}
	claudeConsole = Login{
		File: claudeState, Token: "primaryApiKey", Inside: claudeKey.Variable, Header: "X-Api-Key",
	}
	claudeSubscription = Login{
		File: claudeCredentials, Token: "claudeAiOauth.accessToken", Expires: "claudeAiOauth.expiresAt",
		Inside: claudeOAuth.Variable, Renew: []string{"auth", "status"},
	}
)

// claudeSettings rebuilds any of Claude Code's settings files.
var claudeSettings = Config{
	Path: claudeUser,
	// A helper that yields secret headers, and a sandbox that cannot nest.
	Drop:    []string{"otelHeadersHelper", "sandbox"},
	handled: []string{"env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"},
}

// claude describes Claude Code.
func claude() Profile {
	trusted := document{"hasTrustDialogAccepted": true, "hasCompletedProjectOnboarding": true}
	settings := claudeSettings
	settings.Set = document{"skipDangerousModePermissionPrompt": true}
	return Profile{
		Mode:     Mode{Flags: []string{"--dangerously-skip-permissions"}, Resume: []string{"--continue"}},
		Modes:    []Mode{{When: []string{"--version", "-v", "--help", "-h"}, NoLogin: true}},
		Headless: []string{"-p"},
		Env: map[string]string{
			"IS_SANDBOX": "1", // else it refuses to skip permissions where it is uid 0
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
			"ENABLE_CLAUDEAI_MCP_SERVERS":              "false", // see anthropicPaths
			"DISABLE_LOGIN_COMMAND":                    "1",     // the login would be stored in the sandbox
			// Every fresh home would clone it again, and review would be full of it.
			"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
		},
		Inherit: []string{
			"ANTHROPIC_*", "CLAUDE_*", "API_TIMEOUT_MS", "BASH_*_TIMEOUT_MS", "BASH_MAX_OUTPUT_LENGTH", "MCP_*TIMEOUT*",
			"MAX_THINKING_TOKENS", "MAX_MCP_OUTPUT_TOKENS", "ENABLE_TOOL_SEARCH", "ENABLE_LSP_TOOL",
			"*ABLE_PROMPT_CACHING*",
			"DISABLE_*COMPACT", "DISABLE_*_COMMAND", "DISABLE_INTERLEAVED_THINKING", "DISABLE_COST_WARNINGS",
			"DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER", "USE_BUILTIN_RIPGREP",
		},
		Bring: []string{
			".claude/CLAUDE.md", ".claude/skills", ".claude/agents", ".claude/commands", ".claude/rules",
			".claude/plugins",
			".claude/output-styles", ".claude/hooks", ".claude/keybindings.json",
			".claude/projects/{{slug}}/memory", // this project's, and no other's
		},
		Imports: []string{".claude/CLAUDE.md"},
		Above:   []string{"CLAUDE.md", "CLAUDE.local.md"},
		Ignore:  []string{".claude/plugins/store"}, // its own bookkeeping, written at every start
		Moved:   map[string]string{".claude": "CLAUDE_CONFIG_DIR"},
		Configs: []Config{
			{
				Path: claudeState, // the rest is the account, MCP servers' tokens, and other projects' history
				Keep: []string{"theme", "editorMode", "verbose", "preferredNotifChannel", "autoCompactEnabled"},
				Set: document{
					"hasCompletedOnboarding": true,
					"projects":               document{"{{dir}}": trusted, "{{project}}": trusted},
					"customApiKeyResponses":  document{"approved": []any{keyTail(Placeholder)}},
				},
			},
			settings,
		},
		Upstream:         anthropicAPI,
		UpstreamVariable: "ANTHROPIC_BASE_URL",
		Logins:           []Login{claudeToken, claudeKey, claudeOAuth, claudeSubscription, claudeConsole},
		LoginHint:        "start claude outside Airlock and log in, or set ANTHROPIC_API_KEY",
		InstallHint:      "npm install -g @anthropic-ai/claude-code",
		resolve:          resolveClaude,
		settingsFlags:    [][]string{{"--settings"}, {"--setting-sources"}},
	}
}

// keyTail is what Claude Code remembers a key by.
func keyTail(key string) string { return key[max(len(key)-20, 0):] }

func resolveClaude(d *draft) error {
	if d.has("--bg", "--background") {
		return hint.New("claude --bg returns at once, and its job would end with the sandbox",
			"put Airlock in the background instead: airlock run --detach claude")
	}
	if command := strings.Join(d.Args[:min(len(d.Args), 2)], " "); command == "auth login" || command == "setup-token" {
		return errLoginInside("claude " + command)
	}
	state, _ := readDocument(d.source(claudeState)) // Setup reports a file that it cannot read
	layers, err := d.claudeLayers(state)
	if err != nil {
		return err
	}
	places, err := d.claudeVariables(layers)
	if err == nil && d.needsLogin {
		err = d.checkClaudeProvider(layers, places)
	}
	if err == nil {
		d.noteKeys() // again, for those in the settings
		d.carryClaudeVariables(places)
		err = d.connectClaude(state, layers)
	}
	if err != nil {
		return err
	}
	if err := d.carryClaudeServers(state); err != nil {
		return err
	}
	return d.carryClaudeLayers(layers)
}

func (d *draft) projectState(state document, dir string) document {
	project, _ := tableAt(state, "projects")[dir].(document)
	return project
}

// checkClaudeProvider fails if Claude Code would use a provider or a login that
// Airlock cannot.
func (d *draft) checkClaudeProvider(layers []layer, places map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(places)) {
		// The documented way out: an upstream that is named for this run.
		overruled := d.given[d.profile.UpstreamVariable] != "" && !strings.HasPrefix(places[name], d.claudeManagedDir())
		switch {
		case !d.isOn(name) || !matches(claudeUnsupported, name) || slices.Contains(claudeHarmless, name):
		case overruled:
			d.withhold(name)
		case !isCloudSwitch(name):
			return hint.Wrap(fmt.Errorf("%s in %s chooses a provider or a login that Airlock cannot use", name,
				d.short(places[name])),
				"unset it, or name a gateway to use: airlock run --env ANTHROPIC_BASE_URL=URL claude")
		}
	}
	for _, l := range layers {
		for _, key := range []string{"policyHelper", "forceLoginGatewayUrl"} {
			if l.kind == managedLayer && l.settings[key] != nil {
				return hint.Wrap(fmt.Errorf("%s in %s yields settings or a login that Airlock cannot follow", key,
					l.place),
					"ask whoever manages this machine for plain settings with ANTHROPIC_BASE_URL")
			}
		}
	}
	return nil
}

func (d *draft) connectClaude(state document, layers []layer) error {
	r := route{direct: true, headers: http.Header{}}
	for line := range strings.Lines(d.getenv(claudeHeaders)) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			r.headers.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if c := d.chosenCloud(); c != nil {
		return d.connectCloud(c, layers, r.headers)
	}
	var helper Login
	if command, err := d.claudeCommand(layers, "apiKeyHelper"); err != nil {
		return err
	} else if command != "" {
		helper = Login{key: helperKey(command, d.helperEnviron(layers)), Inside: claudeKey.Variable}
	}
	subscription, console := d.claudeStored()
	rejected, _ := valueAt(state, "customApiKeyResponses.rejected").([]any)
	key := claudeKey
	if slices.Contains(rejected, any(keyTail(d.getenv(key.Variable)))) && !d.has("-p", "--print") &&
		d.given[key.Variable] == "" {
		key = Login{} // the user has told Claude Code not to use it
	}
	usual := slices.Concat(d.profile.ownLogins,
		[]Login{claudeToken, helper, key, claudeOAuth, subscription, console})
	r.upstream, r.logins = d.profile.chosenUpstream(d.host, usual)
	login, err := d.connect(r)
	if err != nil {
		return err
	}

	provider := &d.setup.Providers[0]
	provider.Getenv = d.getenv
	if login.Variable == claudeToken.Variable || login.key != nil && login.File == "" { // beside which it sends any key
		helper.Header = claudeKey.Header
		if second, found, _ := d.firstLogin([]Login{key, helper, console}); found {
			provider.Headers = withKey(provider.Headers, func() (credential, error) { return second.read(d.host) })
		}
	}
	if strings.TrimSuffix(d.baseURL, "/") == anthropicAPI {
		delete(d.inside, d.profile.UpstreamVariable)
		provider.Paths = anthropicPaths
		provider.Filters = map[string]func([]byte) ([]byte, error){"/api/claude_code/settings": d.maskServerSettings}
	}
	if login.File == claudeCredentials {
		d.carrySubscription(login)
	}
	return nil
}

// claudeCommand returns the shell command that a setting has Claude Code run for a login, if any.
func (d *draft) claudeCommand(layers []layer, setting string) (command string, err error) {
	for _, l := range layers {
		if text := textAt(l.settings, setting); text != "" && d.needsLogin {
			if l.inProject() {
				return "", hint.Wrap(fmt.Errorf("%s in %s would run a project's command outside the sandbox", setting,
					d.short(l.place)), "move it to %s", d.short(d.source(claudeUser)))
			}
			command = text
		}
	}
	return command, nil
}

// withKey adds an X-Api-Key to headers that have none.
func withKey(first func() (http.Header, error), key func() (credential, error)) func() (http.Header, error) {
	return func() (http.Header, error) {
		headers, err := first()
		if err != nil || headers.Get(claudeKey.Header) != "" {
			return headers, err
		}
		c, err := key()
		headers.Set(claudeKey.Header, c.token)
		return headers, err
	}
}

// carrySubscription tells Claude Code its plan, by which it chooses the model.
func (d *draft) carrySubscription(subscription Login) {
	file, _ := subscription.document(d.host) // connect has read it
	login := tableAt(file, "claudeAiOauth")
	list, _ := login["scopes"].([]any)
	for name, value := range map[string]string{
		"CLAUDE_CODE_SUBSCRIPTION_TYPE": textAt(login, "subscriptionType"),
		"CLAUDE_CODE_RATE_LIMIT_TIER":   textAt(login, "rateLimitTier"),
		"CLAUDE_CODE_OAUTH_SCOPES":      strings.TrimSpace(fmt.Sprintln(list...)),
	} {
		if value != "" {
			d.inside[name] = value
		}
	}
}

// maskServerSettings takes the secrets out of the settings that Anthropic's
// server holds for an organisation.
func (d *draft) maskServerSettings(answer []byte) ([]byte, error) {
	var all document
	if err := json.Unmarshal(answer, &all); err != nil {
		return nil, hint.New("the organisation's settings are not JSON", "see whether claude starts outside Airlock")
	}
	return maskVariables(answer, d.secretVariables(tableAt(all, "settings"))), nil
}
