package vm_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/front/doctor"
	"github.com/airlock/airlock/internal/testenv"
)

func checkOfVM(t *testing.T, u *testenv.User) (doctor.Check, int) {
	t.Helper()
	out := u.Run("airlock", "doctor", "--json")
	checks := decode[doctor.Report](t, out).Checks
	return checks[slices.IndexFunc(checks, func(c doctor.Check) bool { return c.Name == "vm" })], out.Code
}

func TestDoctorReportsWhatBoots(t *testing.T) {
	u, k := newUser(t)
	check, code := checkOfVM(t, u)
	wantText(t, check.Detail, "a sandbox ran; this is the default tier", k.Release, "under tcg", k.Kernel[:19])
	if code != 0 || check.Status != doctor.Limited || check.Cure == "" {
		t.Errorf("emulation must count as limited: exit %d, %+v", code, check)
	}
}

// wantRefusal checks that no door runs its command, on this tier or on another.
func wantRefusal(t *testing.T, u *testenv.User, wanted ...string) {
	t.Helper()
	for _, args := range [][]string{{"run", "--", "echo", "ran"}, {"exec", "--lang", "bash", "-c", "echo ran"}} {
		out := u.Run("airlock", args...)
		if wantText(t, out.Stderr, wanted...); out.Code != 125 || out.Stdout != "" {
			t.Errorf("airlock %q: %+v", args, out)
		}
	}
}

func TestAMissingTierIsNeverAStepDown(t *testing.T) {
	t.Parallel()
	vmtest.Kit(t)
	u := testenv.NewUser(t)
	u.Env = append(u.Env, vmtest.Emulate)
	if check, code := checkOfVM(t, u); code != 0 || check.Status != doctor.Limited || check.Cure != "run airlock vm setup" {
		t.Errorf("before setup: exit %d, %+v", code, check)
	}
	configure(u, "[sandbox]\nisolation = \"vm\"\n")
	u.Write(".airlock.toml", "[sandbox]\nisolation = \"native\"\n")
	wantRefusal(t, u, "has no kernel yet\nhint: run airlock vm setup")
	if check, code := checkOfVM(t, u); code != 1 || check.Status != doctor.Failed {
		t.Errorf("as the default, before setup: exit %d, %+v", code, check)
	}

	vmtest.Equip(t, u)
	configure(u, "[sandbox]\nisolation = \"vm\"\n")
	for accel, message := range map[string]string{"hvf": "there is no hvf on linux", "fast": `AIRLOCK_VM_ACCEL cannot be "fast"`} {
		u.Env = append(u.Env, "AIRLOCK_VM_ACCEL="+accel)
		wantRefusal(t, u, message, "\nhint: ")
	}
}

func TestAChangedKernelRunsNothing(t *testing.T) {
	u, k := newUser(t)
	kernel := u.Read(k.KernelPath())
	if err := os.Remove(k.KernelPath()); err != nil {
		t.Fatal(err)
	}
	u.Write(k.KernelPath(), kernel+"\x00") // it would still boot
	wantRefusal(t, u, "has changed since airlock vm setup made it\nhint: run airlock vm setup --force")
}

func TestAFailedSetupKeepsTheKernel(t *testing.T) {
	u, k := newUser(t)
	u.Write("notes.deb", "no package\n")
	for from, message := range map[string]string{
		"absent.deb": "no such file", "notes.deb": "dpkg-deb failed", ".": "there is no kernel", "/dev/null": "neither a package nor a folder",
	} {
		out := u.Run("airlock", "vm", "setup", "--from", from)
		if wantText(t, out.Stderr, message, "\nhint: "); out.Code != 125 {
			t.Errorf("from %s: %+v", from, out)
		}
	}
	out := u.Run("airlock", "vm", "setup")
	wantText(t, out.Stderr, "ready already")
	wantText(t, out.Stdout, k.Release, k.Kernel, k.Initramfs, k.Sources[0].Digest)
	if left, _ := filepath.Glob(filepath.Join(u.State, "vm/*")); len(left) != 3 {
		t.Errorf("the folder holds %q", left)
	}
}
