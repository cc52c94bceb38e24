package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSection(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	type section struct{ A, B int }
	got := section{A: 1}
	if err := Section("run", &got); err != nil || got.A != 1 {
		t.Fatalf("without a file: %v, %v", got, err)
	}
	if err := os.MkdirAll(filepath.Dir(Path()), 0o700); err != nil {
		t.Fatal(err)
	}
	for text, problem := range map[string]string{
		"[agent.x]\nc = 3\n[run]\nb = 2\n": "",
		"[run]\nc = 3\n":                   `2:1: unknown key "run.c"`,
		"[rnu]\nb = 2\n":                   `unknown key "rnu"`,
	} {
		if err := os.WriteFile(Path(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got := section{A: 1}
		err := Section("run", &got)
		if problem == "" && (err != nil || got != section{1, 2}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
		if problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%q: got error %v, want %s", text, err, problem)
		}
	}
}
