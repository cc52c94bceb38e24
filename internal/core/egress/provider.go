package egress

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/base/fspath"
	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/egress/standin"
	"github.com/airlock/airlock/internal/core/timeline"
)

// A Provider is a service, such as a model's API, which a sandbox can use without holding its key.
// The sandbox calls [Provider.BaseURL], or one of Hosts, with a placeholder for
// a key; the gateway drops that, adds the real one and calls the provider.
type Provider struct {
	// Name is one DNS label, such as "anthropic".
	Name string
	// Upstream is the real base URL. It may be on the host's loopback. A password
	// or a query in it is added to each request.
	Upstream string
	// Hosts are names, written as for [Policy.Allow], at which the sandbox reaches
	// the provider as it would outside. The gateway ends TLS for them.
	Hosts []string
	// Paths, if set, are the only ones that get the key, with all below them.
	// Each is a whole path of the provider's, and may start with a method and a space.
	Paths []string
	// Headers returns the credentials, such as X-Api-Key or Authorization. It is
	// called for each request, so a login that the host has renewed is picked up.
	// Its error reaches the agent as a 401 and the user as a notice.
	Headers func() (http.Header, error)
	// Sign, if set, returns further credentials, which depend on the request as it will be sent.
	Sign func(ctx context.Context, method string, to *url.URL, body []byte) (http.Header, error)
	// Public names those of the headers and of Upstream's query that are no secret.
	// The values of the others are masked in answers.
	Public []string
	// LoginHint says what to do if Upstream rejects the credentials, such as
	// "run claude on the host to log in again".
	LoginHint string
	// Admit, if set, sees each request that would get the key, and may refuse it.
	Admit func(*http.Request) error
	// Filters maps paths to what takes the secrets out of a successful answer.
	Filters map[string]func([]byte) ([]byte, error)
	// Watch, if set, is given each successful answer's body and returns what the sandbox reads in its place.
	Watch func(io.ReadCloser) io.ReadCloser
	// Handler, if set, answers at BaseURL in place of Upstream. No request leaves the host.
	Handler http.Handler
	// Grant, if set, judges the requests in place of Paths and Admit. Such a
	// provider is reached at its Hosts alone: it has no Upstream, and any Name.
	Grant Grant
	// Getenv, if set, replaces [Config.Getenv] for the provider's proxy and certificates.
	Getenv func(name string) string
}

// Placeholder is what a sandbox holds instead of a provider's key.
const Placeholder = "airlock-placeholder-the-real-key-stays-outside"

// BaseURL stands for Upstream inside the sandbox, path and all.
func (p Provider) BaseURL() string { return "http://" + p.host() }

func (p Provider) host() string { return p.Name + internalDomain }

// keyHeaders and accountHeaders are never passed on from the sandbox: with a key
// of its own, it could put the project's files into someone else's account.
var (
	keyHeaders     = []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key", "Private-Token"}
	accountHeaders = []string{
		"Chatgpt-Account-Id", "Cookie", "Deploy-Token", "Job-Token", "Sudo", "X-Amz-Security-Token",
		"X-Goog-User-Project",
	}
)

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
	hosts     patterns
	transport *http.Transport
	// prepare loads the CA certificates, which takes too long for start-up.
	prepare func()
}

// upstreamOf checks a provider's Name and Upstream. A grant's says only that TLS is used.
func (g *Gateway) upstreamOf(p Provider) (*url.URL, error) {
	if p.Grant != nil {
		return &url.URL{Scheme: "https"}, nil
	}
	if !standin.Valid(p.host()) || p.host() == hostMachine || g.providerNamed(p.host()) != nil {
		return nil, hint.Wrap(fmt.Errorf("%q cannot name a provider", p.Name),
			"give each its own name of lower-case letters, digits and dashes")
	}
	upstream, err := url.Parse(strings.TrimSpace(p.Upstream))
	if err != nil || upstream.Scheme != "http" && upstream.Scheme != "https" || upstream.Hostname() == "" ||
		endpointOf(upstream).port == 0 {
		return nil, hint.Wrap(fmt.Errorf("the base URL of %s is not an http or https URL", p.Name),
			"write it like https://llm.example.com/v1")
	}
	return upstream, nil
}

