package image

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

const manifestTypes = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " +
	"application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json"

// A registry is the pulling half of the OCI distribution protocol, for one repository.
type registry struct {
	ref           Reference
	client        *http.Client
	scheme, host  string
	authorization string
}

func newRegistry(ref Reference) *registry {
	r := &registry{ref: ref, scheme: "https", host: ref.Registry}
	if r.host == dockerHub {
		r.host = "registry-1." + dockerHub
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true // digests are of the bytes as they are stored
	r.client = &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, past []*http.Request) error {
		if len(past) > maxRedirects {
			return errors.New("it redirects without end")
		}
		if next.URL.Host != past[0].URL.Host {
			next.Header.Del("Authorization")
		}
		return r.mayVisit(next)
	}}
	return r
}

// mayVisit decides on an address that the registry has named.
func (r *registry) mayVisit(request *http.Request) error {
	switch local := isLocal(request.URL.Host); {
	case local && !isLocal(r.host):
		return errors.New("the registry points to this machine")
	case !local && request.URL.Scheme != "https":
		return errors.New("the registry points to an address without HTTPS")
	}
	return nil
}

func (r *registry) Close() error {
	r.client.CloseIdleConnections()
	return nil
}

func (r *registry) top(ctx context.Context) ([]byte, error) {
	body, err := r.get(ctx, "manifests/"+cmp.Or(r.ref.Digest, r.ref.Tag))
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return readBounded(body)
}

func (r *registry) open(ctx context.Context, d descriptor, isManifest bool) (io.ReadCloser, error) {
	if isManifest {
		return r.get(ctx, "manifests/"+d.Digest)
	}
	return r.get(ctx, "blobs/"+d.Digest)
}

// get logs in when it is asked to, and tries again while the registry is busy.
func (r *registry) get(ctx context.Context, path string) (io.ReadCloser, error) {
	loggedIn := false
	for try := 1; ; {
		request, err := http.NewRequest(http.MethodGet, r.scheme+"://"+r.host+"/v2/"+r.ref.Repository+"/"+path, nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Accept", manifestTypes+", */*")
		if r.authorization != "" {
			request.Header.Set("Authorization", r.authorization)
		}
		response, err := r.do(ctx, request)
		if errors.Is(err, http.ErrSchemeMismatch) && r.scheme == "https" && isLocal(r.host) {
			r.scheme = "http"
			continue
		}
		if err != nil {
			return nil, err
		}
		status := response.StatusCode
		if status == http.StatusOK {
			return response.Body, nil
		}
		refusal := r.refusal(response)
		switch {
		// A host that the registry has redirected to gets no credentials.
		case status == http.StatusUnauthorized && !loggedIn && response.Request.URL.Host == r.host:
			loggedIn, err = true, r.logIn(ctx, response.Header.Values("WWW-Authenticate"))
		case (status == http.StatusTooManyRequests || status >= http.StatusInternalServerError) && try < maxTries:
			err = pause(ctx, try, response.Header.Get("Retry-After"))
			try++
		default:
			err = refusal
		}
		if err != nil {
			return nil, err
		}
	}
}

var errStalled = fmt.Errorf("nothing has arrived for %s", stallTime)

// do sends one request, which fails if it stalls.
func (r *registry) do(ctx context.Context, request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	body := &watched{cancel: cancel, timer: time.AfterFunc(stallTime, func() { cancel(errStalled) })}
	request.Header.Set("User-Agent", "airlock")
	response, err := r.client.Do(request.WithContext(ctx))
	if err == nil {
		body.ReadCloser, response.Body = response.Body, body
		return response, nil
	}
	body.timer.Stop()
	cancel(nil)
	cure := "check the name and the network; HTTPS_PROXY is honoured"
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		cure = "if its certificate is your company's, name that authority's file in SSL_CERT_FILE"
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		cure = "only a registry on this machine may go without HTTPS"
	}
	// The address, which the error would repeat, may hold a signature.
	return nil, hint.Wrap(fmt.Errorf("cannot reach %s: %w", visible.Line(request.URL.Host), cmp.Or(errors.Unwrap(err), err)),
		"%s", cure)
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

// refusal consumes an answer other than 200.
func (r *registry) refusal(response *http.Response) error {
	defer response.Body.Close()
	var said struct{ Errors []struct{ Message string } }
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&said) // the status says enough
	text := strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode)
	if len(said.Errors) > 0 {
		text += fmt.Sprintf(" (%.200s)", visible.Line(said.Errors[0].Message))
	}
	cure := "try again later"
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		cure = "check the name; if the image is private, run: docker login " + r.ref.Registry
	case http.StatusNotFound:
		cure = "check the name and the tag"
	}
	return hint.Wrap(fmt.Errorf("the registry answers %s", text), "%s", cure)
}

func pause(ctx context.Context, try int, retryAfter string) error {
	wait := 250 * time.Millisecond << try
	if seconds, err := strconv.ParseUint(strings.TrimSpace(retryAfter), 10, 16); err == nil {
		wait = min(time.Duration(seconds)*time.Second, maxPause)
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
