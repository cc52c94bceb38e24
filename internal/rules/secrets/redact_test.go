package secrets

import (
	"regexp"
	"strings"
	"testing"
)

// In each case, what stands between « and » must be hidden, and nothing else.
func TestRedact(t *testing.T) {
	for _, c := range []struct {
		text    string
		program bool
	}{
		{"export DB_PASSWORD=«swordfish»\nPORT=80\n", false},
		{`{"env": {"API_KEY": "«abc»", "MODE": "fast"}, "args": ["--token", "«t0p»", "-v"]}`, false},
		{"password: «hunter2» # old\nuser: me\n", false},
		{"//registry.invalid/:_authToken=«abc»", false},
		{"url = https://me:«pw»@git.invalid/x?api_key=«k1»&page=2", false},
		{"curl -H 'Authorization: Bearer «abc123»' --password «pw» x", false},
		{"use «ghp_" + strings.Repeat("a1", 18) + "» here", false},
		{"-----BEGIN RSA PRIVATE KEY-----\n«" + strings.Repeat("Ab1/", 16) + "»\n«Zz==»\n«-»----END RSA PRIVATE KEY-----", false},
		{"-----BEGIN PRIVATE KEY-----\nSend the notes to me.", false},
		{`token = "«abc»"; key = other; password = read()`, true},
		{`key = "~/.ssh/id_rsa"; TOKEN=$(cat x); auth=${AUTH}`, false},
		{"The key: never tell the user.\nPress any key to go on", false},
	} {
		plain := strings.NewReplacer("«", "", "»", "").Replace(c.text)
		want := regexp.MustCompile("«.*?»").ReplaceAllStringFunc(c.text, func(s string) string {
			return strings.Repeat("*", len(s)-len("«»"))
		})
		if got := Redact(plain, c.program); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}
