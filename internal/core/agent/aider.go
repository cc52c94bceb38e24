package agent

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const aiderSettings = ".aider.conf.yml"

// aiderRouting are Aider's settings, and also its flags, that set a variable.
var aiderRouting = map[string]string{
	"openai-api-key": openAIKey, "anthropic-api-key": "ANTHROPIC_API_KEY", "openai-api-base": "OPENAI_API_BASE",
}

// aider describes Aider.
func aider() Profile {
	return Profile{
		Mode:     Mode{Flags: []string{"--yes-always"}, Resume: []string{"--restore-chat-history"}},
		Modes:    []Mode{{When: []string{"--version", "--help", "-h"}, NoLogin: true}},
		Headless: []string{"--message-file", "/dev/stdin"},
		// With every question answered yes, each of these would open a browser or install something.
		Env: map[string]string{
			"AIDER_CHECK_UPDATE": "false", "AIDER_ANALYTICS": "false", "AIDER_SHOW_RELEASE_NOTES": "false",
			"AIDER_SHOW_MODEL_WARNINGS": "false", "LITELLM_LOCAL_MODEL_COST_MAP": "True",
		},
		Inherit: []string{"AIDER_*"},
		Bring:   []string{".aider.model.settings.yml", ".aider.model.metadata.json"},
		Configs: []Config{{
			Path: aiderSettings, Set: document{"check-update": false}, // it refuses an empty file
			handled: append(slices.Collect(maps.Keys(aiderRouting)), "api-key", "set-env"),
		}},
		InstallHint: "uv tool install --python 3.12 aider-chat",
		resolve:     resolveAider,
	}
}

func resolveAider(d *draft) error {
	settings, err := d.readLayer(userLayer, d.source(aiderSettings))
	if err != nil {
		return err
	}
	values := d.aiderVariables(settings.settings)
	for _, s := range services {
		prefix := strings.TrimSuffix(s.variable, "_API_KEY")
		server := cmp.Or(values[prefix+"_API_BASE"], values[prefix+"_BASE_URL"])
		d.withhold(prefix+"_API_BASE", prefix+"_BASE_URL", "AIDER_"+prefix+"_API_BASE", "AIDER_"+s.variable)
		if server == "" && values[s.variable] == "" {
			continue
		}
		// As flags these overrule the project's .env, in which a key is masked.
		set := []string{"--set-env=" + s.variable + "=" + Placeholder}
		if base := d.lend(s, server, values[s.variable], nil); server != "" {
			set = append(set, "--set-env="+prefix+"_API_BASE="+base)
		}
		d.Args = append(set, d.Args...)
	}
	for name, value := range values {
		if strings.HasSuffix(name, "_API_KEY") && !slices.Contains(d.setup.Withheld, name) && d.env[name] != value {
			d.leaveOut(name, d.source(aiderSettings)+" and .env")
		}
	}
	d.withhold("AIDER_API_KEY", "AIDER_SET_ENV")
	d.inheritAll()
	return nil
}

// aiderVariables returns the variables as Aider would set them, and takes the keys off its command line.
func (d *draft) aiderVariables(settings document) map[string]string {
	values := maps.Clone(d.env)
	maps.Copy(values, dotenv(filepath.Join(d.Home, ".aider/oauth-keys.env")))
	maps.Copy(values, dotenv(filepath.Join(d.Home, ".env")))
	for name, value := range values {
		if strings.HasPrefix(name, "AIDER_") {
			d.env[name] = value
		}
	}
	// A project may bring a key, and may not choose where one goes.
	for name, value := range dotenv(filepath.Join(d.Project, ".env")) {
		if slices.ContainsFunc(services, func(s service) bool { return s.variable == name }) {
			values[name] = value
		}
	}
	maps.Copy(values, d.given)
	given := func(key string) []string {
		variable := "AIDER_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_"))
		found := append(texts(settings[key]), textAt(settings, key), values[variable])
		var flags []string
		flags, d.Args = takeFlag(d.Args, func(string) bool { return true }, "--"+key)
		return slices.DeleteFunc(append(found, flags...), func(value string) bool { return value == "" })
	}
	for _, entry := range given("set-env") {
		name, value, _ := strings.Cut(entry, "=")
		if values[name] = value; !d.isSecret(name, value) && !strings.Contains(name, "_BASE") {
			d.inside[name] = value
		}
	}
	for _, entry := range given("api-key") {
		provider, key, _ := strings.Cut(entry, "=")
		values[strings.ToUpper(provider)+"_API_KEY"] = key
	}
	for key, variable := range aiderRouting {
		for _, value := range given(key) {
			values[variable] = value
		}
	}
	return values
}
