// Package vmtest gives tests a virtual machine tier that always emulates, so
// that they need no hardware and touch none.
package vmtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox/vm/kit"
	"github.com/airlock/airlock/internal/testenv"
)

// Emulate is the entry of an environment that keeps Airlock off the hardware.
const Emulate = "AIRLOCK_VM_ACCEL=tcg"

// Settings keeps a machine small, which makes an emulated boot quick, and allows
// for a busy host.
const Settings = "[vm]\npatience = \"2m\"\n[sandbox]\nmemory = \"512M\"\ncpus = 1\n"

var prepare = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("airlock-test-%d-kit", os.Getuid()))
	_, _, err := kit.Setup(context.Background(), dir, kit.Options{})
	return dir, err
})

// MainInNetwork is [testenv.MainInNetwork], after the download that needs a way out.
func MainInNetwork(m *testing.M) int {
	if _, err := exec.LookPath("qemu-system-x86_64"); err == nil && runtime.GOOS == "linux" {
		_, _ = prepare() // Kit reports a failure
	}
	return testenv.MainInNetwork(m)
}

// Kit returns a folder with the distribution's kernel, which is prepared once
// and kept for later tests.
func Kit(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		testenv.Missing(t, "Linux on x86-64")
	}
	testenv.Tool(t, "qemu-system-x86_64")
	dir, err := prepare()
	if err != nil {
		testenv.Missing(t, "a kernel: %v", err)
	}
	return dir
}

// Equip leaves a user as airlock vm setup would, with [Emulate] and [Settings].
func Equip(t testing.TB, u *testenv.User) {
	t.Helper()
	u.Env = append(u.Env, Emulate)
	u.Write(filepath.Join(u.Home, ".config/airlock/config.toml"), Settings)
	shared := Kit(t)
	u.Write(filepath.Join(u.State, "vm/manifest.json"), u.Read(filepath.Join(shared, "manifest.json")))
	for _, pattern := range []string{"kernel-*", "initramfs-*"} {
		paths, _ := filepath.Glob(filepath.Join(shared, pattern))
		for _, path := range paths {
			if err := os.Symlink(path, filepath.Join(u.State, "vm", filepath.Base(path))); err != nil {
				t.Fatal(err)
			}
		}
	}
}
