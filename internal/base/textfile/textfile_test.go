package textfile

import (
	"strings"
	"testing"
)

func TestEverySavedFormReadsTheSame(t *testing.T) {
	for _, saved := range []string{"é\n", "é\r\n", "\ufeffé\r\n", "\xff\xfe\xe9\x00\r\x00\n\x00", "\xfe\xff\x00\xe9\x00\n"} {
		if got, err := ReadFrom(strings.NewReader(saved), "f", 8); err != nil || string(got) != "é\n" {
			t.Errorf("%q read as %q, %v", saved, got, err)
		}
	}
	if _, err := ReadFrom(strings.NewReader("123456789"), "f", 8); err == nil {
		t.Error("nine bytes passed a limit of eight")
	}
}

func TestTOMLErrorsHavePositions(t *testing.T) {
	for text, want := range map[string]string{"\nnom = 1": `f:2:1: unknown key "nom"`, "\n\nname = ": "f:3:"} {
		var into struct{ Name int }
		if err := DecodeTOML("f", []byte(text), &into); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
