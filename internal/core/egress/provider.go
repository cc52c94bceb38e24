package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress/standin"
	"github.com/airlock/airlock/internal/core/timeline"
)

// A Provider is a model's API, which a sandbox can use without holding its key.
// The sandbox speaks plain HTTP to [Provider.BaseURL] with any placeholder for
// a key; the gateway drops that, adds the real one and calls Upstream.
type Provider struct {
	// Name is one DNS label, such as "anthropic".
	Name string
	// Upstream is the real base URL. It may be on the host's loopback.
	Upstream string
	// Headers returns the credentials, such as X-Api-Key or Authorization. It is
	// called for each request, so a login that the host has renewed is picked up.
	// Its error reaches the agent as a 401 and the user as a notice.
	Headers func() (http.Header, error)
	// LoginHint says what to do if Upstream rejects the credentials, such as
	// "run claude on the host to log in again".
	LoginHint string
}

// BaseURL stands for Upstream inside the sandbox, path and all.
func (p Provider) BaseURL() string { return "http://" + p.host() }

func (p Provider) host() string { return p.Name + internalDomain }

// credentialHeaders are never passed on from the sandbox: with a key of its
// own, it could put the project's files into someone else's account.
var credentialHeaders = [...]string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Chatgpt-Account-Id", "Cookie"}

// closedPaths are the parts of providers' APIs that a key must not be lent to.
var closedPaths = [...]struct{ part, why string }{
	{"/oauth/", "it turns a login into new keys"},
	{"/v1/organization/", "it manages the account and its keys"},
	{"/v1/organizations/", "it manages the account and its keys"},
	{"/realtime/client_secrets/", "it makes short-lived keys"},
	{"/realtime/sessions/", "it makes short-lived keys"},
	{"/realtime/transcription_sessions/", "it makes short-lived keys"},
}

// An injector forwards requests to one provider.
type injector struct {
	Provider
	upstream  *url.URL
	to        endpoint
	transport *http.Transport
	// prepare loads the CA certificates, which takes too long for start-up.
	prepare func()
}

func (g *Gateway) newInjector(p Provider) (*injector, error) {
	if !standin.Valid(p.host()) || p.host() == hostMachine || g.providers[p.host()] != nil {
		return nil, hint.Wrap(fmt.Errorf("%q cannot name a provider", p.Name),
			"give each its own name of lower-case letters, digits and dashes")
	}
	upstream, err := url.Parse(strings.TrimSpace(p.Upstream))
	if err != nil || upstream.Scheme != "http" && upstream.Scheme != "https" || upstream.Hostname() == "" || endpointOf(upstream).port == 0 {
		return nil, hint.Wrap(fmt.Errorf("the base URL of %s is not an http or https URL", p.Name),
			"write it like https://llm.example.com/v1")
	}
	in := &injector{Provider: p, upstream: upstream, to: endpointOf(upstream)}
	webProxy, tunnelProxy := g.proxies.choose(in.to)
	in.transport = &http.Transport{ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: idleTimeout, TLSHandshakeTimeout: dialTimeout}
	in.transport.TLSClientConfig = &tls.Config{}
	in.prepare = sync.OnceFunc(func() { in.transport.TLSClientConfig.RootCAs = g.roots() })
	in.transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
		switch {
		case upstream.Scheme == "http" && webProxy != nil:
			return g.dialTrusted(ctx, endpointOf(webProxy))
		case upstream.Scheme == "https" && tunnelProxy != nil:
			return g.dial(ctx, route{to: in.to, tunnelProxy: tunnelProxy})
		}
		return g.dialTrusted(ctx, in.to)
	}
	if upstream.Scheme == "http" {
		in.transport.Proxy = http.ProxyURL(webProxy)
	}
	return in, nil
}

