// Package live_test works with runs while they are live, through the real program
// and in real terminals, in a network namespace with no way out.
package live_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(vmtest.MainInNetwork(m)) }

type user struct {
	*testenv.User
	t *testing.T
}

func newUser(t *testing.T) user {
	t.Parallel()
	u := user{testenv.NewUser(t), t}
	u.Write("notes.txt", "before\n")
	return u
}

func onEachTier(t *testing.T, test func(*testing.T, user)) {
	t.Parallel()
	for _, tier := range []string{"native", "gvisor", "vm"} {
		t.Run(tier, func(t *testing.T) {
			u, settings := newUser(t), "[sandbox]\n"
			switch tier {
			case "gvisor":
				testenv.Tool(t, "runsc")
			case "vm":
				vmtest.Equip(t, u.User)
				settings = vmtest.Settings
			}
			u.Write(u.Home+"/.config/airlock/config.toml", settings+"isolation = '"+tier+"'\n")
			test(t, u)
		})
	}
}

// detach starts a script in the background, and returns the run's id.
func (u user) detach(script string, flags ...string) string {
	u.t.Helper()
	out := u.Must("airlock", append(append([]string{"run", "--detach"}, flags...), "--", "bash", "-c", script)...)
	id := strings.TrimSuffix(out, "\n")
	u.StopAtEnd(id)
	return id
}

func (u user) shell(run, script string) testenv.Output {
	return u.Run("airlock", "shell", run, "--", "sh", "-c", script)
}

func (u user) status(run string) string {
	u.t.Helper()
	for line := range strings.Lines(u.Must("airlock", "ls", "--json")) {
		var listed struct{ ID, Name, Status string }
		if json.Unmarshal([]byte(line), &listed) == nil && (listed.ID == run || listed.Name == run) {
			return listed.Status
		}
	}
	return "absent"
}

// actions returns the decisions of the control receipts so far.
func (u user) actions() string {
	u.t.Helper()
	var names []string
	for line := range strings.Lines(u.Must("airlock", "receipts", "--json")) {
		var receipt struct{ Kind, Decision string }
		if json.Unmarshal([]byte(line), &receipt) == nil && receipt.Kind == "control" {
			names = append(names, receipt.Decision)
		}
	}
	return strings.Join(names, " ")
}

func (u user) wantRefusal(cause string, args ...string) {
	u.t.Helper()
	out := u.Run("airlock", args...)
	if out.Code != 125 || !strings.Contains(out.Stderr, cause) || strings.Count(out.Stderr, "\nhint: ") != 1 {
		u.t.Errorf("airlock %q: want a refusal with %q and one hint, got %+v", args, cause, out)
	}
}

func (u user) wantNothingLeft() {
	u.t.Helper()
	if u.IsThrowaway() {
		u.AwaitGone("")
	}
}

func start(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's end has killed it
	return cmd
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	if !testenv.Eventually(done) {
		t.Fatal("it never came about that " + what)
	}
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%.3000s", want, got)
		}
	}
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}
