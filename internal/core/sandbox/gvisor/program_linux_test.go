package gvisor_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

func newUser(t testing.TB) *testenv.User {
	t.Helper()
	testenv.Tool(t, "runsc")
	u := testenv.NewUser(t)
	u.Write(filepath.Join(u.Home, ".config/airlock/config.toml"), "[sandbox]\nisolation = 'gvisor'\n")
	return u
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%s", part, got)
		}
	}
}

func TestTheKernelIsGVisors(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	host, _ := os.ReadFile("/proc/version")
	for _, door := range [][]string{{"run", "cat", "/proc/version"}, {"exec", "--policy", "dev", "--lang", "bash", "-c", "uname -r"}} {
		if inside := strings.TrimSpace(u.Must("airlock", door...)); strings.Contains(string(host), inside) {
			t.Errorf("%s sees the host's kernel: %q", door[0], inside)
		}
	}
	if tiers := strings.Count(u.Must("airlock", "receipts", "--json"), `"tier":"gvisor"`); tiers != 3 {
		t.Errorf("%d receipts name the tier", tiers)
	}
}

const guestProbes = `
import ctypes, os, signal
libc = ctypes.CDLL(None, use_errno=True)
def refused(what, attempt):
    try:
        if attempt() != -1: print("OPEN:", what)
    except OSError:
        pass
for thread in map(int, os.listdir("/proc/1/task")):
    refused("a signal", lambda: os.kill(thread, signal.SIGKILL))
    refused("tracing", lambda: libc.ptrace(16, thread, 0, 0))
refused("memory", lambda: open("/proc/1/mem", "rb"))
for fd in range(8):
    refused("a descriptor", lambda: os.open(f"/proc/1/fd/{fd}", os.O_WRONLY))
for path in "/.airlock/runsc", "/.airlock/bundle/config.json", "/.airlock/socket/new", "/dev/new":
    refused(path, lambda: os.open(path, os.O_WRONLY | os.O_CREAT))
refused("a user namespace", lambda: libc.unshare(0x10000000))
print("probed")
`

func TestTheGuestIsOutOfReach(t *testing.T) {
	t.Parallel()
	if out := newUser(t).Run("airlock", "run", "python3", "-c", guestProbes); out.Stdout != "probed\n" {
		t.Errorf("%+v", out)
	}
}

func TestTheTimelineMarksRefusedWrites(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Must("airlock", "run", "sh", "-c", "touch /usr/refused /tmp/allowed; true")
	refused := map[string]bool{}
	for line := range strings.Lines(u.Must("airlock", "timeline", "--json")) {
		if _, path, ok := strings.Cut(line, `"path":"`); ok && strings.Contains(line, `"kind":"write"`) {
			refused[path[:strings.IndexByte(path, '"')]] = strings.Contains(line, `"refused":true`)
		}
	}
	if len(refused) != 2 || !refused["/usr/refused"] || refused["/tmp/allowed"] {
		t.Errorf("writes, and whether they were refused: %v", refused)
	}
}

func TestTheCommandIsAJobOnTheTerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Write("ask.sh", `echo "asking $((1+1))" >/dev/stdout; read -r word; echo "heard $word" >/dev/stderr`)
	term := u.Terminal(100, 30)
	term.Type("airlock run --net none sh ask.sh")
	term.Await("asking 2")
	term.Press("C-z")
	term.Await("Stopped")
	term.Type("fg")
	term.Type("yes")
	wantText(t, term.Await("exited with 0"), "heard yes")
}

// Each burst earns a pause that ends before the tracer has come round to all the idle children.
const shortPauses = `
import os, time
for _ in range(4):
    wait, release = os.pipe()
    for _ in range(30):
        if os.fork() == 0:
            os.close(release); os.read(wait, 1); os._exit(0)
    for burst in 0.035, 0.04, 0.045:
        time.sleep(0.2)
        began = time.process_time()
        while time.process_time() < began + burst: pass
    time.sleep(0.2)
    os.close(release)
    for _ in range(30): os.wait()
`

func TestEveryProcessGoesOnAfterAPause(t *testing.T) {
	t.Parallel()
	newUser(t).Must("airlock", "run", "--cpus", "0.5", "--timeout", "2m", "python3", "-Sc", shortPauses)
}

const stopsItself = `
import os, signal, time
child = os.fork()
if child == 0:
    os.kill(os.getpid(), signal.SIGSTOP); os._exit(7)
assert os.WIFSTOPPED(os.waitpid(child, os.WUNTRACED)[1])
time.sleep(1)
assert os.waitpid(child, os.WNOHANG) == (0, 0)
os.kill(child, signal.SIGCONT)
assert os.waitpid(child, 0) == (child, 7 << 8)
`

func TestAStopThatIsNoPauseLasts(t *testing.T) {
	t.Parallel()
	newUser(t).Must("airlock", "run", "--timeout", "2m", "python3", "-Sc", stopsItself)
}

// A link in the private home outlives its session, and could lead the project
// onto the folder that runsc is started from.
func TestAnEarlierSessionCannotReplaceRunsc(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Project = filepath.Dir(u.Write(filepath.Join(u.Home, "src/app/README"), "a project\n"))
	u.Must("airlock", "run", "true")
	homes, _ := filepath.Glob(u.State + "/runs/*/home")
	if len(homes) != 1 {
		t.Fatalf("homes: %q", homes)
	}
	u.Must("sh", "-ec", "cd $0; rmdir src/app; ln -s /.airlock src/app", homes[0])
	u.Write(filepath.Join(u.Home, "src/app/README"), "a project\n")
	if out := u.Run("airlock", "resume"); out.Code != 125 || !strings.Contains(out.Stderr, "a link lies on the way") {
		t.Errorf("%+v", out)
	}
}

func TestTroubleWithRunscNamesItsCure(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wantText(t, u.Must("airlock", "doctor"), "gvisor limits")

	u.Env = append(u.Env, "PATH="+u.Home)
	out := u.Run("airlock", "doctor")
	if wantText(t, out.Stdout, "runsc is not on PATH", "apt install runsc"); out.Code != 1 {
		t.Errorf("without the default tier, doctor exits %d", out.Code)
	}
	if err := os.Chmod(u.Write(filepath.Join(u.Home, "runsc"), "#!/bin/sh\nprintf 'broken \\033[2J\\n' >&2; exit 1"), 0o755); err != nil {
		t.Fatal(err)
	}
	out = u.Run("airlock", "run", "sh", "-c", "echo ran")
	if wantText(t, out.Stderr, `gVisor stopped: broken \x1b[2J`, "hint: "); out.Code != 125 || out.Stdout != "" {
		t.Errorf("%+v", out)
	}
}
