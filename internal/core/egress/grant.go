package egress

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/base/visible"
	"github.com/airlock/airlock/internal/core/timeline"
)

// A Grant is the rules by which a [Provider] lends a credential of the user's.
// The requests that it is given have whole URLs, which name the host that they will go to.
type Grant interface {
	// Covers reports whether a request is this grant's to judge. One that no grant
	// covers, and that has no placeholder, is treated as any other host's.
	Covers(*http.Request) bool
	// Admit decides whether a request gets the credential. It may hold the
	// request, and change it. It says what the request does, if that deserves a
	// word, and whether a person approved it. upstream reaches the provider's hosts.
	Admit(r *http.Request, upstream http.RoundTripper) (deed string, approved bool, err error)
}

// An Answerer is an error of [Grant.Admit] that can tell the client text in its own protocol.
type Answerer interface {
	error
	Answer(w http.ResponseWriter, text string)
}

// located returns a request as it will be sent to base, where the client's Host header plays no part.
func located(r *http.Request, base *url.URL) *http.Request {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.User, r.URL.Host, r.Host = base.Scheme, nil, base.Host, base.Host
	// A header that Connection names would be dropped after the grant has relied on it.
	r.Header.Del("Connection")
	for _, name := range slices.Concat(keyHeaders, accountHeaders) {
		r.Header.Del(name)
	}
	return r
}

func (in *injector) handleGranted(c *call, base *url.URL, w http.ResponseWriter, r *http.Request) {
	in.prepare()
	r = located(r, base)
	event := timeline.Event{
		Kind: timeline.Request, Host: c.to.host, Port: int(c.to.port),
		Path: fmt.Sprintf("%.32s %.300s", r.Method, r.URL.EscapedPath()),
	}
	err := errProjectLock
	if c.rules.within.passes(c.to) { // a grant opens the user's lock, and never the project's
		event.Reason, event.Flagged, err = in.Grant.Admit(r, in.transport)
	}
	if err == nil {
		c.report.event(c.from, event)
		in.lend(c, base, w, r)
		return
	}
	event.Flagged, event.Refused, event.Reason = true, true, firstLine(err)
	c.report.event(c.from, event)
	text := visible.Text(hint.Text(fmt.Errorf("refused %s at %s: %w", event.Path, base.Host, err)))
	c.report.notice(Notice{Kind: Refused, Text: text})
	text = "airlock: " + text
	if answerer, ok := errors.AsType[Answerer](err); ok {
		answerer.Answer(w, text)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusForbidden)
	// gh and glab show the message, and npm the error.
	// fails only if the client has gone
	_ = json.NewEncoder(w).Encode(map[string]string{"message": text, "error": text})
}
