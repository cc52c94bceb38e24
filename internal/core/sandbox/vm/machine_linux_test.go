package vm_test

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/vm/kit"
	"github.com/airlock/airlock/internal/core/sandbox/vm/vmtest"
	"github.com/airlock/airlock/internal/testenv"
)

func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name+"\n"), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if err := sandbox.Give(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// findQEMU returns the /proc folder of the one QEMU that has a file in a share.
func findQEMU(t *testing.T, name string) string {
	t.Helper()
	found, _ := filepath.Glob("/proc/[0-9]*/root/host/rw/*/" + name)
	for _, path := range found {
		proc, _, _ := strings.Cut(path, "/root/")
		if command, _ := os.ReadFile(proc + "/comm"); strings.HasPrefix(string(command), "qemu") {
			return proc
		}
	}
	t.Fatal("no QEMU is seen")
	return ""
}

// held starts a script that prints one line and waits. end returns the error of its run.
func held(t *testing.T, spec sandbox.Spec, script string) (line string, end func() (sandbox.Result, error)) {
	t.Helper()
	box, err := tier(t).Prepare(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	reader, writer := io.Pipe()
	var result sandbox.Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = box.Run(t.Context(), sandbox.Command{Argv: []string{"sh", "-c", script + "; sleep 600"}, Env: sandbox.Environ(""), Stdout: writer})
		done <- errors.Join(err, writer.Close())
	}()
	line, _ = bufio.NewReader(reader).ReadString('\n')
	return line, func() (sandbox.Result, error) {
		err := <-done
		return result, err
	}
}

// What QEMU can see is the most that a kernel which is taken over can see.
func TestQEMUIsConfinedAndSeesOnlyWhatIsShown(t *testing.T) {
	t.Parallel()
	mark := "mark" + strconv.Itoa(os.Getpid())
	tools := folder(t, "bin/tool", "secret", "keys/secret", "keys/public/id", "project/secret")
	work := folder(t, mark, "secret")
	line, end := held(t, sandbox.Spec{Limits: sandbox.Limits{Memory: 64 * sandbox.MiB, CPUs: 1}, Mounts: []sandbox.Mount{
		{Source: tools, Target: "/opt/tools"},
		{Source: tools + "/bin", Target: "/opt/again"},
		{Source: tools + "/keys/public", Target: "/opt/public"},
		{Source: work, Target: "/opt/tools/project", Access: sandbox.Writable},
		{Target: "/opt/tools/secret", Access: sandbox.Hidden},
		{Target: "/opt/tools/keys", Access: sandbox.Hidden},
		{Target: "/opt/tools/project/secret", Access: sandbox.Hidden},
	}}, "cd /opt; echo $(cat tools/bin/tool again/tool public/id tools/project/* tools/secret)")
	if want := "bin/tool bin/tool keys/public/id " + mark + "\n"; line != want {
		t.Fatalf("got %q, want %q", line, want)
	}

	proc := findQEMU(t, mark)
	status, _ := os.ReadFile(proc + "/status")
	for _, want := range []string{"CapEff:\t0000000000000000\n", "NoNewPrivs:\t1\n", "Seccomp:\t2\n"} {
		if !strings.Contains(string(status), want) || strings.Contains(string(status), "Uid:\t0\t") {
			t.Errorf("want %q and no root in\n%s", want, status)
		}
	}
	filters := func(status []byte) (n int) {
		_, rest, _ := strings.Cut(string(status), "Seccomp_filters:")
		n, _ = strconv.Atoi(strings.Fields(rest)[0])
		return n
	}
	if own, _ := os.ReadFile("/proc/self/status"); filters(status) < filters(own)+2 {
		t.Errorf("QEMU has %d seccomp filters, want Airlock's and its own", filters(status))
	}
	if devices, _ := os.ReadFile(proc + "/net/dev"); strings.Count(string(devices), ":") != 1 {
		t.Errorf("QEMU has more than a loopback device:\n%s", devices)
	}

	seen := 0
	roots, _ := filepath.Glob(proc + "/root/host/r?/*")
	for _, root := range roots {
		if _, err := os.Stat(root + "/share"); err == nil { // which is /usr
			continue
		}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if content, _ := os.ReadFile(path); string(content) == "bin/tool\n" {
				seen++
			} else if entry.Name() == "secret" && len(content) > 0 {
				t.Errorf("QEMU can read %s", path)
			}
			return nil
		})
	}
	if seen != 1 {
		t.Errorf("the tool is in the shares %d times", seen)
	}

	pid, _ := strconv.Atoi(filepath.Base(proc))
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if result, err := end(); err == nil || !strings.Contains(err.Error(), "QEMU ended on signal 9") || result.ExitCode != 137 {
		t.Errorf("after killing QEMU: %+v, %v", result, err)
	}
}

// The file grows under a mount, where only a kernel that is taken over could
// write, and where the count inside the machine is blind.
func TestTheHostHoldsTheDiskLimitToo(t *testing.T) {
	t.Parallel()
	work := folder(t, "hidden/file")
	spec := sandbox.Spec{Limits: sandbox.Limits{Memory: 64 * sandbox.MiB, CPUs: 1, Disk: sandbox.MiB}, Mounts: []sandbox.Mount{
		{Source: work, Target: "/work", Access: sandbox.Writable},
		{Target: "/work/hidden", Access: sandbox.Scratch},
	}}
	_, end := held(t, spec, "echo ready")
	if err := os.WriteFile(work+"/hidden/file", make([]byte, 64<<20), 0o644); err != nil {
		t.Fatal(err)
	}
	if result, err := end(); err != nil || result.Hit != sandbox.Disk || result.ExitCode != 137 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestSetupNeedsNoRoot(t *testing.T) {
	t.Parallel()
	shared, err := kit.Open(vmtest.Kit(t))
	if err != nil {
		t.Fatal(err)
	}
	u := testenv.NewUser(t)
	out := u.Run("airlock", "vm", "setup", "--json")
	k, err := kit.Open(filepath.Join(u.State, "vm"))
	if err != nil || out.Code != 0 || !strings.Contains(out.Stderr, "downloading linux-image-") {
		t.Fatalf("%v: %+v", err, out)
	}
	if err := k.Check(); err != nil || !strings.Contains(out.Stdout, k.Kernel) || !strings.Contains(out.Stdout, k.Initramfs) {
		t.Errorf("%v: %+v", err, out)
	}
	if slices.Equal(k.Sources, shared.Sources) && (k.Kernel != shared.Kernel || k.Initramfs != shared.Initramfs) {
		t.Errorf("the same packages gave %+v and %+v", k, shared)
	}
}
