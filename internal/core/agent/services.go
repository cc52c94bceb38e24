package agent

import (
	"cmp"
	"maps"
	"net/http"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
	"github.com/airlock/airlock/internal/core/egress"
)

// A service is a provider of models that takes a plain key. OpenCode and Aider use several at once.
type service struct {
	name, variable string
	upstream       string
	header         string // as in [Login]
}

var services = []service{
	{"anthropic", "ANTHROPIC_API_KEY", anthropicAPI + "/v1", "X-Api-Key"},
	{"openai", openAIKey, openAIAPI, ""},
	{"gemini", "GEMINI_API_KEY", geminiAPI, geminiKey.Header},
	{"openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", ""},
	{"deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com", ""},
	{"groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1", ""},
	{"mistral", "MISTRAL_API_KEY", "https://api.mistral.ai/v1", ""},
	{"xai", "XAI_API_KEY", "https://api.x.ai/v1", ""},
}

// lend adds a provider for a service, at a server that the user chose if any, and
// returns its base URL inside.
func (d *draft) lend(s service, server, key string, headers http.Header) string {
	d.withhold(s.variable)
	d.keys = append(d.keys, key)
	all := http.Header{}
	if key != "" {
		all = Login{Header: s.header}.headers(credential{token: key})
	}
	maps.Copy(all, headers)
	provider := egress.Provider{
		Name: label(s.name), Upstream: cmp.Or(server, s.upstream), LoginHint: "check " + cmp.Or(s.variable, "its key"),
		Headers: func() (http.Header, error) { return all.Clone(), nil },
	}
	if server == "" && s.name == "anthropic" {
		provider.Paths = anthropicPaths
	} else if server == "" && s.name == "openai" {
		provider.Paths = below("/v1", append([]string{"POST %s/chat/completions"}, openAIModelPaths...))
	}
	base := route{direct: true, headers: headers}.address(&provider)
	d.setup.Providers = append(d.setup.Providers, provider)
	return base
}

// dotenv returns the variables in a .env file. One that cannot be read has none, as for the agents.
func dotenv(path string) map[string]string {
	text, _ := textfile.Read(path, maxInstructions)
	values := make(map[string]string)
	for line := range strings.Lines(string(text)) {
		line, _, _ = strings.Cut(line, " #")
		if name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "="); ok {
			values[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return values
}

// inheritAll passes on the variables that the profile lists.
func (d *draft) inheritAll() {
	for name, value := range d.env {
		if d.inherits(name, value) {
			d.inside[name] = value
		}
	}
}
