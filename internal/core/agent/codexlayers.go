package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/textfile"
)

const codexSystem = "/etc/codex"

// codexRouting are the keys that choose a provider. Codex ignores them in a project.
var codexRouting = []string{"model_provider", "model_providers", "openai_base_url", "chatgpt_base_url"}

// codexSettings rebuilds any of Codex's settings files.
var codexSettings = Config{
	Path: codexUser,
	// Places that hold keys, and a program on the host.
	Drop: []string{"shell_environment_policy", "otel", "notify", "plugins", "apps"},
	handled: append([]string{"projects", "profiles", "profile", "cli_auth_credentials_store", codexServers.Field},
		codexRouting...),
}

var codexServers = Servers{"mcp_servers", document{"url": "{{url}}"}}

// codexProvider rebuilds a table of model_providers.
var codexProvider = Config{
	handled: []string{
		"base_url", "env_key", "experimental_bearer_token", "http_headers", "env_http_headers", "query_params",
	},
}

// codexLayers reads Codex's settings, each after those that it overrides, and
// takes those that choose a provider off the command line.
func (d *draft) codexLayers() (layers []layer, err error) {
	add := func(kind layerKind, path string) {
		if err == nil {
			var l layer
			l, err = d.readLayer(kind, path)
			layers = append(layers, l)
		}
	}
	system := filepath.Join("/", d.Root, codexSystem)
	add(managedLayer, filepath.Join(system, "config.toml"))
	if !d.has("--ignore-user-config") {
		add(userLayer, d.source(codexUser))
	}
	if err != nil {
		return nil, err
	}
	// Older versions keep their profiles in config.toml.
	user := layers[len(layers)-1].settings
	name, chosen := d.flag("--profile", "-p")
	if !chosen {
		name = textAt(user, "profile")
	}
	if table, ok := tableAt(user, "profiles")[name].(document); ok {
		layers = append(layers, layer{flagLayer, d.source(codexUser), table})
		d.more[codexUser] = d.clean(codexSettings, table, d.source(codexUser))
		_, d.Args = takeFlag(d.Args, func(string) bool { return true }, "--profile", "-p")
	} else if chosen {
		if name != filepath.Base(name) {
			return nil, hint.Wrap(fmt.Errorf("%q cannot name a profile of codex", name),
				"give NAME for ~/.codex/NAME.config.toml")
		}
		add(localLayer, d.source(".codex/"+name+".config.toml"))
	}

	overrides, rest := takeFlag(d.Args, func(override string) bool {
		key, _, _ := strings.Cut(override, "=")
		key, _, _ = strings.Cut(key, ".")
		return slices.Contains(codexRouting, strings.TrimSpace(key))
	}, "--config", "-c")
	d.Args = rest
	for _, override := range overrides {
		layers = append(layers, layer{flagLayer, "--config", parseOverride(override)})
	}
	add(managedLayer, filepath.Join(system, "managed_config.toml"))
	add(managedLayer, filepath.Join(system, "requirements.toml"))
	return layers, err
}

// parseOverride reads a.b=VALUE, where a value that is not TOML is text.
func parseOverride(override string) document {
	field, text, _ := strings.Cut(override, "=")
	var parsed document
	if textfile.UnmarshalTOML([]byte("value = "+text), &parsed) != nil {
		parsed = document{"value": strings.Trim(strings.TrimSpace(text), `"'`)}
	}
	value := parsed["value"]
	for _, key := range slices.Backward(strings.Split(strings.TrimSpace(field), ".")) {
		value = document{key: value}
	}
	return value.(document)
}

// carryCodexLayers rebuilds the layers beside config.toml. Airlock's own settings
// join the system's, which unlike the home folder are written anew on a resume.
func (d *draft) carryCodexLayers(layers []layer, own document) error {
	var servers document // one layer may amend another's, so they come in as one
	for _, l := range layers[:len(layers)-1] {
		servers = overlay(servers, tableAt(l.settings, codexServers.Field))
	}
	servers = d.carryServers(codexServers, servers, d.source(codexUser))
	d.more[codexUser] = overlay(d.more[codexUser], document{codexServers.Field: servers})
	hooks, _ := readDocument(d.source(".codex/hooks.json")) // Codex reports a file that it cannot read
	d.userSettings = append(d.userSettings, layer{userLayer, d.source(".codex/hooks.json"), hooks})
	d.addFolder(codexSystem)
	for i, l := range layers {
		path := filepath.Join(codexSystem, filepath.Base(l.place))
		required := i == len(layers)-1
		switch {
		case l.kind == userLayer, l.kind == flagLayer, l.settings == nil && i > 0 && (!required || !d.Locked):
			continue
		case l.kind == localLayer:
			path = d.insidePath(".codex/" + filepath.Base(l.place))
		}
		settings := d.clean(codexSettings, l.settings, l.place)
		if allowed := l.settings[codexServers.Field]; required && allowed != nil { // which there lists the only ones
			settings[codexServers.Field], _ = d.scrub(codexServers.Field, allowed, l.place)
		}
		if i == 0 {
			settings = overlay(settings, own)
		}
		if required && d.Locked { // a live search can open any page, and no other layer can rule it out
			modes, limited := settings["allowed_web_search_modes"].([]any)
			if !limited {
				modes = []any{"cached"}
			}
			settings["allowed_web_search_modes"] = slices.DeleteFunc(modes,
				func(mode any) bool { return mode != "cached" })
		}
		if err := d.addConfig(path, settings); err != nil {
			return err
		}
	}
	return nil
}
