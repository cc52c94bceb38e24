package uplink_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/airlock/airlock/internal/core/egress/standin"
	"github.com/airlock/airlock/internal/core/sandbox"
	"github.com/airlock/airlock/internal/core/sandbox/inside/seccomp"
	"github.com/airlock/airlock/internal/core/sandbox/native"
	"github.com/airlock/airlock/internal/testenv"
)

// mirror is a network that leads nowhere. It tells each connection what it was
// told about it, and visits each server once.
type mirror struct {
	standin.Table
	mu  sync.Mutex
	log []string
}

func (m *mirror) note(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.log = append(m.log, fmt.Sprintf(format, args...))
}

func (m *mirror) LoopbackPorts() []uint16 { return []uint16{5432} }

func (m *mirror) Query(_ context.Context, from sandbox.Process, query []byte) []byte {
	q, _ := standin.Parse(query)
	m.note("query %s by %d", q.Name, from.PID)
	return m.Answer(q)
}

func (m *mirror) Connect(_ context.Context, from sandbox.Process, dst netip.AddrPort, conn net.Conn) {
	defer conn.Close()
	name, _ := m.Name(dst.Addr())
	fmt.Fprint(conn, from.PID, " ", from.PPID, " ", dst, " ", name)
	_ = conn.(*net.TCPConn).CloseWrite()
	said, _ := io.ReadAll(conn)
	m.note("heard %q", said)
}

func (m *mirror) Listen(ctx context.Context, by sandbox.Process, port int, dial func(context.Context) (net.Conn, error)) {
	m.note("listen %d", port)
	if conn, err := dial(ctx); err == nil {
		fmt.Fprint(conn, by.PID, " ", port)
		conn.Close()
	}
	<-ctx.Done()
	m.note("stop %d", port)
}

const prelude = `
import os, socket, struct, time
def hear(s):
    s.settimeout(30)
    with s, s.makefile() as f: return f.read().split()
def ask(host, port, family=0):
    return hear(socket.create_connection(socket.getaddrinfo(host, port, family, flags=socket.AI_ADDRCONFIG)[0][4][:2]))
def me(): return [str(os.getpid()), str(os.getppid())]
def same(got, want): assert got == want, (got, want)
`

// run runs Python code that asserts, and returns the mirror's log.
func run(t *testing.T, code string) []string {
	t.Helper()
	var out bytes.Buffer
	network := &mirror{}
	result, err := sandbox.Run(t.Context(), native.Tier{}, sandbox.Spec{Network: network}, sandbox.Command{
		Argv: []string{testenv.Tool(t, "python3"), "-c", prelude + code}, Env: sandbox.Environ(""), Stdout: &out, Stderr: &out,
	})
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("exit %d, %v\n%s", result.ExitCode, err, &out)
	}
	return network.log
}

// withoutNftables makes the kernel refuse netfilter sockets to this test's
// thread, and so to the guests that it starts. The thread ends with the test.
func withoutNftables(t *testing.T) {
	runtime.LockOSThread()
	allow := seccomp.Allow()
	refuse := seccomp.IfEqual(0, unix.AF_NETLINK, seccomp.IfEqual(2, unix.NETLINK_NETFILTER, seccomp.Fail(unix.EPROTONOSUPPORT), allow), allow)
	program := slices.Concat(seccomp.Verdict{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_SOCKET, Jf: uint8(len(refuse))},
	}, refuse, allow)
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header))); errno != 0 {
		t.Fatal(errno)
	}
}

func bothWays(t *testing.T, test func(*testing.T)) {
	t.Run("nftables", test)
	t.Run("fallback", func(t *testing.T) {
		withoutNftables(t)
		run(t, `ask("203.0.113.9", 80); assert socket.socket().connect_ex(("127.0.0.1", 1)), "the redirect is in use"`)
		test(t)
	})
}

