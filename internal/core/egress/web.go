package egress

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"
)

// forwardHTTP checks and forwards each request on a connection. Requests are
// parsed and written anew, so the server cannot find a second one where the
// gateway saw only a body. The first goes over dialed, if that is not nil.
func (c *call) forwardHTTP(ctx context.Context, client net.Conn, scheme string, dialed net.Conn) {
	forward, done := c.forwarder(ctx, scheme, dialed)
	defer done()
	defer c.meter()()
	c.serveHTTP(ctx, client, forward)
}

// forwarder returns the handler of [call.forwardHTTP], and what closes its connections.
func (c *call) forwarder(ctx context.Context, scheme string, dialed net.Conn) (_ http.HandlerFunc, done func()) {
	route := sync.OnceValues(func() (route, error) { return c.route(ctx, c.to) })
	spare := make(chan net.Conn, 1)
	if dialed != nil {
		spare <- dialed
	}
	transport := &http.Transport{DisableCompression: true, ExpectContinueTimeout: time.Second}
	if scheme == "https" {
		transport.TLSClientConfig = &tls.Config{RootCAs: c.roots()}
	}
	transport.Proxy = func(*http.Request) (*url.URL, error) {
		way, err := route()
		if scheme == "https" || dialed != nil {
			return nil, err
		}
		return way.webProxy, err
	}
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
		select {
		case conn := <-spare:
			return conn, nil
		default:
		}
		way, _ := route() // Proxy has returned any error
		if scheme == "http" && dialed == nil && way.webProxy != nil {
			return c.dialTrusted(ctx, endpointOf(way.webProxy))
		}
		return c.dial(ctx, way)
	}

	proxy := newReverseProxy(transport)
	proxy.Rewrite = func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery = scheme, c.to.String(), r.In.URL.RawQuery
		for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
			if values := r.In.Header[name]; values != nil {
				r.Out.Header[name] = values
			}
		}
		// After any other upgrade, such as h2c, the client could name hosts unseen.
		if !strings.EqualFold(r.Out.Header.Get("Upgrade"), "websocket") {
			r.Out.Header.Del("Upgrade")
			r.Out.Header.Del("Connection")
		}
	}
	proxy.ErrorHandler = c.answerError
	return func(w http.ResponseWriter, r *http.Request) {
		// A client that has half-closed still wants its answer, but net/http would
		// cancel the request.
		requestCtx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		r = r.WithContext(requestCtx)

		if err := c.checkRequest(r, scheme); err != nil {
			c.answerError(w, r, err)
			return
		}
		if scheme == "https" && holdsPlaceholder(fmt.Append(nil, r.URL, r.Header)) { // the tap saw only TLS
			c.sawPlaceholder()
		}
		proxy.ServeHTTP(w, r)
	}, transport.CloseIdleConnections
}

func (c *call) checkRequest(r *http.Request, scheme string) error {
	if r.Method == http.MethodConnect || r.ProtoMajor != 1 || r.URL.Opaque != "" {
		return refusal("it asks for a tunnel, in which hosts could not be checked")
	}
	if err := c.checkClaim("Host header", r.Host); err != nil {
		return err
	}
	if c.proxies != nil && r.Method == http.MethodTrace {
		return refusal("the answer to a TRACE could hold the proxy's password")
	}
	// A proxy goes where the Host header says, port and all, and Inspect believes it.
	_, port, _ := splitPort(r.Host)
	wrongPort := cmp.Or(port, endpointOf(&url.URL{Scheme: scheme}).port) != c.to.port
	if r.Host == "" || wrongPort && (c.proxies != nil || c.config.Inspect != nil) {
		r.Host = c.to.String()
	}
	if c.config.Inspect == nil {
		return nil
	}
	if r.Header.Get("Upgrade") != "" {
		return refusal("it asks for an upgrade, after which nothing could be inspected")
	}
	r.URL.Scheme, r.URL.Host = scheme, r.Host
	if err := c.config.Inspect(c.from, r); err != nil {
		return refusal(err.Error())
	}
	return nil
}

// answerError reports why a request went nowhere, to the user and the client.
func (c *call) answerError(w http.ResponseWriter, r *http.Request, err error) {
	w.Header().Set("Connection", "close")
	switch {
	case isRefusal(err):
		http.Error(w, "airlock: "+c.report.refused(c.from, c.to, err), http.StatusForbidden)
	case r.Context().Err() != nil || errors.Is(err, io.EOF):
		panic(http.ErrAbortHandler) // one side hung up, so the other sees the same
	default:
		http.Error(w, "airlock: "+c.report.failed(c.to, err), http.StatusBadGateway)
	}
}

func writeForbidden(w io.Writer, text string) error {
	body := "airlock: " + text + "\n"
	response := &http.Response{
		StatusCode: http.StatusForbidden, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header: http.Header{
			"Content-Type": {"text/plain; charset=utf-8"}, "X-Content-Type-Options": {"nosniff"},
		},
		ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
	}
	return response.Write(w)
}

// newReverseProxy returns one that passes on each piece of an answer at once.
func newReverseProxy(transport http.RoundTripper) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, BufferPool: &buffers, ErrorLog: log.New(io.Discard, "", 0),
	}
}

// serveHTTP serves one connection, and returns when it has ended.
func (c *call) serveHTTP(ctx context.Context, conn net.Conn, handle http.HandlerFunc) {
	listener := &oneConnection{conn: conn, done: make(chan struct{})}
	finish := sync.OnceFunc(func() { close(listener.done) })
	hijacked := false // used only on the connection's goroutine
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer func() {
				if hijacked {
					finish()
				}
			}()
			w.Header()["Content-Type"] = nil                     // or net/http would guess one
			_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/1 always can
			handle(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			hijacked = state == http.StateHijacked
			if state == http.StateClosed {
				finish()
			}
		},
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:               maxHeader,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     log.New(io.Discard, "", 0),
	}
	_ = server.Serve(listener) // always net.ErrClosed
}

// oneConnection is a listener that yields conn, and closes when that is done.
type oneConnection struct {
	conn     net.Conn
	accepted bool
	done     chan struct{}
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if !l.accepted {
		l.accepted = true
		return l.conn, nil
	}
	<-l.done
	return nil, net.ErrClosed
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }

// intercept serves a connection whose every request Config.Inspect must see.
func (c *call) intercept(ctx context.Context) error {
	switch kind, _ := c.client.sniff(c.patience()); {
	case kind == protoHTTP:
		c.forwardHTTP(ctx, c.client, "http", nil)
	case kind == protoTLS && c.config.Authority != nil:
		c.forwardHTTP(ctx, tls.Server(c.client, c.config.Authority.TLSConfig(c.to.host)), "https", nil)
	case len(c.client.held) > 0:
		return refusal("only HTTP and HTTPS can be inspected")
	}
	return nil // browsers open spare connections, and may never use them
}
