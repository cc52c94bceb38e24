package native_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

func python(t *testing.T, spec sandbox.Spec, events func(timeline.Event), code string, args ...string) (string, sandbox.Result) {
	t.Helper()
	var out bytes.Buffer
	result, err := sandbox.Run(t.Context(), native.Tier{}, spec, sandbox.Command{
		Argv: append([]string{testenv.Tool(t, "python3"), "-c", code}, args...),
		Env:  sandbox.Environ(""), Stdout: &out, Stderr: &out, Events: events,
	})
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), result
}

func TestTheWorkloadHoldsNothing(t *testing.T) {
	const names = "user mnt pid net ipc uts"
	out, _ := python(t, sandbox.Spec{}, nil, `
import os, sys
print(open("/proc/self/status").read(), sorted(os.listdir("/proc/self/fd")))
for name in sys.argv[1].split(): print(os.readlink("/proc/self/ns/" + name))`, names)
	for _, want := range []string{
		"CapInh:\t0000000000000000", "CapPrm:\t0000000000000000", "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000",
		"CapAmb:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2", "['0', '1', '2', '3']",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
	for name := range strings.FieldsSeq(names) {
		if ours, err := os.Readlink("/proc/self/ns/" + name); err != nil || strings.Contains(out, ours) || !strings.Contains(out, name+":[") {
			t.Errorf("the %s namespace is shared (%v)", name, err)
		}
	}
}

// Each call has harmless arguments, with which the bare kernel would answer otherwise.
func TestSeccompRefusesCalls(t *testing.T) {
	const code = `
import ctypes, sys
libc = ctypes.CDLL(None, use_errno=True)
for call in sys.argv[1:]:
    result = libc.syscall(*[ctypes.c_long(int(n)) for n in call.split()])
    print(ctypes.get_errno() if result < 0 else 0)`
	cases := []struct {
		name string
		call []int64
		want unix.Errno
	}{
		{"getpid", []int64{unix.SYS_GETPID}, 0},
		{"a TCP socket", []int64{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM, 0}, 0},
		{"a new user namespace", []int64{unix.SYS_UNSHARE, unix.CLONE_NEWUSER}, unix.EPERM},
		{"clone into one", []int64{unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_FS, 0}, unix.EPERM},
		{"clone3", []int64{unix.SYS_CLONE3, 0, 0}, unix.ENOSYS},
		{"io_uring", []int64{unix.SYS_IO_URING_SETUP, 0, 0}, unix.ENOSYS},
		{"bpf", []int64{unix.SYS_BPF, -1, 0, 0}, unix.EPERM},
		{"keyctl", []int64{unix.SYS_KEYCTL, -1}, unix.EPERM},
		{"perf", []int64{unix.SYS_PERF_EVENT_OPEN, 0, 0, 0, 0, -1}, unix.EPERM},
		{"userfaultfd", []int64{unix.SYS_USERFAULTFD, -1}, unix.EPERM},
		{"a UDP socket with flags", []int64{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_DGRAM | unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK, unix.IPPROTO_UDP}, 0},
		{"MPTCP", []int64{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP}, unix.EPROTONOSUPPORT},
		{"SCTP", []int64{unix.SYS_SOCKET, unix.AF_INET6, unix.SOCK_STREAM, unix.IPPROTO_SCTP}, unix.EPROTONOSUPPORT},
		{"SCTP by its type", []int64{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_SEQPACKET, 0}, unix.ESOCKTNOSUPPORT},
		{"a packet socket by its old type", []int64{unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_PACKET, 0}, unix.ESOCKTNOSUPPORT},
		{"a vsock", []int64{unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM, 0}, unix.EAFNOSUPPORT},
		{"netfilter", []int64{unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_NETFILTER}, unix.EAFNOSUPPORT},
		{"TIOCSTI", []int64{unix.SYS_IOCTL, 0, unix.TIOCSTI, 0}, unix.EPERM},
		{"TIOCSTI with high bits", []int64{unix.SYS_IOCTL, 0, 1<<32 | unix.TIOCSTI, 0}, unix.EPERM},
		{"the x32 ABI", []int64{1<<30 | unix.SYS_GETPID}, unix.ENOSYS},
	}
	var args []string
	for _, c := range cases {
		args = append(args, strings.Trim(fmt.Sprint(c.call), "[]"))
	}
	out, _ := python(t, sandbox.Spec{}, nil, code, args...)
	got := strings.Fields(out)
	if len(got) != len(cases) {
		t.Fatal(out)
	}
	for i, c := range cases {
		if got[i] != fmt.Sprint(int(c.want)) {
			t.Errorf("%s: errno %s, want %d", c.name, got[i], c.want)
		}
	}
}

func TestTheGuestIsOutOfReach(t *testing.T) {
	out, result := python(t, sandbox.Spec{}, nil, `
import ctypes, glob, os, signal
for number in list(range(1, 65)) * 200:
    try: os.kill(1, number)
    except OSError: pass
guest = dict(line.split(":", 1) for line in open("/proc/1/status"))
for number in 1, 2, 10, 12, 13, 14, 15, 16, 26, 27, 29, 30, *range(32, 65):  # those that end a process without a dump
    if not (int(guest["SigIgn"], 16) | int(guest["SigCgt"], 16)) >> number - 1 & 1: print("deadly", number)
if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL: print("inherited")
for task in glob.glob("/proc/1/task/*"):
    for name in "mem", "environ", "fd/3", "root/etc/passwd", "exe":
        try: open(task + "/" + name, "rb"); print("opened", name)
        except OSError: pass
    if ctypes.CDLL(None).ptrace(0x4206, int(task.split("/")[-1]), 0, 0) == 0: print("traced")
print("probed")`)
	if out != "probed\n" || result.ExitCode != 0 {
		t.Errorf("exit %d\n%s", result.ExitCode, out)
	}
}

// A read-only mount does not stop a write to a FIFO, so only Landlock can.
func TestLandlockStandsBehindTheMounts(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(unix.Mkfifo(dir+"/fifo", 0o666), sandbox.Give(dir)); err != nil {
		t.Fatal(err)
	}
	out, _ := python(t, sandbox.Spec{Mounts: []sandbox.Mount{{Source: dir, Target: "/shown"}}}, nil, `import os; os.open("/shown/fifo", os.O_RDWR)`)
	if !strings.Contains(out, "PermissionError") {
		t.Errorf("opening a host's FIFO to write: %q", out)
	}
}

func TestEventsNameWhatReallyHappened(t *testing.T) {
	var got []string
	python(t, sandbox.Spec{}, func(e timeline.Event) {
		got = append(got, fmt.Sprint(e.Kind, " ", e.Path, " ", e.Refused, " ", len(e.Argv), " ", e.Reason))
	}, `
import ctypes, os, threading
def attempt(call, *args):
    try: call(*args)
    except OSError: pass
os.mkdir("/tmp/real"); os.symlink("real", "/tmp/alias")
ctypes.CDLL(None).prctl(4, 0)  # not dumpable
thread = threading.Thread(target=os.open, args=("odd\n\udcff", os.O_CREAT), kwargs={"dir_fd": os.open("/tmp/alias", 0)})
thread.start(); thread.join()
open("/tmp/alias/through", "w")
attempt(open, "/etc/passwd", "w"); attempt(open, "/tmp/absent/file", "w"); attempt(os.unlink, "/tmp/absent"); attempt(os.rmdir, "/tmp/real")
attempt(os.execv, "/absent", ["absent"])
os.execv("/usr/bin/true", ["x"] * 2000)`)
	want := []string{
		"write /tmp/alias false 0 ", "write /tmp/real/odd\n\xff false 0 ", "write /tmp/real/through false 0 ",
		"write /etc/passwd true 0 ", "exec /usr/bin/true false 1024 the arguments are cut short",
	}
	// Python may try to write its caches first.
	if diff := cmp.Diff(want, got[max(len(got)-len(want), 0):]); diff != "" {
		t.Error(diff)
	}
}

// The conformance suite's throwaway users have no cgroup. Root has.
func TestLimitsByCgroup(t *testing.T) {
	for _, c := range []struct {
		limits sandbox.Limits
		hit    sandbox.Limit
		hog    string
	}{
		{sandbox.Limits{Memory: 64 * sandbox.MiB}, sandbox.Memory, `b"x" * (256 << 20); print("unchecked")`},
		{sandbox.Limits{PIDs: 16}, sandbox.PIDs, `import subprocess; [subprocess.Popen(["sleep", "60"]) for _ in range(16)]; print("un" "checked")`},
	} {
		_, probe := python(t, sandbox.Spec{Limits: c.limits}, nil, "pass")
		if !strings.HasPrefix(probe.Mechanisms[c.hit], "cgroup") {
			t.Skipf("no cgroup is delegated to this process; %s is held by %s", c.hit, probe.Mechanisms[c.hit])
		}
		out, result := python(t, sandbox.Spec{Limits: c.limits}, nil, c.hog)
		if probe.Hit != "" || result.Hit != c.hit || strings.HasPrefix(out, "unchecked") {
			t.Errorf("idle %+v\nhog %+v\n%s", probe, result, out)
		}
	}
}

func TestAnImageIsTheRoot(t *testing.T) {
	root := t.TempDir()
	program, err := os.ReadFile(testenv.Program(t, "airlock"))
	if err := errors.Join(err, os.MkdirAll(root+"/home/tools", 0o755), os.WriteFile(root+"/home/tools/static", program, 0o755),
		os.Symlink("/home/tools", root+"/bin")); err != nil {
		t.Fatal(err)
	}
	for program, want := range map[string]int{"/bin/static": 0, "/usr/bin/true": 127} {
		result, err := sandbox.Run(t.Context(), native.Tier{}, sandbox.Spec{Root: root}, sandbox.Command{Argv: []string{program, "--help"}})
		if err != nil || result.ExitCode != want {
			t.Errorf("%s: exit %d, %v; want %d", program, result.ExitCode, err, want)
		}
	}
}