func TestConnectionsKeepTheirDestinationAndProcess(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		run(t, `
same(ask("a.test", 443, socket.AF_INET), me() + ["198.18.0.16:443", "a.test"])
same(ask("a.test", 22, socket.AF_INET6), me() + ["[2001:2::10]:22", "a.test"])
same(ask("203.0.113.9", 61234), me() + ["203.0.113.9:61234"])
same(ask("2001:db8::9", 1), me() + ["[2001:db8::9]:1"])
same(hear(socket.create_connection(("::ffff:203.0.113.9", 80))), me() + ["203.0.113.9:80"])
same(ask("127.0.0.1", 5432), me() + ["127.0.0.1:5432"])
same(ask("::1", 5432), me() + ["[::1]:5432"])
fast = socket.socket()
fast.sendto(b"x", socket.MSG_FASTOPEN, ("203.0.113.9", 81))
same(hear(fast), me() + ["203.0.113.9:81"])
for port in range(2000, 2300):
    same(ask("203.0.113.9", port)[2], "203.0.113.9:%d" % port)
`)
	})
}

func TestRacingProcessesAreToldApart(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		log := run(t, `
for child in range(8):
    if os.fork() == 0:
        for _ in range(25): same(ask("203.0.113.9", 443)[:2], me())
        socket.gethostbyname("%d.test" % os.getpid())
        os._exit(0)
for child in range(8): same(os.wait()[1], 0)
`)
		queries := slices.DeleteFunc(log, func(line string) bool { return !strings.HasPrefix(line, "query") })
		for _, line := range queries {
			if words := strings.Fields(line); words[1] != words[3]+".test" {
				t.Error(line)
			}
		}
		if len(queries) != 8 {
			t.Errorf("queries: %q", queries)
		}
	})
}

func TestEveryNameServerIsTheStub(t *testing.T) {
	log := run(t, `
query = struct.pack("!6H", 7, 256, 1, 0, 0, 0) + b"\1b\4test\0\0\1\0\1"
for server in "203.0.113.53", "127.0.0.53", "2001:db8::53", "::1":
    s = socket.socket(socket.AF_INET6 if ":" in server else socket.AF_INET, socket.SOCK_DGRAM)
    s.settimeout(30)
    s.sendto(query, (server, 53))
    answer, sender = s.recvfrom(512)
    same((socket.inet_ntoa(answer[-4:]), sender[0]), ("198.18.0.16", server))
`)
	if len(log) != 4 || strings.HasSuffix(log[0], "by 0") || len(slices.Compact(log)) != 1 {
		t.Errorf("%q", log)
	}
}

func TestOwnAddressesStayInside(t *testing.T) {
	run(t, `
ask("203.0.113.9", 80)
server = socket.create_server(("", 8000), family=socket.AF_INET6, dualstack_ipv6=True)
hear(server.accept()[0])  # the mirror's visit
for host in "127.0.0.1", "127.9.9.9", "::1", "0.0.0.0", "198.18.0.1", "2001:2::1":
    with socket.create_connection((host, 8000)) as s: s.send(b"inside")
    same(hear(server.accept()[0]), ["inside"])
same(ask("203.0.113.9", 8000)[2], "203.0.113.9:8000")
same(ask("127.0.0.1", 1), [])
`)
}

func TestServersComeAndGo(t *testing.T) {
	log := run(t, `
for host in "127.0.0.1", "::1", "0.0.0.0", "::":
    with socket.create_server((host, 3000), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as server:
        same(hear(server.accept()[0]), [me()[0], "3000"])
unbound = socket.socket()
unbound.listen()
same(hear(unbound.accept()[0])[1], str(unbound.getsockname()[1]))
unix = socket.socket(socket.AF_UNIX)
unix.bind("/tmp/s")
unix.listen()
`)
	restarts := slices.DeleteFunc(slices.Clone(log), func(line string) bool { return !strings.HasSuffix(line, " 3000") })
	if want := slices.Repeat([]string{"listen 3000", "stop 3000"}, 4); !slices.Equal(restarts, want) || len(log) != len(want)+2 {
		t.Errorf("%q", log)
	}
}

func TestLastWordsAreDelivered(t *testing.T) {
	log := run(t, `
kept = [socket.create_connection(("203.0.113.9", 9)) for _ in range(100)]
for s in kept: s.send(b"bye")
os._exit(0)
`)
	if want := slices.Repeat([]string{`heard "bye"`}, 100); !slices.Equal(log, want) {
		t.Errorf("%d connections: %q", len(log), slices.Compact(log))
	}
}
