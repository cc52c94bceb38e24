package egress

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// providersAt returns the providers that have an endpoint among their Hosts.
func (g *Gateway) providersAt(to endpoint) (found []*injector) {
	for _, in := range g.providers {
		if in.hosts.match(to) {
			found = append(found, in)
		}
	}
	return found
}

// serveProviders serves a connection to a provider's real name. An agent turns
// features on by that name, so it must see no other. A request that is not the
// agent's, such as a program's with its own key, is treated as any other host's.
func (c *call) serveProviders(ctx context.Context, providers []*injector) {
	providers[0].record(c, c.to)
	base := &url.URL{Scheme: "https", Host: strings.TrimSuffix(c.to.String(), ":443")}
	defer c.meter()()
	var closeIdle func()
	forwarder := sync.OnceValue(func() (forward http.HandlerFunc) {
		c.record(c.to.host)
		forward, closeIdle = c.forwarder(ctx, "https", nil)
		return forward
	})
	c.serveHTTP(ctx, tls.Server(c.client, c.authority.TLSConfig(c.to.host)),
		func(w http.ResponseWriter, r *http.Request) {
			switch in := choose(providers, base, r); {
			case in != nil && in.Grant != nil:
				in.handleGranted(c, base, w, r)
			case in != nil:
				in.handle(c, base, w, r)
			default:
				if err := c.checkName(); err != nil {
					c.answerError(w, r, err)
				} else {
					forwarder()(w, r)
				}
			}
		})
	if closeIdle != nil {
		closeIdle()
	}
}

// choose returns the provider that is to answer a request, if any: a model that
// takes it, else a grant that covers it, else whichever will refuse a placeholder.
func choose(providers []*injector, base *url.URL, r *http.Request) *injector {
	placeholder, ownKey := keysIn(r.Header)
	for _, takes := range []func(*injector) bool{
		func(in *injector) bool { return in.Grant == nil && !ownKey && in.check(base, r) == nil },
		func(in *injector) bool { return in.Grant != nil && in.Grant.Covers(located(r, base)) },
		func(*injector) bool { return placeholder },
	} {
		if i := slices.IndexFunc(providers, takes); i >= 0 {
			return providers[i]
		}
	}
	return nil
}

// keysIn reports whether a request has the placeholder for a key, or else a key of its own.
func keysIn(header http.Header) (placeholder, own bool) {
	for _, name := range keyHeaders {
		for _, value := range header[name] {
			if user, password, _ := basicAuth(value); strings.Contains(value+user+password, Placeholder) {
				return true, false
			}
			own = true
		}
	}
	return false, own
}
