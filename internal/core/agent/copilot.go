package agent

import (
	"net/http"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

const copilotHeaders = "COPILOT_PROVIDER_HEADERS"

// copilot describes GitHub's Copilot CLI, with a provider of the user's own.
func copilot() Profile {
	return Profile{
		Mode:     Mode{Flags: []string{"--allow-all"}, Resume: []string{"--continue"}},
		Modes:    []Mode{{When: []string{"--version", "-v", "--help", "-h"}, NoLogin: true}},
		Aliases:  map[string]string{"--yolo": "--allow-all"},
		Headless: []string{"--silent"},
		// Offline, it leaves out its telemetry, its updates and all that needs a login at GitHub.
		Env:     map[string]string{"COPILOT_OFFLINE": "true", "COPILOT_ALLOW_ALL": "true"},
		Inherit: []string{"COPILOT_MODEL", "COPILOT_PROVIDER_*"},
		Bring: []string{
			".copilot/copilot-instructions.md", ".copilot/instructions", ".copilot/agents", ".copilot/skills",
			".copilot/hooks", ".agents/skills",
		},
		Moved: map[string]string{".copilot": "COPILOT_HOME"},
		Configs: []Config{
			{Path: ".copilot/settings.json", Drop: []string{"sandbox"}},
			{Path: ".copilot/mcp-config.json", Servers: httpServers, Set: document{"mcpServers": document{}}},
		},
		Upstream:         "https://api.githubcopilot.com",
		UpstreamVariable: "COPILOT_PROVIDER_BASE_URL",
		Logins:           []Login{{Variable: "COPILOT_PROVIDER_BEARER_TOKEN"}, {Variable: "COPILOT_PROVIDER_API_KEY"}},
		LoginHint:        "check COPILOT_PROVIDER_API_KEY",
		InstallHint:      "npm install -g @github/copilot",
		resolve:          resolveCopilot,
	}
}

func resolveCopilot(d *draft) error {
	const keyCommand = "COPILOT_PROVIDER_API_KEY_COMMAND"
	d.withhold(copilotHeaders, keyCommand)
	r := route{direct: true, headers: http.Header{}, upstream: d.getenv(d.profile.UpstreamVariable)}
	if r.upstream == "" && d.needsLogin {
		return hint.New("Airlock cannot keep Copilot's login at GitHub outside the sandbox",
			"name a provider of your own in COPILOT_PROVIDER_BASE_URL; see copilot help providers")
	}
	for line := range strings.Lines(strings.ReplaceAll(d.getenv(copilotHeaders), `\n`, "\n")) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			r.headers.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	header := map[string]string{"anthropic": "X-Api-Key", "azure": "Api-Key"}[d.getenv("COPILOT_PROVIDER_TYPE")]
	key := Login{Variable: "COPILOT_PROVIDER_API_KEY", Header: header}
	r.logins = append(d.profile.ownLogins, Login{Variable: "COPILOT_PROVIDER_BEARER_TOKEN"}, key)
	if command := d.getenv(keyCommand); command != "" && d.needsLogin {
		r.logins = []Login{{key: helperKey(command, d.Environ), Inside: key.Variable, Header: header}}
	}
	_, err := d.connect(r)
	d.inheritAll()
	return err
}
