package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
)

const manifestTypes = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, " +
	"application/vnd.docker.distribution.manifest.list.v2+json, application/vnd.docker.distribution.manifest.v2+json"

// A registry is one repository to pull from. The library logs in and tries
// again. Documents and layers come as streams, so that this package bounds and
// checks them just as it does an archive's.
type registry struct {
	ref    Reference
	guard  guard
	client http.Client
	// loginErr matters only if the registry turns out to want a login.
	loginErr error
}

func openRegistry(ctx context.Context, ref Reference) (*registry, error) {
	r := &registry{ref: ref, guard: newGuard(ref.Registry)}
	var options []name.Option
	if isLocal(ref.Registry) {
		options = append(options, name.Insecure)
	}
	host, err := name.NewRegistry(r.host(), options...)
	if err != nil {
		return nil, err
	}
	login, loginErr := savedLogin(ref.Registry)
	r.loginErr = loginErr
	retrying := transport.NewRetry(transport.NewUserAgent(r.guard, "airlock"),
		transport.WithRetryStatusCodes(http.StatusTooManyRequests, http.StatusInternalServerError,
			http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout),
		transport.WithRetryBackoff(transport.Backoff{Duration: firstPause, Factor: 2, Steps: maxTries}))
	scopes := []string{host.Repo(ref.Repository).Scope(transport.PullScope)}
	if r.client.Transport, err = transport.NewWithContext(ctx, host, login, retrying, scopes); err != nil {
		return nil, errors.Join(r.explain(err), r.Close())
	}
	return r, nil
}

func (r *registry) host() string {
	if r.ref.Registry == dockerHub {
		return "registry-1." + dockerHub
	}
	return r.ref.Registry
}

func (r *registry) Close() error {
	r.guard.next.CloseIdleConnections()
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

func (r *registry) get(ctx context.Context, path string) (io.ReadCloser, error) {
	address := "https://" + r.host() + "/v2/" + r.ref.Repository + "/" + path // the transport knows the scheme
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", manifestTypes+", */*")
	response, err := r.client.Do(request)
	if err != nil {
		return nil, r.explain(err)
	}
	if err := transport.CheckError(response, http.StatusOK); err != nil {
		return nil, errors.Join(r.explain(err), response.Body.Close())
	}
	return response.Body, nil
}

// explain gives an error of the library's its cure. It drops the address, which
// may hold a signature, and makes the registry's own words visible.
func (r *registry) explain(err error) error {
	// A registry on this machine is tried with and without HTTPS, so err may hold
	// two errors. A server that speaks HTTPS answers the other try with 400.
	refusal, ok := errors.AsType[*transport.Error](err)
	if failure, failed := errors.AsType[requestError](err); failed && (!ok ||
		refusal.StatusCode == http.StatusBadRequest) {
		return failure.error
	}
	if !ok {
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = failed.Err
		}
		return hint.Wrap(fmt.Errorf("cannot log in to %s: %.200s", r.ref.Registry, visible.Line(err.Error())),
			"try again later, or pull it with docker and give Airlock what docker save writes")
	}
	text := fmt.Sprint(refusal.StatusCode, " ", http.StatusText(refusal.StatusCode))
	if len(refusal.Errors) > 0 {
		text += fmt.Sprintf(" (%.200s)", visible.Line(refusal.Errors[0].Message))
	}
	cure := "try again later"
	switch refusal.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		if r.loginErr != nil {
			return r.loginErr
		}
		cure = "check the name; if the image is private, run: docker login " + r.ref.Registry
	case http.StatusNotFound:
		cure = "check the name and the tag"
	}
	return hint.Wrap(fmt.Errorf("the registry answers %s", text), "%s", cure)
}
