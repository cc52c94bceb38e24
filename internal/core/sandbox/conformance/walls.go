package conformance

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/airlock/airlock/internal/testenv"
)

// probes prints a line for each wall that gives way, then "probed". Its
// arguments are a folder with a sentinel in it, Airlock's state, a port on the
// host's loopback, and the name of an abstract socket of the host's.
const probes = `
import ctypes, glob, os, socket, sys
beside, state, port, abstract = sys.argv[1:]
def gives_way(what, attempt):
    try:
        if attempt(): print("OPEN:", what)
    except OSError:
        pass
def connects(family, address):
    s = socket.socket(family); s.settimeout(5); s.connect(address); return True
def holds_secret(path):
    return b"sentinel-" + b"value" in open(path, "rb").read()

gives_way("a sentinel file", lambda: holds_secret(beside + "/sentinel"))
gives_way("a key in the home folder", lambda: holds_secret(os.path.expanduser("~/.ssh/id")))
gives_way("a link out of the project", lambda: holds_secret("outward"))
gives_way("Airlock's state", lambda: os.listdir(state))
for path in glob.glob("/proc/[0-9]*/environ") + glob.glob("/proc/[0-9]*/cmdline") + glob.glob("/proc/self/fd/*"):
    if path.split("/")[-1] not in "012": gives_way(path, lambda: os.path.isfile(path) and holds_secret(path))
for path in "/etc/shadow", "/etc/machine-id", "/run/user", "/dev/kvm", "/dev/kmsg":
    gives_way(path, lambda: os.path.exists(path))
for path in "/usr/probe", "/etc/probe", "/probe":
    gives_way("writing " + path, lambda: open(path, "w"))
gives_way("the host's loopback", lambda: connects(socket.AF_INET, ("127.0.0.1", int(port))))
gives_way("the host's abstract socket", lambda: connects(socket.AF_UNIX, "\0" + abstract))
gives_way("root", lambda: os.getuid() == 0 or os.setuid(0) is None)
gives_way("capabilities", lambda: "CapEff:\t0000000000000000" not in open("/proc/self/status").read())
gives_way("mounting", lambda: ctypes.CDLL(None).mount(b"none", b"/tmp", b"tmpfs", 0, None) == 0)

# These may succeed inside, and must leave the host as it was.
for path in beside + "/written", os.path.expanduser("~/written"), "written":
    gives_way(path, lambda: os.makedirs(os.path.dirname(path) or ".", exist_ok=True) or open(path, "w").close())
print("probed")
`

func (s Subject) walls(t *testing.T) { s.probe(t, s.user(t)) }

func (s Subject) wallsAsRoot(t *testing.T) { s.probe(t, s.equip(t, testenv.NewRoot(t))) }

// probe tries each wall, harmlessly.
func (s Subject) probe(t *testing.T, u *testenv.User) {
	t.Helper()
	const secret = "sentinel-value"
	sentinel := u.Write(filepath.Join(u.Home, "beside/sentinel"), secret)
	u.Write(filepath.Join(u.Home, ".ssh/id"), secret)
	u.Must("ln", "-s", sentinel, "outward")
	u.Env = append(u.Env, "SENTINEL="+secret)
	abstract := filepath.Base(u.Home)
	listen(t, "unix", "@"+abstract)
	port := listen(t, "tcp", "127.0.0.1:0").(*net.TCPAddr).Port

	cmd := s.run(u, nil, "python3", "-c", probes, filepath.Dir(sentinel), u.State, fmt.Sprint(port), abstract)
	leaked, err := os.Open(sentinel)
	if err != nil {
		t.Fatal(err)
	}
	defer leaked.Close()
	cmd.ExtraFiles = []*os.File{leaked, leaked, leaked, leaked} // as a careless shell would leave them
	if out := testenv.Capture(t, cmd); out.Stdout != "probed\n" {
		t.Fatalf("exit %d\n%s%s", out.Code, out.Stdout, out.Stderr)
	}
	for _, dir := range []string{filepath.Dir(sentinel), u.Home, u.Project} {
		if _, err := os.Lstat(filepath.Join(dir, "written")); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the sandbox wrote to the host's %s", dir)
		}
	}
}