func (in *injector) serve(ctx context.Context, c *call) {
	c.report.event(c.from, timeline.Event{Kind: timeline.Connect, Host: in.to.host, Port: int(in.to.port), Reason: "the provider " + in.Name})
	in.prepare()
	c.serveHTTP(ctx, c.client, func(w http.ResponseWriter, r *http.Request) {
		if err := in.check(r); err != nil {
			apiError(w, http.StatusForbidden, "permission_error", c.report.refused(c.from, in.to, err))
			return
		}
		if r.Header.Get("Upgrade") != "" {
			// Frames could not be searched for the key. Codex falls back on this status.
			apiError(w, http.StatusUpgradeRequired, "invalid_request_error", "use HTTP for this provider, not a WebSocket")
			return
		}
		credentials, err := in.credentials()
		if err != nil {
			c.report.notice(Notice{Kind: Login, Text: err.Error()})
			apiError(w, http.StatusUnauthorized, "authentication_error", err.Error())
			return
		}
		in.forward(c, w, r, credentials)
	})
}

func (in *injector) check(r *http.Request) error {
	asked := r.URL.Path
	if r.Method == http.MethodTrace || r.Method == http.MethodConnect || r.URL.Opaque != "" {
		return refusal("a key is not added to this kind of request")
	}
	// A server might decode twice, or read these as separators.
	if strings.Contains(asked, "..") || strings.ContainsAny(asked, `\%;`) {
		return refusal(fmt.Sprintf("the path %.200q could lead out of the provider's API", asked))
	}
	full := strings.ToLower(path.Join("/", in.upstream.Path, asked)) + "/"
	for _, closed := range closedPaths {
		if strings.Contains(full, closed.part) && !strings.Contains(strings.ToLower(in.upstream.Path)+"/", closed.part) {
			return refusal(fmt.Sprintf("a key is not added to %.200q: %s", asked, closed.why))
		}
	}
	return nil
}

func (in *injector) credentials() (http.Header, error) {
	credentials := http.Header{}
	if user := in.upstream.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: credentials}).SetBasicAuth(user.Username(), password)
	}
	if in.Headers == nil {
		return credentials, nil
	}
	headers, err := in.Headers()
	for name, values := range headers {
		credentials[http.CanonicalHeaderKey(name)] = values
	}
	return credentials, err
}

func (in *injector) forward(c *call, w http.ResponseWriter, r *http.Request, credentials http.Header) {
	secrets := secretsIn(credentials)
	proxy := newReverseProxy(in.transport)
	proxy.Rewrite = func(r *httputil.ProxyRequest) {
		r.SetURL(in.upstream)
		for _, name := range credentialHeaders {
			r.Out.Header.Del(name)
		}
		for name, values := range credentials {
			r.Out.Header[name] = values
		}
		// The transport then asks for gzip and undoes it, so the answer can be searched.
		r.Out.Header.Del("Accept-Encoding")
		r.Out.Header.Del("Range")
	}
	proxy.ModifyResponse = func(response *http.Response) error {
		if encoding := response.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
			return errors.New("its answer is in an encoding that was not asked for")
		}
		if response.StatusCode == http.StatusUnauthorized {
			cure := cmp.Or(in.LoginHint, "check the key or the login on the host")
			c.report.notice(Notice{Kind: Login, Text: fmt.Sprintf("%s rejected the key or the login, which may have expired\nhint: %s", in.to.host, cure)})
		}
		response.Body = &maskedBody{ReadCloser: response.Body, secrets: secrets}
		return nil
	}
	proxy.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		if r.Context().Err() == nil {
			masked := errors.New(secrets.maskString(err.Error())) // it may quote a malformed answer
			apiError(w, http.StatusBadGateway, "api_error", c.report.failed(in.to, masked))
		}
	}
	defer secrets.maskHeader(w.Header()) // the trailers
	proxy.ServeHTTP(maskedHead{w, secrets}, r)
}

// apiError answers in a shape that Anthropic's and OpenAI's clients both show.
func apiError(w http.ResponseWriter, status int, kind, message string) {
	w.Header().Set("Content-Type", "application/json")
	if status != http.StatusBadGateway {
		w.Header().Set("X-Should-Retry", "false")
	}
	w.WriteHeader(status)
	body := map[string]any{"type": "error", "error": map[string]string{"type": kind, "message": "airlock: " + message}}
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}
