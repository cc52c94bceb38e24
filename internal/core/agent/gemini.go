package agent

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/airlock/airlock/internal/base/hint"
)

const (
	geminiAPI      = "https://generativelanguage.googleapis.com"
	geminiSettings = ".gemini/settings.json"
	geminiByKey    = "gemini-api-key"
)

var geminiKey = Login{Variable: "GEMINI_API_KEY", Header: "X-Goog-Api-Key"}

// gemini describes Google's Gemini CLI.
func gemini() Profile {
	aliases := map[string]string{"-y": "--yolo", "--approval-mode": "--yolo"} // it refuses the two together
	for _, mode := range []string{"default", "auto_edit", "yolo", "plan"} {
		aliases["--approval-mode="+mode] = "--yolo"
	}
	return Profile{
		Mode:     Mode{Flags: []string{"--yolo"}, Resume: []string{"--resume=latest"}},
		Modes:    []Mode{{When: []string{"--version", "-v", "--help", "-h"}, NoLogin: true}},
		Aliases:  aliases,
		Headless: []string{"--output-format=text"},
		// Its own sandbox cannot nest.
		Env:     map[string]string{"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SANDBOX": "false"},
		Inherit: []string{"GEMINI_MODEL"},
		Bring: []string{
			".gemini/GEMINI.md", ".gemini/commands", ".gemini/skills", ".gemini/agents", ".gemini/policies",
			".gemini/hooks", ".agents/skills",
		},
		Imports: []string{".gemini/GEMINI.md"},
		Configs: []Config{{
			Path: geminiSettings, Drop: []string{"telemetry"},
			Servers: Servers{"mcpServers", document{"httpUrl": "{{url}}"}},
			Set: document{
				"security": document{"auth": document{"selectedType": geminiByKey}},
				"general":  document{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
				"privacy":  document{"usageStatisticsEnabled": false},
			},
		}},
		Upstream:         geminiAPI,
		UpstreamVariable: "GOOGLE_GEMINI_BASE_URL",
		Logins:           []Login{geminiKey},
		LoginHint:        "set GEMINI_API_KEY",
		InstallHint:      "npm install -g @google/gemini-cli",
		resolve:          resolveGemini,
	}
}

func resolveGemini(d *draft) error {
	settings, err := d.readLayer(userLayer, d.source(geminiSettings))
	if err != nil {
		return err
	}
	chosen := textAt(settings.settings, "security.auth.selectedType")
	for _, variable := range []string{"GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"} {
		if chosen == "" && d.getenv(variable) == "true" {
			chosen = variable
		}
	}
	if chosen != "" && chosen != geminiByKey && chosen != "gateway" &&
		d.given[geminiKey.Variable] == "" && d.needsLogin {
		return hint.Wrap(fmt.Errorf("gemini logs in by %q, which Airlock cannot use", chosen),
			"give it a key for this run: airlock run --env GEMINI_API_KEY gemini")
	}
	if moved := d.getenv("GEMINI_CLI_HOME"); moved != "" && d.needsLogin {
		return hint.New("GEMINI_CLI_HOME moves settings that may name a gateway, and Airlock does not follow it",
			"unset it")
	}
	// Of the .env files that it reads, these are the user's own.
	for _, file := range []string{d.source(".gemini/.env"), filepath.Join(d.Home, ".env")} {
		values := dotenv(file)
		for _, name := range []string{geminiKey.Variable, d.profile.UpstreamVariable, "GEMINI_MODEL"} {
			d.env[name] = cmp.Or(d.env[name], values[name])
		}
	}
	if isFolder(d.source(".gemini/extensions")) {
		d.leaveOut("extensions", d.source(".gemini"))
	}
	r := route{direct: true}
	r.upstream, r.logins = d.profile.chosenUpstream(d.host, d.profile.Logins)
	if _, err := d.connect(r); err != nil {
		return err
	}
	if d.baseURL == geminiAPI {
		delete(d.inside, d.profile.UpstreamVariable)
	}
	d.inheritAll()
	return nil
}
