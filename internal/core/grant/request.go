package grant

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/airlock/airlock/internal/core/approval"
)

// A request is one from the sandbox, with its path in normal form.
type request struct {
	*http.Request
	path     path
	lender   *lender
	upstream http.RoundTripper
}

func (l *lender) newRequest(r *http.Request, upstream http.RoundTripper) (*request, error) {
	if r.Method == http.MethodTrace || r.Method == http.MethodConnect || r.Method != strings.ToUpper(r.Method) ||
		r.URL.Opaque != "" {
		return nil, errors.New("a credential is not added to this kind of request")
	}
	// With Connection gone, the server gets an ordinary request, whose answer can be searched for the credential.
	r.Header.Del("Upgrade")
	p, err := normalise(r.URL)
	return &request{r, p, l, upstream}, err
}

func (r *request) onlyReads() bool {
	if _, operation := parseGit(r); operation != "" {
		return operation == fetch
	}
	return approval.OnlyReads(r.Request)
}

// methodField finds _method among a form's names, however it is escaped.
var methodField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[&;]\s*|name\*?=\s*"?)([_. +]|%5f|%2e|%20)(m|%6d)(e|%65)(t|%74)(h|%68)(o|%6f)(d|%64)\b`)
})

// disguised reports whether a request might be taken for one with another method or path.
// Rails and others let a form's field name the method.
func (r *request) disguised() bool {
	kind := strings.ToLower(strings.TrimSpace(r.Header.Get("Content-Type")))
	form := kind == "" || strings.HasPrefix(kind, "application/x-www-form-urlencoded") ||
		strings.HasPrefix(kind, "multipart/")
	if approval.Overrides(r.Request) || len(r.Header["Content-Type"]) > 1 {
		return true
	}
	if r.Method != http.MethodPost || !form {
		return false
	}
	start, err := io.ReadAll(io.LimitReader(r.Body, maxPeeked))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
	return err != nil || methodField().Match(start)
}

// object reads a body that is one JSON object. It is written anew, so that the
// server cannot read it otherwise, as it might if a key came twice.
func (r *request) object() (object map[string]any, err error) {
	raw, err := io.ReadAll(io.LimitReader(r.Body, maxPeeked+1))
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(raw), r.Body))
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err != nil || len(raw) > maxPeeked || !json.Valid(raw) || decoder.Decode(&object) != nil ||
		r.URL.RawQuery != "" {
		return nil, fmt.Errorf("it is not one JSON object of up to %d KiB, without a query", maxPeeked>>10)
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(object)
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(&body), int64(body.Len()), nil
	r.Header.Del("Content-Encoding")
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		r.Header.Set("Content-Type", "application/json")
	}
	return object, err
}

// spool moves the body into a file that lasts as long as the request.
func (r *request) spool() (*io.SectionReader, error) {
	uploads := r.lender.set.uploads
	select {
	case uploads <- struct{}{}:
		context.AfterFunc(r.Context(), func() { <-uploads })
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
	file, err := os.CreateTemp("", "airlock-upload")
	if err == nil {
		context.AfterFunc(r.Context(), func() { file.Close() })
		err = os.Remove(file.Name())
	}
	var size int64
	if err == nil && r.ContentLength <= maxUpload {
		size, err = io.Copy(file, io.LimitReader(r.Body, maxUpload+1))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep its body: %w", err)
	}
	if max(size, r.ContentLength) > maxUpload {
		return nil, fmt.Errorf("it is larger than %d GiB", maxUpload>>30)
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(io.NewSectionReader(file, 0, size)), size, nil
	r.Header.Del("Expect")
	return io.NewSectionReader(file, 0, size), nil
}

// lookUp makes a request of Airlock's own to the same host, and returns the body
// of a successful answer. That never reaches the sandbox, and no redirect is followed.
func (r *request) lookUp(method, target, contentType, body string) (io.ReadCloser, error) {
	ctx, cancel := context.WithTimeout(r.Context(), lookupTimeout)
	context.AfterFunc(r.Context(), cancel)
	own, err := http.NewRequestWithContext(ctx, method, "https://"+r.lender.host+target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	credentials, err := r.lender.headers()
	if err != nil {
		return nil, err
	}
	if maps.Copy(own.Header, credentials); contentType != "" {
		own.Header.Set("Content-Type", contentType)
	}
	own.Header.Set("User-Agent", "git/airlock") // by which some hosts tell git from a browser
	response, err := r.upstream.RoundTrip(own)
	if err != nil { // which may quote a malformed answer
		return nil, errors.New("the server cannot be reached")
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answers %d", response.StatusCode)
	}
	return response.Body, nil
}

// lookUpJSON is [request.lookUp] for an API. With a question, it is a POST.
func (r *request) lookUpJSON(target string, question, answer any) error {
	method, contentType, body := http.MethodGet, "", []byte{}
	if question != nil {
		method, contentType = http.MethodPost, "application/json"
		body, _ = json.Marshal(question) // it is made of maps and strings
	}
	reply, err := r.lookUp(method, target, contentType, string(body))
	if err != nil {
		return err
	}
	defer reply.Close()
	return json.NewDecoder(io.LimitReader(reply, maxPeeked)).Decode(answer)
}

// without returns a filter that takes a key out of a JSON object.
func without(key string) func([]byte) ([]byte, error) {
	return func(answer []byte) ([]byte, error) {
		var object map[string]json.RawMessage
		if json.Unmarshal(answer, &object) != nil || object[key] == nil {
			return answer, nil //nolint:nilerr // then it has no such key
		}
		delete(object, key)
		return json.Marshal(object)
	}
}
