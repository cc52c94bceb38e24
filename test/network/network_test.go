// Package network_test drives real programs through airlock run, against
// servers in a network namespace that has no way out.
package network_test

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/internal/core/egress"
	"github.com/airlock/airlock/internal/core/timeline"
	"github.com/airlock/airlock/internal/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.MainInNetwork(m)) }

// company signs the certificates of all the tests' servers.
var company = sync.OnceValues(egress.NewAuthority)

func authority(t testing.TB) *egress.Authority {
	t.Helper()
	a, err := company()
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// newUser returns a user who trusts the company's CA through one variable.
func newUser(t testing.TB) *testenv.User {
	t.Helper()
	testenv.Network(t)
	u := testenv.NewUser(t)
	u.Env = append(u.Env, "NODE_EXTRA_CA_CERTS="+u.Write(filepath.Join(u.Home, "ca.pem"), string(authority(t).PEM())))
	return u
}

func serve(t testing.TB, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
}

// site serves a host over HTTP and HTTPS.
func site(t testing.TB, host string, handler http.Handler) {
	t.Helper()
	network := testenv.Network(t)
	serve(t, network.Listen(t, host, 80), handler)
	serve(t, tlsFor(t, network.Listen(t, host, 443), host), handler)
}

func tlsFor(t testing.TB, listener net.Listener, host string) net.Listener {
	return tls.NewListener(listener, authority(t).TLSConfig(host))
}

var hello = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "hello from", r.Host) })

// serveTCP handles each connection to a port of a host.
func serveTCP(t testing.TB, host string, port uint16, handle func(net.Conn)) {
	t.Helper()
	listener := testenv.Network(t).Listen(t, host, port)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
}

func echo(conn net.Conn) { _, _ = io.Copy(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}) }

var clientProgram = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "airlock-client")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-o", dir, "./testdata/client")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, out)
	}
	return os.ReadFile(filepath.Join(dir, "client"))
})

// addClient puts testdata/client in the project, as ./client.
func addClient(t testing.TB, u *testenv.User) {
	t.Helper()
	program, err := clientProgram()
	if err == nil {
		err = os.Chmod(u.Write("client", string(program)), 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// run is the arguments of airlock run.
func run(flags string, argv ...string) []string {
	return slices.Concat([]string{"run"}, strings.Fields(flags), []string{"--"}, argv)
}

func contains(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

// history is the newest run's timeline.
type history []timeline.Event

func historyOf(t testing.TB, u *testenv.User) (events history) {
	t.Helper()
	for line := range strings.Lines(u.Must("airlock", "timeline", "--json")) {
		var event timeline.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		events = append(events, event)
	}
	return events
}

// first returns the first event of a kind about a host.
func (h history) first(t testing.TB, kind timeline.Kind, host string) timeline.Event {
	t.Helper()
	i := slices.IndexFunc(h, func(e timeline.Event) bool { return e.Kind == kind && e.Host == host })
	if i < 0 {
		t.Fatalf("no %s event for %q in %+v", kind, host, h)
	}
	return h[i]
}

// program names what a process last started.
func (h history) program(pid int) string {
	for _, event := range slices.Backward(h) {
		if event.Kind == timeline.Exec && event.PID == pid {
			return filepath.Base(event.Argv[0])
		}
	}
	return ""
}

// A session is a run that goes on until its input is closed.
type session struct {
	input io.WriteCloser
	url   string // where Airlock says that its server is
}

func startServer(t *testing.T, u *testenv.User, args []string) session {
	t.Helper()
	cmd := u.Command("airlock", args...)
	input, _ := cmd.StdinPipe()
	messages, _ := cmd.StderrPipe()
	// Were Airlock killed, its sandbox could still be writing while the home is removed.
	cmd.Cancel, cmd.WaitDelay = input.Close, time.Minute
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cmd.Wait(); !cmd.ProcessState.Exited() {
			t.Errorf("the run outlived its input: %v", err)
		}
	})
	var said strings.Builder
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		said.WriteString(lines.Text() + "\n")
		if _, url, found := strings.Cut(lines.Text(), "is open at "); found {
			go func() { _, _ = io.Copy(io.Discard, messages) }()
			return session{input, url}
		}
	}
	t.Fatalf("no address was printed:\n%s", &said)
	return session{}
}

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
