package plainjson

import (
	"encoding/json"
	"testing"
)

func TestSignedBytesStayAsTheyAre(t *testing.T) {
	const signed = `{"command":"a <b && c >d` + "\u2028" + `"}`
	got, err := AppendLine([]byte("first\n"), []any{"<&>\n", json.RawMessage(signed)})
	if want := "first\n" + `["<&>\n",` + signed + "]\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestAFailureAddsNothing(t *testing.T) {
	if got, err := AppendLine([]byte("first\n"), []any{1, json.RawMessage("{")}); err == nil || string(got) != "first\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
