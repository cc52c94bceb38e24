package sensitive

import (
	"slices"
	"strings"
)

// vendors maps the start of a variable's name to the domains that issue it.
var vendors = [...]struct{ prefixes, domains string }{
	{"AWS_", "aws amazonaws amazon"},
	{"GITHUB_ GH_", "github githubusercontent ghcr githubcopilot"},
	{"GITLAB_", "gitlab"},
	{"ANTHROPIC_ CLAUDE_", "anthropic claude"},
	{"OPENAI_", "openai azure chatgpt"},
	{"GOOGLE_ GEMINI_ GCP_", "google googleapis"},
	{"AZURE_", "azure microsoft microsoftonline windows"},
	{"NPM_ NODE_AUTH_", "npmjs github"},
	{"PYPI_ TWINE_", "pypi"},
	{"HF_ HUGGINGFACE_ HUGGING_FACE_", "huggingface hf"},
	{"STRIPE_", "stripe"},
	{"SLACK_", "slack"},
	{"CLOUDFLARE_", "cloudflare"},
	{"SSH_PRIVATE_", "-"},
}

// Variable reports whether an environment variable holds a secret. If it is one
// that many users have, vendor lists the domains that it belongs to.
func Variable(name string) (vendor string, secret bool) {
	words := strings.Split(name, "_")
	last := words[len(words)-1]
	secret = slices.Contains([]string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "APIKEY", "PAT", "CREDENTIALS", "MNEMONIC",
	}, last) ||
		last == "KEY" && len(words) > 1 && !slices.Contains(words, "PUBLIC") && !slices.Contains(words,
			"PUBLISHABLE") ||
		name == "DATABASE_URL"
	if !secret {
		return "", false
	}
	for _, row := range vendors {
		for prefix := range strings.SplitSeq(row.prefixes, " ") {
			if strings.HasPrefix(name, prefix) {
				return row.domains, true
			}
		}
	}
	return "", true
}

// StrayVariable returns a well-known secret that text names and that would be
// out of place at a host, or "".
func StrayVariable(text string, host Host) string {
	if host == "" || host.IsLocal() {
		return ""
	}
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') }) {
		if vendor, _ := Variable(name); vendor != "" && !host.BelongsTo(vendor) {
			return name
		}
	}
	return ""
}

// RunsCode reports whether setting a variable makes a program load or run other code.
func RunsCode(name, value string) bool {
	switch name {
	case "LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES", "BASH_ENV":
		return value != ""
	case "NODE_OPTIONS":
		return slices.ContainsFunc(strings.Fields(value), func(option string) bool {
			option, _, _ = strings.Cut(strings.Trim(option, `"`), "=")
			return slices.Contains([]string{"-r", "--require", "--import", "--loader", "--experimental-loader"}, option)
		})
	}
	return false
}
