package target

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/airlock/airlock/internal/base/textfile"
)

// registryFor reads the environment and the user's .npmrc. A project's .npmrc
// is not read: it could serve the audit one package and the user another.
func registryFor(name string) (registry, token string) {
	var settings map[string]string
	file := cmp.Or(os.Getenv("npm_config_userconfig"), os.Getenv("NPM_CONFIG_USERCONFIG"), filepath.Join(os.Getenv("HOME"), ".npmrc"))
	if data, err := textfile.Read(file, maxMetadata); err == nil && filepath.IsAbs(file) {
		settings = parseNpmrc(string(data), os.Getenv)
	}
	scope, _, _ := strings.Cut(name, "/")
	registry = cmp.Or(settings[scope+":registry"], os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"), settings["registry"], "https://registry.npmjs.org")
	registry = strings.TrimSuffix(registry, "/") + "/"
	_, withoutScheme, _ := strings.Cut(registry, ":")
	return registry, settings[withoutScheme+":_authToken"]
}

// Registry returns the URL of the user's npm registry.
func Registry() string {
	registry, _ := registryFor("")
	return registry
}

// parseNpmrc reads lines of key=value. Outside quotes, ; and # begin a comment.
func parseNpmrc(text string, variable func(string) string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		value = strings.TrimSpace(value)
		if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
			value = value[1 : n-1]
		} else if comment := strings.IndexAny(value, ";#"); comment >= 0 {
			value = strings.TrimSpace(value[:comment])
		}
		settings[strings.TrimSpace(key)] = os.Expand(value, variable)
	}
	return settings
}
