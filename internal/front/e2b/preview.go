package e2b

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

const trafficHeader = "E2b-Traffic-Access-Token"

// previewOf reads a host of the form PORT-ID.localhost. Each is an origin of its
// own, and whatever is sent to one goes to the server inside and nowhere else.
func previewOf(host string) (id, port string, ok bool) {
	label, ok := strings.CutSuffix(strings.ToLower((&url.URL{Host: host}).Hostname()), ".localhost")
	port, id, _ = strings.Cut(label, "-")
	return id, port, ok
}

// newPreviews returns the way to a sandbox's servers. Of an address it takes only the port.
func newPreviews(b *box) *http.Transport {
	return &http.Transport{
		DisableCompression: true, IdleConnTimeout: keepAliveTime,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			port, err := strconv.Atoi((&url.URL{Host: address}).Port())
			if err != nil {
				return nil, err
			}
			return b.Dial(ctx, port)
		},
	}
}

// previewed returns the sandbox that a preview's request may reach.
func (s *server) previewed(r *http.Request, id, port string) (*box, error) {
	number, err := strconv.ParseUint(port, 10, 16)
	switch b := s.find(id); {
	case err != nil || number == 0:
		return nil, invalid.errorf("the host %.100q is not of the form PORT-SANDBOX.localhost", r.Host)
	case b == nil:
		return nil, gone(unavailable, id)
	case b.trafficToken != "" && !same(r.Header.Get(trafficHeader), b.trafficToken):
		return nil, hint.Wrap(denied.errorf("this sandbox's servers are not public"),
			"send its traffic token as %s", trafficHeader)
	default:
		return b, nil
	}
}

func (s *server) preview(w http.ResponseWriter, r *http.Request, id, port string) {
	b, err := s.previewed(r, id, port)
	if err != nil {
		writeError(w, r, err)
		return
	}
	proxy := &httputil.ReverseProxy{
		Transport: b.previews, FlushInterval: -1, ErrorLog: quiet,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL.Scheme, p.Out.URL.Host, p.Out.URL.RawQuery = "http", "sandbox:"+port, p.In.URL.RawQuery
			p.Out.Host = cmp.Or(strings.ReplaceAll(b.asked.Network.HostMask, "${PORT}", port), p.In.Host)
			p.Out.Header.Del(trafficHeader)
			p.SetXForwarded()
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			writeError(w, r, unavailable.errorf("the sandbox is running, but its port is not open: %s: %w", port, err))
		},
	}
	proxy.ServeHTTP(w, r)
}

// quiet takes what a server inside could otherwise have written to the user's terminal.
var quiet = log.New(io.Discard, "", 0)
