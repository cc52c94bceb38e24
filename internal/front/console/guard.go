package console

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/airlock/airlock/internal/base/hint"
)

// contentPolicy lets a page load its own files and nothing else. Trusted Types
// with no policy make the browser refuse every way of turning text into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; " +
	"trusted-types 'none'"

// CheckToken reports a token that is too weak, or that a link could not carry.
func CheckToken(token string) error {
	if len(token) < minToken || len(token) > MaxToken || url.QueryEscape(token) != token {
		return hint.Wrap(fmt.Errorf("a token has %d to %d letters, digits or any of - _ . ~", minToken, MaxToken),
			"make one with: openssl rand -hex 32")
	}
	return nil
}

// guarded refuses whatever a page of another origin sends. A forwarded dev
// server shares the console's host and so its cookies: there are none.
func guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if err := checkSource(r); err != nil {
			writeError(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func checkSource(r *http.Request) error {
	// A name that merely resolves to loopback is refused. The port may be any,
	// since a tunnel changes it.
	host := (&url.URL{Host: r.Host}).Hostname()
	if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
		return hint.Wrap(refuse(http.StatusForbidden, "the console does not answer to the host %.80q", r.Host),
			"use the link that airlock serve printed")
	}
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	foreign := origin != "" && origin != "http://"+r.Host || site != "" && site != "same-origin" && site != "none"
	followsLink := r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
	if foreign && !followsLink {
		return hint.Wrap(refuse(http.StatusForbidden, "a page of another origin cannot use the console"),
			"use the link that airlock serve printed")
	}
	return nil
}

func (s *server) checkToken(r *http.Request) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) != 1 {
		return hint.Wrap(refuse(http.StatusUnauthorized, "the token is missing or wrong"),
			"send the one in the link that airlock serve printed, as Authorization: Bearer TOKEN")
	}
	return nil
}
