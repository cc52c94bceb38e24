package agent

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
)

const (
	codexUser   = ".codex/config.toml"
	codexAuth   = ".codex/auth.json"
	openAIKey   = "OPENAI_API_KEY"
	openAIAPI   = "https://api.openai.com/v1"
	chatGPTBase = "https://chatgpt.com/backend-api"
)

// A ChatGPT login would also open the user's conversations, connectors and cloud
// tasks, so only these paths of OpenAI's own servers get it.
var (
	// openAIHosts include those to which a workspace's requests are routed.
	openAIHosts      = []string{"api.openai.com:443", "chatgpt.com:443", "*.chatgpt.com:443"}
	openAIModelPaths = []string{
		"POST %s/responses", "GET %s/responses", "GET %s/models", "POST %s/images", "POST %s/alpha", "POST %s/memories",
	}
	chatGPTOtherPaths = []string{
		"GET %s/wham/accounts/check", "GET %s/wham/config/bundle", // the workspace's routing and settings
		"GET %s/wham/settings/user", "GET %s/wham/security-setup", "GET %s/wham/usage",
		"GET %s/wham/rate-limit-reset-credits",
	}
)

var (
	codexExecKey = Login{Variable: "CODEX_API_KEY", Inside: openAIKey}
	codexEnvKey  = Login{Variable: openAIKey}
	codexKey     = Login{File: codexAuth, Token: openAIKey, Inside: openAIKey}
	codexChatGPT = Login{
		File: codexAuth, Token: "tokens.access_token", Inside: openAIKey,
		Renew:    []string{"debug", "models", "-c", "model_provider=openai"},
		Upstream: chatGPTBase + "/codex", Headers: map[string]string{"Chatgpt-Account-Id": "tokens.account_id"},
	}
)

// codexHandled are variables that Airlock follows outside, or that tie a process
// to the Codex that started it.
var codexHandled = []string{
	"CODEX_HOME", "CODEX_CA_CERTIFICATE", "CODEX_MANAGED_*", "CODEX_SANDBOX*", "CODEX_*_ID", "CODEX_CI",
	"CODEX_VERSION",
}

// codex describes OpenAI's Codex.
func codex() Profile {
	const promptsOff = "--dangerously-bypass-approvals-and-sandbox"
	trusted := document{"trust_level": "trusted"}
	settings := codexSettings
	settings.Set = document{
		"projects":                    document{"{{dir}}": trusted, "{{project}}": trusted},
		"analytics":                   document{"enabled": false},
		"features":                    document{"plugins": false, "apps": false},
		"check_for_update_on_startup": false,
	}
	return Profile{
		// Its daemon would copy the whole program into the home folder.
		Mode: Mode{
			Flags:  []string{promptsOff, "--no-daemon"},
			Resume: []string{"resume", "--last", "--include-non-interactive"},
		},
		Modes: []Mode{
			{When: []string{"--version", "-V", "--help", "-h"}, NoLogin: true},
			{When: []string{"exec", "e"}, Flags: []string{promptsOff}, Resume: []string{"resume", "--last"}},
			{When: []string{"review"}},
		},
		Aliases:  map[string]string{"--yolo": promptsOff},
		Headless: []string{"exec", "--skip-git-repo-check", "-"},
		Inherit:  []string{"OPENAI_ORGANIZATION", "OPENAI_PROJECT", "CODEX_OSS_*"},
		Bring: []string{
			".codex/AGENTS.md", ".codex/AGENTS.override.md", ".codex/skills", ".codex/prompts", ".codex/rules",
			".codex/hooks.json", ".agents/skills",
		},
		Ignore:           []string{".codex/skills/.system"}, // unpacked at every start
		Moved:            map[string]string{".codex": "CODEX_HOME"},
		Configs:          []Config{settings},
		Upstream:         openAIAPI,
		UpstreamVariable: "OPENAI_BASE_URL",
		Logins:           []Login{codexExecKey, codexEnvKey, codexChatGPT, codexKey},
		LoginHint:        "start codex outside Airlock and log in, or set OPENAI_API_KEY",
		InstallHint:      "npm install -g @openai/codex",
		resolve:          resolveCodex,
		settingsFlags:    [][]string{{"--profile", "-p"}, {"--config", "-c"}},
	}
}

func resolveCodex(d *draft) error {
	if _, remote := d.flag("--remote"); remote || d.has("--cloud") {
		return hint.New("with --remote or --cloud, codex works on another machine and not in the sandbox",
			"leave that flag out")
	}
	if len(d.Args) > 0 && d.Args[0] == "login" && !d.has("status") && d.needsLogin {
		return errLoginInside("codex login")
	}
	layers, err := d.codexLayers()
	if err != nil {
		return err
	}
	var all document
	for _, l := range layers {
		all = overlay(all, l.settings)
		for _, feature := range []string{"features.apps", "features.plugins"} {
			if valueAt(l.settings, feature) == true {
				d.leaveOut(feature, l.place)
			}
		}
	}
	own, err := d.connectCodex(all)
	if err != nil {
		return err
	}
	for name, value := range d.env {
		switch _, given := d.given[name]; {
		case d.inherits(name, value):
			d.inside[name] = value
		case value == "", given, slices.Contains(d.setup.Withheld, name), matches(codexHandled, name):
		case strings.HasPrefix(name, "CODEX_"):
			d.leaveOut(name, environment)
		}
	}
	return d.carryCodexLayers(layers, d.instructCodex(layers, own))
}

