package grant

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/settings"
	"github.com/airlock/airlock/internal/core/credential"
	"github.com/airlock/airlock/internal/core/egress"
)

// Settings is one [credential.NAME] of the user's. Under the name of a shipped
// grant it has no Hosts, and may change that grant's source and add rules.
type Settings struct {
	// Hosts are names, each with a port unless that is 443.
	Hosts []string `toml:"hosts"`
	// Variable holds the placeholder inside. On the host it holds the value,
	// unless Command prints that, Git's helpers have it, or the Keychain does.
	Variable string `toml:"variable"`
	Command  string `toml:"command"`
	Git      bool   `toml:"git"`
	Keychain struct {
		Service string `toml:"service"`
		Account string `toml:"account"`
	} `toml:"keychain"`
	// Header carries the value, as in "X-Api-Key" or "Authorization: Token". With
	// a User it is sent as a password, and with neither as a bearer token.
	Header string `toml:"header"`
	User   string `toml:"user"`
	// Allow and Ask are rules such as "GET /v1/**". Where both match, a person is asked.
	Allow []string `toml:"allow"`
	Ask   []string `toml:"ask"`

	rules rules
}

// CheckSettings reports a fault in the user's credentials.
func CheckSettings() error {
	_, err := loadSettings()
	return err
}

func loadSettings() (saved map[string]Settings, err error) {
	if err := settings.Section("credential", &saved); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		c := saved[name]
		if err := c.complete(name); err != nil {
			return nil, fmt.Errorf("in [credential.%s] of %s: %w", name, settings.Path(), err)
		}
		saved[name] = c
	}
	return saved, nil
}

// complete checks the settings, and parses their hosts and rules.
func (c *Settings) complete(name string) (err error) {
	sources := 0
	for _, set := range []bool{c.Command != "", c.Git, c.Keychain.Service != ""} {
		if set {
			sources++
		}
	}
	header, _, _ := strings.Cut(c.Header, ":")
	switch own := shipped[name] == nil; {
	case !regexp.MustCompile(`^[\w.-]+$`).MatchString(name) || name == "mcp":
		return hint.New("that cannot name a credential", "choose another name, of letters, digits and dashes")
	case !own && (c.Hosts != nil || c.Header != ""):
		return hint.New("Airlock's own grant of that name chooses its hosts and header",
			"remove them, or choose another name")
	case own && len(c.Hosts) == 0:
		return hint.New("it has no hosts", `add hosts = ["api.example.com"]`)
	case own && len(c.Allow)+len(c.Ask) == 0:
		return hint.New("it has no rules, so it would refuse everything", `add allow = ["GET /**"]`)
	case sources > 1 || own && sources == 0 && c.Variable == "":
		return hint.New("it needs one source", "set variable, or one of command, git and keychain")
	case c.Variable != "" && !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(c.Variable):
		return hint.New("variable is not a variable's name", `write it like variable = "API_TOKEN"`)
	case c.Header != "" && (!httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(c.Header)):
		return hint.New("header is not a header's name", `write it like "X-Api-Key" or "Authorization: Token"`)
	}
	for i, host := range c.Hosts {
		if c.Hosts[i], err = parseHost(host); err != nil {
			return err
		}
	}
	asked, askErr := parseRules(ask, c.Ask)
	allowed, allowErr := parseRules(write, c.Allow)
	c.rules = slices.Concat(asked, allowed)
	return errors.Join(askErr, allowErr)
}

// parseHost returns a host as it is written in the URLs of its requests.
func parseHost(text string) (string, error) {
	host := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "https://"), "/")
	address, err := url.Parse("https://" + host)
	if err != nil || address.Host != host || !regexp.MustCompile(`^[\w-]+(\.[\w-]+)+(:\d+)?$`).MatchString(host) ||
		(egress.Policy{Allow: []string{host}}).Check() != nil {
		return "", hint.Wrap(fmt.Errorf("%q is not one host that speaks HTTPS", text),
			"write its name, like api.example.com or api.example.com:8443")
	}
	return strings.TrimSuffix(host, ":443"), nil
}

// source returns nil if the settings name none.
func (c Settings) source(env credential.Environ, host string) credential.Source {
	switch {
	case c.Command != "":
		return env.Shell(c.Command)
	case c.Git:
		return env.Git(host, "")
	case c.Keychain.Service != "":
		return credential.Keychain(c.Keychain.Service, cmp.Or(c.Keychain.Account, env.Get("USER")))
	case c.Variable != "":
		return env.Variable(c.Variable)
	}
	return nil
}

func (c Settings) cure(name string) string {
	if c.Command == "" && !c.Git && c.Keychain.Service == "" {
		return "set " + c.Variable
	}
	return fmt.Sprintf("check its source under [credential.%s] in %s", name, settings.Path())
}

func (c Settings) header(secret credential.Secret) http.Header {
	name, prefix, _ := strings.Cut(c.Header, ":")
	switch {
	case c.Header == "" && c.User != "":
		return authorization(secret)
	case c.Header == "":
		return bearer(secret)
	}
	return http.Header{name: {strings.TrimSpace(prefix + " " + secret.Token)}}
}

// addOwn adds a grant that the user has described.
func (s *Set) addOwn(name string) error {
	saved := s.saved[name]
	for _, host := range saved.Hosts {
		source, err := s.source(name, host, "")
		if err != nil {
			return err
		}
		s.add(&lender{name: name, host: host, service: ownService{saved.rules}, rules: saved.rules}, source,
			saved.header)
	}
	return nil
}

// An ownService has only the user's rules.
type ownService struct{ rules rules }

func (o ownService) claims(r *request) bool { return o.rules.judge(r, r.path).action != refuse }
func (ownService) judge(*request) verdict   { return verdict{} }
