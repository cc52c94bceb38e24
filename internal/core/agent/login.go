package agent

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
)

// Placeholder is what a sandbox holds instead of a key.
const Placeholder = "airlock-placeholder-the-real-key-stays-outside"

// A Login says where the host keeps a key or an access token, and how the
// provider wants it. Fields of File are written like "tokens.access_token".
type Login struct {
	// Variable holds the key, unless the field Token of File does.
	Variable string `toml:"variable"`
	File     string `toml:"file"`
	Token    string `toml:"token"`
	// Expires is a field with the token's end. A JWT carries its own.
	Expires string `toml:"expires"`
	// Header carries the key as it is. The default is a bearer token.
	Header string `toml:"header"`
	// Headers maps further headers to fields.
	Headers map[string]string `toml:"headers"`
	// Inside is the variable that gets the placeholder; the default is Variable.
	Inside string `toml:"inside"`
	// Upstream replaces the profile's.
	Upstream string `toml:"upstream"`
}

func (l Login) check() error {
	if (l.Variable == "") == (l.File == "") || l.File != "" && (l.Token == "" || l.Inside == "") {
		return hint.New("a login needs either variable, or file, token and inside",
			`try variable = "OPENAI_API_KEY"`)
	}
	return nil
}

// A credential is a login as read at one moment. Only the access token is ever
// read: a refresh would rotate the host's refresh token and log the host out.
type credential struct {
	token   string
	expires time.Time
	extra   http.Header
}

// read returns an empty token if the host has no such login.
func (l Login) read(h host) (credential, error) {
	if l.File == "" {
		return credential{token: strings.TrimSpace(h.Getenv(l.Variable))}, nil
	}
	document, err := readDocument(h.source(l.File))
	if err != nil {
		return credential{}, err
	}
	c := credential{token: textAt(document, l.Token), extra: make(http.Header)}
	for header, field := range l.Headers {
		if value := textAt(document, field); value != "" {
			c.extra.Set(header, value)
		}
	}
	if c.expires = instant(valueAt(document, l.Expires)); c.expires.IsZero() {
		c.expires = jwtExpiry(c.token)
	}
	return c, nil
}

func (l Login) headers(c credential) http.Header {
	headers := make(http.Header)
	for name, values := range c.extra {
		headers[name] = values
	}
	if l.Header == "" || strings.EqualFold(l.Header, "Authorization") {
		headers.Set("Authorization", "Bearer "+c.token)
	} else {
		headers.Set(l.Header, c.token)
	}
	return headers
}

// instant reads seconds or milliseconds since 1970, or RFC 3339.
func instant(value any) time.Time {
	switch value := value.(type) {
	case float64:
		if value > 1e11 { // as seconds, this would be the year 5138
			return time.UnixMilli(int64(value))
		}
		if value > 0 {
			return time.Unix(int64(value), 0)
		}
	case string:
		at, _ := time.Parse(time.RFC3339, value) // an unknown end is left to the provider
		return at
	}
	return time.Time{}
}

func jwtExpiry(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims map[string]any
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return time.Time{}
	}
	return instant(claims["exp"])
}

// An access is how one run reaches its provider.
type access struct {
	provider egress.Provider
	inside   string // the variable for the placeholder
}

// access picks the first login that the host has. If needed is true, a missing
// or expired login is an error now and not a 401 later.
func (p Profile) access(h host, needed bool) (access, error) {
	ownServer, logins := p.route(h)
	a := access{provider: egress.Provider{
		Name: label(p.Name), Upstream: cmp.Or(ownServer, p.Upstream), LoginHint: p.loginHint(),
		Headers: func() (http.Header, error) { return http.Header{}, nil },
	}}
	if needed && ownServer == "" {
		if err := p.checkDetours(h); err != nil {
			return a, err
		}
	}
	var unreadable error
	for _, login := range logins {
		c, err := login.read(h)
		unreadable = cmp.Or(unreadable, err)
		if c.token == "" {
			continue
		}
		a.inside = cmp.Or(login.Inside, login.Variable)
		a.provider.Upstream = cmp.Or(ownServer, login.Upstream, p.Upstream)
		a.provider.Headers = func() (http.Header, error) { return p.currentHeaders(h, login) }
		if _, err := a.provider.Headers(); err != nil && needed {
			return a, hint.Wrap(err, "%s", p.loginHint())
		}
		return a, nil
	}
	if len(p.Logins) == 0 {
		return a, nil
	}
	a.inside = cmp.Or(p.Logins[0].Inside, p.Logins[0].Variable)
	switch {
	case !needed || ownServer != "": // a local model wants no key
		return a, nil
	case unreadable != nil:
		return a, hint.Wrap(fmt.Errorf("cannot read the login for %s: %w", p.Name, unreadable),
			"%s", p.loginHint())
	}
	return a, hint.Wrap(fmt.Errorf("%s is not logged in on this machine", p.Name), "%s", p.loginHint())
}

// currentHeaders reads the login afresh, so that one renewed on the host works
// at once.
func (p Profile) currentHeaders(h host, login Login) (http.Header, error) {
	c, err := login.read(h)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the login for %s: %w", p.Name, err)
	case c.token == "":
		return nil, fmt.Errorf("%s is no longer logged in on this machine", p.Name)
	case !c.expires.IsZero() && time.Now().After(c.expires):
		return nil, fmt.Errorf("the login for %s expired at %s", p.Name, c.expires.Local().Format("2006-01-02 15:04"))
	}
	return login.headers(c), nil
}

func (p Profile) loginHint() string {
	for _, login := range p.Logins {
		if p.LoginHint == "" && login.Variable != "" {
			return "set " + login.Variable
		}
	}
	return cmp.Or(p.LoginHint, "log in with "+p.Name+" outside Airlock")
}

// label makes a DNS label of an agent's name.
func label(name string) string {
	name = strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(name))
	return name[:min(len(name), 40)] + "model"
}
