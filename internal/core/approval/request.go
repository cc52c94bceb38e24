// Package approval holds a web request outside the sandbox until a person
// approves exactly that request, once. No answer is a no.
//
// It sees requests as the gateway will write them, so it makes no difference
// whether a form, a script, git or a broken-into browser made one.
package approval

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/visible"
)

// A Request is what a person is asked about. All its text is hostile.
type Request struct {
	// ID is new each time that someone is asked.
	ID string `json:"id"`
	// Digest covers the method, the address, every header and the body.
	Digest string `json:"digest"`
	Method string `json:"method"`
	URL    string `json:"url"`
	// Summary, if set, says what the request does.
	Summary string `json:"summary,omitempty"`
	// Upload is the size of a body that is not shown.
	Upload int64 `json:"upload,omitempty"`
	// Fields is the whole body, in order, if that is a plain form. Else Body is.
	// Bytes that are not UTF-8 are written like \xff.
	Fields []Field `json:"fields"`
	Body   string  `json:"body,omitempty"`
	// Headers lists those that a browser does not send by itself.
	Headers []Field `json:"headers"`
	// Repeat says that the same body was already sent to the same address.
	Repeat  bool      `json:"repeat"`
	Expires time.Time `json:"expires"`

	tooLarge bool
}

// A Field is a name and a value. File is the name of an uploaded file.
type Field struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	File  string `json:"file,omitempty"`
}

// An Approval is a person's yes to one asking about one request. The zero value is a no.
type Approval struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
}

// Approval returns the yes to r.
func (r Request) Approval() Approval { return Approval{r.ID, r.Digest} }

// overrides are the headers by which frameworks let a request stand for another.
var overrides = [...]string{
	"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url",
}

// usualHeaders are a browser's own. Names that start with Sec- are too.
var usualHeaders = [...]string{
	"Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Connection", "Content-Length", "Cookie",
	"Origin", "Pragma", "Priority", "Referer", "Upgrade-Insecure-Requests", "User-Agent",
}

// OnlyReads reports whether HTTP promises that a request changes nothing.
func OnlyReads(r *http.Request) bool {
	safe := slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions}, r.Method)
	return safe && r.ContentLength == 0 && !Overrides(r)
}

// Overrides reports whether a request's head asks to be read with another method or path.
func Overrides(r *http.Request) bool {
	for name := range r.Header { // some servers read _ as -
		if slices.Contains(overrides[:], http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))) {
			return true
		}
	}
	for pair := range strings.FieldsFuncSeq(r.URL.RawQuery, func(c rune) bool { return c == '&' || c == ';' }) {
		key, _, _ := strings.Cut(pair, "=")
		if name, _ := url.QueryUnescape(key); strings.EqualFold(name, "_method") {
			return true
		}
	}
	return false
}

// Address returns where a request goes, in the one form that is compared and shown.
func Address(u *url.URL) string {
	host := strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(host) + u.RequestURI()
}

func describe(r *http.Request, body []byte) Request {
	held := Request{
		ID: rand.Text(), Method: r.Method, URL: visible.UTF8(Address(r.URL)), Fields: []Field{}, Headers: []Field{},
	}
	fields, plain := fieldsOf(r.Header, body)
	if held.Fields = append(held.Fields, fields...); !plain {
		held.Body = visible.UTF8(string(body))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if slices.Contains(usualHeaders[:], name) || strings.HasPrefix(name, "Sec-") || name == "Content-Type" &&
			plain {
			continue
		}
		for _, value := range r.Header[name] {
			held.Headers = append(held.Headers, Field{Name: name, Value: visible.UTF8(value)})
		}
	}
	held.Digest, _ = digest(r, bytes.NewReader(body)) // which cannot fail
	return held
}

func digest(r *http.Request, body io.Reader) (string, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%s %s\n", r.Method, Address(r.URL))
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			fmt.Fprintf(sum, "%s: %s\n", name, value)
		}
	}
	fmt.Fprintln(sum)
	_, err := io.Copy(sum, body)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), err
}
