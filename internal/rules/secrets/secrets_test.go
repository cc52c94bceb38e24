package secrets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLikely(t *testing.T) {
	for entry, want := range map[string]bool{
		"GITHUB_TOKEN=x": true, "apiKey=x": true, "DB_PASSWORD=x": true, "AWS_SECRET_ID=x": true,
		"DATABASE_URL=postgres://me:pw@db/x": true, "command=curl -H 'Bearer ghp_" + strings.Repeat("a1", 18) + "'": true,
		"GITHUB_TOKEN=": false, "NODE_ENV=test": false, "URL=https://example.invalid:8080/a@b": false,
		"MAX_TOKENS=100": false, "TASK=sk-learn-is-not-a-token-at-all": false,
	} {
		if name, value, _ := strings.Cut(entry, "="); Likely(name, value) != want {
			t.Errorf("%s: want %v", entry, want)
		}
	}
}

func TestFiles(t *testing.T) {
	root := t.TempDir()
	var want []string
	for _, f := range []struct {
		name, content string
		secret        bool
	}{
		{".env", "", true}, {".env.example", "", false}, {"api/.ENV.local", "", true}, {"env.go", "", false},
		{"id_rsa", "", true}, {"id_rsa.pub", "", false}, {"id_test.go", "package id", false},
		{"a.pem", "-----BEGIN EC PRIVATE KEY-----", true}, {"b.pem", "-----BEGIN CERTIFICATE-----", false},
		{".npmrc", "//r/:_authToken=abc", true}, {"web/.npmrc", "//r/:_authToken=${NPM_TOKEN}", false},
		{".claude/.credentials.json", "", true}, {"auth.json", `{"key":"sk-` + strings.Repeat("a1", 12) + `"}`, true}, {"locales/auth.json", `{"title":"Log in"}`, false},
		{"node_modules/x/.env", "", false}, {"state/.env", "", false}, {"python/.env/bin/python", "", false},
	} {
		path := filepath.Join(root, f.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(f.content), 0o644); err != nil {
			t.Fatal(err)
		}
		if f.secret {
			want = append(want, f.name)
		}
	}
	slices.Sort(want)
	if got := Files(t.Context(), root, []string{filepath.Join(root, "state")}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
