package target

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/textfile"
)

// An npmrc holds npm's settings by key.
type npmrc map[string]string

// userNpmrc reads the environment and the user's .npmrc. A project's .npmrc
// is not read: it could serve the audit one package and the user another.
func userNpmrc() npmrc {
	home := filepath.Join(os.Getenv("HOME"), ".npmrc")
	settings := readKeys(cmp.Or(os.Getenv("npm_config_userconfig"), os.Getenv("NPM_CONFIG_USERCONFIG"), home))
	for _, variable := range os.Environ() {
		const prefix = "npm_config_"
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToLower(name), prefix) &&
			value != "" {
			if name = name[len(prefix):]; !strings.HasPrefix(name, "//") {
				name = strings.ToLower(name)
			}
			settings[name] = value
		}
	}
	return settings
}

func (n npmrc) registry(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return strings.TrimSuffix(cmp.Or(n[scope+":registry"], n["registry"], "https://registry.npmjs.org"), "/") + "/"
}

// authorization returns the login for an address as npm finds it: under the longest
// start of its path that has one, and else the registry's, if the host is the same.
func (n npmrc) authorization(address, registry string) string {
	to, err := url.Parse(address)
	if err != nil {
		return ""
	}
	host := strings.TrimSuffix(strings.ToLower(to.Host), map[string]string{"http": ":80", "https": ":443"}[to.Scheme])
	for key := "//" + host + to.EscapedPath(); len(key) > len("//"); {
		password, _ := base64.StdEncoding.DecodeString(n[key+":_password"]) // if it is none, the registry says so
		switch {
		case n[key+":_authToken"] != "":
			return "Bearer " + n[key+":_authToken"]
		case n[key+":_auth"] != "":
			return "Basic " + n[key+":_auth"]
		case n[key+":username"] != "" && len(password) > 0:
			return "Basic " + base64.StdEncoding.EncodeToString([]byte(n[key+":username"]+":"+string(password)))
		}
		key = key[:min(strings.LastIndexByte(key, '/')+1, len(key)-1)]
	}
	if home, err := url.Parse(registry); err == nil && address != registry && home.Host == to.Host {
		return n.authorization(registry, registry)
	}
	return ""
}

// Registry returns the URL of the user's npm registry.
func Registry() string { return userNpmrc().registry("") }

// readKeys returns the settings in a file of the user's, which need not exist.
func readKeys(file string) map[string]string {
	data, err := textfile.Read(file, maxMetadata)
	if err != nil || !filepath.IsAbs(file) {
		return map[string]string{}
	}
	return parseNpmrc(string(data), os.Getenv)
}

var npmVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\w+\??\}`) })

// parseNpmrc reads lines of key=value. Outside quotes, ; and # begin a comment.
// ${NAME} is a variable, and a bare $ is itself.
func parseNpmrc(text string, variable func(string) string) map[string]string {
	expand := func(text string) string {
		return npmVariable().ReplaceAllStringFunc(text, func(name string) string {
			return variable(strings.Trim(name, "${}?"))
		})
	}
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		value = strings.TrimSpace(value)
		if n := len(value); n >= 2 && value[0] == value[n-1] && (value[0] == '"' || value[0] == '\'') {
			value = value[1 : n-1]
		} else if comment := strings.IndexAny(value, ";#"); comment >= 0 {
			value = strings.TrimSpace(value[:comment])
		}
		settings[expand(strings.TrimSpace(key))] = expand(value)
	}
	return settings
}
