package grant

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/core/approval"
	"github.com/airlock/airlock/internal/core/credential"
	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/ledger"
)

// An action is what becomes of a request.
type action int

const (
	refuse action = iota
	read          // it is sent
	write         // it is sent once it has a receipt
	ask           // it is sent once a person has approved it
)

// A verdict is a grant's answer to a request. The zero value refuses it.
type verdict struct {
	action action
	// deed names what the request does, as in "a merge". With a refusal it says why, and cure what would help.
	deed, cure string
	// upload, if set, is a body that the deed stands for when a person is asked.
	upload *io.SectionReader
	// answer, if set, tells the client of a refusal in its own protocol.
	answer func(w http.ResponseWriter, text string)
	// admitted, if set, is called before the request is sent.
	admitted func() error
}

func refusal(format string, args ...any) verdict { return verdict{deed: fmt.Sprintf(format, args...)} }

// A service knows the requests of one protocol.
type service interface {
	// claims reports whether a request is about what was granted. It reads no body.
	claims(*request) bool
	// judge decides any request, and refuses those that it does not claim.
	judge(*request) verdict
}

// A lender is one credential at one host.
type lender struct {
	set     *Set
	name    string
	host    string
	service service
	// rules are the user's. They go before the service's own, for the requests that it claims.
	rules rules
	// public says that the host also serves strangers, so that other reads pass without the credential.
	public  bool
	filters map[string]func([]byte) ([]byte, error)
	headers func() (http.Header, error)
}

func (s *Set) add(l *lender, source credential.Source, header func(credential.Secret) http.Header) {
	l.set, l.headers = s, func() (http.Header, error) {
		secret, err := source()
		return header(secret), err
	}
	address := &url.URL{Host: l.host}
	s.lenders = append(s.lenders, l)
	s.Providers = append(s.Providers, egress.Provider{
		Name: l.name, Hosts: []string{net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443"))},
		Grant: l, Headers: l.headers, Filters: l.filters,
		LoginHint: "renew the credential of the grant " + l.name + " on the host",
	})
}

func bearer(secret credential.Secret) http.Header {
	return http.Header{"Authorization": {"Bearer " + secret.Token}}
}

// authorization sends a secret as a password if it has a user, and else as a bearer token.
func authorization(secret credential.Secret) http.Header {
	if secret.User == "" {
		return bearer(secret)
	}
	return basic("")(secret)
}

// basic sends a secret as a password, of this user unless it has its own.
func basic(user string) func(credential.Secret) http.Header {
	return func(secret credential.Secret) http.Header {
		r := http.Request{Header: http.Header{}}
		r.SetBasicAuth(cmp.Or(secret.User, user), secret.Token)
		return r.Header
	}
}

// Covers implements [egress.Grant]. What no grant claims is refused, by the one
// that knows most about it, unless anyone may read it.
func (l *lender) Covers(raw *http.Request) bool {
	r, err := l.newRequest(raw, nil)
	if err != nil || l.service.claims(r) {
		return true
	}
	claimed := slices.ContainsFunc(l.set.lenders, func(other *lender) bool {
		return other.host == l.host && other.service.claims(r)
	})
	return !claimed && (!l.public || !r.onlyReads())
}

// Admit implements [egress.Grant].
func (l *lender) Admit(raw *http.Request, upstream http.RoundTripper) (deed string, approved bool, err error) {
	var v verdict
	if r, err := l.newRequest(raw, upstream); err != nil {
		v = refusal("%v", err)
	} else {
		v = l.judge(r)
	}
	switch {
	case v.action == refuse:
		err = hint.Wrap(errors.New(cmp.Or(v.deed, "the grant "+l.name+" has no rule for it")), "%s",
			cmp.Or(v.cure, "do it outside Airlock, or add a rule to allow or ask under [credential."+l.name+
				"] in the settings"))
		if l.set.refusals.Add(1) <= maxSigned {
			err = cmp.Or(l.sign(approval.Refused, raw), err)
		}
	case v.action == write:
		err = l.sign("allowed", raw)
	case v.action == ask && v.upload != nil:
		err = l.set.config.Queue.HoldUpload(raw, v.deed, v.upload)
	case v.action == ask:
		err = l.set.config.Queue.Hold(raw, v.deed)
	}
	if err == nil && v.admitted != nil {
		err = v.admitted()
	}
	if err != nil && v.action == ask {
		err = hint.Wrap(err, "ask the user before you try again; they answer with airlock approve")
	}
	if err != nil && v.answer != nil {
		err = answeredError{err, v.answer}
	}
	return v.deed, v.action == ask, err
}

func (l *lender) judge(r *request) verdict {
	if r.disguised() {
		return verdict{deed: "it asks to be read as another request", cure: "send it with its real method and path"}
	}
	if !l.service.claims(r) {
		// Of git and an API at one host, the one that the request was meant for has the better hint.
		for _, other := range l.set.lenders {
			if other.host == l.host && !other.service.claims(r) {
				if v := other.service.judge(r); v.action == refuse && v.cure != "" {
					return v
				}
			}
		}
		return verdict{}
	}
	v := l.rules.judge(r, r.path)
	if v.action == refuse {
		return l.service.judge(r)
	}
	if _, packages := l.service.(*registry); packages && v.action == ask && r.ContentLength != 0 {
		var err error
		if v.upload, err = r.spool(); err != nil {
			return refusal("%v", err)
		}
		v.deed = fmt.Sprintf("an upload to %s%.300s", l.host, r.path)
	}
	return v
}

// sign writes a receipt. A path may hold a secret, so only its digest is kept.
func (l *lender) sign(decision string, r *http.Request) error {
	_, err := l.set.config.Sign(ledger.Entry{
		Kind: ReceiptKind, Decision: decision,
		Subject: map[string]string{"address": ledger.Digest([]byte(approval.Address(r.URL)))},
		Context: map[string]any{"grant": l.name, "method": fmt.Sprintf("%.32s", r.Method), "host": l.host},
	})
	return err
}

// An answeredError is an [egress.Answerer].
type answeredError struct {
	error
	answer func(http.ResponseWriter, string)
}

func (e answeredError) Unwrap() error                             { return e.error }
func (e answeredError) Answer(w http.ResponseWriter, text string) { e.answer(w, text) }
