package grant

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/credential"
)

// goVariables say where modules come from.
var goVariables = [...]string{"GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOPROXY", "GOSUMDB"}

// readGoEnv returns those variables, as set or as go env -w has saved them.
func readGoEnv(env credential.Environ) (map[string]string, error) {
	home, values := env.Get("HOME"), map[string]string{}
	err := errors.Join(readINI(filepath.Join(home, "Library/Application Support/go/env"), values),
		readINI(cmp.Or(env.Get("GOENV"), filepath.Join(cmp.Or(env.Get("XDG_CONFIG_HOME"), home+"/.config"), "go/env")),
			values))
	for _, name := range goVariables {
		values[name] = cmp.Or(env.Get(name), values[name])
	}
	return values, err
}

// addGo grants reading: at the proxies that the user has a login for, and the
// repositories that GOPRIVATE names. A target is one such pattern, or a proxy's URL.
func (s *Set) addGo(targets []string) error {
	values, err := readGoEnv(s.config.Environ)
	if err != nil {
		return err
	}
	var proxies, wantedProxies, patterns []string
	values["GOPROXY"] = regexp.MustCompile(`[^,|]+`).ReplaceAllStringFunc(values["GOPROXY"], func(text string) string {
		address, err := parseURL(strings.TrimSpace(text))
		if err != nil || !strings.Contains(text, ".") { // as with "direct" and "off"
			return strings.Trim(regexp.MustCompile(`.*@`).ReplaceAllString(text, ""), " ")
		}
		if s.hasLogin(address) {
			proxies = append(proxies, strings.TrimSpace(text))
		}
		return bare(address)
	})
	for _, target := range targets {
		switch {
		case strings.Contains(target, "://"):
			wantedProxies = append(wantedProxies, target)
		case target != "":
			patterns, values["GOPRIVATE"] = append(patterns, target), strings.Trim(values["GOPRIVATE"]+","+target, ",")
		default:
			// A pattern for many hosts, or one that a proxy serves, names no host that git must reach.
			patterns = append(patterns, slices.DeleteFunc(strings.Split(cmp.Or(values["GONOPROXY"],
				values["GOPRIVATE"]), ","),
				func(pattern string) bool {
					return !regexp.MustCompile(`^\s*[\w-]+(\.[\w-]+)+(/|\s*$)`).MatchString(pattern)
				})...)
			wantedProxies = append(wantedProxies, proxies...)
		}
	}
	if len(patterns)+len(wantedProxies) == 0 {
		return hint.New("GOPRIVATE names no host, and GOPROXY no proxy with a login",
			"name the modules, as in --grant go:github.com/OWNER, or the proxy, as in --grant go:https://HOST")
	}
	granted, err := selectURLs(proxies, wantedProxies, "")
	for _, address := range granted {
		err = errors.Join(err, s.addRegistry("go", address, &registry{pathOf(address.Path), readOnly},
			s.config.Environ.Netrc(address.Host)))
	}
	for _, pattern := range patterns {
		err = errors.Join(err, s.addModules(strings.TrimSpace(pattern)))
	}
	for _, name := range goVariables {
		if values[name] != "" {
			s.set(name, values[name])
		}
	}
	return err
}

func (s *Set) addModules(pattern string) error {
	name, prefix, _ := strings.Cut(pattern, "/")
	host, err := parseHost(name)
	if err != nil {
		return err
	}
	env := s.config.Environ
	usual := []credential.Source{env.Netrc(host), env.Git(host, prefix)}
	if host == gitHubHome {
		usual = append(usual, s.gitHubSource(host, prefix))
	}
	source, err := s.source("go", host, "add it to ~/.netrc or to git's credential helper", usual...)
	if err != nil {
		return err
	}
	s.add(&lender{name: "go", host: host, public: true, service: moduleService{&gitService{
		granted: func(repository string) bool {
			return module.MatchPrefixPatterns(strings.ToLower(pattern), host+"/"+strings.ToLower(repository))
		},
		grantFor: func(repository string) string { return suggestGit(host, repository) },
	}}}, source, basic("x-access-token"))
	s.useHTTPS(host)
	return nil
}

// A moduleService fetches repositories, and the pages on which go looks them up.
type moduleService struct{ *gitService }

func (m moduleService) isLookup(r *request) bool {
	return r.onlyReads() && r.URL.RawQuery == "go-get=1" && len(r.path) > 0 &&
		m.granted(strings.Join(r.path, "/")) && r.path[0] != "api"
}

func (m moduleService) claims(r *request) bool { return m.isLookup(r) || m.gitService.claims(r) }

func (m moduleService) judge(r *request) verdict {
	if m.isLookup(r) {
		return verdict{action: read}
	}
	return m.gitService.judge(r)
}
