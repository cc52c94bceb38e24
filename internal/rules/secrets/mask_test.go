package secrets

import (
	"cmp"
	"strings"
	"testing"
	"unicode/utf8"
)

func keepNone(string) bool { return false }

func TestMask(t *testing.T) {
	const pem = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nAb==\n-----END PRIVATE KEY-----\n"
	const certificate = "-----BEGIN CERTIFICATE-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END CERTIFICATE-----\n"
	for text, want := range map[string]string{ // § is the placeholder; empty means unchanged
		"PORT=3000\nDEBUG=true\nHOST=db.example.invalid\nNAME=My App\nEMPTY_KEY=\nTOKEN_TTL=3600\nB_KEY=${A_KEY}\n": "",
		"AUTH_URL=https://login.example.invalid/oauth\nKEY_FILE=./certs/key.pem\nAWS_REGION=eu-west-1\n":            "",
		"NEXT_PUBLIC_FEATURE_FLAGS_ENABLED=dark-mode-and-new-checkout\n# a note about passwords\n\n[section]\n":     "",
		"STRIPE_SECRET_KEY=dummy-value-3333\r\nexport DB_PASSWORD = 'two words' # mine\r\n":                         "STRIPE_SECRET_KEY=§\r\nexport DB_PASSWORD = '§' # mine\r\n",
		"PASSWORD=1234\nSALT=pepper and more\n# OLD_TOKEN=dummy\nKEY_ID=abc":                                        "PASSWORD=§\nSALT=§\n# OLD_TOKEN=§\nKEY_ID=§",
		"DB=postgres://app:p%40ss@db:5432/app\nGIT=https://dummy@host.invalid/r\n":                                  "DB=postgres://app:§@db:5432/app\nGIT=https://§@host.invalid/r\n",
		"UNNAMED=9f86d081884c7d659a2feaa0c55ad015\nHOOK=https://h.invalid/T0AbC1d2/x9Yk2LmN0pQ7rStU3vWx\n":          "UNNAMED=§\nHOOK=https://h.§\n",
		"SIGNING=\"first\nsecond line\"\nPORT=1\n":                                                                  "SIGNING=\"§\n§\"\nPORT=1\n",
		`{"user": "me", "retries": 3, "private_key": "a\nb", "n": {"password": "x y"}}`:                             `{"user": "me", "retries": 3, "private_key": "§", "n": {"password": "§"}}`,
		"db:\n  password: hunter two\n  port: 5432\ncache:\n  password: other\n":                                    "db:\n  password: §\n  port: 5432\ncache:\n  password: §-2\n",
		"machine host.invalid login me password dummy\n":                                                            "machine host.invalid login me password §\n",
		"db:5432:app:me:dummy\n":            "db:5432:app:me:§\n",
		"correct horse battery\n":           "§\n",
		"<password>dummy</password>\n":      "<password>§</password>\n",
		"//r.invalid/:_authToken=dummy\n":   "//r.invalid/:_authToken=§\n",
		pem + certificate:                   "-----BEGIN PRIVATE KEY-----\n§\n§-2\n-----END PRIVATE KEY-----\n" + certificate,
		"\x30\x82\x00\x01":                  "§\n",
		"\xff\xfeP\x00W\x00D\x00=\x00x\x00": "PWD=§",
	} {
		if got := strings.ReplaceAll(string(Mask([]byte(text), keepNone)), Placeholder, "§"); got != cmp.Or(want, text) {
			t.Errorf("%q\ngives %q\n want %q", text, got, cmp.Or(want, text))
		}
	}
}

func FuzzMaskKeepsTheLines(f *testing.F) {
	f.Add("A_KEY=\"b\nc\"\r\n<token>d</token>\nx: 'y\n")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		masked := string(Mask([]byte(text+"\n\"'\nAPI_KEY=dummy-sentinel\n"), keepNone))
		if strings.Count(masked, "\n") != strings.Count(text, "\n")+3 {
			t.Errorf("the lines of %q", masked)
		}
		if strings.Count(masked, "dummy-sentinel") > strings.Count(text, "dummy-sentinel") {
			t.Errorf("the secret is left in %q", masked)
		}
	})
}
