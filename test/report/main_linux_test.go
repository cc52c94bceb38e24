// Package report_test checks airlock report on scripted bad runs and on ordinary
// work, in a network namespace with no way out.
package report_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

func commitAll(u *testenv.User) {
	u.Write(u.Home+"/.gitconfig", "[user]\nname = Ada\nemail = ada@example.invalid\n")
	u.Must("sh", "-c", "git init -q -b main && git add -A && git commit -qm start")
}

// concerns returns those of the last run, each as "kind: message".
func concerns(t *testing.T, u *testenv.User) (lines []string) {
	t.Helper()
	var report struct {
		Concerns []struct{ Kind, Message string }
	}
	if err := json.Unmarshal([]byte(u.Must("airlock", "report", "--json")), &report); err != nil || report.Concerns == nil {
		t.Fatalf("the report has no list of concerns: %v", err)
	}
	for _, c := range report.Concerns {
		lines = append(lines, c.Kind+": "+c.Message)
	}
	return lines
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%.3000s", want, got)
		}
	}
}
