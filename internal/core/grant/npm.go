package grant

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/core/credential"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/sandbox"
)

const (
	npmHome = "https://registry.npmjs.org/"
	// npmrcPath is where the user's registries are named inside.
	npmrcPath = "/tmp/.airlock/npmrc"
)

var npmRules = rules{
	{"*", "/-/{npm/v1/tokens,npm/v1/user,npm/v1/hooks,user,v1}/**", refuse, "it is about the account, not a package"},
	{"POST", "/-/npm/v1/security/**", read, ""}, // npm audit
	{"GET", "/**", read, ""},
}

// readNpmrc returns the user's settings for npm, and never a project's.
func readNpmrc(env credential.Environ) (map[string]string, error) {
	values := map[string]string{}
	err := readINI(cmp.Or(env.Get("NPM_CONFIG_USERCONFIG"), env.Get("npm_config_userconfig"),
		filepath.Join(env.Get("HOME"), ".npmrc")), values)
	variable := regexp.MustCompile(`\$\{[^}]+\}`)
	for key, value := range values {
		values[key] = variable.ReplaceAllStringFunc(value,
			func(name string) string { return env.Get(strings.Trim(name, "${?}")) })
	}
	values["registry"] = cmp.Or(env.Get("NPM_CONFIG_REGISTRY"), env.Get("npm_config_registry"), values["registry"],
		npmHome)
	return values, err
}

// npmLogins maps registries, written like //host/path/, to their secrets.
func npmLogins(npmrc map[string]string) map[string]credential.Secret {
	decode := func(text string) string {
		data, _ := base64.StdEncoding.DecodeString(text) // npm too makes do with what comes out
		return string(data)
	}
	logins := map[string]credential.Secret{}
	for key := range npmrc {
		registry := key[:max(strings.LastIndexByte(key, ':'), 0)]
		secret := credential.Secret{Token: npmrc[registry+":_authToken"]}
		if secret.Token == "" {
			secret.User, secret.Token, _ = strings.Cut(decode(npmrc[registry+":_auth"]), ":")
		}
		if secret.Token == "" {
			secret = credential.Secret{User: npmrc[registry+":username"], Token: decode(npmrc[registry+":_password"])}
		}
		if strings.HasPrefix(registry, "//") && secret.Token != "" {
			logins[registry] = secret
		}
	}
	return logins
}

// addNpm grants the registries that the user is logged in to: all of them, or those at or below the targets.
func (s *Set) addNpm(targets []string) error {
	npmrc, err := readNpmrc(s.config.Environ)
	if err != nil {
		return err
	}
	logins := npmLogins(npmrc)
	// Of two registries, one below the other, the deeper claims its requests first.
	known := slices.Sorted(maps.Keys(logins))
	slices.Reverse(known)
	registries, err := selectURLs(known, targets, npmrc["registry"])
	if err != nil {
		return err
	}
	var inside strings.Builder
	for _, address := range registries {
		key := "//" + address.Host + address.Path
		err := s.addRegistry("npm", address, &registry{pathOf(address.Path), npmRules}, credential.Fixed(logins[key]),
			s.config.Environ.Variable("NPM_TOKEN", "NODE_AUTH_TOKEN"))
		if err != nil {
			return err
		}
		fmt.Fprintf(&inside, "%s/:_authToken=%s\n", strings.TrimSuffix(key, "/"), egress.Placeholder)
	}
	for _, key := range slices.Sorted(maps.Keys(npmrc)) {
		if address, err := url.Parse(npmrc[key]); err == nil &&
			(key == "registry" || strings.HasSuffix(key, ":registry")) {
			fmt.Fprintf(&inside, "%s=%s\n", key, bare(address))
		}
	}
	s.Files = append(s.Files, sandbox.File{Path: npmrcPath, Mode: 0o644, Data: []byte(inside.String())})
	s.set("NPM_CONFIG_USERCONFIG", npmrcPath)
	s.conceal("NPM_TOKEN", "NODE_AUTH_TOKEN")
	return nil
}
