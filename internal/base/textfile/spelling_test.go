package textfile

import (
	"strings"
	"testing"
)

type Limits struct {
	Disk int `toml:"max_disk,omitempty"`
}

type entry struct {
	Limits
	Env map[string]string
}

type document struct {
	Allow []string
	Net   *entry
	Case  []entry
	Agent map[string]entry
	Open  map[string]any
}

var spellings = map[string]string{
	"allow = ['a']\nAllow = ['b']":              `f:2:1: unknown key "Allow"`,
	"\ufeff\r\n\r\n'ALLOW' = []\r\n":            `f:3:1: unknown key "ALLOW"`,
	"[net]\n[Net]":                              `f:2:2: unknown key "Net"`,
	"net.Max_Disk = 1":                          `f:1:5: unknown key "Max_Disk"`,
	`net."max_dis\u212a" = 1`:                   "f:1:5: unknown key \"max_dis\u212a\"", // the Kelvin sign's lower case is k
	"[[case]]\n[[Case]]":                        `f:2:3: unknown key "Case"`,
	"[[case]]\n[case.Env]":                      `f:2:7: unknown key "Env"`,
	"case = [{}, {max_disk = 1, MAX_DISK = 2}]": `f:1:28: unknown key "MAX_DISK"`,
	"[agent.Reader]\nMax_disk = 1":              `f:2:1: unknown key "Max_disk"`,
	"agent = {Reader = {ENV = {}}}":             `f:1:20: unknown key "ENV"`,

	"[agent.Reader]\nenv = {PATH = 'a', Path = 'b'}\n[agent.reader]": "",
	"[open.Any]\nThing = [{At = 1}] # Allow\n[net]\nmax_disk = 1":    "",
}

func TestOnlyTheAuthorsOwnKeysMayHaveCapitals(t *testing.T) {
	for text, want := range spellings {
		var got string
		if err := DecodeTOML("f", []byte(text), new(document)); err != nil {
			got, _, _ = strings.Cut(err.Error(), "\nhint: write it in lower case")
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzTOML(f *testing.F) {
	for text := range spellings {
		f.Add([]byte(text))
	}
	f.Add([]byte("\xff\xfeA\x00l\x00l\x00o\x00w\x00=\x00[\x00]\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var written map[string]any
		if DecodeTOML("f", data, new(document)) != nil || DecodeTOML("f", data, &written) != nil {
			return
		}
		for key := range written {
			if key != strings.ToLower(key) {
				t.Errorf("took the key %q", key)
			}
		}
	})
}
