package native_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/testenv"
)

// The test delegates a cgroup below its own, as systemd does, and shows it in
// the usual place in a mount namespace, since some hosts keep v2 elsewhere.
func TestADelegatedCgroupIsTakenOver(t *testing.T) {
	u := testenv.NewRoot(t)
	mount := regexp.MustCompile(`(?m)^\S+ (\S+) cgroup2 rw`).FindStringSubmatch(u.Read("/proc/self/mounts"))
	own := regexp.MustCompile(`(?m)^0::(.*)$`).FindStringSubmatch(u.Read("/proc/self/cgroup"))
	if mount == nil || own == nil {
		t.Skip("this machine has no writable cgroup v2")
	}
	scope := fmt.Sprint(mount[1], own[1], "/test-scope-", os.Getpid())
	if err := os.Mkdir(scope, 0o755); err != nil {
		t.Skipf("no cgroup is delegated to this process: %v", err)
	}
	defer testenv.Eventually(func() bool {
		_ = unix.Rmdir(scope + "/supervisor")
		return !errors.Is(unix.Rmdir(scope), unix.EBUSY)
	})
	if err := unix.Setxattr(scope, "user.delegate", []byte("1"), 0); err != nil {
		t.Fatal(err)
	}
	out := u.Must("unshare", "--mount", "sh", "-ec", `echo $$ >"$1/cgroup.procs"; mount --bind "$2" /sys/fs/cgroup; exec "$0" run --json --memory 1G true`,
		testenv.Program(t, "airlock"), scope, mount[1])
	if _, err := os.Stat(scope + "/supervisor"); err != nil {
		t.Errorf("Airlock did not make room for its sandboxes' cgroups: %v", err)
	}
	if offered := strings.Contains(u.Read(scope+"/cgroup.controllers"), "memory"); offered != strings.Contains(out, `"cgroup2"`) {
		t.Errorf("the memory controller is offered: %v, and the run says %s", offered, out)
	}
}
