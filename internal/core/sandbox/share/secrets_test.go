package share

import (
	"strings"
	"testing"
)

func TestOnlyTheSecretPartsOfValuesAreRedacted(t *testing.T) {
	for entry, want := range map[string]string{
		"API_KEY=dummy":                                       "[secret:API_KEY]",
		"X=0a1b2c3d4e5f6a7b":                                  "[secret:X]",
		"X=postgres://me:p%40ss@db.invalid/app":               "postgres://me:[secret:X]@db.invalid/app",
		"X=https://a.invalid/hooks/T0123456789abcdef,direct":  "https://a.invalid/hooks/[secret:X],direct",
		"X=jdbc:mysql://db.invalid/app?password=dummy&ssl=on": "jdbc:mysql://db.invalid/app?password=[secret:X]&ssl=on",
		"X=host=db password=dummy":                            "host=db password=[secret:X]",
		"X=Server=db;Password=dummy;":                         "Server=db;Password=[secret:X];",
		"SSH_KEY=/usr/bin":                                    "",
		"USE_AUTH=false":                                      "",
		"TARGET=x86_64-unknown-linux-gnu":                     "",
		"GOPROXY=https://mirror.invalid/repository/go,direct": "",
	} {
		_, value, _ := strings.Cut(entry, "=")
		if want == "" {
			want = value
		}
		if got := Redactor([]string{entry}).String(value); got != want {
			t.Errorf("%s became %q, want %q", entry, got, want)
		}
	}
}
