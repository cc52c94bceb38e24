package e2b

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/airlock/airlock/internal/base/hint"
	"github.com/airlock/airlock/internal/run"
)

// Key derives a key from a secret, which it does not reveal. It has the form
// that older SDKs insist on.
func Key(secret string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte("airlock e2b key"))
	return "e2b_" + hex.EncodeToString(mac.Sum(nil)[:20])
}

func same(given, secret string) bool { return hmac.Equal([]byte(given), []byte(secret)) }

// A boxHandler serves a request about one sandbox.
type boxHandler func(*box, http.ResponseWriter, *http.Request) error

// refusePages keeps out browsers, in which a preview runs with its sandbox's id at hand.
func refusePages(r *http.Request) error {
	if r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != "" {
		return hint.Wrap(denied.errorf("a web page cannot use Airlock's sandboxes"), "call the SDK from your server")
	}
	return nil
}

func (s *server) withKey(next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := refusePages(r); err != nil {
			return err
		}
		if !same(r.Header.Get("X-API-Key"), s.Key) {
			return hint.Wrap(unauthenticated.errorf("the API key is missing or wrong"),
				"set E2B_API_KEY as airlock serve printed it; it changes at each start unless you give --token-file")
		}
		return next(w, r)
	}
}

func (s *server) byPath(next boxHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		b := s.find(r.PathValue("id"))
		if b == nil {
			return gone(notFound, r.PathValue("id"))
		}
		return next(b, w, r)
	}
}

func (s *server) byHeader(needsToken bool, next boxHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := refusePages(r); err != nil {
			return err
		}
		id := r.Header.Get("E2b-Sandbox-Id")
		switch b := s.find(id); {
		case id == "":
			return hint.Wrap(invalid.errorf("the request names no sandbox"),
				"upgrade the SDK: it must send E2b-Sandbox-Id")
		case b == nil:
			return gone(unavailable, id)
		case needsToken && !same(r.Header.Get("X-Access-Token"), b.token):
			return hint.Wrap(unauthenticated.errorf("the sandbox's access token is missing or wrong"),
				"connect to it with the API key")
		default:
			return b.serve(w, r, next)
		}
	}
}

// bySignature also admits a link that the SDK has signed with a sandbox's token.
// Such a link names no sandbox, so each is tried.
func (s *server) bySignature(operation string, next boxHandler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		query := r.URL.Query()
		if !query.Has("signature") {
			return s.byHeader(true, next)(w, r)
		}
		expiry := query.Get("signature_expiration")
		for _, b := range s.all() {
			signed := strings.Join([]string{query.Get("path"), operation, query.Get("username"), b.token, expiry}, ":")
			digest := sha256.Sum256([]byte(strings.TrimSuffix(signed, ":")))
			if !same(query.Get("signature"), "v1_"+base64.RawStdEncoding.EncodeToString(digest[:])) {
				continue
			}
			if until, _ := strconv.ParseInt(expiry, 10, 64); expiry != "" && until < time.Now().Unix() {
				return unauthenticated.errorf("signature is already expired") // E2B's words, which clients compare
			}
			w.Header().Set("Access-Control-Allow-Origin", "*") // such links are made for pages
			return b.serve(w, r, next)
		}
		return hint.Wrap(unauthenticated.errorf("the link is not signed by any running sandbox"),
			"have the SDK make a new one")
	}
}

// serve lets a request in, for no longer than the sandbox lives.
func (b *box) serve(w http.ResponseWriter, r *http.Request, next boxHandler) error {
	basic, _, _ := r.BasicAuth()
	if user := cmp.Or(basic, r.URL.Query().Get("username"), run.SandboxUser); user != run.SandboxUser {
		return hint.Wrap(invalid.errorf("a sandbox has only the user %q, and no %.40q", run.SandboxUser, user),
			"leave the user out; what needs root belongs in the template's image")
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(b.life, cancel)()
	err := next(b, w, r.WithContext(ctx))
	if err != nil && b.life.Err() != nil {
		return gone(unavailable, b.id)
	}
	return err
}

func health(_ *box, w http.ResponseWriter, _ *http.Request) error { return noContent(w) }
