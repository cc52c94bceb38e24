package secrets

import (
	"cmp"
	"regexp"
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
		"UNNAMED=9f86d081884c7d659a2feaa0c55ad015\nHOOK=https://h.invalid/T0AbC1d2/x9Yk2LmN0pQ7rStU3vWx\n":          "UNNAMED=§\nHOOK=https://h.invalid/§\n",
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
		if got := strings.ReplaceAll(string(Mask(".env", []byte(text), keepNone)), Placeholder, "§"); got != cmp.Or(want, text) {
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
		masked := string(Mask(".env", []byte(text+"\n\"'\nAPI_KEY=dummy-sentinel\n"), keepNone))
		if strings.Count(masked, "\n") != strings.Count(text, "\n")+3 {
			t.Errorf("the lines of %q", masked)
		}
		if strings.Count(masked, "dummy-sentinel") > strings.Count(text, "dummy-sentinel") {
			t.Errorf("the secret is left in %q", masked)
		}
	})
}

// Each case has its secrets between « and », and ¿ before one whose placeholder needs quotes.
func TestMaskedFilesKeepTheirSyntax(t *testing.T) {
	const key = "-----BEGIN PRIVATE KEY-----\n«MIIEvQIBADANBgkqhkiG9w0BAQEFAASC»\n-----END PRIVATE KEY-----"
	const token = "ghp_" + "dummy0dummy1dummy2dummy3dummy4"
	for name, text := range map[string]string{
		"a/.env": "TLS_KEY=\"" + key + "\"\nPORT=1\nADMIN_PIN=«1234»\nKEYCLOAK_REALM=shop\nAUTHOR=Ada\nAUTH_PROVIDER=google\nEMPTY=\n",
		"b/.env": "A='{\"user\":\"me\",\"password\":\"«x y»\"}'\nB={\"token\": \"«t»\", \"n\": 1}\nC=\"{\\\"secret\\\":\\\"«s»\\\"}\"\nDB_PASS=«[a#b»\n",
		"c/.env": "A=postgres://u:«p@rest/x»@host/db\nSENTRY_DSN=https://«abc»@sentry.invalid/1\nB=https://h.invalid:8080/@me\n" +
			"C=Server=db;Password=«a1»;User=me\nD=https://h.invalid/?token=«abc»&page=2\nE=https://my-long-host-name-a1b2c3d4e5.invalid/\n" +
			"F=redis://:«1234»@cache:6379\nJWT=«eyJhbGciOiJIUzI1NiJ9».«eyJzdWIiOiIxMjM0NTY3ODkwIn0»\nPASSWORD=«a,b;c)d» # mine\n",
		"secrets.json": "{\n \"api_keys\": [\"«one»\",\n  \"«two»\"],\n \"pin\": ¿«1234»,\n \"hosts\": [\"a\"], \"auth\": {\"enabled\": true, \"id\": \"«x»\", \"ttl\": 5},\n" +
			" \"private_key\": \"-----BEGIN PRIVATE KEY-----\\n«MIIEvQIBADANBg»\\n-----END PRIVATE KEY-----\\n\", \"after\": \"shown\"\n}\n",
		"secrets.yaml": "base: &base\n  password: &pw «one»\n  port: 1\nother:\n  <<: *base\n  password: *pw\n  db: {user: me, pass: «two», n: 1}\n" +
			"tokens:\n- «three»\n- \"«four»\"\nsecret: |\n  «five»\n    «six»\nkeys: [«a», '«b»']\nhosts:\n  - name: web\n    token: «t»\n  - plain\n",
		"secrets.toml":      "pin = ¿«1234»\ntokens = [\n  \"«one»\",\n]\nnote = \"it's\"\n[db]\npassword = \x27''\n«two»\n\x27''\nport = 1\n[secrets]\nstripe = \"«s»\"\n[app]\nmode = \"dev\"\n",
		"local_settings.py": "import os\nSECRET_KEY = '«one»'\nAPI_KEY = os.environ.get('API_KEY', '«two»')\nD = {\n  'PASSWORD': '«three»',\n  'HOST': 'db',\n}\nX = (\n1\n)\n",
		"wp-config.php":     "<?php\ndefine( 'DB_PASSWORD', '«one»' );\ndefine('DB_HOST', 'db');\n$a = ['secret' => '«two»'];\n",
		// Ordinary names.
		"config.json": "{\n \"commit\": \"9f86d081884c7d659a2feaa0c55ad015\",\n \"key\": \"title\",\n \"github\": \"«" + token + "»\"\n}\n",
		"deploy":      key + "\n",
		".env copy":   "# mine\nexport DB_PASSWORD=«x»\nPORT=1\n",
		"notes.md":    "Log in with\n\n    «" + token + "»\n\nthe key: press it\n",
	} {
		plain := strings.NewReplacer("«", "", "»", "", "¿", "").Replace(text)
		want := regexp.MustCompile(`«[^»]*»`).ReplaceAllString(regexp.MustCompile(`¿«[^»]*»`).ReplaceAllString(text, `"§"`), "§")
		got := regexp.MustCompile(Placeholder+`(-\d+)?`).ReplaceAllString(string(Mask(name, []byte(plain), keepNone)), "§")
		if got != want {
			t.Errorf("%s gives\n%s\nwant\n%s", name, got, want)
		}
		if !IsFile(name, func() string { return plain }) && (!MayHold(name, 1) || !Holds(plain)) {
			t.Errorf("%s is not found", name)
		}
	}
}
