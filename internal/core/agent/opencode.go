package agent

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

const openCodeFolder = ".config/opencode/"

// openCodeSettings rebuilds OpenCode's files of settings, which become one.
var openCodeSettings = Config{
	Servers: Servers{"mcp", document{"type": "remote", "url": "{{url}}", "oauth": false}},
	handled: []string{"provider", "permission"},
}

// openCode describes OpenCode.
func openCode() Profile {
	var bring []string
	for name := range strings.FieldsSeq("AGENTS.md agent agents command commands skill skills themes tui.json") {
		bring = append(bring, openCodeFolder+name)
	}
	flags, resume := []string{"--auto"}, []string{"--continue"}
	return Profile{
		Mode: Mode{Flags: flags, Resume: resume},
		Modes: []Mode{
			{When: []string{"--version", "-v", "--help", "-h"}, NoLogin: true},
			{When: []string{"run"}, Flags: flags, Resume: resume},
		},
		Headless:    []string{"run"},
		Env:         map[string]string{"OPENCODE_DISABLE_AUTOUPDATE": "true"},
		Inherit:     []string{"OPENCODE_DISABLE_*", "OPENCODE_EXPERIMENTAL*", "OPENCODE_ENABLE_*"},
		Bring:       append(bring, ".claude/CLAUDE.md", ".claude/skills", ".agents/skills"),
		Moved:       map[string]string{".config": "XDG_CONFIG_HOME"},
		InstallHint: "npm install -g opencode-ai",
		resolve:     resolveOpenCode,
	}
}

func resolveOpenCode(d *draft) error {
	place := d.source(openCodeFolder + "opencode.json")
	files := []string{d.source(openCodeFolder + "config.json"), place, place + "c"}
	if file := d.getenv("OPENCODE_CONFIG"); file != "" {
		files = append(files, file)
	}
	var all document
	for _, file := range files {
		l, err := d.readLayer(userLayer, file)
		if err != nil {
			return err
		}
		all = overlay(all, l.settings)
	}
	if text := d.getenv("OPENCODE_CONFIG_CONTENT"); text != "" {
		var inline document
		if unmarshalJSON([]byte(text), &inline) != nil {
			return hint.New("OPENCODE_CONFIG_CONTENT is not JSON", "mend it, or unset it")
		}
		all = overlay(all, inline)
	}
	d.withhold("OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT")
	for _, name := range []string{"plugin", "plugins", "tool", "tools"} {
		if isFolder(d.source(openCodeFolder + name)) {
			d.leaveOut(name, d.source(openCodeFolder))
		}
	}
	providers, err := d.lendToOpenCode(tableAt(all, "provider"), place)
	if err != nil {
		return err
	}
	settings := d.clean(openCodeSettings, all, place)
	if settings["provider"] = providers; all["permission"] != nil { // whose keys are names of tools and files
		settings["permission"] = all["permission"]
	}

	settings["share"] = "disabled"                                                  // which would publish the conversation
	d.setup.Expected = append(d.setup.Expected, "models.opencode.ai", "models.dev") // its list of models
	d.inheritAll()
	return d.addConfig(d.insidePath(openCodeFolder+"opencode.json"), settings)
}

// lendToOpenCode connects every provider that has a key or a server, and returns their tables inside.
func (d *draft) lendToOpenCode(tables document, place string) (document, error) {
	data := cmp.Or(d.getenv("XDG_DATA_HOME"), filepath.Join(d.Home, ".local/share"))
	logins, err := d.readLayer(userLayer, filepath.Join(data, "opencode/auth.json"))
	if err != nil {
		return nil, err
	}
	known := map[string]service{"opencode": {"opencode", "OPENCODE_API_KEY", "https://opencode.ai/zen/v1", ""}}
	for _, s := range services {
		known[strings.Replace(s.name, "gemini", "google", 1)] = s
	}
	inside := make(document)
	ids := slices.Concat(slices.Collect(maps.Keys(known)), slices.Collect(maps.Keys(tables)),
		slices.Collect(maps.Keys(logins.settings)))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		table, _ := tables[id].(document)
		login, _ := logins.settings[id].(document)
		s, isKnown := known[id]
		if !isKnown {
			headers := map[string]string{"@ai-sdk/anthropic": "X-Api-Key", "@ai-sdk/google": geminiKey.Header}
			s = service{name: "own" + id, header: headers[textAt(table, "npm")]}
		}
		server, _ := d.expandVariables(textAt(table, "options.baseURL"))
		if id == "anthropic" || id == "openai" { // whose libraries read these
			variable := strings.ToUpper(id) + "_BASE_URL"
			server = cmp.Or(server, d.getenv(variable))
			d.withhold(variable)
		}
		key, _ := d.expandVariables(textAt(table, "options.apiKey"))
		key = cmp.Or(key, textAt(login, "key"), d.getenv(s.variable))
		if id == "google" {
			key = cmp.Or(key, d.getenv("GOOGLE_GENERATIVE_AI_API_KEY"))
			s.upstream += "/v1beta"
		}
		switch {
		case textAt(login, "type") == "oauth", server == "" && !isKnown:
			d.leaveOut("the provider "+id+" (Airlock cannot use its login)", place)
		case key != "" || server != "":
			headers := http.Header{}
			for name, value := range tableAt(table, "options.headers") {
				text, _ := d.expandVariables(fmt.Sprint(value))
				headers.Set(name, text)
			}
			options := document{"baseURL": d.lend(s, server, key, headers), "apiKey": Placeholder}
			for _, name := range []string{"baseURL", "apiKey", "headers"} {
				delete(tableAt(table, "options"), name)
			}
			inside[id] = overlay(d.clean(Config{}, table, place), document{"options": options})
		}
	}
	return inside, nil
}
