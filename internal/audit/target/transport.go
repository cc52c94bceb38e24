package target

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"syscall"

	"github.com/airlock/airlock/internal/core/egress"
)

// A remoteTransport adds the user's headers, and bounds all that a server sends.
type remoteTransport struct {
	*http.Transport
	header   http.Header
	received atomic.Int64
}

func (r *remoteTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, r.header)
	response, err := r.Transport.RoundTrip(request)
	if err == nil {
		response.Body = &countedBody{response.Body, &r.received}
	}
	return response, err
}

type countedBody struct {
	io.ReadCloser
	received *atomic.Int64
}

func (b *countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.received.Add(int64(n)) > maxMetadata {
		return 0, fmt.Errorf("the server sent more than %d MiB", maxMetadata>>20)
	}
	return n, err
}

// publicTransport reaches public addresses only. Each is checked as it is dialled,
// unless the user's proxy does the dialling.
func publicTransport() *http.Transport {
	var proxied atomic.Bool
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil || proxied.Load() {
			return err
		}
		return egress.CheckPublic(to.Addr())
	}}
	return &http.Transport{DialContext: dialer.DialContext, Proxy: func(request *http.Request) (*url.URL, error) {
		proxy, err := http.ProxyFromEnvironment(request)
		if proxied.Store(proxy != nil); proxy != nil {
			err = checkPublic(request.Context(), request.URL.Hostname())
		}
		return proxy, err
	}}
}

func checkPublic(ctx context.Context, host string) error {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, address := range addresses {
		err = cmp.Or(err, egress.CheckPublic(address))
	}
	return err
}
