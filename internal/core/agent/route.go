package agent

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/rules/secrets"
)

// A route is the way to a provider that an agent's settings choose.
type route struct {
	// upstream is empty unless the user chose a server, which may want no key.
	upstream string
	// logins are tried in order.
	logins []Login
	// headers and query are added outside, since any of them may be a secret.
	headers http.Header
	query   url.Values
	// direct lets the agent see the server's real name, if that is no secret.
	direct bool
}

// connect adds the provider for a route, and returns the login that it uses. That
// is the zero Login if there is none.
func (d *draft) connect(r route) (Login, error) {
	p := d.profile
	if d.needsLogin && r.upstream == "" {
		if err := p.checkDetours(d.host); err != nil {
			return Login{}, err
		}
	}
	login, found, unreadable := d.firstLogin(r.logins)
	provider := egress.Provider{
		Name: label(p.Name), Upstream: cmp.Or(r.upstream, login.Upstream, p.Upstream), LoginHint: p.loginHint(),
		Headers: func() (http.Header, error) { return r.headers.Clone(), nil },
	}
	if found {
		d.login = &renewer{profile: p, host: d.host, login: login}
		provider.Headers = func() (http.Header, error) {
			headers, err := d.login.headers()
			if err == nil {
				maps.Copy(headers, r.headers)
			}
			return headers, err
		}
	}
	switch {
	case !d.needsLogin || len(p.Logins) == 0:
	case unreadable != nil: // the next login might be billed to someone else
		return login, hint.Wrap(fmt.Errorf("cannot read the login for %s: %w", p.Name, unreadable), "%s", p.loginHint())
	case found: // an expired one is an error now, and not a 401 later
		if _, err := provider.Headers(); err != nil {
			return login, err
		}
	case r.upstream == "":
		return login, hint.Wrap(fmt.Errorf("%s is not logged in on this machine", p.Name), "%s", p.loginHint())
	}

	d.baseURL = r.address(&provider)
	d.setup.Providers = append(d.setup.Providers, provider)
	if p.UpstreamVariable != "" {
		d.inside[p.UpstreamVariable] = d.baseURL
	}
	if len(p.Logins) > 0 {
		d.inside[cmp.Or(login.Inside, login.Variable, p.Logins[0].Inside, p.Logins[0].Variable)] = Placeholder
	}
	return login, nil
}

// firstLogin returns the first login that the host has, or the error of one that
// it cannot read.
func (d *draft) firstLogin(logins []Login) (_ Login, found bool, _ error) {
	for _, login := range logins {
		d.withhold(login.Variable)
		if c, err := login.read(d.host); err != nil {
			return Login{}, false, err
		} else if c.token != "" {
			d.keys = append(d.keys, c.token)
			return login, true, nil
		}
	}
	return Login{}, false, nil
}

// address completes where the provider is, and returns its base URL inside.
func (r route) address(provider *egress.Provider) string {
	upstream, err := url.Parse(provider.Upstream)
	if err != nil { // which the gateway reports
		return provider.BaseURL()
	}
	if len(r.query) > 0 {
		upstream.RawQuery = strings.TrimPrefix(upstream.RawQuery+"&"+r.query.Encode(), "&")
		provider.Upstream = upstream.String()
	}
	for _, fields := range []map[string][]string{r.headers, upstream.Query()} {
		for name, values := range fields {
			if !secrets.Likely(name, strings.Join(values, " ")) {
				provider.Public = append(provider.Public, name)
			}
		}
	}
	if !r.direct || !canShow(upstream) {
		return provider.BaseURL()
	}
	provider.Hosts = []string{hostAndPort(upstream)}
	return (&url.URL{Scheme: upstream.Scheme, Host: upstream.Host, Path: upstream.Path}).String()
}

// canShow reports whether a sandbox can call a server by its real name and path.
func canShow(server *url.URL) bool {
	name := server.Hostname()
	named := strings.Contains(name, ".") && net.ParseIP(name) == nil && !strings.HasSuffix(name, ".localhost")
	token := slices.ContainsFunc(strings.Split(server.Path, "/"),
		func(part string) bool { return len(part) >= minPathToken })
	return server.Scheme == "https" && named && !token
}

func hostAndPort(server *url.URL) string {
	return net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443"))
}
