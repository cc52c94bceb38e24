package timeline

import (
	"encoding/base32"
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
)

func TestRedactor(t *testing.T) {
	const secret = `dummy/"Key"+0123456789 abc?>`
	var r Redactor
	r.Add("A", secret)
	r.Add("B", "pw77x")
	r.Add("C", "1")
	for text, want := range map[string]string{
		"x" + secret + "y":                  "x[secret:A]y",
		strings.ToUpper(secret):             "[secret:A]",
		"cut " + secret[:15]:                "cut [secret:A]",
		secret[:14] + "." + secret[14:]:     "[secret:A].[secret:A]",
		"?k=" + url.QueryEscape(secret):     "?k=[secret:A]",
		`"dummy/\"Key\"+0123456789 abc?>"`:  `"[secret:A]"`,
		"İ\xff -ppw77x 7077373778 1 dummy/": "İ\xff -p[secret:B] [secret:B] 1 dummy/",
	} {
		if got := r.String(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for before := range 5 {
		for _, encode := range []func([]byte) string{
			base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, base32.StdEncoding.EncodeToString,
		} {
			text := encode([]byte("user:"[:before] + secret + "\n"))
			head, tail, found := strings.Cut(r.String(text), "[secret:A]")
			if !found || len(head) > 7 || len(strings.TrimRight(tail, "=")) > 3 {
				t.Errorf("%q became %q", text, r.String(text))
			}
		}
	}
}