// instructCodex adds Airlock's instructions to the lowest layer, and to the
// user's, whose own would replace them.
func (d *draft) instructCodex(layers []layer, lowest document) document {
	const key = "developer_instructions"
	if d.Instructions == "" {
		return lowest
	}
	for i, l := range layers {
		text := textAt(l.settings, key)
		if d.isSecret(key, text) {
			text = ""
		}
		both := document{key: strings.TrimSpace(text + "\n\n" + d.Instructions)}
		if i == 0 {
			lowest = overlay(lowest, both)
		} else if l.kind == userLayer && text != "" {
			d.more[codexSettings.Path] = overlay(d.more[codexSettings.Path], both)
		}
	}
	return lowest
}

// connectCodex adds the provider that all of Codex's settings together choose,
// and returns the settings that choose it inside.
func (d *draft) connectCodex(all document) (own document, err error) {
	id := cmp.Or(textAt(all, "model_provider"), "openai")
	table, _ := tableAt(all, "model_providers")[id].(document)
	named, logins := d.profile.chosenUpstream(d.host,
		slices.Concat(d.profile.ownLogins, []Login{codexExecKey, codexEnvKey, codexChatGPT, codexKey}))
	if named == "" && d.profile.Upstream != openAIAPI {
		named = d.profile.Upstream
	}
	server := textAt(table, "base_url")
	if id == "openai" {
		server, table = textAt(all, "openai_base_url"), nil
	}
	switch {
	case d.has("--oss"): // which only calls a server on localhost
		d.note("codex --oss reaches a model on the host only with --host-port, such as --host-port 11434")
		return document{}, nil
	case named != "" && (server == "" || d.given[d.profile.UpstreamVariable] != ""):
		if d.getenv(d.profile.UpstreamVariable) != "" && d.given[d.profile.UpstreamVariable] == "" && d.needsLogin {
			d.note("codex uses the server in %s, which it ignores outside Airlock", d.profile.UpstreamVariable)
		}
		_, err := d.connect(route{upstream: named, logins: logins})
		table = document{"name": "OpenAI through Airlock", "base_url": d.baseURL, "env_key": openAIKey}
		return document{"model_provider": "airlock", "model_providers": document{"airlock": table}}, err
	case id != "openai" && server == "" && d.needsLogin:
		return nil, hint.Wrap(fmt.Errorf("model_provider %q sends codex to a provider that Airlock cannot call", id),
			"set OPENAI_BASE_URL to the server to use, such as a gateway, a local model, or %s", openAIAPI)
	}

	r := route{upstream: server, direct: true}
	if r.logins, err = d.codexLogins(all, id, table); err != nil {
		return nil, err
	}
	r.headers, r.query = d.codexExtras(table)
	login, err := d.connect(r)
	if err != nil {
		return nil, err
	}
	delete(d.inside, d.profile.UpstreamVariable)
	own = document{"model_provider": id}
	if login.keychain != nil { // inside, the placeholder is in a file
		d.more[codexSettings.Path] = overlay(d.more[codexSettings.Path], document{"cli_auth_credentials_store": "file"})
	}
	hasOwnKey := login.key != nil || login.Variable != "" && login.Variable == textAt(table, "env_key")
	switch {
	case table != nil:
		inside := d.clean(codexProvider, table, "the provider "+id)
		if inside["base_url"] = d.baseURL; hasOwnKey {
			inside["env_key"] = openAIKey
		}
		own["model_providers"] = document{id: inside}
	case server != "":
		own["openai_base_url"] = d.baseURL
	default:
		provider := &d.setup.Providers[0]
		provider.Hosts = openAIHosts
		provider.Paths = slices.Concat(below("/v1", openAIModelPaths), below("/backend-api/codex", openAIModelPaths))
	}
	if login.Token == codexChatGPT.Token {
		return own, d.carryChatGPT(all, own)
	}
	if hasOwnKey || table != nil && table["requires_openai_auth"] != true {
		return own, nil
	}
	return own, d.addConfig(d.insidePath(codexAuth), document{"auth_mode": "apikey", openAIKey: Placeholder})
}

func below(base string, paths []string) (whole []string) {
	for _, path := range paths {
		whole = append(whole, fmt.Sprintf(path, base))
	}
	return whole
}

