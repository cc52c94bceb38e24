package e2b

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"syscall"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/run"
)

// A code is a kind of failure, as Connect names it and as a status of HTTP. The
// SDKs choose their exceptions by it.
type code struct {
	name   string
	status int
}

var (
	invalid         = code{"invalid_argument", http.StatusBadRequest}
	unauthenticated = code{"unauthenticated", http.StatusUnauthorized}
	denied          = code{"permission_denied", http.StatusForbidden}
	notFound        = code{"not_found", http.StatusNotFound}
	exists          = code{"already_exists", http.StatusConflict}
	exhausted       = code{"resource_exhausted", http.StatusTooManyRequests}
	noSpace         = code{"failed_precondition", http.StatusInsufficientStorage}
	unimplemented   = code{"unimplemented", http.StatusNotImplemented}
	unavailable     = code{"unavailable", http.StatusBadGateway}
	timedOut        = code{"deadline_exceeded", http.StatusGatewayTimeout}
	internal        = code{"internal", http.StatusInternalServerError}
)

// A refusal is an error with its code.
type refusal struct {
	error
	code code
}

func (r refusal) Unwrap() error { return r.error }

func (c code) errorf(format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), c}
}

// causes gives the errors of other packages their codes. The first match counts.
var causes = []struct {
	code   code
	errors []error
}{
	{unavailable, []error{sandbox.ErrClosed, run.ErrNoServer}},
	{timedOut, []error{context.DeadlineExceeded}},
	{invalid, []error{
		run.ErrRefused, syscall.EISDIR, syscall.ENOTDIR, syscall.ENOTEMPTY, syscall.EINVAL, syscall.ELOOP,
		syscall.ENAMETOOLONG, syscall.ENXIO, syscall.EXDEV, syscall.EBUSY, syscall.E2BIG, syscall.ERANGE,
	}},
	{notFound, []error{run.ErrNoTemplate, fs.ErrNotExist}},
	{exists, []error{fs.ErrExist}},
	{denied, []error{fs.ErrPermission, syscall.EROFS}},
	{noSpace, []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}},
	{unimplemented, []error{errors.ErrUnsupported}},
}

func codeOf(err error) code {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.code
	}
	for _, row := range causes {
		for _, cause := range row.errors {
			if errors.Is(err, cause) {
				return row.code
			}
		}
	}
	return internal
}

// asOwnFault keeps a failure on the host, such as a missing file, from passing for one inside.
func asOwnFault(err error) error {
	if errors.Is(err, run.ErrRefused) || errors.Is(err, run.ErrNoTemplate) {
		return err
	}
	return refusal{err, internal}
}

// gone is the error for a sandbox that is not there. The SDKs look for the words "was not found".
func gone(c code, id string) error {
	return hint.Wrap(c.errorf("sandbox %.80q was not found", id),
		"it was killed, its time ran out, or airlock serve was started again")
}

// A handler's error becomes the answer.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := h(w, r); err != nil {
		writeError(w, r, err)
	}
}

func writeError(w http.ResponseWriter, r *http.Request, err error) {
	c := codeOf(err)
	body := object{"code": c.status, "message": hint.Text(err)}
	if r.Header.Get("Connect-Protocol-Version") != "" {
		body["code"] = c.name
	}
	if r.Header.Get("Content-Type") == streamType { // a stream fails only by its last message
		body["code"] = c.name
		stream{w}.end(object{"error": body})
		return
	}
	_ = writeJSON(w, c.status, body) // the client may have gone
}

func writeJSON(w http.ResponseWriter, status int, body any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data) // the client may have gone
	return nil
}

func noContent(w http.ResponseWriter) error {
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// missing lists the parts of E2B's API that are not served, by a word in their paths.
var missing = []struct{ word, what, cure string }{
	{"pause", "pausing a sandbox", "keep it with a longer timeout, or read its files and kill it"},
	{"resume", "pausing a sandbox", "connect to it while it runs"},
	{"snapshots", "snapshots of a sandbox", "put what sandboxes share into a template's image"},
	{"fork", "forking a sandbox", "put what sandboxes share into a template's image"},
	{"network", "changing a sandbox's network", "give the rules when you create it"},
	{"logs", "a sandbox's logs", "airlock timeline RUN shows what it did; RUN is the first 8 characters of its id"},
	{"metrics", "metrics", "run free or df inside"},
	{"templates", "building templates", "name an image under [template.NAME] in Airlock's settings"},
	{"volumes", "volumes", "show a folder with mounts under [template.NAME] in Airlock's settings"},
}

func unsupported(_ http.ResponseWriter, r *http.Request) error {
	for _, row := range missing {
		if strings.Contains(r.URL.Path, "/"+row.word) {
			return hint.Wrap(unimplemented.errorf("Airlock does not support %s", row.what), "%s", row.cure)
		}
	}
	return hint.Wrap(unimplemented.errorf("Airlock does not support %.10s %.200q", r.Method, r.URL.Path),
		"docs/programs.md lists what it serves")
}