func (g *Gateway) newInjector(p Provider) (*injector, error) {
	upstream, err := g.upstreamOf(p)
	if err != nil {
		return nil, err
	}
	in := &injector{Provider: p, upstream: upstream, to: endpointOf(upstream)}
	if in.hosts, err = parsePatterns(p.Hosts); err != nil {
		return nil, err
	}
	proxies, roots := g.proxies, g.roots
	if p.Getenv != nil {
		if proxies, err = readProxies(p.Getenv); err != nil {
			return nil, err
		}
		roots = func() *x509.CertPool { return g.readTrust(p.Getenv).roots() }
	}
	in.transport = &http.Transport{
		ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16, IdleConnTimeout: idleTimeout,
		TLSHandshakeTimeout: dialTimeout,
		TLSClientConfig:     &tls.Config{},
	}
	in.prepare = sync.OnceFunc(func() { in.transport.TLSClientConfig.RootCAs = roots() })
	in.transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) {
		to := endpointOf(&url.URL{Scheme: upstream.Scheme, Host: address})
		if _, tunnelProxy := proxies.choose(to); upstream.Scheme == "https" && tunnelProxy != nil {
			return g.dial(ctx, route{to: to, tunnelProxy: tunnelProxy})
		}
		return g.dialTrusted(ctx, to)
	}
	if upstream.Scheme == "http" {
		webProxy, _ := proxies.choose(in.to)
		in.transport.Proxy = http.ProxyURL(webProxy)
	}
	return in, nil
}

func (g *Gateway) providerNamed(host string) *injector {
	for _, in := range g.providers {
		if in.Grant == nil && in.host() == host {
			return in
		}
	}
	return nil
}

// serve serves a connection to the provider's BaseURL.
func (in *injector) serve(ctx context.Context, c *call) {
	if in.Handler != nil {
		c.serveHTTP(ctx, c.client, in.Handler.ServeHTTP)
		return
	}
	in.record(c, in.to)
	c.serveHTTP(ctx, c.client, func(w http.ResponseWriter, r *http.Request) { in.handle(c, in.upstream, w, r) })
}

func (in *injector) record(c *call, to endpoint) {
	event := timeline.Event{
		Kind: timeline.Connect, Host: to.host, Port: int(to.port), Reason: "the provider " + in.Name,
	}
	if in.Grant != nil {
		event.Reason = "the grant " + in.Name
	}
	c.report.event(c.from, event)
}

// handle answers a request whose path is below base.
func (in *injector) handle(c *call, base *url.URL, w http.ResponseWriter, r *http.Request) {
	err := in.check(base, r)
	if err == nil && r.Header.Get("Upgrade") != "" {
		// Frames could not be searched for the key. Codex falls back on this status.
		apiError(w, http.StatusUpgradeRequired, "invalid_request_error", "use HTTP for this provider, not a WebSocket")
		return
	}
	if err == nil && c.rules.locked {
		err = checkNoFetch(r)
	}
	if err == nil && in.Admit != nil {
		err = in.Admit(r)
	}
	if err != nil {
		apiError(w, http.StatusForbidden, "permission_error", c.report.refused(c.from, endpointOf(base), err))
		return
	}
	in.lend(c, base, w, r)
}

// lend sends a request that has been admitted, with the credentials.
func (in *injector) lend(c *call, base *url.URL, w http.ResponseWriter, r *http.Request) {
	credentials, err := in.credentials(base, r)
	if err != nil {
		c.report.notice(Notice{Kind: Login, Text: hint.Text(err)})
		apiError(w, http.StatusUnauthorized, "authentication_error", hint.Text(err))
		return
	}
	in.prepare()
	in.forward(c, base, w, r, credentials)
}

