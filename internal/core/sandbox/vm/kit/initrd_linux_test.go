package kit

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// Under the race detector this program needs the C library, as Airlock does after a plain go install.
func TestInitBringsItsLibraries(t *testing.T) {
	if os.Geteuid() != 0 {
		testenv.Missing(t, "root, for a chroot")
	}
	k, _, err := Setup(t.Context(), t.TempDir(), Options{From: []string{installed(t, "6.8.0-1")}})
	if err != nil {
		t.Fatal(err)
	}
	path, err := k.Initrd(Self)
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	unpack := exec.Command("sh", "-ec", `"$0" -i <"$1"; tail -c +$(($(wc -c <"$2") + 1)) "$1" | "$0" -i`, testenv.Tool(t, "cpio"), path, k.initramfsPath())
	unpack.Dir = root
	if out, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	start := exec.Command("/init", "-test.list=^TestInitBrings")
	start.Env, start.Dir, start.SysProcAttr = []string{"LD_TRACE_LOADED_OBJECTS=1"}, "/", &syscall.SysProcAttr{Chroot: root}
	if out, err := start.CombinedOutput(); err != nil || len(out) == 0 || strings.Contains(string(out), "not found") {
		t.Errorf("%v\n%s", err, out)
	}

	if digests, err := k.Digests(path); err != nil || !isDigest(digests["init"]) || digests["initramfs"] != k.Initramfs {
		t.Errorf("got %v, %v", digests, err)
	}
	content, _ := os.ReadFile(path)
	content[200] ^= 1
	write(t, path, content)
	if _, err := k.Digests(path); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("with a changed module: %v", err)
	}
}
