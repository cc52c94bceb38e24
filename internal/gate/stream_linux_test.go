package gate

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/ledger"
	"github.com/airlock/airlock/internal/core/sandbox/native"
)

func TestInputThatChangesRunsNothing(t *testing.T) {
	name := filepath.Join(t.TempDir(), "large")
	fill := func(b byte) {
		if err := os.WriteFile(name, bytes.Repeat([]byte{b}, maxHeldBytes+1), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	fill('a')
	inputs, err := OpenInputs([]string{name})
	if err != nil {
		t.Fatal(err)
	}
	fill('b')
	book := func() (*ledger.Ledger, error) { return ledger.Open(filepath.Join(t.TempDir(), "ledger")) }
	g := Gate{Policy: Shipped(Strict), Tier: native.Tier{}, Ledger: book}
	outcome, err := g.Exec(t.Context(), Action{Lang: Bash, Code: "true", Inputs: inputs})
	if err == nil || !strings.Contains(err.Error(), "changed while it was read") {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
