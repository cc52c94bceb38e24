// Package vm_test drives every door on the vm tier, through the real program and
// under emulation, in a network namespace with no way out.
package vm_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/vm/kit"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(vmtest.MainInNetwork(m)) }

// newUser returns a user whose default tier is vm, and what it boots.
func newUser(t *testing.T) (*testenv.User, *kit.Kit) {
	t.Helper()
	t.Parallel()
	u := testenv.NewUser(t)
	vmtest.Equip(t, u)
	configure(u, vmtest.Settings+"isolation = \"vm\"\n")
	k, err := kit.Open(filepath.Join(u.State, "vm"))
	if err != nil {
		t.Fatal(err)
	}
	return u, k
}

func configure(u *testenv.User, settings string) {
	u.Write(filepath.Join(u.Home, ".config/airlock/config.toml"), settings)
}

func decode[T any](t *testing.T, out testenv.Output) (document T) {
	t.Helper()
	if err := json.Unmarshal([]byte(out.Stdout), &document); err != nil {
		t.Fatalf("%v in %+v", err, out)
	}
	return document
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%.4000s", want, got)
		}
	}
}

// wantReceipt checks that the newest receipt names what was booted.
func wantReceipt(t *testing.T, u *testenv.User, k *kit.Kit) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(u.Must("airlock", "receipts", "--json")), "\n")
	wantText(t, lines[len(lines)-1], `"vm"`, k.Kernel, k.Initramfs)
}

func wantNoQEMU(t *testing.T, u *testenv.User) {
	t.Helper()
	if left := u.Processes("qemu-system"); u.IsThrowaway() && len(left) > 0 {
		t.Errorf("left running: %q", left)
	}
}
