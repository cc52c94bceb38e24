package pin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/audit/recon"
	"github.com/airlock/airlock/internal/audit/target"
	"github.com/airlock/airlock/internal/audit/trial"
)

// formatOne is a pin as the first format has it.
const formatOne = `{"version":1,"path":"/srv/notes","time":"2026-01-02T03:04:05Z","audit":4,"digest":"ab",` +
	`"files":{"caf\\u00e9.txt":{"sha256":"ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"}},` +
	`"packages":{"/srv/node_modules/a/index.js":"cd"},` +
	`"behaviour":{"tools":{"add":["ef"]},"instructions":["01"],"hosts":["api.notes.invalid"],"programs":["node"]}}`

func TestAPinOfFormatOneOpensWhole(t *testing.T) {
	store := StoreIn(t.TempDir())
	p, err := parse([]byte(formatOne), "/srv/notes")
	if err != nil || store.Put(p) != nil {
		t.Fatal(err)
	}
	stored, _ := os.ReadFile(filepath.Join(store.dir, "b9c5ef133aecc07318825cc01c949dd74fee1db7d83b0bc0595cecef584497a9.json"))
	if string(stored) != formatOne+"\n" || !p.Holds("café.txt") {
		t.Errorf("it became %s", stored)
	}
}

func TestADamagedOrNewerPinIsAnError(t *testing.T) {
	store := StoreIn(t.TempDir())
	if err := os.MkdirAll(store.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		formatOne[:50]: "unexpected end", `{"version":2,"files":[]}`: "format 2", strings.Replace(formatOne, "notes", "other", 1): "another path",
	} {
		if err := os.WriteFile(store.stem("/srv/notes")+".json", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Around("/srv/notes/index.js"); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "hint: ") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestChanges(t *testing.T) {
	before, _ := recon.FromTexts(map[string]string{"same\xff": "a", "odd\xfe": "a", "edited": "a", "gone": "a", "mode": "a", "data/a": "a"})
	after, _ := recon.FromTexts(map[string]string{"same\xff": "a", "odd\xfd": "a", "edited": "b", "mode": "a", "data/b": "a", "__pycache__/a.pyc": "a"})
	after.File("mode").Executable = true
	store := StoreIn(t.TempDir())
	p, err := New(&target.Target{Name: t.TempDir(), Kind: "folder"}, before, nil)
	if err != nil || store.Put(p) != nil {
		t.Fatal(err)
	}
	if p, err = store.Get(p.Path); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(p.Changes(after, []string{"data"}))
	if want := "[{edited changed} {mode changed} {odd\xfd added} {gone removed} {odd\xfe removed}]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAServerCannotPinMoreThanSingleHosts(t *testing.T) {
	b := Behaviour{Tools: map[string][]string{}}
	b.add(trial.Run{Server: &trial.Server{}, Hosts: []string{"*.invalid", "a.invalid,b.invalid", "github", "0.0.0.0/0", "10.0.0.1", "sample.invalid", "api.notes.invalid"}})
	if fmt.Sprint(b.Hosts) != "[api.notes.invalid]" {
		t.Errorf("got %q", b.Hosts)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(formatOne)
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := parse([]byte(text), "/srv/notes"); err == nil && len(p.Changes(&recon.SBOM{}, nil)) < len(p.Files) {
			t.Error("a pinned file is not missed")
		}
	})
}