// check returns a refusal unless the key may be added to a request below base.
func (in *injector) check(base *url.URL, r *http.Request) error {
	asked := r.URL.Path
	if r.Method == http.MethodTrace || r.Method == http.MethodConnect || r.URL.Opaque != "" {
		return refusal("a key is not added to this kind of request")
	}
	// A server might decode twice, or read these as separators.
	if strings.Contains(asked, "..") || strings.ContainsAny(asked, `\%;`) {
		return refusal(fmt.Sprintf("the path %.200q could lead out of the provider's API", asked))
	}
	full := path.Join("/", base.Path, asked)
	granted, ok := in.pathFor(r.Method, full)
	if !ok {
		return refusal(fmt.Sprintf("a key is not added to %s %.200q, which is no part of using the model", r.Method,
			asked))
	}
	for _, closed := range closedPaths {
		holds := func(path string) bool { return strings.Contains(strings.ToLower(path)+"/", closed.part) }
		if holds(full) && !holds(granted) {
			return refusal(fmt.Sprintf("a key is not added to %.200q: %s", asked, closed.why))
		}
	}
	return nil
}

// pathFor returns the path of Paths, or else of Upstream, that a request lies below.
func (in *injector) pathFor(method, full string) (string, bool) {
	paths := in.Paths
	if paths == nil {
		paths = []string{path.Join("/", in.upstream.Path)}
	}
	for _, entry := range paths {
		if granted := strings.TrimPrefix(entry, method+" "); fspath.Within(full, granted) {
			return granted, true
		}
	}
	return "", false
}

func (in *injector) credentials(base *url.URL, r *http.Request) (http.Header, error) {
	credentials := http.Header{}
	if user := in.upstream.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: credentials}).SetBasicAuth(user.Username(), password)
	}
	add := func(headers http.Header, err error) error {
		for name, values := range headers {
			credentials[http.CanonicalHeaderKey(name)] = values
		}
		return err
	}
	if in.Headers != nil {
		if err := add(in.Headers()); err != nil {
			return nil, err
		}
	}
	if in.Sign == nil {
		return credentials, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBody))
	if err != nil {
		return nil, fmt.Errorf("cannot sign the request: %w", err)
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	sent := &httputil.ProxyRequest{In: r, Out: r.Clone(r.Context())}
	in.aim(sent, base)
	return credentials, add(in.Sign(r.Context(), r.Method, sent.Out.URL, body))
}

// aim points a request at base, whichever host it names itself.
func (in *injector) aim(r *httputil.ProxyRequest, base *url.URL) {
	// The proxy has dropped each parameter that Go cannot parse, which would leave another request than was admitted.
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	r.SetURL(&url.URL{
		Scheme: base.Scheme, Host: base.Host, Path: base.Path, RawPath: base.RawPath, RawQuery: in.upstream.RawQuery,
	})
}

func (in *injector) forward(c *call, base *url.URL, w http.ResponseWriter, r *http.Request, credentials http.Header) {
	secrets := slices.Concat(in.secretsIn(credentials), in.secretsIn(in.upstream.Query()))
	filter := in.Filters[path.Join("/", base.Path, r.URL.Path)]
	proxy := newReverseProxy(in.transport)
	proxy.Rewrite = func(r *httputil.ProxyRequest) {
		in.aim(r, base)
		for _, name := range slices.Concat(keyHeaders, accountHeaders) {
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
			rejected := hint.New(base.Hostname()+" rejected the key or the login, which may have expired", cure)
			c.report.notice(Notice{Kind: Login, Text: hint.Text(rejected)})
		}
		if filter != nil && response.StatusCode == http.StatusOK {
			if err := filterBody(response, filter); err != nil {
				return err
			}
		}
		response.Header.Del("Set-Cookie") // a session is as good as the key that opened it
		response.Body = &maskedBody{ReadCloser: response.Body, secrets: secrets}
		if in.Watch != nil && response.StatusCode == http.StatusOK {
			response.Body = in.Watch(response.Body)
		}
		return nil
	}
	proxy.ErrorHandler = func(w http.ResponseWriter, r *http.Request, err error) {
		if r.Context().Err() == nil {
			masked := errors.New(secrets.maskString(hint.Text(err))) // it may quote a malformed answer
			apiError(w, http.StatusBadGateway, "api_error", c.report.failed(endpointOf(base), masked))
		}
	}
	defer secrets.maskHeader(w.Header()) // the trailers
	proxy.ServeHTTP(maskedHead{w, secrets}, r)
}

func filterBody(response *http.Response, filter func([]byte) ([]byte, error)) error {
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBody))
	if err == nil {
		body, err = filter(body)
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
	response.Header.Del("Content-Length")
	return err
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