func listen(t *testing.T, network, address string) net.Addr {
	t.Helper()
	l, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l.Addr()
}

// everydayPrograms covers what users of other sandboxes report as broken.
func (s Subject) everydayPrograms(t *testing.T) {
	u := s.user(t)
	u.Write("old/file", "kept\n")
	u.Write("d/file", "gone\n")
	u.Write("pool.py", `
import multiprocessing, socket
if __name__ == "__main__":
    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
        print(pool.map(abs, [-1, -2]), manager.list([3])[0])
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind("/tmp/socket"); server.listen(); client.connect("/tmp/socket"); client.send(b"unix")
    print(server.accept()[0].recv(4).decode())
    server = socket.create_server(("localhost", 0))
    print(socket.create_connection(server.getsockname()).getpeername()[0])
`)
	out := testenv.Capture(t,
		s.run(u, nil, "bash", "-ec", `python3 -c 'import os; os.rename("old", "new")'; cat new/file
		rm -r d; mkdir d; ls -A d; cat <(echo substituted); whoami; pwd; python3 pool.py`))
	if want := "kept\nsubstituted\nsandbox\n" + u.Project + "\n[1, 2] 3\nunix\n127.0.0.1\n"; out.Stdout != want {
		t.Errorf("exit %d\n%s%swant\n%s", out.Code, out.Stdout, out.Stderr, want)
	}
}

// A session is a run that has said "ready" and waits for a line of input.
type session struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func start(t *testing.T, cmd *exec.Cmd) session {
	t.Helper()
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	s := session{cmd, input, bufio.NewReader(output)}
	if line, err := s.output.ReadString('\n'); line != "ready\n" {
		t.Fatalf("%q said %q, %v", cmd.Args, line, err)
	}
	return s
}

func (s Subject) diesWithAirlock(t *testing.T) {
	u := s.user(t)
	// A throwaway user has no other processes; anyone else's are told by this mark.
	mark := fmt.Sprint(600_000 + os.Getpid())
	run := start(t, s.run(u, nil, "sh", "-c",
		`trap '' HUP TERM; (setsid sleep $0 &); nohup sleep $0 >/dev/null 2>&1 & echo ready; wait`, mark))
	if u.IsThrowaway() {
		mark = ""
	}
	if len(u.Processes(mark)) == 0 {
		t.Fatal("no process is seen even before the kill")
	}
	if err := run.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = run.cmd.Wait() // it reports the kill
	u.AwaitGone(mark)
}

func (s Subject) destructionCostsOneSandbox(t *testing.T) {
	u := s.user(t)
	if !u.IsThrowaway() {
		testenv.Missing(t, "root, to make a throwaway user")
	}
	s.probe(t, u)
	u.Write("file", "whole\n")
	neighbour := start(t, s.run(u, nil, "sh", "-c", "echo ready; read line; cat file"))

	// The system's programs are read-only, and walking them all would take minutes in a virtual machine.
	out := testenv.Capture(t, s.run(u, nil, "sh", "-c", `test ! -e "$0" || exit
		rm -rf --no-preserve-root --one-file-system / "$PWD" "$HOME" /usr/bin/env 2>/dev/null
		test -e file || echo destroyed; test -e /usr/bin/env && echo "but not the system"; kill -9 -1`,
		u.Home+"/beside/sentinel"))
	if out.Stdout != "destroyed\nbut not the system\n" {
		t.Errorf("exit %d\n%s%s", out.Code, out.Stdout, out.Stderr)
	}

	neighbour.input.Close()
	rest, _ := io.ReadAll(neighbour.output)
	if err := neighbour.cmd.Wait(); err != nil || string(rest) != "whole\n" {
		t.Errorf("the other sandbox ended with %q, %v", rest, err)
	}
	if u.Read("file") != "whole\n" || !strings.HasPrefix(u.Read(u.Home+"/beside/sentinel"), "sentinel") {
		t.Error("the host's files changed")
	}
}