// codexLogins lists the logins that Codex would send to a provider, whose table
// is nil if it is OpenAI.
func (d *draft) codexLogins(all document, id string, table document) ([]Login, error) {
	unsupported := func(what string) ([]Login, error) {
		if !d.needsLogin {
			return nil, nil
		}
		return nil, hint.Wrap(fmt.Errorf("codex logs in through %s, which Airlock cannot use", what),
			"give it a key, or run codex login outside Airlock")
	}
	for key := range table {
		if key == "auth" || key == "aws" || strings.Contains(key, "oauth") {
			return unsupported(fmt.Sprintf("%q in the provider %q", key, id))
		}
	}
	variable, token := textAt(table, "env_key"), textAt(table, "experimental_bearer_token")
	switch {
	case variable != "" && d.getenv(variable) == "" && d.needsLogin:
		return nil, hint.Wrap(fmt.Errorf("the provider %q of codex takes its key from %q, which is not set", id,
			variable), "set it")
	case variable != "":
		return []Login{{Variable: variable, Inside: openAIKey}}, nil
	case token != "":
		return []Login{{key: func() (string, error) { return token, nil }, Inside: openAIKey}}, nil
	case table != nil && table["requires_openai_auth"] != true:
		return nil, nil
	}

	// A key in the environment is metered, so it comes first only where Codex or the user says so.
	first := slices.Clone(d.profile.ownLogins)
	if d.given[codexExecKey.Variable] != "" || d.has("exec", "e", "review") {
		first = append(first, codexExecKey)
	}
	if d.given[openAIKey] != "" {
		first = append(first, codexEnvKey)
	}
	if _, found, _ := d.firstLogin(first); found {
		return first, nil
	}
	store := textAt(all, "cli_auth_credentials_store")
	key, chatGPT := d.codexStored(codexKey, store), d.codexStored(codexChatGPT, store)
	file, _ := key.document(d.host) // connect reports a login that it cannot read
	switch mode := textAt(file, "auth_mode"); {
	case d.getenv("CODEX_ACCESS_TOKEN") != "":
		return unsupported("CODEX_ACCESS_TOKEN")
	case d.getenv("OPENAI_FEDERATION_RULE_ID") != "":
		return unsupported("OPENAI_FEDERATION_RULE_ID")
	case mode == "chatgpt":
		return []Login{chatGPT}, nil
	case mode != "" && mode != "apikey":
		return unsupported(fmt.Sprintf("the auth_mode %q", mode))
	}
	return []Login{key, chatGPT, codexExecKey, codexEnvKey}, nil
}

// codexExtras returns what a provider's table adds to each request.
func (d *draft) codexExtras(table document) (http.Header, url.Values) {
	headers, query := http.Header{}, url.Values{}
	for name, value := range tableAt(table, "http_headers") {
		headers.Set(name, fmt.Sprint(value))
	}
	for name, variable := range tableAt(table, "env_http_headers") {
		d.withhold(fmt.Sprint(variable))
		if value := d.getenv(fmt.Sprint(variable)); value != "" {
			headers.Set(name, value)
		}
	}
	for name, value := range tableAt(table, "query_params") {
		query.Set(name, fmt.Sprint(value))
	}
	return headers, query
}

// carryChatGPT gives Codex a login with the user's plan and workspace and no
// token, and lets it ask ChatGPT where that workspace's requests must go.
func (d *draft) carryChatGPT(all, own document) error {
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(textAt(all, "chatgpt_base_url"), chatGPTBase), "/"))
	if err != nil || !canShow(base) || base.User != nil || base.RawQuery != "" {
		return hint.New("Airlock cannot call the chatgpt_base_url of codex", "use a plain https URL with a host name")
	}
	own["chatgpt_base_url"] = base.String() + "/"
	model := &d.setup.Providers[0]
	if model.Paths != nil {
		model.Hosts = append(slices.Clone(model.Hosts), hostAndPort(base))
	}
	// Beside a gateway, the login is still asked about; the gateway's headers are not sent along.
	d.setup.Providers = append(d.setup.Providers, egress.Provider{
		Name: "chatgpt", Upstream: base.String(), Hosts: []string{hostAndPort(base)},
		Paths:   below(base.Path, chatGPTOtherPaths),
		Headers: d.login.headers, LoginHint: model.LoginHint,
	})

	file, _ := d.login.login.document(d.host) // connect has read it
	claims := document{"exp": time.Now().AddDate(10, 0, 0).Unix()}
	for name, value := range jwtClaims(textAt(file, "tokens.id_token")) {
		if name == "email" || strings.HasPrefix(name, "https://api.openai.com/") {
			claims[name] = value
		}
	}
	payload, err := json.Marshal(claims)
	if err != nil {
		return err
	}
	token := "e30." + base64.RawURLEncoding.EncodeToString(payload) + "." + Placeholder
	return d.addConfig(d.insidePath(codexAuth), document{
		"auth_mode": "chatgpt", "last_refresh": time.Now().UTC(),
		"tokens": document{
			"id_token": token, "access_token": token, "refresh_token": Placeholder,
			"account_id": valueAt(file, "tokens.account_id"),
		},
	})
}
