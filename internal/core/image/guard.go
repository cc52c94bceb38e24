package image

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

// A guard carries every request of a pull, and decides on the addresses that
// the registry names: its token service's, and those that it redirects to.
type guard struct {
	next *http.Transport
	// local says that the registry is on this machine.
	local bool
}

func newGuard(registry string) guard {
	next := http.DefaultTransport.(*http.Transport).Clone()
	next.DisableCompression = true // digests are of the bytes as they are stored
	return guard{next, isLocal(registry)}
}

// A requestError is ready for the user, whatever the library wraps it in.
type requestError struct{ error }

// origin returns the request that led to this one, and through how many redirects.
func origin(request *http.Request) (first *http.Request, redirects int) {
	for first = request; first.Response != nil; first = first.Response.Request {
		redirects++
	}
	return first, redirects
}

func (g guard) mayVisit(request *http.Request) error {
	_, redirects := origin(request)
	switch local := isLocal(request.URL.Host); {
	case local && !g.local:
		return errors.New("the registry points to this machine")
	case !local && request.URL.Scheme != "https":
		return errors.New("the registry points to an address without HTTPS")
	case redirects > maxRedirects:
		return errors.New("it redirects without end")
	case redirects > 0 && request.Method == http.MethodPost:
		return errors.New("the registry's token service would send the login elsewhere")
	}
	return nil
}

var errStalled = fmt.Errorf("nothing has arrived for %s", stallTime)

// RoundTrip sends one request, which fails if it stalls.
func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := g.mayVisit(request); err != nil {
		return nil, requestError{err}
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	sent := request.Clone(ctx)
	if first, _ := origin(request); first.URL.Host != sent.URL.Host {
		sent.Header.Del("Authorization") // net/http lets it through to another port, and to a subdomain
	}
	body := &watched{cancel: cancel, timer: time.AfterFunc(stallTime, func() { cancel(errStalled) })}
	response, err := g.next.RoundTrip(sent)
	if err == nil {
		body.ReadCloser, response.Body = response.Body, body
		return response, nil
	}
	body.timer.Stop()
	cancel(nil)
	cure := "check the name and the network; HTTPS_PROXY is honoured"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cure = "if its certificate is your company's, name that authority's file in SSL_CERT_FILE"
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok && !g.local {
		cure = "only a registry on this machine may go without HTTPS"
	}
	return nil, requestError{hint.Wrap(fmt.Errorf("cannot reach %s: %w", visible.Line(sent.URL.Host), err), "%s", cure)}
}

type watched struct {
	io.ReadCloser
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func (w *watched) Read(p []byte) (int, error) {
	w.timer.Reset(stallTime)
	defer w.timer.Stop()
	return w.ReadCloser.Read(p)
}

func (w *watched) Close() error {
	w.timer.Stop()
	defer w.cancel(nil)
	return w.ReadCloser.Close()
}
