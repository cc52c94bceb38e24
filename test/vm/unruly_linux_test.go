package vm_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/testenv"
)

// The machine's kernel really panics, and really spins.
func TestAnUnrulyGuestCostsOneRun(t *testing.T) {
	t.Parallel()
	vmtest.Kit(t)
	unruly := filepath.Join(testenv.NewUser(t).Home, "unruly")
	build := exec.Command("go", "build", "-trimpath", "-ldflags=-s", "-o", unruly, "./testdata/unruly")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := os.Chmod(filepath.Dir(unruly), 0o755); err != nil {
		t.Fatal(err)
	}

	for trouble, message := range map[string]string{
		"panic": "the virtual machine's kernel panicked: sysrq triggered crash",
		"hang":  "the virtual machine hung: it did not answer for 10s",
		"flood": "the virtual machine was stopped for flooding the event stream",
	} {
		t.Run(trouble, func(t *testing.T) {
			u, _ := newUser(t)
			if trouble == "hang" {
				configure(u, strings.Replace(vmtest.Settings, "2m", "10s", 1))
			}
			out := u.Run(unruly, "run", "--isolation", "vm", "--net", "none", "--", "sh", "-c", `exec 3>work; echo so far >&3; echo $0 >trouble; sleep 600`, trouble)
			if out.Code != 125 {
				t.Errorf("exit %d", out.Code)
			}
			wantText(t, out.Stderr, message, "airlock review")
			wantNoQEMU(t, u)
			wantText(t, u.Must("airlock", "diff"), "+so far\n")
			u.Must("airlock", "apply", "--file", "work")
			if got := u.Read("work"); got != "so far\n" {
				t.Errorf("after apply, the project has %q", got)
			}
			u.Must("airlock", "verify-chain")
		})
	}
}
