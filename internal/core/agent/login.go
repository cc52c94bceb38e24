package agent

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	stored "github.com/airlock/airlock/internal/core/credential"
	"github.com/airlock/airlock/internal/core/egress"
)

// Placeholder is what a sandbox holds instead of a key.
const Placeholder = egress.Placeholder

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
	// Renew are the arguments with which the agent, run on the host, renews a
	// token in File that is about to expire.
	Renew []string `toml:"renew"`

	// key, if set, yields the key in place of Variable and File.
	key func() (string, error)
	// keychain, if set, holds what File would. With orFile, File counts if it has nothing.
	keychain stored.Source
	orFile   bool
}

func (l Login) check() error {
	if (l.Variable == "") == (l.File == "") || l.File != "" && (l.Token == "" || l.Inside == "") {
		return hint.New("a login needs either variable, or file, token and inside",
			`try variable = "OPENAI_API_KEY"`)
	}
	return nil
}

// A credential is a login as read at one moment. Only the access token is ever
// used: a refresh token works once, so only the agent on the host may spend it.
type credential struct {
	token   string
	expires time.Time
	extra   http.Header
}

func (c credential) expiresWithin(d time.Duration) bool {
	return !c.expires.IsZero() && time.Until(c.expires) < d
}

// read returns an empty token if the host has no such login.
func (l Login) read(h host) (credential, error) {
	if l.key != nil {
		token, err := l.key()
		return credential{token: token}, err
	}
	if l.File == "" {
		return credential{token: h.getenv(l.Variable)}, nil
	}
	document, err := l.document(h)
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

func jwtExpiry(token string) time.Time { return instant(jwtClaims(token)["exp"]) }

// jwtClaims returns nil for a token that is no JWT.
func jwtClaims(token string) (claims document) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return nil
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return nil
	}
	return claims
}

func (p Profile) loginHint() string {
	for _, login := range p.Logins {
		if p.LoginHint == "" && login.Variable != "" {
			return "set " + login.Variable
		}
	}
	return cmp.Or(p.LoginHint, "log in with "+p.Name+" outside Airlock")
}

func errLoginInside(command string) error {
	return hint.New(command+" would store a login in the sandbox", "run it outside Airlock")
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
